"""What every export reports."""

from dataclasses import dataclass, field
from pathlib import Path

from schemas.results import short_repr

REASONS = {
    "not_accepted": "with no accepted label",
    "changed": "of dialogues whose answers changed after `qc accept`",
    "disputed": "in dispute",
    "flagged": "that rest on a flagged annotator alone",
    "no_label": "with no label at all",
    "no_summary": "with no summary from that summariser",
    "discarded": "of discarded dialogues",
    "twin": "of twins of other dialogues",
    "other_split": "of other splits",
    "not_named": "of dialogues that were not asked for",
}


@dataclass
class ExportResult:
    path: Path
    rows: int = 0
    """One for each turn or message that went out; in the chat format, one for each field."""
    splits: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each configuration or file: rows by split."""
    left_out: dict[str, int] = field(default_factory=dict)
    """Turns that did not go out, by reason."""
    holds: list[str] = field(default_factory=list)
    """A line on what it holds, and one on the columns that stayed behind, if any did."""
    notes: list[str] = field(default_factory=list)
    url: str | None = None
    load_with: str | None = None
    """A line of Python that loads a dataset."""
    missing: list[str] = field(default_factory=list)
    """The options that would give what a release lacks, and only its publisher can say."""

    __repr__ = short_repr

    def count(self, config: str, split: str, rows: int) -> None:
        counts = self.splits.setdefault(config, {})
        counts[split] = counts.get(split, 0) + rows
        self.rows += rows
