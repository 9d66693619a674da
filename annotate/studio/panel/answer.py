"""Reading and checking the panel's answer, which is one JSON value in the scheme's own terms."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, assert_never

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic import Field as Constraint

from annotate.input.files import as_text
from annotate.studio.panel.concerns import checked_beliefs
from annotate.studio.panel.form import ANSWER
from annotate.studio.panel.payload import criteria_asked, fields_asked, shows_later_turns
from annotate.studio.screens.comparison import PREFERENCES
from annotate.studio.screens.markup import FLAGS, UnfinishedError
from annotate.workspace.answers import Answer, TurnRecord
from annotate.workspace.questions import (
    ComparisonQuestion,
    DialogueDispute,
    Dispute,
    ExamQuestion,
    LabelQuestion,
    RatingQuestion,
    Returned,
)
from annotate.workspace.rounds import Round
from annotate.workspace.tasks import Task
from schemas.consensus.evidence import WHOLE
from schemas.dialogue import Values
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence

_YEAR = 366 * 24 * 3600


class _Verdict(BaseModel):
    choice: Literal["candidate", "other", "discard"]
    answer: int = 0
    """The index of the competing answer that was chosen, or from which the copy was made."""


class _Turn(BaseModel):
    model_config = ConfigDict(frozen=True)

    values: dict[str, Any] = Constraint(default_factory=dict)
    flags: tuple[Literal["ambiguous", "inconsistent"], ...] = ()
    comment: str = ""
    seconds: float | None = Constraint(default=None, ge=0, le=_YEAR)
    hindsight: bool = False
    """Whether the turn's values were changed after a later turn had been shown."""
    verdict: _Verdict | None = None


class PanelAnswer(BaseModel):
    """All that an annotator entered on one sheet."""

    turns: dict[int, _Turn] = Constraint(default_factory=dict)
    verdict: _Verdict | None = None
    """A judge's verdict on the whole dialogue."""


def find_answer(result: object) -> PanelAnswer | None:
    """Return the panel's answer in an annotation's `result`, or None if it holds none.

    It raises ValueError for an answer that the panel cannot have written.
    """
    for item in result if isinstance(result, list) else ():
        match item:
            case {"from_name": name, "meta": {"answer": given}} if name == ANSWER:
                try:
                    return PanelAnswer.model_validate(given)
                except ValidationError as error:
                    first = error.errors()[0]
                    place = as_text(".".join(map(str, first["loc"])))
                    raise ValueError(f"the answer is faulty: {place:.80} {first['msg']}") from None
    return None


def read_part(round_: Round, task: Task, given: PanelAnswer) -> Answer:
    """Check the part of a sheet's answer that belongs to one task, and return it."""
    turns = {number: given.turns.get(number, _Turn()) for number in task.turns}
    shown = shows_later_turns(round_, task)
    records = {
        number: TurnRecord(turn.seconds, shown or turn.hindsight, as_text(turn.comment))
        for number, turn in turns.items()
    }
    comments = [
        f"Turn {number}: {record.comment}" if task.turn == WHOLE else record.comment
        for number, record in records.items()
        if record.comment
    ]
    times = [turn.seconds for turn in turns.values() if turn.seconds is not None]
    answer = Answer(
        task.id,
        "valid",
        flags=[flag for flag in FLAGS if any(flag in turn.flags for turn in turns.values())],
        comment="\n".join(comments),
        seconds=round(sum(times), 3) if times else None,
        turns=records,
    )
    try:
        return replace(answer, value=_value(round_, task, turns, given.verdict))
    except UnfinishedError as error:
        own = PanelAnswer(turns=turns, verdict=given.verdict).model_dump(exclude_none=True)
        returned = Returned.of_panel(str(error), own)
        return replace(answer, status="invalid", reason=str(error), returned=returned)
    except ValueError as error:
        return replace(answer, status="invalid", reason=as_text(str(error)))


def _value(
    round_: Round, task: Task, turns: Mapping[int, _Turn], verdict: _Verdict | None
) -> dict[str, Any]:
    """Return a task's answer in the form that `Answer.value` has."""
    question = task.question
    if isinstance(question, ComparisonQuestion):
        allowed = {dimension.key: list(PREFERENCES) for dimension in round_.settings.dimensions}
        return _picks(turns[task.turn].values, allowed)
    if isinstance(question, RatingQuestion):
        levels = {c.key: list(range(1, len(c.levels) + 1)) for c in round_.settings.criteria}
        asked = criteria_asked(round_, question, task.turn)
        return _picks(turns[task.turn].values, {key: levels[key] for key in asked})
    if isinstance(question, Dispute):
        verdict = verdict if task.turn == WHOLE else turns[task.turn].verdict
        if verdict is None:
            raise UnfinishedError("it has no verdict")
        if verdict.choice != "other":
            return _chosen(question, verdict)
    track = _track(round_, question, turns)
    by_turn = {str(number): values for number, values in track.items()}
    if isinstance(question, Dispute):
        written = {"turns": by_turn} if task.turn == WHOLE else {"values": track[task.turn]}
        return {"choice": "other", **written}
    if task.turn != WHOLE:
        return track[task.turn]
    flags = {str(n): [f for f in FLAGS if f in t.flags] for n, t in turns.items() if t.flags}
    return {"turns": by_turn, "flags": flags}


def _picks(given: Values, allowed: Mapping[str, list[Any]]) -> dict[str, Any]:
    for key, options in allowed.items():
        if given.get(key) is None:
            raise UnfinishedError(f"{key} has no answer")
        if given[key] not in options:
            raise ValueError(f"{key} has no answer {given[key]!r:.80}")
    return {key: options[options.index(given[key])] for key, options in allowed.items()}


def _chosen(question: Dispute, verdict: _Verdict) -> dict[str, Any]:
    if verdict.choice == "discard":
        return {"choice": "discard"}
    competing = question.answers if isinstance(question, DialogueDispute) else question.candidates
    if not 0 <= verdict.answer < len(competing):
        raise ValueError(f"answer {verdict.answer} was not on the screen")
    if isinstance(question, DialogueDispute):
        return {"choice": "candidate", "answer": verdict.answer}
    return {"choice": "candidate", "label": question.candidates[verdict.answer]}


def _track(round_: Round, question: LabelQuestion, turns: Mapping[int, _Turn]) -> dict[int, Values]:
    """Return the checked values by turn and field. In an exam, a faulty field is None."""
    scheme, faults = round_.declared, []
    track: dict[int, Values] = {number: {} for number in turns}
    for number, turn in turns.items():
        asked = fields_asked(round_, question, number)
        shown = question.asked_again.get(number, asked)
        for name in (name for name in asked if name in shown or name in turn.values):
            try:
                track[number][name] = _parsed(scheme.field(name), turn, question, number)
            except ValueError as error:
                if isinstance(question, ExamQuestion):
                    track[number][name] = None
                elif isinstance(error, UnfinishedError):
                    faults.append(f"at turn {number}, {name} {error}")
                else:
                    raise ValueError(f"turn {number}: {name}: {error}") from None
    if faults:
        raise UnfinishedError("; ".join(faults))
    for name in (field.name for field in scheme.belief_fields):
        changes = {n: values[name] for n, values in track.items() if values.get(name) is not None}
        for number, change in checked_beliefs(name, changes, question).items():
            track[number][name] = change
    return track


def _parsed(field: Field, turn: _Turn, question: LabelQuestion, number: int) -> Any:
    given = turn.values.get(field.name)
    if given is None or given == "":
        raise UnfinishedError("has no answer")
    match field:
        case Choice() | BeliefList() | Link():
            return field.parse(given)
        case Choices():
            # The order of the ticks means nothing. A draft's order stands unless a tick changed.
            ticked = set(field.parse(given))
            drafted = question.filled_at(number).get(field.name) or []
            return (
                list(drafted) if {*drafted} == ticked else [o for o in field.options if o in ticked]
            )
        case Scale():
            scores = field.parse(given)
            if missing := [item for item, score in scores.items() if score is None]:
                raise UnfinishedError(f"has no score for {', '.join(missing)}")
            return scores
        case Sentence():
            if isinstance(question, ExamQuestion) and given not in question.options[field.name]:
                raise ValueError(f"{given!r:.80} was not on the screen")
            return field.parse(given).encode(errors="replace").decode()
        case _:
            assert_never(field)
