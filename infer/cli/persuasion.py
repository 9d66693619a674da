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
    Path,
    typer.Argument(
        metavar="DATASET",
        help="A folder that `exports dataset` wrote, or a corpus file with labels.",
    ),
]
Experience = Annotated[
    Path, option("DIR", "The experience base: a folder that `exports experience` wrote.")
]
ModelName = Annotated[
    str,
    option(
        "NAME",
        "A model's name on a server, hf:ID for a Hugging Face model on this machine, or "
        "builtin to use no language model.",
    ),
]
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
        option(
            "NAME,NAME",
            f"The methods to score, from {_METHODS}, or `all`. "
            "[default: ttbys, or fitted if there is no model]",
        ),
    ] = None,
    out: options.OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score methods that predict a persuadee's desire and belief, and the next strategy.

    The methods are TTBYS (Think Thrice Before You Speak) and its baselines. If it stops, run the
    same command again to resume.
    """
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
        list[str] | None,
        option(
            "NAME,NAME",
            "The settings to vary, from alpha, beta, size (of the experience base) and "
            "summaries. [default: all that apply]",
        ),
    ] = None,
    model: ModelName = "builtin",
    as_json: JsonOption = False,
) -> None:
    """Score the persuasion method TTBYS while varying one setting at a time.

    The best values are chosen on the experience base, and never on the test split.
    """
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
        Path,
        typer.Argument(
            metavar="FILE", help="The dialogues, in any file that `annotate import` reads."
        ),
    ],
    access: "ModelAccess",
    given: options.Given,
    experience: Experience,
    model: ModelName = "builtin",
    method: Annotated[
        str | None,
        option(
            "NAME",
            f"The method that predicts, one of {_METHODS}. "
            "[default: ttbys, or fused if there is no model]",
        ),
    ] = None,
    every_turn: Annotated[
        bool,
        typer.Option(
            "--every-turn",
            help="Predict after every reply of the persuadee, and not only the last.",
        ),
    ] = False,
    out: options.OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Infer a persuadee's desire and belief, and the persuader's next strategy."""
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
    model: Annotated[
        str,
        option(
            "NAME",
            "The agent's model: its name on a server, or hf:ID for a Hugging Face model on "
            "this machine.",
        ),
    ],
    goal: Annotated[str, option("TEXT", "What the agent tries to persuade you to do.")] = "",
    background: Annotated[str, option("TEXT", "What the agent knows of the situation.")] = "",
    agent: Annotated[
        str,
        option(
            "NAME",
            "How the agent replies: ttbys first infers your mental state, cot first reasons "
            "step by step, and plain just replies.",
        ),
    ] = "ttbys",
    experience: Annotated[
        Path | None,
        option("DIR", "A folder that `exports experience` wrote. The agent ttbys needs one."),
    ] = None,
    replay: Annotated[
        Path | None,
        option(
            "FILE",
            "Do not chat. Have the agent write the persuader's next message at each turn of "
            "this transcript or dataset.",
        ),
    ] = None,
    scenario: Annotated[
        str,
        option(
            "NAME",
            "A name for the situation, by which the results of a comparison round are grouped.",
        ),
    ] = "",
    system: Annotated[str | None, option("NAME", "The agent's name in the transcript.")] = None,
    out: Annotated[
        Path | None,
        option("ROWS.jsonl", "The file for the transcript. [default: one under --run-dir]"),
    ] = None,
    temperature: Annotated[
        float,
        option("T", "The model's sampling temperature. Higher values give more varied answers."),
    ] = 0.0,
    as_json: JsonOption = False,
) -> None:
    """Chat with an agent that tries to persuade you, or have it continue saved dialogues."""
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
