"""The commands that score support responses: `infer score`, `judge` and `eval support`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from annotate.cli.console import (
    GuidelinesOption,
    JsonOption,
    counted,
    emit,
    option,
    print_notices,
    say,
)
from annotate.cli.model_options import with_options
from annotate.cli.model_output import print_spending
from infer.cli import options, output
from infer.cli.access import asks_models

if TYPE_CHECKING:
    from infer.access import ModelAccess
    from infer.metrics.scores import ResponseScores
    from infer.support.judge import JudgeResult
    from infer.support.report import SupportEvaluation

FilesArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="ROWS.jsonl...",
        help="Files of replies with one turn on each line, such as `infer respond` writes.",
    ),
]
JudgeTurnsOption = Annotated[
    int, option("N", "How many turns to draw at random for the judge to rate.")
]
JudgeSamplesOption = Annotated[
    int, option("N", "How many times the judge gives each rating. The majority counts.")
]


@with_options("given", options.metrics)
def score(
    files: FilesArgument,
    given: options.Given,
    as_json: JsonOption = False,
) -> None:
    """Score a model's replies against the real ones, with BLEU-4, METEOR and other metrics.

    Each line of the files needs the keys `reference` and `response`.
    """
    from infer.metrics.scores import score_responses
    from infer.support.score_tables import metric_notes, score_tables

    def render(_: object) -> None:
        print_notices("Skipped", result.skipped)
        first = result.systems[0]
        title = f"Scores on {counted(first.rows, 'row')}, times 100, with 95% intervals"
        output.print_tables(score_tables(title, result.systems, {}))
        say("\n" + "\n".join(metric_notes(result.variants, {})), "dim")
        output.print_notes([*metric_notes({}, result.missing), *result.notes])

    result = score_responses(files, **given)
    emit(_plain_numbers(result) | asdict(result), as_json, render)


@asks_models
def judge(
    files: FilesArgument,
    model: Annotated[
        str,
        option(
            "NAME",
            "The judge: a model's name on a server, or hf:ID for a Hugging Face model on "
            "this machine.",
        ),
    ],
    access: "ModelAccess",
    turns: JudgeTurnsOption = 200,
    samples: JudgeSamplesOption = 20,
    seed: options.SeedOption = 0,
    out: options.OutOption = None,
    guidelines: GuidelinesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Have a model rate responses for supportiveness, naturalness and coherence (G-Eval)."""
    from infer.support.judge import JudgeSettings, judge_responses
    from infer.support.score_tables import judge_tables

    def render(result: "JudgeResult") -> None:
        print_notices("Skipped", result.skipped)
        output.print_tables(judge_tables(result, {}))
        output.print_notes(result.notes)
        print_spending(result.spending)
        say(
            f"\nEvery sample's rating is in {result.file} "
            f"({counted(result.requests, 'request')}, {result.cached:,} from the cache)."
        )

    settings = JudgeSettings(model, None, turns, samples, seed)
    with output.stages() as progress:
        result = judge_responses(
            files, settings, out=out, access=access, guidelines=guidelines, progress=progress
        )
    emit(result, as_json, render)
    output.exit_if(sum(system.failed for system in result.systems))


@asks_models
@with_options("given", options.dialogues, options.support_turns, options.prompts, options.metrics)
def evaluate(
    dataset: options.DialoguesArgument,
    model: Annotated[
        list[str],
        option(
            "NAME",
            "The model that writes the replies: its name on a server, or hf:ID for a "
            "Hugging Face model on this machine. May be repeated.",
        ),
    ],
    access: "ModelAccess",
    given: options.Given,
    reasoner: Annotated[
        list[str] | None,
        option(
            "NAME",
            "A model that infers the supporter's Belief, Emotion and Intent. Replies are "
            "then also scored with all three, and with each left out. May be repeated.",
        ),
    ] = None,
    knowledge: Annotated[
        list[str] | None,
        option(
            "SOURCE",
            "Also score replies that are written with notes from this source. May be repeated. "
            f"{options.KNOWLEDGE_HELP}",
        ),
    ] = None,
    judge: Annotated[
        str | None, option("NAME", "Also have this model rate the replies, as `infer judge` does.")
    ] = None,
    judge_base_url: options.JudgeUrlOption = None,
    judge_turns: JudgeTurnsOption = 200,
    judge_samples: JudgeSamplesOption = 20,
    keep_long: options.KeepLongOption = False,
    as_json: JsonOption = False,
) -> None:
    """Measure whether inferred mental states improve a model's support replies.

    The model replies to each turn with and without them. The replies and the states are scored.
    """
    from infer.support import report
    from infer.support.evaluation import evaluate_support
    from infer.support.judge import JudgeSettings

    def render(result: "SupportEvaluation") -> None:
        print_notices("Skipped", result.skipped)
        say(report.heading(result))
        output.print_tables(report.tables(result))
        say("\n" + "\n".join(report.closing_notes(result)))
        print_spending(result.spending)
        say(f"\nThe report, its figures and the responses are in {result.folder}", "bold")

    judging = None
    if judge:
        judging = JudgeSettings(judge, judge_base_url, judge_turns, judge_samples, given["seed"])
    with output.stages() as progress:
        result = evaluate_support(
            dataset,
            model,
            reasoners=reasoner or (),
            knowledge=knowledge or (),
            judge=judging,
            keep_long=keep_long,
            **given,
            access=access,
            progress=progress,
        )
    emit(result, as_json, render)
    output.exit_if(result.failed)


def _plain_numbers(result: "ResponseScores") -> dict[str, Any]:
    """Return each metric's score and interval as top-level keys for `infer score --json`.

    The scores are null if the files hold several systems, since no one number would be true.
    """
    own = result.systems[0].scores if len(result.systems) <= 2 else {}
    names = [*result.variants, *result.missing]
    return {name: own[name].value if name in own else None for name in names} | {
        "ci95": {name: estimate.ci95 for name, estimate in own.items()}
    }
