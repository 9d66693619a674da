import json
import random

import numpy as np
import pytest

from infer import score_responses
from infer.metrics.rows import ResponseRow, read_responses
from infer.metrics.scores import CONSTANT, ResponseScorer
from schemas.errors import InputError
from tests.infer.support.parts import command, result_of
from tests.samples import write_lines

pytest.importorskip("sacrebleu")
ROWS = [
    {"reference": "That sounds hard to bear alone.", "response": "That sounds hard to bear."},
    {"reference": "Who else knows about it?", "response": "Who else knows about this?"},
]


@pytest.fixture
def offline(monkeypatch):
    """Neither GloVe, the embedder nor METEOR can be had."""

    def refuse(*arguments, **options):
        raise OSError("no connection")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    monkeypatch.setattr("sentence_transformers.SentenceTransformer", refuse)
    monkeypatch.setattr("shutil.which", lambda name: None)


def test_json_has_plain_numbers_with_intervals_and_variants_apart(tmp_path):
    result = result_of("score", write_lines(tmp_path / "r", ROWS), "--metrics", "BLEU-4, distinct3")

    assert result["distinct3"] == 100
    assert result["ci95"]["bleu4"][0] < result["bleu4"] < result["ci95"]["bleu4"][1]
    assert "unsmoothed" in result["variants"]["bleu4"]
    assert result["systems"][1]["system"] == CONSTANT
    assert "meteor" not in result


def test_a_missing_resource_is_reported_and_never_replaced(tmp_path, offline):
    file = write_lines(tmp_path / "rows.jsonl", ROWS)
    result = result_of("score", file)

    assert [result[name] for name in ("meteor", "c_w", "c_s", "greedy")] == [None] * 4
    assert result["bleu4"] > 0
    assert "--vectors" in result["missing"]["greedy"]
    assert "METEOR is missing. METEOR 1.5 needs Java" in command("score", file).stderr
    with pytest.raises(InputError, match=r"glove\.6B\.zip"):
        score_responses([file], metrics=["greedy"])


def test_vectors_that_know_few_words_get_a_warning(tmp_path):
    (vectors := tmp_path / "tiny.txt").write_text("hard 1 0\nsoft 0 1\n")
    result = score_responses([write_lines(tmp_path / "r", ROWS)], metrics=["c_w"], vectors=vectors)

    assert "tiny.txt" in result.variants["c_w"]
    assert "inflates" in result.notes[0]


def test_several_systems_are_never_pooled_into_one_number(tmp_path):
    rows = [row | {"system": name} for name in "ab" for row in ROWS]
    rows += [ROWS[0] | {"system": "short"}]
    result = result_of("score", write_lines(tmp_path / "rows.jsonl", rows), "--metrics", "bleu4")

    assert result["bleu4"] is None
    assert [system["against"] for system in result["systems"]] == [None, "a", None, "a"]
    assert result["systems"][1]["differences"]["bleu4"]["value"] == 0


def test_rows_as_people_save_them_give_the_same_result(tmp_path):
    file = write_lines(tmp_path / "rows.json", ROWS)
    clean = read_responses([file], "reference")
    titled = [{f"{key.title()} ": text for key, text in row.items()} for row in ROWS]
    file.write_text(json.dumps(titled, indent=2), encoding="utf-8-sig", newline="\r\n")

    assert read_responses([file], "reference") == clean


def test_unusable_rows_are_counted_and_failed_ones_are_scored_as_empty(tmp_path):
    odd = [[1, "x"], {"response": "Hi."}, {"reference": "Hi."}, ROWS[0] | {"response": ["a"]}]
    odd += [ROWS[0] | {"response": "a " * 20_000}, ROWS[0] | {"response": None}]
    result = score_responses([write_lines(tmp_path / "r", ROWS + odd)], metrics=["bleu4"])

    assert len(result.skipped) == 6
    assert (result.systems[0].rows, result.systems[0].failed) == (3, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reference,response\na,b\n", "is not JSON Lines"),
        ('{"reference": "a", "prediction": "b"}', "no response, only reference, prediction"),
        ('{"reference": "a", "response": "b", "dialogue_id": 1, "turn": 2}\n' * 2, "is also in"),
    ],
)
def test_a_wrong_file_names_the_cause(tmp_path, text, message):
    (tmp_path / "rows").write_text(text)
    with pytest.raises(InputError, match=message):
        score_responses([tmp_path / "rows"])


def test_intervals_hold_their_level_when_turns_of_a_dialogue_are_alike():
    dice, scorer = random.Random(0), ResponseScorer(["bleu4", "distinct3"])
    words = [f"w{n}" for n in range(12)]

    def sample():
        rows = []
        for dialogue in range(20):
            care = dice.uniform(0.3, 1)
            for turn in range(3):
                wanted = dice.choices(words, k=8)
                said = [word if dice.random() < care else "oh" for word in wanted]
                rows.append(ResponseRow(str(dialogue), str(turn), " ".join(said), " ".join(wanted)))
        return rows

    systems = scorer.score({str(n): sample() for n in range(150)}).systems
    for name in ("bleu4", "distinct3"):
        estimates = [system.scores[name] for system in systems]
        truth = np.mean([estimate.value for estimate in estimates])
        assert 0.9 <= np.mean([e.ci95[0] <= truth <= e.ci95[1] for e in estimates]) <= 0.99


def test_no_match_at_all_is_no_certainty():
    rows = [ResponseRow(str(n), "1", "a b c d", "w x y z") for n in range(3)]
    estimate = ResponseScorer(["bleu4"]).score({"ours": rows}).systems[0].scores["bleu4"]

    assert estimate.value == estimate.ci95[0] == 0 < estimate.ci95[1]
