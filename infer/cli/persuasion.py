"""The persuasion commands: `infer eval persuasion`, `sweep`, `predict` and `chat`."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import JsonOption, emit, option
from annotate.cli.model_options import with_options
from infer.cli import options
from infer.cli import persuasion_output as output
from infer.cli.access import asks_models
from infer.cli.help_sections import InferCommand
from infer.cli.output import exit_if, stages
from schemas.errors import InputError

if TYPE_CHECKING:
    from infer.access import ModelAccess

_METHODS = "ttbys, fused, zero-shot, cot, hypothetical-minds, metamind, fitted, retrieval, majority"
Dataset = Annotated[
    Path, typer.Argument(metavar="DATASET", help="From `exports dataset`, or a corpus file.")
]
Experience = Annotated[Path, option("DIR", "From `exports experience`.")]
ModelName = Annotated[str, option("NAME", "hf:ID, a server's model, or builtin for none.")]
_SHARED = options.dialogues, options.persuasion_settings, options.prompts


@with_options("given", *_SHARED, options.persuasion_scoring)
def evaluate(
    dataset: Dataset,
    access: "ModelAccess",
    given: options.Given,
    experience: Experience,
    model: ModelName = "builtin",
    method: Annotated[
        list[str] | None,
        option("NAME,NAME", f"{_METHODS} or all. [default: ttbys, or fitted with no model]"),
    ] = None,
    out: options.OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score TTBYS and its baselines. Running it again resumes."""
    from infer.persuasion.evaluation import evaluate_persuasion
    from infer.persuasion.evaluation_report import evaluation_tables

    with stages() as progress:
        result = evaluate_persuasion(
            dataset,
            experience,
            model=model,
            methods=method or (),
            **given,
            access=access,
            out=out,
            progress=progress,
        )
    emit(result, as_json, lambda done: output.print_result(done, evaluation_tables(asdict(done))))
    exit_if(result.failed)


@with_options("given", *_SHARED, options.persuasion_scoring)
def sweep(
    dataset: Dataset,
    access: "ModelAccess",
    given: options.Given,
    experience: Experience,
    over: Annotated[
        list[str] | None, option("NAME,NAME", "alpha, beta, size, summaries. [default: each]")
    ] = None,
    model: ModelName = "builtin",
    as_json: JsonOption = False,
) -> None:
    """Score TTBYS under other settings, and choose them on the base."""
    from infer.persuasion.sweep_report import sweep_tables
    from infer.persuasion.sweeps import sweep_persuasion

    with stages() as progress:
        result = sweep_persuasion(
            dataset,
            experience,
            over=over or (),
            model=model,
            **given,
            access=access,
            progress=progress,
        )
    emit(result, as_json, lambda done: output.print_result(done, sweep_tables(asdict(done))))
    exit_if(result.failed)


@with_options("given", *_SHARED)
def predict(
    source: Annotated[
        Path, typer.Argument(metavar="FILE", help="Any file that `annotate import` reads.")
    ],
    access: "ModelAccess",
    given: options.Given,
    experience: Experience,
    model: ModelName = "builtin",
    method: Annotated[
        str | None, option("NAME", f"{_METHODS}. [default: ttbys, or fused with no model]")
    ] = None,
    every_turn: Annotated[
        bool, typer.Option("--every-turn", help="Not only after the last reply.")
    ] = False,
    out: options.OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Infer desire, belief and the next strategy, with the experiences behind them."""
    from infer.persuasion.inference import predict_persuasion

    with stages() as progress:
        result = predict_persuasion(
            source,
            experience,
            model=model,
            method=method,
            every_turn=every_turn,
            **given,
            access=access,
            out=out,
            progress=progress,
        )
    emit(result, as_json, output.print_predictions)
    exit_if(result.failed)


@with_options("given", *_SHARED)
def chat(
    access: "ModelAccess",
    given: options.Given,
    model: Annotated[str, option("NAME", "hf:ID, or a server's model.")],
    goal: Annotated[str, option("TEXT", "What the agent is to persuade of.")] = "",
    background: Annotated[str, option("TEXT", "What it knows of the situation.")] = "",
    agent: Annotated[str, option("NAME", "ttbys, plain or cot.")] = "ttbys",
    experience: Annotated[Path | None, option("DIR", "From `exports experience`.")] = None,
    replay: Annotated[
        Path | None, option("FILE", "Answer the histories of this transcript or dataset instead.")
    ] = None,
    scenario: Annotated[str, option("NAME", "What comparisons are grouped by.")] = "",
    system: Annotated[str | None, option("NAME", "The agent's name in the transcript.")] = None,
    out: Annotated[Path | None, option("ROWS.jsonl", "The transcript.")] = None,
    temperature: Annotated[float, option("T", "For all that the model writes.")] = 0.0,
    as_json: JsonOption = False,
) -> None:
    """Play the persuadee to an agent, or have it answer saved histories."""
    from infer.persuasion.chat import Persuader, chat_persuasion, replay_persuasion

    settings, guidelines = given.pop("settings"), given.pop("guidelines")
    who = Persuader(model, agent.casefold(), experience, system, temperature, settings, guidelines)
    if replay is None:
        result = chat_persuasion(
            who,
            goal,
            lambda row: output.ask_persuadee(row, as_json),
            background=background,
            scenario=scenario,
            out=out,
            access=access,
        )
    elif background:
        raise InputError("--replay keeps each dialogue's own background. Leave out --background.")
    else:
        with stages() as progress:
            result = replay_persuasion(
                who,
                replay,
                goal=goal,
                scenario=scenario,
                **given,
                out=out,
                access=access,
                progress=progress,
            )
    emit(result, as_json, output.print_transcript)
    exit_if(result.failed)


def register(app: typer.Typer, groups: Mapping[str, typer.Typer]) -> None:
    """Add the persuasion commands to the `infer` command and its groups."""
    groups["eval"].command("persuasion", cls=InferCommand)(asks_models(evaluate))
    groups["predict"].command("persuasion", cls=InferCommand)(asks_models(predict))
    groups["chat"].command("persuasion", cls=InferCommand)(asks_models(chat))
    app.command(cls=InferCommand)(asks_models(sweep))
