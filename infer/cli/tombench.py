"""The command `infer eval tombench`, which scores models on the ToMBench benchmark."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import GuidelinesOption, JsonOption, emit, err, option, print_notices, say
from infer.cli import options, output
from infer.cli.access import asks_models

if TYPE_CHECKING:
    from infer.access import ModelAccess
    from infer.tombench.evaluation import TombenchEvaluation


@asks_models
def evaluate(
    model: Annotated[list[str], option("NAME", "hf:ID, or a server's model. May be repeated.")],
    access: "ModelAccess",
    source: Annotated[
        Path, typer.Argument(metavar="[FOLDER]", help="From `annotate fetch tombench`.")
    ] = Path("workspace/corpora"),
    states: Annotated[
        str, option("A,B", "Also desire, knowledge, non-literal, or all.")
    ] = "belief,emotion,intention",
    language: Annotated[str, option("CODE", "en or zh.")] = "en",
    limit: Annotated[int | None, option("STORIES", "Draw so many for each state.")] = None,
    seed: options.SeedOption = 0,
    out: options.OutOption = None,
    guidelines: GuidelinesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score models on ToMBench by mental state, beside chance."""
    from infer.tombench.evaluation import evaluate_tombench
    from infer.tombench.scores import accuracy_tables

    def render(result: "TombenchEvaluation") -> None:
        print_notices("Skipped", result.skipped)
        output.print_tables(accuracy_tables(result.source, result.models))
        say("")
        output.print_usage(result.usage)
        if result.failed:
            say(f"The first failure was {result.first_error}", "red", err)
        say(f"Saved in {result.folder}.")

    with output.stages() as progress:
        result = evaluate_tombench(
            model,
            source,
            states=states,
            language=language,
            limit=limit,
            seed=seed,
            out=out,
            access=access,
            guidelines=guidelines,
            progress=progress,
        )
    emit(result, as_json, render)
    output.exit_if(result.failed)
