"""The command `infer eval benchmark`, which scores models on an exported benchmark."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import JsonOption, emit, err, option, say
from annotate.cli.model_options import LimitOption
from infer.cli import options, output
from infer.cli.access import asks_models

if TYPE_CHECKING:
    from infer.access import ModelAccess


@asks_models
def evaluate(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder that `exports benchmark` wrote.")
    ],
    model: Annotated[
        list[str],
        option(
            "NAME",
            "The model to score: its name on a server, or hf:ID for a Hugging Face model on "
            "this machine. Repeat it to compare models.",
        ),
    ],
    access: "ModelAccess",
    limit: LimitOption = None,
    out: options.OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score models on your own benchmark, beside baselines that cannot read the dialogue."""
    from infer.benchmarks.evaluation import evaluate_benchmark
    from infer.benchmarks.report import BenchmarkEvaluation, score_tables

    def render(result: BenchmarkEvaluation) -> None:
        output.print_tables(score_tables(result))
        output.print_notes(result.notes)
        output.print_usage(result.usage)
        if result.failed:
            say(f"The first failure was {result.first_error}", "red", err)
        say(f"Saved in {result.folder}.")

    with output.stages() as progress:
        result = evaluate_benchmark(
            folder, model, limit=limit, out=out, access=access, progress=progress
        )
    emit(result, as_json, render)
    output.exit_if(result.failed)
