import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from annotate.llm.local.chat import prompt_tokens
from guidelines.builtin import EMOTION
from infer import (
    ModelAccess,
    TrainingSettings,
    evaluate_support,
    predict_states,
    respond,
    train_reasoner,
)
from infer.session import Session
from infer.support.adapter.folder import AdapterFolder
from infer.support.reasoner import ask_step
from schemas.errors import InputError
from tests.conftest import ROOT
from tests.infer.support.parts import SMOL, TROUBLES, exported, prompt, result_of, support_rows
from tests.samples import read_lines

pytest.importorskip("peft")
QUICK = TrainingSettings(rate=0.01, epochs=2)
SCRIPT = """
import os, signal, sys
from infer import train_reasoner
from infer import TrainingSettings

def progress(stage, done, total):
    if done == 5:
        os.kill(os.getpid(), signal.SIGKILL)

settings = TrainingSettings(rate=0.01, epochs=2)
train_reasoner(*sys.argv[1:3], out=sys.argv[3], settings=settings, save_every=2, progress=progress)
"""


@pytest.fixture(scope="module")
def trained(dataset, tiny, tmp_path_factory):
    return train_reasoner(dataset, tiny, out=tmp_path_factory.mktemp("adapter"), settings=QUICK)


def weights(result):
    from safetensors.numpy import load_file

    return {
        k: v.tolist() for k, v in load_file(result.adapter / "adapter_model.safetensors").items()
    }


def test_the_defaults_are_the_papers():
    paper = TrainingSettings()
    assert (paper.rank, paper.alpha, paper.dropout) == (8, 16, 0.05)
    assert (paper.rate, paper.batch, paper.epochs) == (3e-5, 4, 5)
    assert paper.modules == ("q_proj", "v_proj")


def test_the_result_is_an_ordinary_adapter_with_a_card_and_a_plot(trained, tiny):
    from peft import AutoPeftModelForCausalLM

    config = AutoPeftModelForCausalLM.from_pretrained(trained.adapter).peft_config["default"]
    assert (config.r, set(config.target_modules)) == (8, {"q_proj", "v_proj"})
    assert trained.examples == {"train": 12, "validation": 6}
    assert [entry["step"] for entry in trained.validation_loss] == [0, 3, 6]
    assert trained.validation_loss[-1]["mean"] < trained.validation_loss[0]["mean"]
    card = (trained.adapter / "README.md").read_text(encoding="utf-8")
    assert "For research only" in card
    assert "license: cc-by-nc-4.0" in card
    assert (trained.adapter / "loss.png").read_bytes().startswith(b"\x89PNG")
    assert len(list(trained.adapter.iterdir())) == 5  # No checkpoint or lock is left.


def test_the_best_epoch_is_kept_and_not_the_last(tiny, small_tokenizer, tmp_path):
    from peft import AutoPeftModelForCausalLM

    from guidelines.loader import Guidelines
    from infer.support.adapter.examples import collate, make_examples
    from infer.support.cases import select_cases
    from infer.support.methods import MENTOS

    rows = support_rows()
    for row in rows:  # Training then draws the model away from the validation answers.
        text = "zz zz zz zz" if row["data_idx"].startswith("dev") else "a"
        row["mental_state"] = {"Belief": text}
    dataset = exported(tmp_path / "data", rows)
    settings = replace(QUICK, epochs=6, rate=0.05)
    result = train_reasoner(dataset, tiny, out=tmp_path / "adapter", settings=settings)

    best = min(result.validation_loss[1:], key=lambda entry: entry["mean"])
    assert result.best_step == best["step"] < result.steps
    labelled = [(c.context, c.gold) for c in select_cases(dataset, split="validation").cases]
    batch = collate(make_examples(labelled, MENTOS, Guidelines(), small_tokenizer, 2048).rows)
    loss = AutoPeftModelForCausalLM.from_pretrained(result.adapter).eval()(**batch).loss
    assert loss.item() == pytest.approx(best["mean"], rel=1e-4)


def test_a_killed_run_resumes_to_the_same_adapter(dataset, tiny, trained, tmp_path):
    out = tmp_path / "adapter"
    killed = subprocess.run([sys.executable, "-c", SCRIPT, dataset, tiny, out], cwd=ROOT)
    assert killed.returncode == -signal.SIGKILL
    (out / "checkpoints/checkpoint-5").mkdir()  # As if the kill had come while it was saving.
    with pytest.raises(InputError, match="has not finished training"):
        predict_states(dataset, f"hf:{out}", access=ModelAccess(tmp_path))

    resumed = train_reasoner(dataset, tiny, out=out, settings=QUICK)

    assert resumed.resumed_from == 4
    assert resumed.validation_loss == trained.validation_loss
    assert weights(resumed) == weights(trained)


def test_saving_memory_changes_nothing_else(dataset, tiny, trained, tmp_path):
    frugal = train_reasoner(dataset, tiny, out=tmp_path, settings=QUICK, save_memory=True)
    assert frugal.validation_loss[-1] == pytest.approx(trained.validation_loss[-1])


def test_no_work_is_overwritten(dataset, tiny, trained, tmp_path):
    again = train_reasoner(dataset, tiny, out=trained.adapter, settings=QUICK)
    assert "already finished" in again.notes[0]
    with pytest.raises(InputError, match="holds a run with other rank"):
        train_reasoner(dataset, tiny, out=trained.adapter, settings=replace(QUICK, rank=4))
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(InputError, match="is not empty"):
        train_reasoner(dataset, tiny, out=tmp_path)
    with AdapterFolder(tmp_path / "busy"), pytest.raises(InputError, match="Another command"):
        train_reasoner(dataset, tiny, out=tmp_path / "busy")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": replace(QUICK, modules=("c_attn",))}, "no layer c_attn.*q_proj"),
        ({"settings": replace(QUICK, max_length=20)}, "No train example is left"),
        ({"micro_batch": 3}, "--batch 4 must be a multiple"),
        ({"knowledge": "sibyl"}, "--teacher go together"),
    ],
)
def test_bad_settings_name_their_remedy(dataset, tiny, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        train_reasoner(dataset, tiny, out=tmp_path, **options)


def test_an_update_has_the_same_size_on_any_number_of_gpus():
    from infer.support.adapter.trainer import split_batch

    assert [split_batch(4, None, gpus, False) for gpus in (1, 2, 4)] == [(2, 2), (2, 1), (1, 1)]
    with pytest.raises(InputError, match="processes"):
        split_batch(4, None, 8, False)


def test_without_a_validation_split_training_dialogues_are_held_out(tiny, tmp_path):
    troubles = {name: one for name, one in TROUBLES.items() if name != "dev_1"}
    dataset = exported(tmp_path / "data", support_rows(troubles))
    result = train_reasoner(dataset, tiny, out=tmp_path / "out", settings=replace(QUICK, epochs=1))

    assert result.dialogues == {"train": 1, "validation": 1}
    assert "held out" in result.notes[0]


def test_an_adapter_is_not_scored_on_what_it_learned_from(dataset, trained, access):
    with pytest.raises(InputError, match="was trained on mentos/train_1 or its twin"):
        evaluate_support(
            dataset, ["m"], reasoners=[f"hf:{trained.adapter}"], split="train", access=access
        )
    with pytest.raises(InputError, match="was trained for mentos"):
        respond(dataset, "m", knowledge=f"sibyl=hf:{trained.adapter}", access=access)


def test_the_scores_of_even_a_random_model_parse(dataset, tiny, tmp_path):
    result = predict_states(dataset, tiny, limit=1, access=ModelAccess(tmp_path))

    assert (result.turns, result.failed) == (2, 0)
    for row in result.rows:
        assert tuple(row["emotion"]) == EMOTION.items
        assert set(row["emotion"].values()) <= {0, 1, 2, 3}


def test_a_prompt_that_leaves_no_room_for_the_scores_counts_as_too_long(
    tiny, small_tokenizer, tmp_path
):
    session = Session(ModelAccess(tmp_path))
    empty = len(prompt_tokens(small_tokenizer, [{"role": "user", "content": ""}]))
    messages = ({"role": "user", "content": "7" * (2_048 - empty - 10)},)

    async def ask(opened, step):
        return await ask_step(session, opened, tiny, step, messages)

    [failure] = session.each("Asking", tiny, [EMOTION], ask)
    assert str(failure) == "prompt_too_long: it leaves no room for the scores"


def test_sibyl_learns_four_independent_kinds_from_a_teacher(dataset, tiny, access, server):
    settings = replace(QUICK, epochs=1)
    result = train_reasoner(
        dataset, tiny, knowledge="sibyl", teacher="teacher", settings=settings, access=access
    )

    assert result.examples == {"train": 16, "validation": 8}
    drafts = list(map(prompt, server.requests))
    assert len(drafts) == 24
    assert all("The supporter's next reply: " in text for text in drafts)
    assert not any("dog" in text or "Believes" in text for text in drafts)
    answered = respond(dataset, "m", knowledge=f"sibyl=hf:{result.adapter}", limit=1, access=access)
    assert [len(row["knowledge"]) for row in answered.rows] == [4, 4]


def test_a_real_model_trains_reloads_responds_and_is_scored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [row for row in support_rows() if row["data_idx"].endswith("_1_2")]
    del rows[1]["mental_state"]["Emotion"]  # Validating on its Belief alone is quicker.
    dataset, model = exported(tmp_path / "data", rows), f"hf:{SMOL}"
    quick = ["--history", 0, "--epochs", 1, "--batch", 1, "--rate", 0.002]

    trained = result_of("train", "support", dataset, "--model", model, *quick)
    reasoner = ["--reasoner", f"hf:{trained['adapter']}", "--history", 0]
    answered = result_of("respond", dataset, "--model", model, *reasoner, "--out", "rows.jsonl")
    scored = result_of("score", "rows.jsonl", "--metrics", "bleu4,distinct3,c_s")

    before, after = trained["validation_loss"]
    assert (after["step"], answered["failed"]) == (3, 0)
    assert after["mean"] < before["mean"]
    [row] = read_lines(tmp_path / "rows.jsonl")
    assert len(row["knowledge"]) == 3
    assert 0 < len(row["response"].split()) <= 30
    assert row["reasoner"].startswith(f"hf:{trained['adapter']}@")
    assert 0 < scored["c_s"] < 100
