"""What the planner of each kind of round works from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from annotate.studio.planning.options import RoundOptions
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import group_of
from annotate.workspace.labels import Author
from annotate.workspace.rounds import Round, projects_of
from annotate.workspace.runs import find_run
from annotate.workspace.tasks import Content, Exposure, Task, exposure_of, tasks_of
from guidelines.loader import Guidelines
from schemas.errors import Notice
from schemas.hashing import digest, draw
from schemas.registry import get_scheme
from schemas.scheme import Scheme

Plan = dict[str, list[Content]]
"""New tasks by annotator, in the order in which they are to be done."""


class NothingToSendError(Exception):
    """A scheme has no work of this kind. The message says why, and what to do."""


@dataclass
class Request:
    workspace: Workspace
    round: Round
    annotators: list[str]
    options: RoundOptions = field(default_factory=RoundOptions)
    warnings: list[Notice] = field(default_factory=list)
    skipped: list[Notice] = field(default_factory=list)
    """The rows of a comparison's files that are left out."""

    @property
    def scheme(self) -> Scheme:
        return get_scheme(self.round.scheme)

    @property
    def settings(self) -> dict[str, Any]:
        return self.round.settings

    @cached_property
    def guidelines(self) -> Guidelines:
        return Guidelines(self.options.guidelines)

    @cached_property
    def run(self) -> Author | None:
        """The run that the lead named, now or when the round was made."""
        name = self.options.pretags or self.settings.get("run")
        return find_run(self.workspace, name) if name else None

    @cached_property
    def held(self) -> dict[str, list[Task]]:
        """The round's tasks so far, by annotator, whether named now or not."""
        projects = projects_of(self.workspace, self.round.id)
        return {project.email: tasks_of(self.workspace, project.id) for project in projects}

    @cached_property
    def exposure(self) -> dict[str, Exposure]:
        return {email: exposure_of(self.workspace, email) for email in self.annotators}

    @cached_property
    def loads(self) -> Counter[str]:
        """Turns by annotator, kept up to date by `least_loaded`."""
        return Counter(e for e, tasks in self.held.items() for t in tasks if not t.withdrawn_at)

    def draw(self, *purpose: object) -> float:
        """A random number that depends only on the round's seed, its name and `purpose`."""
        return draw(self.settings["seed"], self.round.name, *purpose)

    def alias(self, dialogue_id: str) -> str:
        """What annotators know a dialogue by. Its own id could give away a check or a system."""
        return f"Dialogue {digest([self.settings['salt'], dialogue_id], 5).upper()}"

    def warn(self, reason: str, record: str = "") -> None:
        self.warnings.append(Notice(record or f"{self.round.name} ({self.round.scheme})", reason))

    def declined(self, email: str, dialogue_id: str) -> bool:
        return group_of(self.workspace, dialogue_id) in self.exposure[email].declined

    def may_get(self, email: str, group: str, *, blind: bool = False) -> bool:
        """Whether sending this twin group respects opting out, and keeps blind work blind."""
        exposure = self.exposure[email]
        spoiled = exposure.revealed if blind else exposure.pending_blind
        return group not in exposure.declined and group not in spoiled

    def least_loaded(
        self, free: Iterable[str], count: int, dialogue: str, turns: int, last: Sequence[str] = ()
    ) -> list[str]:
        """Pick `count` annotators for a dialogue, those in `last` only if nobody else is free."""
        chosen = sorted(free, key=lambda e: (e in last, self.loads[e], self.draw(dialogue, e)))
        self.loads.update(dict.fromkeys(chosen[:count], turns))
        return chosen[:count]
