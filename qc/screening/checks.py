"""Answers to hidden checks: turns with known labels, some filled in wrongly on purpose."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any, assert_never

from annotate.workspace.answers import checked_turns
from annotate.workspace.database import Workspace
from annotate.workspace.report_queries import checks_in
from qc.stats.closeness import TurnValues, closed_fields, closeness, edited
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.scheme import Scheme


@dataclass(frozen=True)
class Check:
    """How well one annotator did on one turn of a hidden check."""

    annotator: str
    dialogue: str
    score: float
    """How close the answer is to the known one, from 0 to 1, leaving out free text and beliefs."""
    caught: tuple[bool, ...]
    """Whether the annotator corrected each of the errors that were planted in the turn."""


def load_checks(
    workspace: Workspace, scheme: Scheme, names: Mapping[int, str], round_name: str | None = None
) -> list[Check]:
    """Score each answered turn of the hidden checks, for the annotators in `names`."""
    fields = [field for field in closed_fields(scheme) if field not in scheme.belief_fields]
    checks, wanted = [], checks_in(workspace, round_name) if round_name else None
    for turn in checked_turns(workspace, scheme.name):
        if wanted is not None and (turn.annotator, turn.dialogue) not in wanted:
            continue
        given, key = turn.given, turn.key
        scores = [closeness(field, TurnValues(given), TurnValues(key)) for field in fields]
        known = [score for score in scores if score is not None]
        caught = (_caught(scheme.field(n), given[n], turn.shown[n], key[n]) for n in turn.planted)
        if known and turn.annotator in names:
            checks.append(Check(names[turn.annotator], turn.dialogue, fmean(known), (*caught,)))
    return checks


def _caught(field: Field, given: Any, planted: Any, right: Any) -> bool:
    """Tell whether an answer corrected the error planted in a field, and not just
    something else.
    """
    match field:
        case Scale():
            return all(given[i] != planted[i] for i in field.items if planted[i] != right[i])
        case Choices():
            return not {*planted} <= {*given} if planted else bool(given)
        case Choice() | Sentence() | BeliefList() | Link():
            return edited(field, TurnValues({field.name: given}), TurnValues({field.name: planted}))
        case _:
            assert_never(field)
