import zipfile
from collections import Counter

import pytest

from annotate.corpora.reading import read_corpus
from guidelines.builtin import SCHEMES
from tests import samples
from tests.samples import EXAM, POOL, lines, tom_bpd_entry, write_json, write_lines


def texts(dialogue):
    return [utterance.text for utterance in dialogue.utterances]


def reasons(notices):
    return " | ".join(notice.reason for notice in notices)


def test_persuasivetom_is_rebuilt_from_prefixes_in_any_order(tmp_path):
    rows = samples.question_rows(17)[::-1] + samples.question_rows(3, names=("A", "B", "C"))
    corpus = read_corpus(write_json(tmp_path / "anything.txt", rows))
    (dialogue,) = corpus.dialogues
    assert (dialogue.id, texts(dialogue)) == ("persuasivetom/17", POOL)
    assert dialogue.meta == {"persuader": "Ana", "persuadee": "Bo, the elder"}
    assert reasons(corpus.skipped) == "it has more than two speakers: A, B, C"


@pytest.mark.parametrize(
    ("side", "note", "field", "value", "warning"),
    [
        (1, {"desire": "-1"}, "desire", -1, "read as the number -1"),
        (1, {"desire": 2}, "desire", None, "2 is not one of -1, 0, 1"),
        (1, {"desire": "likes it, but fears the cost", "belief": None}, "desire", None, "moved"),
        (1, {"belief": "Unknown belief state"}, "beliefs", None, "placeholder"),
        (1, {"belief": "."}, "beliefs", None, "placeholder"),
        (
            0,
            {"strategy": ["task INQUIRY", "Task inquiry"]},
            "strategy",
            ["Task Inquiry"],
            "repeated",
        ),
        (
            0,
            {"strategy": ["Haggling", "Giving example"]},
            "strategy",
            ["Giving Examples"],
            "Haggling",
        ),
    ],
)
def test_an_unusable_value_costs_only_that_value(tmp_path, side, note, field, value, warning):
    entry = tom_bpd_entry()
    entry["dialog"][2 + side]["annotation"] |= note
    corpus = read_corpus(write_json(tmp_path / "f.json", [entry]))
    track = corpus.examples[0].track
    assert track[2].pop(field) == value
    assert None not in [*track[1].values(), *track[2].values(), *track[3].values()]
    assert warning in reasons(corpus.warnings)
    assert corpus.warnings[0].record.endswith("f.json, record 1, turn 2")


@pytest.mark.parametrize(
    ("count", "splits"), [(519, {"test": 100, "train": 419}), (518, {None: 518})]
)
def test_only_the_whole_of_tom_bpd_has_its_own_split(tmp_path, count, splits):
    corpus = read_corpus(
        write_json(tmp_path / "f.json", [tom_bpd_entry(lines(n)) for n in range(count)])
    )
    assert Counter(dialogue.split for dialogue in corpus.dialogues) == splits
    assert corpus.dialogues[0].split == next(iter(splits))


def test_a_broken_record_costs_only_its_dialogue(tmp_path):
    entries = [tom_bpd_entry() | {"error": "timeout"}, {"dialog": "gone"}, None, tom_bpd_entry()]
    corpus = read_corpus(write_json(tmp_path / "f.json", entries))
    assert [notice.record[-1] for notice in corpus.skipped] == ["2", "3", "4"]
    assert "repeats" in corpus.skipped[2].reason
    assert "marks it with an error: 'timeout'" in reasons(corpus.warnings)


def test_both_esconv_layouts_give_the_same_dialogue(tmp_path):
    said = [
        (1, "Hi!", "Other"),
        (0, "Hello.", None),
        (1, "Yes?", "Questions"),
        (0, "I failed.", None),
    ]
    said += [(0, "Twice.", None), (1, "Oh.", "Restatement"), (1, "Rest.", "Direct Guidance")]
    raw = [
        {"speaker": ("speaker", "listener")[side], "content": text, "annotation": {"strategy": s}}
        for side, text, s in said
    ]
    prepared = [{"speaker": ("usr", "sys")[side], "text": t, "strategy": s} for side, t, s in said]
    (first,) = read_corpus(write_json(tmp_path / "test.json", [{"dialog": raw}])).dialogues
    (second,) = read_corpus(write_lines(tmp_path / "valid.txt", [{"dialog": prepared}])).dialogues
    assert (first.split, second.split) == (None, "validation")
    assert (first.id, first.utterances) == (second.id, second.utterances)
    turn = first.turn(2)
    assert (turn.opening.text, turn.history[0].text) == ("I failed. Twice.", "Hi!")
    assert turn.reply.strategy == ("Restatement or Paraphrasing", "Providing Suggestions")


def test_mentos_is_the_same_zipped_or_not(tmp_path):
    plain = write_lines(tmp_path / "m.jsonl", samples.mentos_rows())
    with zipfile.ZipFile(tmp_path / "m.zip", "w") as archive:
        archive.write(plain, "data/m.jsonl")
        archive.writestr("__MACOSX/data/._m.jsonl", b"\0\xff")
    (example,) = read_corpus(tmp_path / "m.zip").examples
    assert [example] == read_corpus(plain).examples
    dialogue = example.dialogue
    assert (dialogue.id, dialogue.split, texts(dialogue)) == ("mentos/dev_3", "validation", EXAM)
    assert dialogue.turn(2).reply.strategy == ("Question", "Others")
    assert (list(example.track), example.track[3]["emotion"]["sadness"]) == ([2, 3], 2)


@pytest.mark.parametrize(
    ("file", "dialogues", "turns", "warnings"),
    [
        ("behavior_qa.json", 525, 2041, {}),
        ("desire_ee.json", 502, 2459, {}),
        ("ToM_BPD.json", 519, 2015, {"as the number": 5, "unknown strategy": 1, "moved": 1}),
        ("FailedESConv.json", 196, 1712, {"too short": 8}),
        ("MENTOS.zip", 1300, 12917, {"no usable score": 237, "prose": 24}),
    ],
)
def test_the_real_corpora_have_their_known_counts(corpora, file, dialogues, turns, warnings):
    corpus = read_corpus(corpora / file)
    assert (len(corpus.dialogues), corpus.skipped) == (dialogues, [])
    assert sum(len(SCHEMES[d.scheme].turns(d)) for d in corpus.dialogues) == turns
    assert {words: reasons(corpus.warnings).count(words) for words in warnings} == warnings


@pytest.mark.parametrize("file", ["behavior_qa.json", "desire_ee.json"])
def test_persuasivetom_alone_has_the_papers_split(corpora, file):
    dialogues = read_corpus(corpora / file).dialogues
    test = [dialogue.id for dialogue in dialogues if dialogue.split == "test"]
    assert test == [f"persuasivetom/{number}" for number in range(100)]
    assert {dialogue.split for dialogue in dialogues} == {"test", "train"}
