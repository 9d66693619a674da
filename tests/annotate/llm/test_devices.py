"""What is chosen on a GPU, with the device simulated and no network."""

import json
import os
import shutil
import socket

import pytest

from annotate.llm.local.weights import find_weights, load_weights, pick_device
from annotate.llm.protocol import ModelUnavailableError

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from benchmarks import gpu, made_up  # noqa: E402


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("model")
    made_up.save_model(path, made_up.TOY, "cpu", torch.float32)
    return path


@pytest.fixture
def offline_cuda(monkeypatch, tmp_path):
    """Make transformers choose kernels as on an offline H100, and list the models given any."""
    import huggingface_hub
    from transformers.integrations import hub_kernels

    def no_network(*arguments):
        raise OSError("Network is unreachable")

    def noting(model, **options):
        given_kernels.append(type(model).__name__)
        return kernelize(model, **options)

    given_kernels, kernelize = [], hub_kernels._kernels_kernelize
    monkeypatch.setattr(hub_kernels, "_kernels_kernelize", noting)
    monkeypatch.setattr(hub_kernels, "get_device_type", lambda device=None: "cuda")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device=None: (9, 0))
    monkeypatch.setattr(socket.socket, "connect", no_network)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.delitem(os.environ, "USE_HUB_KERNELS", raising=False)
    return given_kernels


def test_a_folder_loads_offline_where_transformers_alone_needs_the_hub(
    folder, offline_cuda, monkeypatch
):
    monkeypatch.setenv("USE_HUB_KERNELS", "YES")
    model, _ = load_weights(find_weights(str(folder)))
    assert (model.use_kernels, offline_cuda) == (False, [])
    with pytest.raises((ValueError, OSError), match="kernels-community"):
        transformers.AutoModelForCausalLM.from_pretrained(folder)


def test_the_gpu_benchmark_answers_and_trains_offline_at_toy_size(offline_cuda, capsys):
    assert gpu.main(["--toy"]) == 0, capsys.readouterr().out
    assert offline_cuda == []


def test_an_embedding_model_fetches_no_kernel(folder, offline_cuda):
    from exports.vectors import load_embedder

    assert load_embedder(str(folder)).get_embedding_dimension() == made_up.TOY["hidden_size"]
    assert offline_cuda == []


@pytest.mark.parametrize(
    ("device", "card_has_bfloat16", "dtype"),
    [
        ("cuda", True, "bfloat16"),
        ("cuda", False, "float16"),
        ("mps", False, "bfloat16"),
        ("cpu", False, "float32"),
    ],
)
def test_each_device_gets_the_safest_precision(monkeypatch, device, card_has_bfloat16, dtype):
    monkeypatch.delenv("TOMKIT_DEVICE", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: device == "cuda")
    monkeypatch.setattr(torch.mps, "is_available", lambda: device == "mps")
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: card_has_bfloat16)
    monkeypatch.setattr(torch, "empty", lambda *_, **__: None)
    assert pick_device() == (device, getattr(torch, dtype))


def marked_as_quantised(folder, target, settings):
    config = shutil.copytree(folder, target) / "config.json"
    config.write_text(
        json.dumps(json.loads(config.read_text()) | {"quantization_config": settings})
    )
    return find_weights(str(target))


@pytest.mark.parametrize(
    "settings",
    [{"quant_method": "awq", "bits": 4}, {"quant_method": "bitsandbytes", "load_in_4bit": True}],
)
def test_a_quantised_model_without_its_package_gets_a_remedy(folder, tmp_path, settings):
    with pytest.raises(ModelUnavailableError, match=f"with {settings['quant_method']}.*vLLM"):
        load_weights(marked_as_quantised(folder, tmp_path / "model", settings))


@pytest.mark.parametrize("method", ["fp8", "mxfp4"])
def test_a_format_whose_kernels_are_on_the_hub_is_unpacked(folder, tmp_path, monkeypatch, method):
    from transformers.quantizers.auto import AUTO_QUANTIZER_MAPPING

    def stop_and_tell(quantiser, **options):
        raise ValueError(f"unpacked: {quantiser.quantization_config.dequantize}")

    # On a CPU, transformers would choose to unpack at this step in any case.
    monkeypatch.setattr(AUTO_QUANTIZER_MAPPING[method], "validate_environment", stop_and_tell)
    with pytest.raises(ModelUnavailableError, match="unpacked: True"):
        load_weights(marked_as_quantised(folder, tmp_path / "model", {"quant_method": method}))
