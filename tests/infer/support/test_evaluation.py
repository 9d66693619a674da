import json
from dataclasses import replace

import pytest

from annotate.llm.protocol import CallFailedError
from infer import evaluate_support, score_responses
from infer.metrics.scores import CONSTANT
from infer.support.cases import select_cases
from infer.support.patterns import count_top_emotions
from infer.support.state_scores import score_states
from schemas.errors import InputError
from tests.infer.support.parts import ZEROS, command, play, prompt
from tests.samples import read_lines
from tests.scripted_server import completion

COLUMNS = {"system", "dialogue_id", "scenario", "background", "turn", "history", "response"}


def test_one_command_gives_the_tables_the_figures_and_the_responses(dataset, access):
    pytest.importorskip("sentence_transformers")
    options = ["--model", "small", "--model", "large", "--reasoner", "thinker"]
    options += ["--knowledge", "sibyl=seer", "--judge", "critic", "--judge-samples", 1]
    options += ["--metrics", "bleu4,distinct3,c_s"]
    options += ["--base-url", access.base_url, "--run-dir", access.run_dir]

    done = command("eval", "support", dataset, *options)

    assert done.exit_code == 0
    [folder] = access.run_dir.glob("support-*")
    result = json.loads((folder / "results.json").read_bytes())
    against = {s["system"]: s["against"] for s in result["scores"]}
    assert against["large, Sibyl (seer)"] == "large, No knowledge"
    assert against["large, MENTOS without intent (thinker)"] == "large, MENTOS (thinker)"
    assert against[CONSTANT] == "small, No knowledge"
    assert len(result["judgement"]["systems"]) == 2 * 3 + 1
    constants, thinker = result["states"]
    assert constants["scores"]["emotion_exact"]["value"] == pytest.approx(43 / 44)
    assert thinker["differences"]["belief_cosine"]["value"] < 0
    assert result["top_emotions"]["thinker"]["gratitude"] == 4
    assert result["phrases"]["small, No knowledge"]["not alone"] == 4
    for text in (done.stdout, (folder / "report.md").read_text(encoding="utf-8")):
        assert "Ablations of MENTOS (R2), with G2" in text
        assert "R2: thinker" in text
    assert {path.name for path in folder.glob("*.png")} == {"patterns.png", "radar.png"}
    entry, scored = result["systems"][2], result["scores"][2]
    assert read_lines(folder / entry["file"])[0].keys() >= COLUMNS
    again = score_responses([entry["file"]], metrics=["distinct3"]).systems[0]
    assert again.scores["distinct3"].value == scored["scores"]["distinct3"]["value"]


def test_a_failed_response_stays_in_the_table_as_an_empty_one(dataset, access, server):
    server.script = lambda body: completion("") if "dog" in prompt(body) else play(body)
    result = evaluate_support(dataset, ["m"], metrics=["distinct3"], access=access)

    assert (result.failed, result.scores[0].rows) == (2, 4)
    assert "2 of 4 responses failed" in (result.folder / "report.md").read_text(encoding="utf-8")


def test_nothing_is_asked_until_every_input_is_known_to_be_good(dataset, access, server, tmp_path):
    for wrong in ({"vectors": tmp_path / "gone.txt"}, {"knowledge": [f"file={tmp_path}/gone"]}):
        with pytest.raises(InputError, match="gone"):
            evaluate_support(dataset, ["m"], reasoners=["r"], access=access, **wrong)
    assert server.requests == []


def test_states_are_scored_as_in_a_worked_example(dataset):
    cases = select_cases(dataset, limit=1).cases  # Sadness 2 in both, and hope 1 in the second.
    predicted = [{"emotion": ZEROS | {"sadness": 3, "joy": 2}}, CallFailedError("invalid", "")]
    training = [{"emotion": ZEROS | {"sadness": 2}}]

    constants, ours = score_states(cases, {"ours": predicted}, training, None)

    assert constants.scores["emotion_mae"].value == pytest.approx(1 / 44)
    assert ours.failed == 1
    assert ours.scores["emotion_exact"].value == pytest.approx(20 / 44)
    assert ours.scores["emotion_mae"].value == pytest.approx((1 + 2 + 20 * 3 + 2 + 2) / 44)
    assert ours.differences["emotion_exact"].value == pytest.approx((20 - 43) / 44)


def test_a_tie_for_the_strongest_emotion_counts_for_each():
    states = [{"emotion": ZEROS | scores} for scores in ({"hope": 2, "pride": 2, "guilt": 1}, {})]
    assert {k: n for k, n in count_top_emotions(states).items() if n} == {"pride": 1, "hope": 1}


def test_the_constants_on_the_mentos_test_split(corpora):
    from annotate.corpora.reading import read_corpus
    from infer.support.cases import cases_of

    examples = read_corpus(corpora / "MENTOS.zip").examples
    training = [v for e in examples if e.dialogue.split == "train" for v in e.track.values()]
    test = [e for e in examples if e.dialogue.split == "test"]

    def scored(examples):
        [found] = score_states(cases_of(examples), {}, training, None)
        return found.turns, [found.scores[f"emotion_{s}"].value for s in ("exact", "mae")]

    assert scored(test) == (2_051, pytest.approx([0.8148, 0.2180], abs=1e-4))
    # The published baseline leaves out the turns that lack a score.
    whole = [
        replace(e, track={n: v for n, v in e.track.items() if None not in v["emotion"].values()})
        for e in test
    ]
    assert scored(whole)[1] == pytest.approx([0.817, 0.214], abs=6e-4)


def test_responses_written_as_the_seeker_are_counted(dataset, access, server):
    server.script = lambda body: completion("The seeker: Hi." if "dog" in prompt(body) else "Hi.")
    result = evaluate_support(dataset, ["generator"], metrics=["bleu4"], access=access)

    assert [entry.as_seeker for entry in result.systems] == [2]
    assert "Written as the seeker" in (result.folder / "report.md").read_text(encoding="utf-8")
