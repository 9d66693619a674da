"""`infer score`, `infer judge` and `infer eval support`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from annotate.cli.console import GuidelinesOption, JsonOption, counted, emit, print_notices, say
from annotate.cli.model_options import LimitOption
from annotate.cli.model_output import print_spending
from infer.access import DEFAULT_RUN_DIR, ModelAccess
from infer.cli import support_output as shared
from infer.cli.access import asks_models
from infer.cli.tables import print_tables

if TYPE_CHECKING:
    from infer.metrics.scoring import Scores
    from infer.support.judging import JudgeResult
    from infer.support.report import SupportEvaluation

FilesArgument = Annotated[
    list[Path], typer.Argument(metavar="ROWS.jsonl...", help="Responses, one turn a row.")
]


def score(
    files: FilesArgument,
    metrics: shared.MetricsOption = None,
    vectors: shared.VectorsOption = None,
    run_dir: Annotated[Path, typer.Option(hidden=True)] = DEFAULT_RUN_DIR,  # It writes nothing.
    as_json: JsonOption = False,
) -> None:
    """Score rows of {reference, response} with BLEU-4, METEOR, Distinct-3, C_W, C_S and Greedy."""
    from infer.metrics.scoring import score_responses
    from infer.support.tables import metric_notes, score_tables

    def render(_: object) -> None:
        print_notices("Skipped", result.skipped)
        first = result.systems[0]
        title = f"Scores on {counted(first.rows, 'row')}, times 100, with 95% intervals"
        print_tables(score_tables(title, result.systems, {}))
        say("\n" + "\n".join(metric_notes(result.variants, {})), "dim")
        shared.print_notes([*metric_notes({}, result.missing), *result.notes])

    result = score_responses(files, metrics=_names(metrics), vectors=vectors)
    emit(_plain_numbers(result) | asdict(result), as_json, render)


@asks_models
def judge(
    files: FilesArgument,
    model: Annotated[str, typer.Option(metavar="NAME", help="The judge.")],
    access: ModelAccess,
    turns: Annotated[int, typer.Option(metavar="N", help="How many to draw and rate.")] = 200,
    samples: Annotated[int, typer.Option(metavar="N", help="Votes for each rating.")] = 20,
    seed: shared.SeedOption = 0,
    out: shared.OutOption = None,
    guidelines: GuidelinesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Have a model rate responses for supportiveness, naturalness and coherence (G-Eval)."""
    from infer.support.judging import JudgeSettings, judge_responses
    from infer.support.tables import judge_tables

    def render(result: "JudgeResult") -> None:
        print_notices("Skipped", result.skipped)
        print_tables(judge_tables(result, {}))
        shared.print_notes(result.notes)
        print_spending(result.spending)
        say(
            f"\nEvery sample's rating is in {result.file} "
            f"({counted(result.requests, 'request')}, {result.cached:,} from the cache)."
        )

    settings = JudgeSettings(model, None, turns, samples, seed)
    with shared.stages() as progress:
        result = judge_responses(
            files, settings, out=out, access=access, guidelines=guidelines, progress=progress
        )
    emit(result, as_json, render)
    shared.exit_if(sum(system.failed for system in result.systems))


@asks_models
def evaluate(
    dataset: shared.DialoguesArgument,
    model: Annotated[list[str], typer.Option(metavar="NAME", help="A generator. May be repeated.")],
    access: ModelAccess,
    reasoner: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Adds MENTOS and its ablations. May be repeated."),
    ] = None,
    knowledge: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SOURCE", help=f"Adds a row: {shared.KNOWLEDGE_HELP} May be repeated."
        ),
    ] = None,
    judge: Annotated[
        str | None, typer.Option(metavar="NAME", help="Adds G-Eval by this model.")
    ] = None,
    judge_base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The judge's server. [default: --base-url]")
    ] = None,
    judge_turns: Annotated[int, typer.Option(metavar="N", help="How many to rate.")] = 200,
    judge_samples: Annotated[int, typer.Option(metavar="N", help="Votes for each rating.")] = 20,
    metrics: shared.MetricsOption = None,
    vectors: shared.VectorsOption = None,
    keep_long: shared.KeepLongOption = False,
    split: shared.SplitOption = None,
    limit: LimitOption = None,
    per_scenario: shared.PerScenarioOption = 10,
    seed: shared.SeedOption = 0,
    history: shared.HistoryOption = None,
    guidelines: GuidelinesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Respond with and without knowledge, and score the responses and the predicted states."""
    from infer.support import report
    from infer.support.evaluation import evaluate_support
    from infer.support.judging import JudgeSettings

    def render(result: "SupportEvaluation") -> None:
        print_notices("Skipped", result.skipped)
        say(report.heading(result))
        print_tables(report.tables(result))
        say("\n" + "\n".join(report.closing_notes(result)))
        print_spending(result.spending)
        say(f"\nThe report, its figures and the responses are in {result.folder}", "bold")

    judging = judge_base_url, judge_turns, judge_samples, seed
    with shared.stages() as progress:
        result = evaluate_support(
            dataset,
            model,
            reasoners=reasoner or (),
            knowledge=knowledge or (),
            judge=JudgeSettings(judge, *judging) if judge else None,
            metrics=_names(metrics),
            vectors=vectors,
            keep_long=keep_long,
            split=split,
            limit=limit,
            per_scenario=per_scenario,
            seed=seed,
            history=history,
            access=access,
            guidelines=guidelines,
            progress=progress,
        )
    emit(result, as_json, render)
    shared.exit_if(result.failed)


def _names(text: str | None) -> list[str] | None:
    return None if text is None else text.replace(",", " ").split()


def _plain_numbers(result: "Scores") -> dict[str, Any]:
    """Of the one system. With several, each is null, since no one number would be true."""
    own = result.systems[0].scores if len(result.systems) <= 2 else {}
    names = [*result.variants, *result.missing]
    return {name: own[name].value if name in own else None for name in names} | {
        "ci95": {name: estimate.ci95 for name, estimate in own.items()}
    }
