"""Which dialogues and labels go out, and an account of the turns that do not."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from annotate.workspace.database import Workspace
from annotate.workspace.decisions import (
    accepted_labels,
    discarded_dialogues,
    one_of_each_twin_group,
)
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.labels import labels_by, track_of
from annotate.workspace.runs import newest_run_for, run_track
from exports.credit import Credit
from exports.result import REASONS
from schemas.dialogue import Dialogue, Track
from schemas.errors import InputError
from schemas.registry import get_scheme
from schemas.scheme import Scheme


@dataclass(frozen=True)
class Published:
    """A dialogue that goes out. `sources` and `pretag_sources` name the turns that do."""

    dialogue: Dialogue
    track: Track
    """The accepted labels."""
    sources: dict[int, str]
    pretags: Track
    pretag_sources: dict[int, str]

    @property
    def split(self) -> str:
        return str(self.dialogue.split)

    def rows(self) -> list[dict[str, Any]]:
        """A pre-tag builds on the accepted turns before it, and never shapes an accepted one."""
        scheme = get_scheme(self.dialogue.scheme)
        rows = list(scheme.rows(self.dialogue, self.track, self.sources))
        if self.pretag_sources:
            rows += scheme.rows(self.dialogue, {**self.pretags, **self.track}, self.pretag_sources)
        return sorted(rows, key=lambda row: row["turn"])


class Selection:
    """Walks a workspace's dialogues, one at a time, and counts what it passes over."""

    def __init__(
        self, workspace: Workspace, *, include_pretags: bool = False, split: str | None = None
    ) -> None:
        self.left_out: Counter[str] = Counter()
        """Turns, by reason."""
        self.credit = Credit(workspace)
        self._workspace = workspace
        self._include_pretags = include_pretags
        self._split = split

    def dialogues(self, scheme: Scheme) -> Iterator[Published]:
        """In import order. Of twins, the one with the most accepted turns, then the longest."""
        discarded = discarded_dialogues(self._workspace)
        chosen = one_of_each_twin_group(self._workspace, scheme.name)
        rows = self._workspace.db.execute(
            "SELECT id, split, turns FROM dialogues WHERE scheme = ? AND turns > 0 ORDER BY seq",
            [scheme.name],
        ).fetchall()
        for row in rows:
            if row["id"] in discarded:
                self.left_out["discarded"] += row["turns"]
            elif row["id"] not in chosen:
                self.left_out["twin"] += row["turns"]
            elif self._split not in (None, row["split"]):
                self.left_out["other_split"] += row["turns"]
            else:
                published = self._publish(get_dialogue(self._workspace, row["id"]))
                going = len(published.sources) + len(published.pretag_sources)
                if going < row["turns"]:
                    reason = "no_label" if self._include_pretags else "not_accepted"
                    self.left_out[reason] += row["turns"] - going
                if going:
                    yield published

    def nothing_to_export(self) -> InputError:
        counts = ", ".join(f"{n:,} {REASONS[why]}" for why, n in self.left_out.items())
        remedy = (
            "Run `annotate pretag`" if self._include_pretags else "Accept labels with `qc accept`"
        )
        return InputError(
            f"Nothing can be exported (turns left out: {counts or 'none'}). {remedy} first"
            + "; a dataset can also take --include-pretags." * (not self._include_pretags)
        )

    def _publish(self, dialogue: Dialogue) -> Published:
        accepted = accepted_labels(self._workspace, dialogue.id)
        sources = {turn: self.credit.source(label.author) for turn, label in accepted.items()}
        track = {turn: self.credit.scrub(v) for turn, v in track_of(accepted.values()).items()}
        run = newest_run_for(self._workspace, dialogue) if self._include_pretags else None
        if run is None:
            return Published(dialogue, track, sources, {}, {})
        drafted = labels_by(self._workspace, dialogue.id, run.id).keys() - accepted.keys()
        pretags = run_track(self._workspace, dialogue.id, run.id)
        return Published(
            dialogue, track, sources, pretags, dict.fromkeys(drafted, f"pretag:{run.name}")
        )
