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
    model: Annotated[
        list[str],
        option(
            "NAME",
            "The model to score: its name on a server, or hf:ID for a Hugging Face model on "
            "this machine. Repeat it to compare models.",
        ),
    ],
    access: "ModelAccess",
    source: Annotated[
        Path,
        typer.Argument(
            metavar="[FOLDER]",
            help="The folder in which `annotate fetch tombench` saved the questions.",
        ),
    ] = Path("workspace/corpora"),
    states: Annotated[
        str,
        option(
            "A,B",
            "The mental states to ask about, from belief, emotion, intention, desire, "
            "knowledge and non-literal, or `all`.",
        ),
    ] = "belief,emotion,intention",
    language: Annotated[
        str, option("CODE", "The questions' language: en (English) or zh (Chinese).")
    ] = "en",
    limit: Annotated[
        int | None,
        option("STORIES", "Draw this many stories for each mental state. [default: all]"),
    ] = None,
    seed: options.SeedOption = 0,
    out: options.OutOption = None,
    guidelines: GuidelinesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score models on the public benchmark ToMBench, for each mental state."""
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
