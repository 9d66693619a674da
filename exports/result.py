"""What every export reports."""

from dataclasses import dataclass, field
from pathlib import Path

REASONS = {
    "not_accepted": "with no accepted label",
    "no_label": "with no label at all",
    "no_summary": "with no summary from that summariser",
    "discarded": "of discarded dialogues",
    "twin": "of twins of other dialogues",
    "other_split": "of other splits",
}


@dataclass
class ExportResult:
    path: Path
    rows: int = 0
    """One for each turn that went out; in the chat format, one for each field of a turn."""
    splits: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each configuration or file: rows by split."""
    left_out: dict[str, int] = field(default_factory=dict)
    """Turns that did not go out, by reason."""
    notes: list[str] = field(default_factory=list)
    url: str | None = None
