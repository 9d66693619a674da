"""The training loop, built on transformers' Trainer, which resumes after an interruption."""

import json
import math
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import peft
import torch
import transformers
from accelerate.utils import patch_environment

from annotate.llm.local.kernels import without_cudnn
from annotate.llm.local.weights import load_adapted, load_base, pick_device
from infer.support.adapter.examples import collate
from infer.support.adapter.settings import TrainingSettings
from schemas.errors import InputError

_POINTS_PLOTTED = 500


@dataclass(frozen=True)
class FinishedTraining:
    """The outcome of the training loop: its best checkpoint, its steps and its losses."""

    best: Path
    """The folder of the checkpoint that had the lowest validation loss."""
    best_step: int
    steps: int
    resumed_from: int | None
    device: str
    training_loss: list[dict[str, float]]
    validation_loss: list[dict[str, float]]


def fit(
    base: str,
    train: Sequence[dict[str, Any]],
    validation: Sequence[dict[str, Any]],
    settings: TrainingSettings,
    folder: Path,
    micro_batch: int | None,
    save_memory: bool,
    save_every: int,
    progress: Callable[[int, int], None],
    say: Callable[[str], None],
) -> FinishedTraining | None:
    """Train a LoRA adapter, resuming from the last complete checkpoint in `folder` if there is one.

    When several processes train together, all but the first return None.
    """
    device, dtype = pick_device()
    on_cpu = dtype == torch.float32
    processes = int(os.environ.get("WORLD_SIZE", "1"))
    micro, accumulated = split_batch(settings.batch, micro_batch, processes, on_cpu)
    resume = _last_complete_checkpoint(folder)
    mixed = device.startswith("cuda")  # MPS keeps half-precision weights, without autocast.
    arguments = partial(
        _Arguments,
        output_dir=str(folder),
        per_device_train_batch_size=micro,
        per_device_eval_batch_size=micro,
        gradient_accumulation_steps=accumulated,
        num_train_epochs=settings.epochs,
        learning_rate=settings.rate,
        lr_scheduler_type="cosine",
        warmup_steps=0.1,
        weight_decay=0.001,
        seed=settings.seed,
        use_cpu=on_cpu,
        bf16=mixed and dtype == torch.bfloat16,
        fp16=mixed and dtype == torch.float16,
        train_sampling_strategy="random" if on_cpu else "group_by_length",
        dataloader_pin_memory=mixed,
        ddp_find_unused_parameters=False,
        remove_unused_columns=False,
        label_names=["labels"],
        prediction_loss_only=True,
        eval_on_start=resume is None,
        metric_for_best_model="loss",
        save_steps=save_every,
        # Keep the best checkpoint, the last, and one to fall back on.
        save_total_limit=3,
        logging_steps=max(1, len(train) * settings.epochs // settings.batch // _POINTS_PLOTTED),
        logging_nan_inf_filter=False,
        disable_tqdm=True,
        **({"activation_checkpointing": True} if save_memory else {}),
    )
    by_kind: dict[str, list[dict[str, Any]]] = {row["kind"]: [] for row in validation}
    for row in sorted(validation, key=lambda row: len(row["input_ids"])):
        by_kind[row["kind"]].append(row)
    try:
        with _on_device(device, processes):
            trainer = _Trainer(
                args=arguments(),
                model=_with_lora(base, dtype, settings, resume),
                data_collator=collate,
                train_dataset=train,
                eval_dataset=by_kind,
                callbacks=[_Watcher(progress, say)],
            )
            trainer.remove_callback(transformers.PrinterCallback)
            trainer.train(resume_from_checkpoint=resume and str(resume))
    except torch.OutOfMemoryError:
        raise InputError(
            f"{device} ran out of memory. Run again with --save-memory or --micro-batch 1, which "
            "resumes; or start anew with a lower --max-length or a smaller model."
        ) from None
    trainer.accelerator.wait_for_everyone()
    if not trainer.is_world_process_zero():
        return None
    state = trainer.state
    return FinishedTraining(
        folder / f"checkpoint-{state.best_global_step}",
        state.best_global_step,
        state.global_step,
        _step(resume) if resume else None,
        f"{device} in {str(dtype).removeprefix('torch.')}"
        + (f", {processes} processes" if processes > 1 else ""),
        [{"step": e["step"], "loss": e["loss"]} for e in state.log_history if "loss" in e],
        [
            {"step": e["step"], "epoch": round(e.get("epoch") or 0), **e["validation"]}
            for e in state.log_history
            if "validation" in e
        ],
    )


def split_batch(batch: int, micro: int | None, processes: int, on_cpu: bool) -> tuple[int, int]:
    """Split a batch into examples for each forward pass and passes for each update.

    Over all processes, an update then has exactly `batch` examples.
    """
    share, rest = divmod(batch, processes)
    if micro is None:  # A CPU gains nothing from a batch, and pays for its padding.
        micro = 1 if on_cpu else math.gcd(share, 2)
    if rest or micro < 1 or share % micro:
        raise InputError(
            f"--batch {batch} must be a multiple of --micro-batch ({micro}) times the number of "
            f"processes ({processes})."
        )
    return micro, share // micro


def _with_lora(base: str, dtype: Any, settings: TrainingSettings, resume: Path | None) -> Any:
    """Load the base model with a new LoRA adapter, or with the saved one of a resumed run.

    The adapter is in float32, whatever the base model's precision.
    """
    transformers.set_seed(settings.seed)
    try:
        if resume:
            return load_adapted(base, str(resume), dtype, None, trainable=True)
        model = load_base(base, dtype, None, whole=True)
    except (OSError, ValueError) as error:
        raise InputError(f"{base} cannot be loaded: {str(error).splitlines()[0]}") from None
    lora = peft.LoraConfig(
        task_type="CAUSAL_LM",
        r=settings.rank,
        lora_alpha=settings.alpha,
        lora_dropout=settings.dropout,
        target_modules=_target_layers(model, base, settings.modules),
    )
    return peft.get_peft_model(model, lora)


def _target_layers(model: Any, base: str, wanted: Sequence[str]) -> list[str] | str:
    """Return the layers for LoRA to adapt, by name, leaving out any vision or audio encoder.

    A name that the model lacks raises InputError.
    """
    modules, decoder = dict(model.named_modules()), model.get_decoder()
    has_towers = model.config.get_text_config() is not model.config
    prefix = next(name for name, module in modules.items() if module is decoder)
    inside = rf"({re.escape(prefix)}\.(.*\.)?)?" if has_towers else r"(.*\.)?"
    layers = {
        name.rpartition(".")[2]
        for name, module in modules.items()
        if hasattr(module, "weight") and re.fullmatch(rf"{inside}\w+", name)
    }
    if unknown := [name for name in wanted if name not in layers]:
        raise InputError(
            f"{base} has no layer {unknown[0]}. Give --modules from: {', '.join(sorted(layers))}."
        )
    return f"{inside}({'|'.join(wanted)})" if has_towers else list(wanted)


@contextmanager
def _on_device(device: str, processes: int) -> Iterator[None]:
    """Make training inside this block use the given device.

    Trainer and accelerate would otherwise take the first GPU, whichever TOMKIT_DEVICE names.
    """
    if processes > 1 and device.startswith("cuda:"):
        raise InputError(
            f"TOMKIT_DEVICE={device} is one GPU, but there are {processes} processes. Unset it, "
            "and choose their GPUs with CUDA_VISIBLE_DEVICES."
        )
    named = {"ACCELERATE_TORCH_DEVICE": device} if processes == 1 else {}
    with patch_environment(**named), without_cudnn():
        yield


class _Arguments(transformers.TrainingArguments):  # type: ignore[misc]
    """Training arguments that keep each process on the one device that it was given."""

    @property
    def device(self) -> Any:
        """The device that accelerate was told to train on."""
        _ = self._setup_devices
        return self.distributed_state.device

    @property
    def n_gpu(self) -> int:
        """The number of GPUs that this process trains on, which is at most one.

        With more, Trainer would copy the model to every GPU in each step, and multiply the batch.
        """
        return int(min(super().n_gpu, 1))


def _last_complete_checkpoint(folder: Path) -> Path | None:
    """Return the newest complete checkpoint, if any, deleting newer ones that are incomplete.

    Trainer writes its state file last, so a checkpoint without that file was interrupted.
    """
    for checkpoint in sorted(folder.glob("checkpoint-*"), key=_step, reverse=True):
        try:
            json.loads((checkpoint / "trainer_state.json").read_bytes())
        except (OSError, ValueError):
            shutil.rmtree(checkpoint, ignore_errors=True)
        else:
            return checkpoint
    return None


def _step(checkpoint: Path) -> int:
    return int(checkpoint.name.rpartition("-")[2])


class _Trainer(transformers.Trainer):  # type: ignore[misc]
    def evaluate(self, eval_dataset: Any = None, **options: Any) -> dict[str, float]:
        """Compute the validation loss as the plain mean of the losses on each kind of answer.

        Otherwise the long and easy emotion answer would decide alone which checkpoint is best.
        """
        metrics: dict[str, float] = super().evaluate(eval_dataset, **options)
        if eval_dataset is not None:
            return metrics
        losses = {kind: metrics[f"eval_{kind}_loss"] for kind in self.eval_dataset}
        losses["mean"] = fmean(losses.values())
        self.log({"validation": losses})
        return {"eval_loss": losses["mean"]}


class _Watcher(transformers.TrainerCallback):  # type: ignore[misc]
    """A callback that reports progress, validates after each epoch, and stops if the loss
    diverges.
    """

    def __init__(self, progress: Callable[[int, int], None], say: Callable[[str], None]) -> None:
        self._progress, self._say = progress, say

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.is_world_process_zero:
            self._progress(state.global_step, state.max_steps)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # Validate and save at the same step, at the end of each epoch. A resumed run then never
        # skips an epoch's validation.
        if float(state.epoch).is_integer():
            control.should_evaluate = control.should_save = True
        if state.is_world_process_zero:
            self._progress(state.global_step, state.max_steps)

    def on_log(self, args: Any, state: Any, control: Any, logs: Any, **_: Any) -> None:
        loss = logs["validation"]["mean"] if "validation" in logs else logs.get("loss", 0.0)
        if not math.isfinite(loss):
            raise InputError(
                f"The loss is not a number at step {state.global_step}. "
                "Start anew, in another folder, with a lower --rate."
            )
        if "validation" in logs and state.is_world_process_zero:
            self._say(f"Step {state.global_step} of {state.max_steps}: validation loss {loss:.3f}")
