"""`infer train support`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import GuidelinesOption, JsonOption, counted, emit, err, say
from infer.access import ModelAccess
from infer.cli import support_output as shared
from infer.cli.access import asks_models
from infer.support.training.settings import TrainingSettings

if TYPE_CHECKING:
    from infer.support.training.run import TrainingResult

_PAPER = TrainingSettings()


@asks_models
def train(
    dataset: Annotated[Path, typer.Argument(metavar="DATASET", help="From `exports dataset`.")],
    model: Annotated[str, typer.Option(metavar="hf:ID", help="The chat model to adapt.")],
    access: ModelAccess,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The adapter. [default: in the run folder]")
    ] = None,
    knowledge: Annotated[str, typer.Option(metavar="KIND", help="mentos or sibyl.")] = "mentos",
    teacher: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model that drafts Sibyl's answers.")
    ] = None,
    rank: Annotated[int, typer.Option(metavar="N", help="LoRA's rank.")] = _PAPER.rank,
    alpha: Annotated[int, typer.Option(metavar="N", help="LoRA's alpha.")] = _PAPER.alpha,
    dropout: Annotated[float, typer.Option(metavar="P", help="LoRA's dropout.")] = _PAPER.dropout,
    modules: Annotated[str, typer.Option(metavar="A,B", help="The layers to adapt.")] = ",".join(
        _PAPER.modules
    ),
    rate: Annotated[float, typer.Option(metavar="R", help="The learning rate.")] = _PAPER.rate,
    batch: Annotated[
        int, typer.Option(metavar="N", help="Examples in an update, over all GPUs.")
    ] = _PAPER.batch,
    micro_batch: Annotated[
        int | None, typer.Option(metavar="N", help="Examples in a pass. [default: 2, on a CPU 1]")
    ] = None,
    save_memory: Annotated[
        bool, typer.Option("--save-memory", help="Recompute activations, which takes longer.")
    ] = False,
    epochs: Annotated[int, typer.Option(metavar="N", help="Passes over the data.")] = _PAPER.epochs,
    max_length: Annotated[
        int, typer.Option(metavar="TOKENS", help="Of an example. Its oldest turns give way.")
    ] = _PAPER.max_length,
    history: shared.HistoryOption = None,
    limit: Annotated[
        int | None, typer.Option(metavar="DIALOGUES", help="Train on only the first so many.")
    ] = None,
    validation_limit: Annotated[
        int | None, typer.Option(metavar="DIALOGUES", help="[default: as --limit]")
    ] = None,
    save_every: Annotated[
        int, typer.Option(metavar="STEPS", help="The most that a kill can cost.")
    ] = 200,
    seed: shared.SeedOption = _PAPER.seed,
    guidelines: GuidelinesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fine-tune a LoRA adapter that infers the supporter's states. Run it again to resume."""
    from infer.support.training.run import train_reasoner

    def render(result: "TrainingResult") -> None:
        shared.print_notes(result.notes)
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
    with shared.stages() as progress:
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
