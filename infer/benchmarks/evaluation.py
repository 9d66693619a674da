"""`infer eval benchmark`: asking models a benchmark's questions, and saving their scores."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from typing import Any

from annotate.llm.model import Model
from annotate.llm.protocol import CallFailedError, Request
from exports.benchmarks.question_file import Question, chosen_in, read_questions
from exports.folder import read_manifest
from infer.access import ModelAccess
from infer.benchmarks.report import BenchmarkEvaluation, Comparison, ModelScores, score_tables
from infer.benchmarks.scores import difference, score
from infer.row_files import check_out, write_result, write_rows
from infer.session import Session, StageProgress, Usage, no_progress
from infer.sources import first
from schemas.errors import InputError
from schemas.hashing import digest

_Row = dict[str, Any]


def evaluate_benchmark(
    folder: str | Path,
    models: str | Sequence[str],
    *,
    limit: int | None = None,
    out: str | Path | None = None,
    access: ModelAccess | None = None,
    progress: StageProgress = no_progress,
) -> BenchmarkEvaluation:
    """Score models on a benchmark by field, beside the baselines that cannot read the dialogue.

    Each question is asked once, at temperature 0. A reply that names no option is wrong, as it is
    in the harnesses. Calling it again resumes from the cached replies.

    Args:
        folder: A folder that `exports benchmark` wrote.
        models: One or more models, each `hf:ID` or a server's model. Every pair is compared.
        limit: Ask only about the first so many dialogues.
        out: A JSON Lines file that also gets a row for each model and question.
        access: The server, the cost cap, and the run folder that holds the cache and results.
        progress: Called with the stage's name, the number of items done and the total.
    """
    if not (models := list(dict.fromkeys([models] if isinstance(models, str) else models))):
        raise InputError("Name a model with --model.")
    questions = read_questions(Path(folder))
    dialogues = set(first(list(dict.fromkeys(one.dialogue_id for one in questions)), limit))
    questions = [one for one in questions if one.dialogue_id in dialogues]
    session = Session(access or ModelAccess(), progress)
    if out:
        check_out(Path(out), folder)
    session.access.will_send(texts=[(x.dialogue_id, text) for x in questions for text in _texts(x)])
    for model in models:
        session.access.check(model)
    answers = {model: _answers(session, model, questions) for model in models}
    session.access.end_dry_run()

    by_field: dict[str, list[Question]] = {}
    for question in sorted(questions, key=lambda one: one.field):
        by_field.setdefault(question.field, []).append(question)
    right = {model: {row["id"]: row["right"] for row in own} for model, own in answers.items()}
    scores = {
        model: ModelScores(
            {name: score(asked, right[model]) for name, asked in by_field.items()},
            score(questions, right[model]),
            unanswered=sum(row["predicted"] is None and not row["error"] for row in own),
            failed=sum(bool(row["error"]) for row in own),
        )
        for model, own in answers.items()
    }
    rows = [row for own in answers.values() for row in own]
    errors = [row["error"] for row in rows if row["error"]]
    result = BenchmarkEvaluation(
        questions=len(questions),
        dialogues=len(dialogues),
        fields=scores[models[0]].fields,
        overall=scores[models[0]].overall,
        models=scores,
        comparisons=_comparisons(questions, by_field, right),
        failed=len(errors),
        first_error=next(iter(errors), None),
        notes=read_manifest(Path(folder)).get("models", []),
        usage=Usage(**session.usage()),
        folder=session.access.run_dir / f"benchmark-{digest(rows, 8)}",
    )
    write_rows(result.folder / "rows.jsonl", rows)
    if out:
        write_rows(Path(out), rows)
    write_result(result.folder, asdict(result), score_tables(result))
    return result


def _texts(question: Question) -> list[str]:
    """Return the texts from which a question's prompt is made."""
    said = [text for message in question.history for text in message.values()]
    return [question.background, *said, question.question, *question.choices]


def _answers(session: Session, model: str, questions: Sequence[Question]) -> list[_Row]:
    """Ask a model each question, and return a row for each."""
    limit = session.access.token_limit(model, 64)

    async def ask(opened: Model, question: Question) -> str:
        said = ({"role": "user", "content": question.prompt},)
        request = Request(said, max_tokens=limit, keep_cut=True, usual_reply="Answer: A")
        return await opened.draw(request)

    rows = []
    replies = session.each(f"Asking {model}", model, questions, ask)
    for question, reply in zip(questions, replies, strict=True):
        failed = isinstance(reply, CallFailedError)
        chosen = None if failed else chosen_in(str(reply))
        if chosen is not None and chosen >= len(question.choices):
            chosen = None
        row = question.model_dump(include={"id", "dialogue_id", "turn", "field", "changed"})
        row |= {"model": session.weights[model], "predicted": chosen, "gold": question.answer}
        row |= {"right": chosen == question.answer, "error": str(reply) if failed else None}
        rows.append(row | {"evidence": {"reply": None if failed else reply}})
    return rows


def _comparisons(
    questions: Sequence[Question],
    by_field: Mapping[str, Sequence[Question]],
    right: Mapping[str, Mapping[str, float]],
) -> list[Comparison]:
    return [
        Comparison(
            one,
            other,
            {name: difference(own, right[one], right[other]) for name, own in by_field.items()},
            difference(questions, right[one], right[other]),
        )
        for one, other in combinations(right, 2)
    ]
