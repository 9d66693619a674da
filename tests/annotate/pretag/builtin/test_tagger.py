import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotate.corpora.reading import read_corpus
from annotate.pretag.builtin import BuiltinTagger
from annotate.pretag.builtin.english import is_english
from guidelines.builtin import EMOTION, PERSUASION, SCHEMES, STRATEGY, SUPPORT, get_scheme
from schemas.dialogue import Example, Utterance
from schemas.identity import fold_of

# Words that no rule knows, so that only fitting can connect them with their labels.
DESIRES = {"plum": -1, "fig": 0, "lime": 1}
STRATEGIES = {"oak": ["Personal Story"], "elm": ["Task Inquiry"], "ash": ["Logical Appeal"]}
CALM = dict.fromkeys(EMOTION.items, 0)


@pytest.fixture(scope="module")
def accepted(talk):
    """Both schemes. A quarter of the labels ignore their word, so some drafts must be wrong."""
    draw, found = random.Random(1), []
    for number in range(100):
        words = [(draw.choice(list(STRATEGIES)), draw.choice(list(DESIRES))) for _ in range(3)]
        texts = [text for pair in words for text in pair]
        persuasion, support = {}, {}
        for turn, (tree, fruit) in enumerate(words, 1):
            if draw.random() < 0.25:
                tree, fruit = draw.choice(list(STRATEGIES)), draw.choice(list(DESIRES))
            persuasion[turn] = {"strategy": STRATEGIES[tree], "desire": DESIRES[fruit]}
            support[turn] = {"emotion": CALM | {"fear": 2 * (fruit == "plum"), "joy": None}}
        found.append(Example(talk(*texts, name=number), persuasion))
        found.append(Example(talk(*texts, name=number, scheme="support"), support))
    return found


@pytest.fixture(scope="module")
def fitted(accepted):
    return BuiltinTagger(accepted)


def assert_complete(dialogue, drafts):
    scheme = get_scheme(dialogue.scheme)
    assert [draft.turn for draft in drafts] == [turn.number for turn in scheme.turns(dialogue)]
    for draft in drafts:
        assert draft.values == {f.name: f.parse(draft.values[f.name]) for f in scheme.fields}
        assert all(0 < chance < 1 for chance in draft.confidence.values())
    findings = scheme.findings(dialogue, {draft.turn: draft.values for draft in drafts})
    assert {finding.rule for finding in findings} <= {"desire_against_beliefs"}


def test_it_learns_what_no_rule_knows(talk, fitted):
    texts = ("oak", "lime", "elm", "plum")
    persuasion, [support] = fitted.tag([talk(*texts), talk(*texts, scheme="support")])
    assert [draft.values["desire"] for draft in persuasion] == [1, -1]
    assert persuasion[0].values["strategy"] == ["Personal Story"]
    assert support.values["emotion"]["fear"] == 2


def test_confidence_is_the_share_of_drafts_that_are_right(accepted, fitted):
    examples = accepted[::2]
    tagged = zip(fitted.tag([example.dialogue for example in examples]), examples, strict=True)
    turns = [(draft, example.track[draft.turn]) for drafts, example in tagged for draft in drafts]
    for name in ("desire", "strategy"):
        right = sum(draft.values[name] == label[name] for draft, label in turns) / len(turns)
        claimed = sum(draft.confidence[name] for draft, _ in turns) / len(turns)
        assert 0.7 < right < 0.9
        assert claimed == pytest.approx(right, abs=0.05)


def test_rules_claim_no_confidence(talk):
    assert BuiltinTagger().tag([talk("Come along.", "I'd love to.")])[0][0].confidence == {}


PIECES = ["but", "I can't", "great", "?", ".", ",", "\n", " ", "I'm so glad", "let's go", "好", "'"]


@settings(max_examples=40)
@given(
    texts=st.lists(st.text() | st.lists(st.sampled_from(PIECES)).map(" ".join), max_size=7),
    scheme=st.sampled_from(list(SCHEMES)),
)
def test_any_text_gets_a_valid_draft_of_every_field(talk, fitted, texts, scheme):
    dialogue = talk(*texts, scheme=scheme)
    for tagger in (BuiltinTagger(), fitted):
        [drafts] = tagger.tag([dialogue])
        if is_english(dialogue):
            assert_complete(dialogue, drafts)
        else:
            assert all(value is None for draft in drafts for value in draft.values.values())


def test_a_long_clause_is_cut_to_forty_words(talk):
    [[draft]] = BuiltinTagger().tag([talk("Come.", "I can't " + "ever " * 500)])
    assert len(draft.values["beliefs"]["raised"][0]["text"].split()) == 40


def test_chunks_and_order_make_no_difference(accepted, fitted, talk):
    dialogues = [example.dialogue for example in accepted[:6]] + [talk("oak", "fig")]
    other = BuiltinTagger(reversed(accepted))
    assert [other.tag([d])[0] for d in reversed(dialogues)][::-1] == fitted.tag(dialogues)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_no_draft_depends_on_a_later_turn(talk, fitted, scheme):
    texts = ["oak", "It's too far.", "I'm sad. elm", "plum", "My job! ash", "Let's go! lime", "oak"]
    [whole] = fitted.tag([talk(*texts, scheme=scheme)])
    for length in (2, 4, 5):
        [early] = fitted.tag([talk(*texts[:length], scheme=scheme)])
        assert early == whole[: len(early)]


def test_strategy_does_not_depend_on_the_reply(talk, fitted):
    [one], [other] = fitted.tag([talk("oak elm", "plum"), talk("oak elm", "Great! lime ash")])
    assert one.values["strategy"] == other.values["strategy"]
    assert one.confidence["strategy"] == other.confidence["strategy"]


def test_a_dialogue_owes_nothing_to_the_labels_or_words_of_its_fold(accepted, fitted, talk):
    dialogue = accepted[0].dialogue
    twin = dialogue.replace(id="elsewhere/1", twin_group=dialogue.group)
    stranger = dialogue.replace(id="elsewhere/2")
    wrong = {turn: {"desire": 1, "strategy": ["Giving Examples"]} for turn in (1, 2, 3)}
    said = tuple(Utterance(speaker=role, text="oak lime fig") for role in PERSUASION.roles * 3)
    spoiled = BuiltinTagger(
        Example(e.dialogue.replace(utterances=said), wrong)
        if fold_of(e.dialogue) == fold_of(dialogue)
        else e
        for e in accepted
    )
    assert spoiled.tag([dialogue, twin]) == fitted.tag([dialogue, dialogue])
    assert spoiled.tag([stranger]) != fitted.tag([stranger])


def test_the_test_split_teaches_nothing(accepted, talk):
    held_out = [Example(e.dialogue.replace(split="test"), e.track) for e in accepted]
    dialogues = [talk("oak", "lime")]
    assert BuiltinTagger(held_out).tag(dialogues) == BuiltinTagger().tag(dialogues)


@pytest.mark.parametrize(
    ("count", "values"),
    [
        (3, lambda number: {"desire": number % 2}),
        (40, lambda _: {"desire": 0, "strategy": ["Personal Story"], "emotion": CALM}),
        (40, lambda _: {"desire": None, "strategy": None, "emotion": dict.fromkeys(CALM)}),
    ],
    ids=["few", "all alike", "unusable"],
)
def test_labels_that_teach_nothing_leave_the_rules_in_place(talk, count, values):
    texts = ("You should come.", "It's too far.", "It's next door.", "I'm glad. Let's go.")
    tagger = BuiltinTagger(
        Example(talk(*texts, name=n, scheme=scheme), {1: values(n), 2: values(n)})
        for n in range(count)
        for scheme in SCHEMES
    )
    dialogues = [talk(*texts, scheme=scheme) for scheme in SCHEMES]
    assert tagger.tag(dialogues) == BuiltinTagger().tag(dialogues)
    assert tagger.notes(PERSUASION) == BuiltinTagger().notes(PERSUASION)


@pytest.mark.parametrize("dialogues", [1, 2, 12])
def test_it_fits_on_labels_without_any_words(talk, dialogues):
    track = {n: {"desire": n % 2, "strategy": [STRATEGY.options[n % 2]]} for n in range(1, 25)}
    examples = [Example(talk(*["…"] * 48, name=n), track) for n in range(dialogues)]
    tagger = BuiltinTagger(examples)
    for dialogue in (examples[0].dialogue, talk("Come.", "No.", name="new")):
        assert_complete(dialogue, tagger.tag([dialogue])[0])


def test_notes_do_not_call_a_field_fitted_where_too_little_was_left_to_fit(talk):
    track = {n: {"desire": n % 2} for n in range(1, 25)}
    only = Example(talk(*["…"] * 48, name="only"), track)
    tagger = BuiltinTagger([only])
    tagger.tag([only.dialogue])
    (note,) = (note for note in tagger.notes(PERSUASION) if note.startswith("desire"))
    assert note.startswith("desire: drafted by rules alone at 24 turns.")
    assert "fitted" not in note
    tagger.tag([talk("Come.", "No.", name="new")])
    assert any("Elsewhere it is fitted on 24" in note for note in tagger.notes(PERSUASION))


def test_notes_say_what_was_fitted_and_what_is_weak(fitted):
    belief, emotion, intent = fitted.notes(SUPPORT)[:3]
    assert emotion == "emotion: fitted on 200 accepted turns. That is few, so it is still weak."
    assert all("rules" in note and "weak" in note for note in (belief, intent))


def test_rules_alone_load_neither_scikit_learn_nor_the_workspace():
    script = (
        "import sys; from annotate.pretag.builtin import BuiltinTagger; BuiltinTagger().tag([]);"
        "sys.exit(bool({'sklearn', 'annotate.workspace'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_cross_validation_on_tom_bpd_beats_the_ngram_baseline(corpora):
    examples = read_corpus(corpora / "ToM_BPD.json").examples
    training = [example for example in examples if example.dialogue.split == "train"]
    tagged = zip(BuiltinTagger(examples).tag([e.dialogue for e in training]), training, strict=True)
    turns = [(d.values, example.track[d.turn]) for drafts, example in tagged for d in drafts]
    desires = [ours["desire"] == gold["desire"] for ours, gold in turns]
    sets = [(set(ours["strategy"]), set(gold["strategy"])) for ours, gold in turns]
    assert sum(desires) / len(desires) >= 0.81
    assert 2 * sum(len(a & b) for a, b in sets) / sum(len(a) + len(b) for a, b in sets) >= 0.75
