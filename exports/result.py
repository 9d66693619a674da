"""The result that every export command returns."""

from dataclasses import dataclass, field
from pathlib import Path

from schemas.results import short_repr

REASONS = {
    "not_accepted": "with no accepted label",
    "changed": "of dialogues whose answers changed after `qc accept`",
    "disputed": "in dispute",
    "flagged": "whose labels come only from annotators whom `qc report` flags",
    "no_label": "with no label at all",
    "no_summary": "with no summary from that summariser",
    "discarded": "of discarded dialogues",
    "twin": "of twins of other dialogues",
    "other_split": "of other splits",
    "not_named": "of dialogues that were not asked for",
}
"""For each reason to leave turns out of an export, the words that follow their count."""


@dataclass
class ExportResult:
    path: Path
    rows: int = 0
    """The number of rows written: one for each turn, or in the chat format for each field."""
    splits: dict[str, dict[str, int]] = field(default_factory=dict)
    """The number of rows written, by configuration or scheme and then by split."""
    left_out: dict[str, int] = field(default_factory=dict)
    """The number of turns that were not exported, by a key of `REASONS`."""
    holds: list[str] = field(default_factory=list)
    """Sentences for the user on which corpora and table columns the export holds and omits."""
    notes: list[str] = field(default_factory=list)
    url: str | None = None
    load_with: str | None = None
    """A line of Python that loads the exported dataset, or None for other kinds of export."""
    missing: list[str] = field(default_factory=list)
    """The command-line options for release details, such as `--title`, that are still not given."""

    __repr__ = short_repr

    def count(self, config: str, split: str, rows: int) -> None:
        counts = self.splits.setdefault(config, {})
        counts[split] = counts.get(split, 0) + rows
        self.rows += rows
