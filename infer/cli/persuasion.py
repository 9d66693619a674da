"""`infer eval persuasion`, `sweep`, `predict persuasion` and `chat persuasion`."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from annotate.cli.console import GuidelinesOption, JsonOption, emit, option, progress_bar
from annotate.cli.model_options import LimitOption
from infer.access import ModelAccess
from infer.cli import persuasion_output as output
from infer.cli.access import asks_models
from infer.persuasion.settings import Settings
from infer.persuasion.tables import evaluation_tables
from schemas.errors import InputError

_METHODS = "ttbys, fused, zero-shot, cot, hypothetical-minds, metamind, fitted, retrieval, majority"
Dataset = Annotated[
    Path, typer.Argument(metavar="DATASET", help="From `exports dataset`, or a corpus file.")
]
Experience = Annotated[Path, option("DIR", "From `exports experience`.")]
ModelName = Annotated[str, option("NAME", "hf:ID, a server's model, or builtin for none.")]
Split = Annotated[str | None, option("NAME", "[default: test, where there are splits]")]
Runs = Annotated[int, option("N", "Repeat with new samples, and average.")]
Temperature = Annotated[float | None, option("T", "[default: 0, or 0.9 with --runs]")]
Judge = Annotated[str | None, option("NAME", "The model that judges beliefs.")]
JudgeUrl = Annotated[str | None, option("URL", "Its server, if not that of --base-url.")]
Alpha = Annotated[float, option("WEIGHT", "The model's weight for desire.")]
Beta = Annotated[float, option("WEIGHT", "The model's weight for the next strategy.")]
Summaries = Annotated[str, option("BY", "base (as the base's were made), model, rules or none.")]
EmbedderName = Annotated[str, option("ID", "The sentence-transformers model.")]
Tuning = Annotated[int, option("DIALOGUES", "How many of the base's to choose weights on.")]
Out = Annotated[Path | None, option("ROWS.jsonl", "Write one row for each turn.")]


def evaluate(
    dataset: Dataset,
    access: ModelAccess,
    experience: Experience,
    model: ModelName = "builtin",
    method: Annotated[
        list[str] | None,
        option("NAME,NAME", f"{_METHODS} or all. [default: ttbys, or fitted with no model]"),
    ] = None,
    limit: LimitOption = None,
    out: Out = None,
    split: Split = None,
    runs: Runs = 1,
    temperature: Temperature = None,
    judge: Judge = None,
    judge_base_url: JudgeUrl = None,
    alpha: Alpha = Settings.alpha,
    beta: Beta = Settings.beta,
    summaries: Summaries = Settings.summaries,
    embedder: EmbedderName = Settings.embedder,
    tuning: Tuning = Settings.tuning,
    guidelines: GuidelinesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score TTBYS and its baselines. Running it again resumes."""
    from infer.persuasion.evaluation import evaluate_persuasion

    with progress_bar("Turns in this stage") as progress:
        result = evaluate_persuasion(
            dataset,
            experience,
            model=model,
            methods=method or (),
            split=split,
            limit=limit,
            runs=runs,
            temperature=temperature,
            judge=judge,
            judge_base_url=judge_base_url,
            settings=Settings(alpha, beta, summaries, embedder, tuning),
            access=access,
            guidelines=guidelines,
            out=out,
            progress=progress,
        )
    emit(result, as_json, lambda done: output.print_result(done, evaluation_tables(asdict(done))))
    raise typer.Exit(1 if result.failed else 0)


def sweep(
    dataset: Dataset,
    access: ModelAccess,
    experience: Experience,
    over: Annotated[
        list[str] | None, option("NAME,NAME", "alpha, beta, size, summaries. [default: each]")
    ] = None,
    model: ModelName = "builtin",
    limit: LimitOption = None,
    split: Split = None,
    runs: Runs = 1,
    temperature: Temperature = None,
    judge: Judge = None,
    judge_base_url: JudgeUrl = None,
    alpha: Alpha = Settings.alpha,
    beta: Beta = Settings.beta,
    summaries: Summaries = Settings.summaries,
    embedder: EmbedderName = Settings.embedder,
    tuning: Tuning = Settings.tuning,
    guidelines: GuidelinesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score TTBYS under other settings, and choose them on the base."""
    from infer.persuasion.sweep_report import sweep_tables
    from infer.persuasion.sweeps import sweep_persuasion

    with progress_bar("Turns in this stage") as progress:
        result = sweep_persuasion(
            dataset,
            experience,
            over=over or (),
            model=model,
            split=split,
            limit=limit,
            runs=runs,
            temperature=temperature,
            judge=judge,
            judge_base_url=judge_base_url,
            settings=Settings(alpha, beta, summaries, embedder, tuning),
            access=access,
            guidelines=guidelines,
            progress=progress,
        )
    emit(result, as_json, lambda done: output.print_result(done, sweep_tables(asdict(done))))
    raise typer.Exit(1 if result.failed else 0)


def predict(
    source: Annotated[
        Path, typer.Argument(metavar="FILE", help="Any file that `annotate import` reads.")
    ],
    access: ModelAccess,
    experience: Experience,
    model: ModelName = "builtin",
    method: Annotated[
        str | None, option("NAME", f"{_METHODS}. [default: ttbys, or fused with no model]")
    ] = None,
    every_turn: Annotated[
        bool, typer.Option("--every-turn", help="Not only after the last reply.")
    ] = False,
    limit: LimitOption = None,
    out: Out = None,
    split: Split = None,
    alpha: Alpha = Settings.alpha,
    beta: Beta = Settings.beta,
    summaries: Summaries = Settings.summaries,
    embedder: EmbedderName = Settings.embedder,
    tuning: Tuning = Settings.tuning,
    guidelines: GuidelinesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Infer desire, belief and the next strategy, with the experiences behind them."""
    from infer.persuasion.predicting import predict_persuasion

    with progress_bar("Turns in this stage") as progress:
        result = predict_persuasion(
            source,
            experience,
            model=model,
            method=method,
            every_turn=every_turn,
            split=split,
            limit=limit,
            settings=Settings(alpha, beta, summaries, embedder, tuning),
            access=access,
            guidelines=guidelines,
            out=out,
            progress=progress,
        )
    emit(result, as_json, output.print_predictions)
    raise typer.Exit(1 if result.failed else 0)


def chat(
    access: ModelAccess,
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
    limit: LimitOption = None,
    split: Split = None,
    temperature: Annotated[float, option("T", "For all that the model writes.")] = 0.0,
    alpha: Alpha = Settings.alpha,
    beta: Beta = Settings.beta,
    summaries: Summaries = Settings.summaries,
    embedder: EmbedderName = Settings.embedder,
    guidelines: GuidelinesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play the persuadee to an agent, or have it answer saved histories."""
    from infer.persuasion.chatting import Persuader, chat_persuasion, replay_persuasion

    settings = Settings(alpha, beta, summaries, embedder)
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
        with progress_bar("Turns in this stage") as progress:
            result = replay_persuasion(
                who,
                replay,
                goal=goal,
                scenario=scenario,
                split=split,
                limit=limit,
                out=out,
                access=access,
                progress=progress,
            )
    emit(result, as_json, output.print_transcript)
    raise typer.Exit(1 if result.failed else 0)


def register(app: typer.Typer, groups: Mapping[str, typer.Typer]) -> None:
    groups["eval"].command("persuasion")(asks_models(evaluate))
    groups["predict"].command("persuasion")(asks_models(predict))
    groups["chat"].command("persuasion")(asks_models(chat))
    app.command()(asks_models(sweep))
