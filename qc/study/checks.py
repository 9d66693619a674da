"""Answers to hidden checks: turns with known labels, some filled in wrongly on purpose."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from annotate.workspace.database import Workspace
from qc.study.comparing import View, agree, closed_fields, closeness
from schemas.fields import Choices, Field, Scale
from schemas.scheme import Scheme


@dataclass(frozen=True)
class Check:
    annotator: str
    dialogue: str
    score: float
    """Closeness to the known answer, on the closed fields other than beliefs."""
    caught: tuple[bool, ...]
    """For each planted error, whether it was taken out."""


def load_checks(workspace: Workspace, scheme: Scheme, names: Mapping[int, str]) -> list[Check]:
    fields = [field for field in closed_fields(scheme) if field is not scheme.carried]
    checks = []
    for row in workspace.db.execute(
        "SELECT p.annotator, t.dialogue, t.shown, t.secret, a.value FROM tasks t "
        "JOIN counted_answers a ON a.task = t.id JOIN projects p ON p.id = t.project "
        "JOIN rounds r ON r.id = p.round WHERE t.mode = 'check' AND r.scheme = ? ORDER BY t.id",
        [scheme.name],
    ):
        secret, given = json.loads(row["secret"]), json.loads(row["value"])
        key, shown = secret["answer"], json.loads(row["shown"])["prefill"]
        scores = [closeness(field, View(given), View(key)) for field in fields]
        known = [score for score in scores if score is not None]
        caught = (_caught(scheme.field(n), given[n], shown[n], key[n]) for n in secret["planted"])
        if known and row["annotator"] in names:
            checks.append(Check(names[row["annotator"]], row["dialogue"], fmean(known), (*caught,)))
    return checks


def _caught(field: Field, given: Any, planted: Any, right: Any) -> bool:
    """Editing something else in the same field does not count."""
    if isinstance(field, Scale):
        return all(given[i] != planted[i] for i in field.items if planted[i] != right[i])
    if isinstance(field, Choices):
        return not {*planted} <= {*given}
    return not agree(field, View({field.name: given}), View({field.name: planted}))
