"""What the planner of each kind of round works from."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from annotate.rounds.format_1_answers import conventions_of
from annotate.rounds.options import RoundOptions
from annotate.rounds.transcripts import Transcripts
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import group_of
from annotate.workspace.labels import Author
from annotate.workspace.named_ids import short_code
from annotate.workspace.rounds import Round, change_settings, projects_of
from annotate.workspace.runs import find_run
from annotate.workspace.task_records import RoundSettings
from annotate.workspace.tasks import Content, Exposure, Task, exposure_of, tasks_of
from guidelines.loader import Guidelines
from schemas.errors import Notice
from schemas.hashing import draw
from schemas.scheme import Scheme

Plan = dict[str, list[Content]]
"""The new tasks of a round by annotator, in the order in which they are to be done."""


class NothingToSendError(Exception):
    """Raised when a scheme has no work for a round. The message says why, and what to do."""


@dataclass
class PushRequest:
    """The round being planned, with its annotators, its options and what has been sent so far.

    Every kind of round's planner works from one, and collects its warnings in it.
    """

    workspace: Workspace
    round: Round
    annotators: list[str]
    options: RoundOptions = field(default_factory=RoundOptions)
    transcripts: Transcripts | None = None
    warnings: list[Notice] = field(default_factory=list)
    skipped: list[Notice] = field(default_factory=list)
    """The rows of a comparison's files that are left out."""

    @property
    def scheme(self) -> Scheme:
        """The round's scheme, in the version under which the round was made."""
        return self.round.declared

    @property
    def settings(self) -> RoundSettings:
        return self.round.settings

    @cached_property
    def guidelines(self) -> Guidelines:
        return self.workspace.guidelines(self.options.guidelines, at=self.scheme)

    @cached_property
    def run(self) -> Author | None:
        """The pre-tagging run that the lead named, now or when the round was made, if any."""
        name = self.options.pretags or self.settings.run
        return find_run(self.workspace, name) if name else None

    @cached_property
    def held(self) -> dict[str, list[Task]]:
        """The tasks that the round already has, by annotator, including people not
        named this time.
        """
        projects = projects_of(self.workspace, self.round.id)
        return {project.name: tasks_of(self.workspace, project.id) for project in projects}

    @cached_property
    def held_dialogues(self) -> set[str]:
        """The ids of the dialogues that the round already has tasks for."""
        return {task.dialogue for tasks in self.held.values() for task in tasks}

    @cached_property
    def exposure(self) -> dict[str, Exposure]:
        """What each named annotator has been sent, or has opted out of, in any round."""
        return {name: exposure_of(self.workspace, name) for name in self.annotators}

    @cached_property
    def loads(self) -> Counter[str]:
        """The number of turns that each annotator has in the round. `least_loaded` adds to it."""
        live = {n: [t for t in tasks if not t.withdrawn_at] for n, tasks in self.held.items()}
        return Counter({name: sum(len(t.turns) for t in tasks) for name, tasks in live.items()})

    @cached_property
    def _ids(self) -> set[str] | None:
        return None if self.settings.ids is None else set(self.settings.ids)

    @property
    def full_because(self) -> str:
        """The reason why the round can take no more dialogues, or an empty string if it can."""
        if self.round.version < (newest := self.workspace.scheme(self.round.scheme).version):
            return f"keeps version {self.round.version} of its scheme, and the newest is {newest}"
        if conventions_of(self.round).beliefs_by_turn:
            return "has the screens of an earlier release, without the ledger"
        return ""

    def wants(self, dialogue_id: str) -> bool:
        """Tell whether a dialogue is among those named with `--ids`. Without that
        option, all are.
        """
        return self._ids is None or dialogue_id in self._ids

    def room(self, held: int, default: int | None = None) -> int | None:
        """Return how many dialogues the round may add to the `held` ones, or None for no limit."""
        if self.full_because:
            self.warn(
                f"the round {self.full_because}, so it takes no more dialogues. Start another "
                "with --round NAME"
            )
            return 0
        limit = self.settings.limit
        unrecorded = not conventions_of(self.round).records_limit
        if unrecorded and self.round.kind != "adjudication" and self._ids is None:
            limit = limit or held  # The round may have been made with its present size as limit.
        limit = limit or default
        if limit and held >= limit and not self.options.limit:
            self.warn(
                f"the round keeps its size of {limit:,} dialogues; a larger --limit adds more"
            )
        return None if limit is None else max(limit - held, 0)

    def record(self, **settings: object) -> None:
        """Change some of the round's settings, and store them."""
        self.round = change_settings(self.workspace, self.round, **settings)

    def draw(self, *purpose: object) -> float:
        """Return a repeatable random number from 0 to 1, fixed by the round's seed, name and
        `purpose`.
        """
        return draw(self.settings.seed, self.round.name, *purpose)

    def alias(self, dialogue_id: str) -> str:
        """Return the code name that annotators see for a dialogue, in place of its id.

        The id could give away a hidden check, or the system that wrote a response.
        """
        return f"Dialogue {short_code(dialogue_id)}"

    def warn(self, reason: str, record: str = "") -> None:
        self.warnings.append(Notice(record or f"{self.round.name} ({self.round.scheme})", reason))

    def declined(self, name: str, dialogue_id: str) -> bool:
        """Tell whether the annotator has opted out of the dialogue or of a duplicate of it."""
        return group_of(self.workspace, dialogue_id) in self.exposure[name].declined

    def may_get(self, name: str, group: str, *, blind: bool = False) -> bool:
        """Tell whether an annotator may be sent a dialogue of this twin group (a set of
        duplicates).

        They may not if they opted out of it. Blind work needs someone who has seen none of its
        labels, and labels must not reach someone who has yet to do it blind.
        """
        exposure = self.exposure[name]
        spoiled = exposure.revealed if blind else exposure.pending_blind
        return group not in exposure.declined and group not in spoiled

    def least_loaded(
        self, free: Iterable[str], count: int, dialogue: str, turns: int, last: Collection[str] = ()
    ) -> list[str]:
        """Pick the `count` annotators in `free` with the least work, and add `turns` to their
        loads.

        Those in `last` are picked only if nobody else is free.
        """
        chosen = sorted(free, key=lambda e: (e in last, self.loads[e], self.draw(dialogue, e)))
        self.loads.update(dict.fromkeys(chosen[:count], turns))
        return chosen[:count]
