import json
from collections import Counter
from dataclasses import replace
from random import Random
from statistics import fmean

import pytest

import annotate
import exports
from exports.benchmarks import export
from exports.benchmarks.audit import audit
from exports.benchmarks.facts import OPEN, RESOLVED, Answers, Fact
from exports.benchmarks.options import with_options
from exports.benchmarks.question_file import chosen_in
from schemas.dialogue import Dialogue, Utterance
from schemas.errors import InputError
from tests.samples import read_lines
from tests.study import Study
from tests.study.drafts import COST

ANA, BO = "ana@lab.example", "bo@lab.example"
SCHEME = """name = "shop"
unit = "message"
roles = ["seller", "buyer"]
[fields.move]
kind = "choice"
speaker = "seller"
options = ["offer", "ask", "wait"]
[fields.aim]
kind = "sentence"
speaker = "buyer"
"""
MOVES = ["offer", "ask", "wait"]


def made_up(*seed):
    """Return a sentence of five words that no other seed gives."""
    random = Random(str(seed))
    return " ".join("".join(random.choices("bcdfghklmnprstvz", k=6)) for _ in range(5))


def shop_label(dialogue, turn):
    if turn % 2:
        return {"move": Random(f"{dialogue}{turn}").choice(MOVES)}
    return {"aim": made_up(dialogue, turn)}


def shop(folder, questions=None):
    (folder / "shop").mkdir()
    (folder / "shop" / "scheme.toml").write_text(SCHEME)
    if questions:
        (folder / "shop" / "questions.toml").write_text(questions)
    study = Study(folder / "w")
    study.run(annotate.add_scheme, folder / "shop")
    return study


def add(study, scheme, lengths, label=None, **options):
    """Import dialogues into the test split, with `label(dialogue, turn)` as a finished corpus."""
    roles = ["seller", "buyer"] if scheme == "shop" else ["persuader", "persuadee"]
    rows = [
        {"dialogue_id": f"d{number}", "speaker": role, "text": made_up(number, line, role)}
        for number, length in enumerate(lengths)
        for line in range(length)
        for role in roles
    ]
    names = study.import_rows(rows, corpus="made", scheme=scheme, split="test").ids
    study.get_to_know(names)
    if label:
        study.add_accepted(names, label)
    return names


def ask(study, **options):
    result = study.run(exports.export_benchmark, study.files / "b", **options)
    return result, read_lines(study.files / "b" / "questions.jsonl")


def right(row):
    return row["choices"][row["answer"]]


def card_of(result):
    return (result.path / "README.md").read_text()


def of(rows, field):
    return [row for row in rows if row["field"] == field]


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    study = shop(tmp_path_factory.mktemp("sales"), '[aim]\nvalue = "What is {speaker} after?"')
    add(study, "shop", [4] * 30, shop_label)
    return study


def test_questions_follow_the_labels_and_show_no_later_turn(sales):
    result, rows = ask(sales)
    assert Counter(row["field"] for row in rows) == {"move": 120, "move:next": 90, "aim": 120}
    assert result.questions == len({row["id"] for row in rows}) == 330
    dialogues = {name: sales.show(name).utterances for name in {x["dialogue_id"] for x in rows}}
    for row in rows:
        field, _, kind = row["field"].partition(":")
        assert right(row) == shop_label(row["dialogue_id"], row["turn"] + bool(kind))[field]
        said = [one["text"] for one in dialogues[row["dialogue_id"]]]
        assert [one["text"] for one in row["history"]] == said[: row["turn"]]
        assert [text for text in said if text in row["prompt"]] == said[: row["turn"]]
    for row in of(rows, "move"):
        before = shop_label(row["dialogue_id"], row["turn"] - 2)["move"]
        assert row["changed"] == (None if row["turn"] == 1 else before != right(row))
        assert (
            row["baselines"]["previous_answer"] == {None: 1 / 3, True: 0, False: 1}[row["changed"]]
        )
    assert {row["question"] for row in of(rows, "aim")} == {"What is the buyer after?"}


def test_free_text_is_offered_among_that_speakers_own_and_leaves_the_baselines_at_chance(sales):
    result, rows = ask(sales)
    for row in of(rows, "aim"):
        assert set(row["choices"]) == {made_up(row["dialogue_id"], n) for n in (2, 4, 6, 8)}
    for rule in ("chance", "commonest", "longest", "classifier"):
        assert result.fields["aim"].baselines[rule].value == pytest.approx(0.25)
    assert "| aim | 120 | 25.0% | 25.0% |" in (result.path / "README.md").read_text()


def test_the_answers_place_is_balanced_and_follows_the_seed(sales):
    rows = ask(sales)[1]
    assert Counter(row["answer"] for row in of(rows, "aim")) == dict.fromkeys(range(4), 30)
    assert Counter(row["answer"] for row in of(rows, "move")) == dict.fromkeys(range(3), 40)
    (sales.files / "b" / "lm_eval_task" / "__pycache__").mkdir()
    (sales.files / "b" / "lm_eval_task" / "__pycache__" / "left_by_a_harness.pyc").touch()
    assert ask(sales)[1] == rows != ask(sales, seed=1)[1]


@pytest.mark.parametrize(
    "plant", [lambda text: f"{text[:-1]}.", str.capitalize, lambda text: f"{text} indeed"]
)
def test_a_planted_giveaway_is_caught_and_its_questions_are_left_out(sales, monkeypatch, plant):
    def planted(facts, random):
        for item in with_options(facts, random):
            choices = list(item.choices)
            if item.fact.form == "text":
                choices[item.answer] = plant(choices[item.answer])
            yield replace(item, choices=tuple(choices))

    monkeypatch.setattr(export, "with_options", lambda *given: list(planted(*given)))
    result, rows = ask(sales)
    assert {row["field"] for row in rows} == {"move", "move:next"}
    assert "scores 100% without the dialogue, where guessing scores 25%" in result.given_away["aim"]
    assert "aim: left out all its questions" in card_of(result)
    assert "No turn was left out" not in card_of(result)
    assert any(note.endswith("add --keep aim.") for note in result.notes)
    result, rows = ask(sales, keep="aim")
    assert (len(of(rows, "aim")), result.given_away) == (120, {})
    assert "**Caution.** aim: its questions were kept on request, although" in card_of(result)


def facts(answers, form="text", said="Hello."):
    """Return a fact for each turn's answers, given a list of those for each dialogue."""
    found = []
    for number, own in enumerate(answers):
        messages = [Utterance(speaker="a", text=said if n else "Hello.") for n in range(len(own))]
        dialogue = Dialogue(
            id=f"c/{number}", scheme="s", opener="a", utterances=messages, unit="message"
        )
        found += [Fact(dialogue, n, "a", "Which?", form, x, None) for n, x in enumerate(own, 1)]
    return found


@pytest.mark.parametrize("seed", range(10))
def test_no_wrong_option_is_in_force_or_a_near_copy(seed):
    dear, far = "The class costs far too much.", "The hall is a long way off."
    held = [(dear,), (dear, far), ("the class costs too much",), ("Dancing sounds fun.",), (far,)]
    items = with_options(facts([list(map(Answers, held))]), Random(seed))
    assert items
    for item in items:
        wrong = set(item.choices) - {item.choices[item.answer]}
        assert item.choices[item.answer] in item.fact.answers.right
        assert not wrong & set(item.fact.answers.right)
        assert sum("costs" in choice for choice in item.choices) <= 1


@pytest.mark.parametrize("order", [1, -1], ids=["as a wrong option", "as the right one"])
@pytest.mark.parametrize(
    ("text", "said", "questions"),
    [
        ("I have no time for it", "Well, I have no time for it.", 0),
        ("Rain is likely.", "Rain is likely.", 0),
        ("Rain.", "But what about RAIN?", 0),
        ("She thinks that it's late.", "It\u2019s late!", 0),
        ("太贵了", "我觉得太贵了。", 0),
        ("Rain.", "Take the train.", 2),
        ("There is no time.", "No.", 2),
    ],
)
def test_no_option_quotes_a_later_message(text, said, questions, order):
    held = [Answers(("Dancing sounds fun.",)), Answers((text,))][::order]
    assert len(with_options(facts([held], said=said), Random(0))) == questions


def test_texts_without_a_second_turn_take_their_wrong_options_from_other_dialogues():
    items = with_options(facts([[Answers((made_up(n),))] for n in range(60)]), Random(0))
    assert len(items) > 50
    assert all(item.borrowed for item in items)
    credits = audit(items).credits
    assert fmean(credits["classifier"]) == pytest.approx(fmean(credits["chance"]))


def test_a_common_label_is_offered_as_a_wrong_option_often_enough():
    random, names = Random(0), "abcdefghij"
    chosen = random.choices(names, [4, 4, 3, 2, 1, 1, 1, 1, 1, 1], k=1000)
    answers = [[Answers((one,), tuple(names.replace(one, "")))] for one in chosen]
    credits = audit(with_options(facts(answers, "some"), random)).credits
    assert fmean(credits["commonest"]) < 0.3  # Wrong options that are drawn evenly give 0.44.


def test_the_turn_number_baseline_finds_an_answer_that_follows_from_it():
    answers = [[Answers(("no",), ("yes",)), Answers(("yes",), ("no",))]] * 20
    credits = audit(with_options(facts(answers, "all"), Random(0))).credits
    assert (fmean(credits["turn_number"]), fmean(credits["commonest"])) == (1, 0.5)


def believer(dialogue, turn):
    beliefs = f"concern: {COST}" if turn < 3 else "positive: Worth a try."
    return {"strategy": ["Logical Appeal"], "beliefs": beliefs, "desire": -1 if turn < 3 else 1}


def test_a_concern_is_asked_about_until_the_turn_after_it_was_resolved(tmp_path):
    add(study := Study(tmp_path / "w"), "persuasion", [5], believer)
    rows = ask(study)[1]
    asked = [(row["turn"], right(row), row["changed"]) for row in of(rows, "beliefs:open")]
    assert asked == [(2, OPEN, False), (3, RESOLVED, True), (4, RESOLVED, False)]
    assert COST in of(rows, "beliefs:open")[0]["question"]
    assert right(of(rows, "desire")[0]).startswith("-1 (unwilling): Unwilling.")
    assert all(right(row).startswith("Logical Appeal") for row in of(rows, "strategy:next"))


def test_a_concern_is_not_asked_about_before_the_message_that_it_quotes(tmp_path):
    def with_hindsight(dialogue, turn):
        return believer(dialogue, 1) | {"beliefs": f"concern: {made_up(0, 2, 'persuadee')}"}

    add(study := Study(tmp_path / "w"), "persuasion", [4], with_hindsight)
    result, rows = ask(study)
    assert [row["turn"] for row in of(rows, "beliefs:open")] == [3, 4]
    assert "left out 1 question whose concern quotes a later message" in card_of(result)


def test_drafts_and_disputes_give_no_question_and_the_card_names_the_drafter(tmp_path):
    study = Study(tmp_path / "w")
    checked, unchecked = add(study, "persuasion", [3, 3])
    study.add_drafts([checked, unchecked], believer, run="big-model")
    other = {"strategy": ["Task Inquiry"]}
    differing = {ANA: lambda task: {}, BO: lambda task: other if task.turn == 2 else {}}
    study.correct(differing, ids=[checked])
    study.accept(run="big-model", trust=[ANA, BO])
    assert study.accepted(unchecked)
    result, rows = ask(study)
    assert {row["dialogue_id"] for row in rows} == {checked}
    turns = {name: [row["turn"] for row in of(rows, name)] for name in result.fields}
    assert (turns["strategy"], turns["strategy:next"], turns["desire"]) == ([1, 3], [2], [1, 2, 3])
    card = (result.path / "README.md").read_text()
    assert "People corrected the labels from drafts by big-model" in card
    assert "Left out: 3 turns" in card


def test_a_split_without_labels_is_refused_with_the_remedy(sales, tmp_path):
    with pytest.raises(InputError, match=r"train split has no accepted labels.*--split"):
        sales.run(exports.export_benchmark, tmp_path / "b", split="train")
    assert not (tmp_path / "b").exists()


def test_only_a_kind_of_question_that_exists_can_be_kept(sales):
    with pytest.raises(InputError, match=r"question 'mvoe'\. Choose move, move:next, aim"):
        ask(sales, keep=["mvoe"])


def test_every_card_has_the_workspaces_licence_unless_the_benchmark_gets_another(tmp_path):
    add(study := Study(tmp_path / "w"), "persuasion", [3], believer)
    details = {"licence": "cc-by-4.0", "title": "Talks", "citation": "Us (2026)."}
    study.run(exports.export_dataset, tmp_path / "d", **details)
    for result in (ask(study)[0], study.run(exports.export_native, tmp_path / "n")):
        assert "license:\n- cc-by-4.0\n" in card_of(result)
        assert "gives them under cc-by-4.0" in card_of(result)
    card = card_of(ask(study, licence="MIT", title="Minds")[0])
    for words in ("# Minds\n", "gives them under mit", "the dataset “Talks”", "Us (2026)."):
        assert words in card
    assert "under cc-by-4.0" in card_of(ask(study)[0])


TRIP = """name = "trip"
unit = "message"
roles = ["friend"]
[fields.doubts]
kind = "beliefs"
[fields.act]
kind = "choice"
options = ["propose", "object", "agree"]
[fields.tone]
kind = "scale"
optional = true
definition = "How it sounds."
items = { warm = "It is friendly.", firm = "It is sure." }
options = [1, 2, 3]
"""


@pytest.fixture(scope="module")
def trips(tmp_path_factory):
    """Jo always proposes and Wen objects. Wen's doubts are open at turns 2 to 4, and from 6."""
    folder = tmp_path_factory.mktemp("trips")
    (folder / "trip").mkdir()
    (folder / "trip" / "scheme.toml").write_text(TRIP)
    study = Study(folder / "w")
    study.run(annotate.add_scheme, folder / "trip")
    rows = [
        {
            "dialogue_id": f"t{number}",
            "speaker": "Jo" if turn % 2 else "Wen",
            "text": made_up(number, turn),
            "act": "propose" if turn % 2 else "object",
            "doubts": "none" if turn in (1, 5) else f"concern: {made_up(number, turn > 5, 'x')}",
            "tone.warm": Random(f"{number} {turn}").choice([1, 2, 3]),
        }
        for number in range(20)
        for turn in range(1, 8)
    ]
    study.import_rows(rows, corpus="trips", scheme="trip", split="test", origin="model")
    (folder / "trip" / "questions.toml").write_text('["tone.firm"]\nvalue = false')
    study.run(annotate.add_scheme, folder / "trip")
    return ask(study)


def test_a_belief_from_a_shared_list_is_given_to_no_speaker_and_changes_with_the_list(trips):
    rows = of(trips[1], "doubts")
    assert {row["turn"] for row in rows} == {2, 3, 4, 6, 7}
    for row in rows:
        assert "holds for one of the speakers after" in row["question"]
        assert row["changed"] == (row["turn"] in (2, 6))
    assert {row["turn"] for row in of(trips[1], "doubts:open") if row["changed"]} == {5}


def test_a_label_that_follows_from_the_speaker_is_kept_with_a_caution(trips):
    result, rows = trips
    assert (len(of(rows, "act")), result.given_away) == (140, {})
    assert result.fields["act"].baselines["classifier"].value == 1
    assert 'act (100% by "Turn")' in card_of(result)
    assert result.fields["tone.warm"].easy_for is None


def test_an_item_of_an_optional_scale_is_defined_apart_and_has_no_next_move(trips):
    result, rows = trips
    assert "tone.warm:next" not in result.fields
    assert of(rows, "tone.warm")[0]["question"].splitlines() == [
        'For the item "warm" of the label "tone", which option fits speaker-1 in the last turn?',
        '"tone" means: How it sounds.',
        '"warm" means: It is friendly.',
    ]


def test_the_notes_say_that_a_model_made_all_labels_and_that_no_name_changed(trips):
    notes = " ".join(trips[0].notes)
    assert "All of the labels were made by an unnamed model" in notes
    assert "version" not in notes


def test_a_scheme_can_leave_out_a_kind_of_question(tmp_path):
    study = shop(tmp_path, "[move]\nnext = false\n[aim]\nvalue = false")
    add(study, "shop", [2], shop_label)
    result, rows = ask(study)
    assert {row["field"] for row in rows} == {"move"}
    assert json.loads((result.path / "manifest.json").read_text())["questions"] == 2


@pytest.mark.parametrize(
    ("questions", "fault"),
    [
        ('[mvoe]\nvalue = "Why?"', "there is no field 'mvoe'. Choose move, aim"),
        ('[aim]\nnext = "Why?"', "aim.next: this field has no such question"),
        ('[aim]\nvalue = "Why {who}?"', "{who} cannot be filled in. Use {speaker}"),
        ('[aim]\nvalue = " "', "it is empty"),
        ('[aim]\nvalu = "Why?"', "'value', 'open' or 'next'"),
    ],
)
def test_a_fault_in_the_wording_is_named_when_the_scheme_is_added(tmp_path, questions, fault):
    with pytest.raises(InputError, match=f"questions.toml: .*{fault}"):
        shop(tmp_path, questions)


def test_a_reply_names_its_choice_after_the_word_answer_or_alone():
    named = [
        "B",
        " (B)",
        "B. It is",
        "**Answer:** B",
        "The answer is B since",
        "Answer: A. Answer: B",
    ]
    assert [chosen_in(reply) for reply in named] == [1] * 6
    assert [chosen_in(reply) for reply in ("", "A hard one.", "Answer: Both", "B or C")] == [
        None
    ] * 4
