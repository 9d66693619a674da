"""Training on tiny random multimodal checkpoints, and on the device that was asked for."""

import pytest

from annotate.llm.local.weights import find_weights, load_weights
from annotate.llm.protocol import ModelUnavailableError
from infer import TrainingSettings
from schemas.errors import InputError

torch = pytest.importorskip("torch")
peft = pytest.importorskip("peft")

import transformers  # noqa: E402
from safetensors.torch import load_file, save_file  # noqa: E402

from annotate.llm.local.forward import Forward  # noqa: E402
from infer.support.adapter import trainer  # noqa: E402

SIZES = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
TEXT = SIZES | {"vocab_size": 300, "num_hidden_layers": 2, "num_key_value_heads": 2, "head_dim": 16}
VISION = SIZES | {"num_hidden_layers": 1, "image_size": 16, "patch_size": 8}
LINEAR = {"linear_num_key_heads": 2, "linear_num_value_heads": 2}
CHECKPOINTS = {
    "qwen3_5": (
        TEXT | LINEAR | {"layer_types": ["linear_attention", "full_attention"], "head_dim": 256},
        {"depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2},
    ),
    "gemma3": (TEXT, VISION),
    "gemma4": (
        TEXT | {"vocab_size_per_layer_input": 300, "hidden_size_per_layer_input": 8},
        SIZES | {"num_hidden_layers": 1, "num_key_value_heads": 2, "position_embedding_size": 4},
    ),
    "mistral3": (TEXT | {"model_type": "mistral"}, VISION | {"head_dim": 16}),
}
ROWS = [{"input_ids": [*range(5, 9 + n), 7, 8], "answer": 2, "kind": "belief"} for n in range(4)]


def saved(kind, folder, tokenizer):
    text, vision = CHECKPOINTS[kind]
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, text_config={**text}, vision_config={**vision})
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(folder / "base")
    tokenizer.save_pretrained(folder / "base")
    return str(folder / "base")


def fit(base, folder, epochs=1):
    settings = TrainingSettings(rate=0.02, epochs=epochs, batch=2)
    quiet = lambda *said: None  # noqa: E731
    return trainer.fit(base, ROWS, ROWS, settings, folder / "run", None, False, 9, quiet, quiet)


@torch.inference_mode()
def loss_in_the_engine(name):
    forward = Forward(load_weights(find_weights(str(name)))[0])
    prompts = [tuple(row["input_ids"][:end]) for row in ROWS for end in (-2, -1)]
    logits = forward.next_logits(prompts)
    return torch.nn.functional.cross_entropy(logits, torch.tensor([7, 8] * len(ROWS))).item()


@pytest.mark.parametrize("kind", CHECKPOINTS)
def test_an_adapter_fits_the_checkpoints_own_text_layers(kind, small_tokenizer, tmp_path):
    base = saved(kind, tmp_path, small_tokenizer)
    fitted = fit(base, tmp_path)
    adapter = load_file(fitted.best / "adapter_model.safetensors")
    assert all(key.startswith("base_model.model.model.language_model.") for key in adapter)
    # A layer that got no gradient would stop a run on several GPUs at its second step.
    assert all(weight.any() for weight in adapter.values())
    before, after = (entry["mean"] for entry in fitted.validation_loss)
    assert after != pytest.approx(before, rel=1e-3)
    assert loss_in_the_engine(base) == pytest.approx(before, rel=1e-4)
    assert loss_in_the_engine(fitted.best) == pytest.approx(after, rel=1e-4)


def test_an_adapter_of_the_text_part_alone_still_loads_and_resumes(
    small_tokenizer, tmp_path, monkeypatch
):
    base, load = saved("qwen3_5", tmp_path, small_tokenizer), trainer.load_base
    with monkeypatch.context() as released:
        released.setattr(trainer, "load_base", lambda *given, whole: load(*given, whole=False))
        old = fit(base, tmp_path)
    file = old.best / "adapter_model.safetensors"
    assert not any("language_model" in key for key in load_file(file))
    assert loss_in_the_engine(old.best) == pytest.approx(old.validation_loss[-1]["mean"], rel=1e-4)
    resumed = fit(base, tmp_path, epochs=2)
    assert resumed.resumed_from == old.steps
    assert load_file(resumed.best / file.name).keys() == load_file(file).keys()

    save_file({k.replace("layers", "blocks"): v for k, v in load_file(file).items()}, file)
    with (
        pytest.raises(ModelUnavailableError, match="has no layer for"),
        pytest.warns(match="adapter keys"),
    ):
        loss_in_the_engine(old.best)


def test_training_goes_to_the_device_that_is_named(tmp_path):
    with trainer._on_device("meta", 1):
        assert trainer._Arguments(str(tmp_path)).device.type == "meta"
    with pytest.raises(InputError, match="CUDA_VISIBLE_DEVICES"), trainer._on_device("cuda:1", 2):
        pass


def test_every_embedder_goes_there_too(tmp_path, monkeypatch):
    from infer.metrics.sentences import EMBEDDER, SentenceCosine
    from infer.persuasion.retrieval import Embedder

    monkeypatch.setenv("TOMKIT_DEVICE", "meta")
    assert Embedder(EMBEDDER, tmp_path).model.device.type == "meta"
    assert SentenceCosine()._model.device.type == "meta"
