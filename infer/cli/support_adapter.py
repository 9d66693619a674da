"""The command `infer train support`, which fine-tunes a LoRA adapter."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import GuidelinesOption, JsonOption, counted, emit, err, option, say
from infer.cli import options, output
from infer.cli.access import asks_models
from infer.support.adapter.settings import TrainingSettings

if TYPE_CHECKING:
    from infer.access import ModelAccess
    from infer.support.adapter.run import TrainingResult

_PAPER = TrainingSettings()


@asks_models
def train(
    dataset: Annotated[
        Path,
        typer.Argument(
            metavar="DATASET", help="A folder with support labels that `exports dataset` wrote."
        ),
    ],
    model: Annotated[str, option("hf:ID", "The Hugging Face chat model to fine-tune.")],
    access: "ModelAccess",
    out: Annotated[
        Path | None,
        option("DIR", "The folder to save the adapter in. [default: one under --run-dir]"),
    ] = None,
    knowledge: Annotated[
        str, option("KIND", "The method to train for: mentos, or sibyl, which needs --teacher.")
    ] = "mentos",
    teacher: Annotated[
        str | None,
        option("NAME", "The model that writes the training labels for --knowledge sibyl."),
    ] = None,
    rank: Annotated[int, option("N", "The rank of the adapter's matrices.")] = _PAPER.rank,
    alpha: Annotated[int, option("N", "LoRA's scaling factor.")] = _PAPER.alpha,
    dropout: Annotated[float, option("P", "LoRA's dropout probability.")] = _PAPER.dropout,
    modules: Annotated[str, option("A,B", "The names of the layers to adapt.")] = ",".join(
        _PAPER.modules
    ),
    rate: Annotated[float, option("R", "The learning rate.")] = _PAPER.rate,
    batch: Annotated[
        int, option("N", "How many examples make one update of the weights, over all GPUs.")
    ] = _PAPER.batch,
    micro_batch: Annotated[
        int | None,
        option(
            "N",
            "How many examples go through the model at once. Lower it if memory runs out. "
            "[default: 2, or 1 on a CPU]",
        ),
    ] = None,
    save_memory: Annotated[
        bool,
        typer.Option(
            "--save-memory", help="Use less memory and more time, by recomputing activations."
        ),
    ] = False,
    epochs: Annotated[
        int, option("N", "How many times to go through the training data.")
    ] = _PAPER.epochs,
    max_length: Annotated[
        int, option("TOKENS", "The most tokens in an example. A longer one loses its oldest turns.")
    ] = _PAPER.max_length,
    history: options.HistoryOption = None,
    limit: Annotated[
        int | None,
        option("DIALOGUES", "Train on only this many dialogues, starting from the first."),
    ] = None,
    validation_limit: Annotated[
        int | None,
        option(
            "DIALOGUES",
            "Measure the validation loss on only this many dialogues. [default: as --limit]",
        ),
    ] = None,
    save_every: Annotated[
        int,
        option(
            "STEPS",
            "Save a checkpoint after this many steps. An interrupted run resumes from the "
            "last one.",
        ),
    ] = 200,
    seed: options.SeedOption = _PAPER.seed,
    guidelines: GuidelinesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fine-tune a LoRA adapter that infers the supporter's states. Run it again to resume."""
    from infer.support.adapter.run import train_reasoner

    def render(result: "TrainingResult") -> None:
        output.print_notes(result.notes)
        for reason, count in result.left_out.items():
            say(f"Left out {counted(count, 'example')}: {reason}.", "yellow", err)
        if shortened := sum(result.shortened.values()):
            say(f"{counted(shortened, 'example')} lost their oldest turns, to fit --max-length.")
        say(
            f"Trained on {counted(result.examples['train'], 'example')} from "
            f"{counted(result.dialogues['train'], 'dialogue')}, on {result.device}"
            + (f", resuming at step {result.resumed_from:,}." if result.resumed_from else ".")
        )
        losses = {entry["step"]: entry["mean"] for entry in result.validation_loss}
        say(
            f"Validation loss: {losses[0]:.3f} before, and {losses[result.best_step]:.3f} at step "
            f"{result.best_step:,} of {result.steps:,}, which is kept."
        )
        say(f"The adapter, its card and loss.png are in {result.adapter}")
        use = f"hf:{result.adapter}"
        source = ["--knowledge", f"{knowledge}={use}"] if teacher else ["--reasoner", use]
        shown = [] if history is None else ["--history", str(history)]
        words = shlex.join([str(dataset), "--model", model, *source, *shown])
        say(f"Next: infer eval support {words}", "bold")

    layers = tuple(name.strip() for name in modules.split(","))
    settings = TrainingSettings(
        rank, alpha, dropout, layers, rate, batch, epochs, max_length, history, seed
    )
    with output.stages() as progress:
        result = train_reasoner(
            dataset,
            model,
            out=out,
            knowledge=knowledge,
            teacher=teacher,
            settings=settings,
            limit=limit,
            validation_limit=validation_limit,
            micro_batch=micro_batch,
            save_memory=save_memory,
            save_every=save_every,
            access=access,
            guidelines=guidelines,
            progress=progress,
            say=lambda text: say(text, console=err),
        )
    if result:
        emit(result, as_json, render)
