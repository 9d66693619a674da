"""Sheets: the tasks that the panel shows on one screen, and that the server holds as one task."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from annotate.workspace.rounds import Round
from annotate.workspace.tasks import Task


@dataclass(frozen=True)
class Sheet:
    """Some of one annotator's tasks on one dialogue, in working order."""

    key: str
    """The key under which the server holds the sheet, which is that of its first planned task."""
    tasks: list[Task]


def joins_turns(round_: Round) -> bool:
    """Tell whether the server holds the round's tasks on one dialogue as a single task."""
    return bool(round_.settings.panel) and round_.kind not in ("exam", "comparison")


def sheets_of(round_: Round, tasks: Iterable[Task]) -> list[Sheet]:
    """Group all of a project's tasks, withdrawn ones too, as the server holds them.

    The panel joins the turns of a dialogue that were planned together. An exam question, a
    comparison, an answer that went back and a task in Label Studio's own controls stand alone.
    """
    joins = joins_turns(round_)
    groups: dict[object, list[Task]] = {}
    for task in tasks:
        together = joins and not task.returned_from
        groups.setdefault((task.dialogue, task.created_at) if together else task.id, []).append(
            task
        )
    return [Sheet(group[0].key, group) for group in groups.values()]


def keys_in(data: Mapping[str, Any]) -> list[str]:
    """Return the keys of the workspace's tasks that one task's data on the server stands for."""
    match data:
        case {"sheet": {"tasks": [_, *_] as keys}}:
            return list(map(str, keys))
    return [str(data.get("key"))]
