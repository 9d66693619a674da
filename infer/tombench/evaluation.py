"""`infer eval tombench`: scoring models on ToMBench by their probabilities for each option."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from annotate.llm.model import Model
from annotate.llm.options import OptionProbabilities
from annotate.llm.protocol import CallFailedError, Request
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.row_files import check_out, write_result, write_rows
from infer.session import Session, StageProgress, Usage, no_progress
from infer.support.methods import chat
from infer.tombench.questions import LETTERS, StoryQuestion, choose_questions, read_questions
from infer.tombench.scores import StateAccuracy, accuracy_tables, credit, score_state
from schemas.errors import InputError, Notice
from schemas.hashing import digest
from schemas.results import short_repr

FETCHED = Path("workspace/corpora")


@dataclass(frozen=True)
class TombenchEvaluation:
    """The result of `evaluate_tombench`: each model's accuracy on each mental state."""

    source: str
    models: dict[str, dict[str, StateAccuracy]]
    """The accuracy results, by model and then by mental state.

    A model's name includes the version of its weights, if known.
    """
    failed: int
    """The number of questions, over all models, on which a model call failed. They count
    as wrong.
    """
    first_error: str | None
    usage: Usage
    skipped: list[Notice]
    folder: Path

    __repr__ = short_repr


def evaluate_tombench(
    models: str | Sequence[str],
    source: str | Path = FETCHED,
    *,
    states: str | Sequence[str] = (),
    language: str = "en",
    limit: int | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    access: ModelAccess | None = None,
    guidelines: str | Path | None = None,
    progress: StageProgress = no_progress,
) -> TombenchEvaluation:
    """Score models on ToMBench's multiple-choice questions, by mental state and beside chance.

    Each question is asked once for each rotation of its options, so that a liking for one letter
    earns exactly chance. The answer is the option with the highest mean probability. Calling it
    again resumes from the cached replies.

    Args:
        models: One or more models, each `hf:ID` or a server's model.
        source: The folder or file that holds ToMBench, as `annotate fetch tombench` saves it.
        states: Any of `belief`, `emotion`, `intention`, `desire`, `knowledge` and `non-literal`, or
            `all`. By default, the first three.
        language: The questions' language: `en` or `zh`.
        limit: How many stories to draw for each state, or None for all.
        seed: The seed with which the stories are drawn.
        out: A JSON Lines file that also gets the row of each question.
        access: The server, the cost cap, and the run folder that holds the cache and results.
        guidelines: A folder of guidelines and prompts to use in place of the built-in ones.
        progress: Called with the stage's name, the number of items done and the total.
    """
    if not (models := list(dict.fromkeys([models] if isinstance(models, str) else models))):
        raise InputError("Name a model with --model.")
    questions, skipped = read_questions(Path(source), language)
    chosen = choose_questions(
        questions, [states] if isinstance(states, str) else states, limit, seed
    )
    session, texts = Session(access or ModelAccess(), progress), Guidelines(guidelines)
    if out:
        check_out(Path(out), source)
    for model in models:
        session.access.check(model)
    asked = [question for own in chosen.values() for question in own]
    rows = [row for model in models for row in _answers(session, model, asked, texts)]
    session.access.end_dry_run()

    by_model: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for row in rows:
        by_model.setdefault(row["model"], {}).setdefault(row["state"], []).append(row)
    errors = [row["error"] for row in rows if row["error"]]
    drawn = f", up to {limit:,} stories for each state (seed {seed})" if limit else ""
    result = TombenchEvaluation(
        f"ToMBench in {source}, language {language}{drawn}",
        {m: {state: score_state(own) for state, own in by.items()} for m, by in by_model.items()},
        len(errors),
        next(iter(errors), None),
        Usage(**session.usage()),
        skipped,
        session.access.run_dir / f"tombench-{digest([language, rows], 8)}",
    )
    write_rows(result.folder / "rows.jsonl", rows)
    if out:
        write_rows(Path(out), rows)
    write_result(result.folder, asdict(result), accuracy_tables(result.source, result.models))
    return result


def _answers(
    session: Session, model: str, questions: Sequence[StoryQuestion], texts: Guidelines
) -> list[dict[str, Any]]:
    """Ask a model each question in every rotation of its options, and return a row per question."""

    async def weigh(opened: Model, asked: tuple[StoryQuestion, int]) -> OptionProbabilities:
        question, first = asked
        rotated = question.options[first:] + question.options[:first]
        options = dict(zip(LETTERS, rotated, strict=False))
        said = chat(
            texts, "tombench", story=question.story, question=question.text, options=options
        )
        limit = session.access.token_limit(model, 16)
        return await opened.probabilities(Request(said, max_tokens=limit), list(options))

    orders = [(one, first) for one in questions for first in range(len(one.options))]
    weighed = iter(session.each(f"Asking {model}", model, orders, weigh))
    return [
        {"model": session.weights[model]} | _row(one, [next(weighed) for _ in one.options])
        for one in questions
    ]


def _row(
    question: StoryQuestion, weighed: Sequence[OptionProbabilities | CallFailedError]
) -> dict[str, Any]:
    """Return a question's result row, combining the probabilities from every rotation.

    Its `answer` and `probabilities` follow the order of the options in ToMBench's file.
    """
    size = len(question.options)
    row = {"question": question.name, "state": question.state, "story": question.story_id}
    given = [one for one in weighed if isinstance(one, OptionProbabilities)]
    error = next((str(one) for one in weighed if isinstance(one, CallFailedError)), None)
    orders = []
    if not error:
        orders = [
            [one.probabilities[LETTERS[(option - first) % size]] for option in range(size)]
            for first, one in enumerate(given)
        ]
    means = [fmean(column) for column in zip(*orders, strict=True)]
    return row | {
        "options": size,
        "answer": question.answer,
        "probabilities": means or None,
        "right": 0.0 if error else credit(means, question.answer),
        "right_in_one_order": 0.0 if error else fmean(credit(o, question.answer) for o in orders),
        "coverage": fmean(one.coverage for one in given) if given else None,
        "error": error,
    }
