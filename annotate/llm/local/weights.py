"""Finding a model or a LoRA adapter, in a folder or on the Hugging Face Hub, and loading it."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annotate.llm.protocol import ModelUnavailableError
from schemas.errors import InputError
from schemas.hashing import digest

_HASHED_WHOLE = 256 * 2**20
_DECISIVE = {".safetensors", ".bin", ".jinja"}
_WIDENED = ("fp8", "mxfp4")
"""The quantised formats that are unpacked on loading, as their kernels come from the Hub."""


@dataclass(frozen=True)
class Weights:
    """Where a local model and its optional LoRA adapter are, and which version they have."""

    model: str
    adapter: str | None
    version: str
    """An id that changes with the weights, so that a retrained model reuses no cached reply."""


def find_weights(name: str) -> Weights:
    """Find the model or LoRA adapter that `hf:NAME` names, in a folder or on the Hub.

    An adapter names its own base model. No weights are downloaded.
    """
    name = str(Path(name).expanduser()) if name.startswith("~") else name
    if config := _file(name, "adapter_config.json"):
        try:
            base = json.loads(config.read_bytes())["base_model_name_or_path"]
        except (ValueError, KeyError, TypeError):
            base = None
        if not isinstance(base, str) or not (base_config := _file(base, "config.json")):
            raise InputError(
                f"The base model of the adapter {name}, {base!r}, cannot be found. "
                f"Correct base_model_name_or_path in {config}."
            )
        return Weights(base, name, _version(base, base_config) + _version(name, config))
    if config := _file(name, "config.json"):
        return Weights(name, None, _version(name, config))
    raise InputError(
        f"hf:{name} is neither a folder with config.json or adapter_config.json, nor a model "
        "that can be fetched from the Hugging Face Hub. Check the name and the connection; "
        "a gated model also needs `hf auth login`."
    )


def pick_device() -> tuple[str, Any]:
    """Return the device and the torch dtype to run on: CUDA, MPS or the CPU, or TOMKIT_DEVICE.

    It also stops transformers from fetching kernels for that device from the Hub, which fails
    offline and runs downloaded code. That is done here because every loader asks for its device.
    """
    import torch

    os.environ.setdefault("USE_HUB_KERNELS", "NO")
    best = "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
    device = os.environ.get("TOMKIT_DEVICE") or best
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError):  # A build without CUDA raises the second.
        raise InputError(f"torch cannot use TOMKIT_DEVICE={device}. Try {best}.") from None
    kind = torch.device(device).type
    if kind == "cpu":
        return device, torch.float32
    # bfloat16 has float32's range, so it cannot overflow where float16 does.
    # Every macOS that our versions of torch support has it.
    wide = kind == "mps" or (
        kind == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    )
    return device, torch.bfloat16 if wide else torch.float16


def load_weights(weights: Weights) -> tuple[Any, Any]:
    """Load and return the model, ready for inference on its device, and its tokenizer."""
    import torch
    import transformers

    device, dtype = pick_device()
    own = weights.adapter and _file(weights.adapter, "tokenizer_config.json")
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            weights.adapter if own else weights.model, trust_remote_code=False
        )
        if weights.adapter:
            adapted = load_adapted(weights.model, weights.adapter, dtype, device)
            # Merged in half precision, a small update would be rounded away.
            model = adapted.merge_and_unload() if dtype == torch.float32 else adapted
        else:
            model = load_base(weights.model, dtype, device, whole=False)
    except torch.OutOfMemoryError:
        raise ModelUnavailableError(
            f"{weights.model} does not fit on {device}. Choose a smaller model, or serve this one "
            "with vLLM or llama.cpp."
        ) from None
    except (OSError, ValueError, RuntimeError) as error:
        raise ModelUnavailableError(
            f"{weights.adapter or weights.model} cannot be loaded as a chat model: "
            f"{str(error).partition(chr(10))[0][:300]}"
        ) from None
    return model.eval(), tokenizer


def load_base(name: str, dtype: Any, device: str | None, whole: bool) -> Any:
    """Load and return a model without an adapter.

    `whole` keeps a multimodal checkpoint as it is, where transformers would load only its text
    part. Only then do the layers have the names by which a server such as vLLM matches an adapter.
    Raise ValueError if the model needs a package that is not installed.
    """
    import transformers

    transformers.logging.disable_progress_bar()
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    kind, loader = type(config), transformers.AutoModelForCausalLM
    if kind in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING and (
        whole or kind not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    ):
        loader = transformers.AutoModelForImageTextToText
    quantisation = getattr(config, "quantization_config", None) or {}
    method = quantisation.get("quant_method")
    # Kernels from the Hub would change replies without changing the version that the cache knows.
    options = {"trust_remote_code": False, "use_kernels": False}
    if method in _WIDENED:
        quantisation["dequantize"] = True
    try:
        return loader.from_pretrained(
            name, config=config, dtype=dtype, device_map=device, **options
        )
    except ImportError as error:
        needs = f"its weights are quantised with {method}, which" if method else "it"
        raise ValueError(
            f"{needs} needs a package that is not installed. Choose an unquantised model, or serve "
            f"this one with vLLM or llama.cpp. transformers says: {' '.join(str(error).split())}"
        ) from None


def load_adapted(
    base: str, adapter: str, dtype: Any, device: str | None, trainable: bool = False
) -> Any:
    """Load and return the base model with a LoRA adapter on it.

    Raise ValueError if the adapter does not fit the model, of which peft only warns.
    """
    import peft

    keys = list(peft.load_peft_weights(adapter, device="cpu"))
    model = load_base(base, dtype, device, whole=any(".language_model." in key for key in keys))
    adapted = peft.PeftModel.from_pretrained(
        model, adapter, is_trainable=trainable, torch_device="cpu"
    )
    layers = {name for name, _ in adapted.named_modules()}
    if stray := [key for key in keys if ".lora_" in key and key.split(".lora_")[0] not in layers]:
        raise ValueError(f"its base, {base}, has no layer for {stray[0]}")
    return adapted


def _file(name: str, file: str) -> Path | None:
    """Return the path of a model's file, in its folder or fetched from the Hub, or None."""
    from huggingface_hub import hf_hub_download

    if name and Path(name).is_dir():
        return Path(name, file) if Path(name, file).exists() else None
    try:
        return Path(hf_hub_download(name, file))
    except (OSError, ValueError):
        return None


def _version(name: str, config: Path) -> str:
    """Return a model's version: its commit on the Hub, or a hash of its folder's files.

    Large files are hashed by their size and date alone.
    """
    if not Path(name).is_dir():
        return config.parent.name[:12]
    files = [config, *sorted(p for p in config.parent.iterdir() if p.suffix in _DECISIVE)]
    return digest(
        [
            hashlib.sha256(path.read_bytes()).hexdigest()
            if (status := path.stat()).st_size <= _HASHED_WHOLE
            else [status.st_size, status.st_mtime_ns]
            for path in files
        ]
    )
