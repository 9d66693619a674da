"""What an import reports."""

from dataclasses import dataclass, field

from annotate.corpora.notices import ImportNotice
from schemas.results import short_repr


@dataclass(frozen=True, repr=False)
class ImportResult:
    """The counts cover all that the files hold, whether or not the workspace had it already."""

    dialogues: int
    turns: int
    """Turns to label."""
    new: int
    extended: int
    """Known dialogues that the files continue."""
    labels: int
    """Turns that the files label. Of a review sheet, those that it changes."""
    findings: dict[str, int]
    """For each guideline rule, how many of those turns break it."""
    skipped: list[ImportNotice]
    warnings: list[ImportNotice]
    """Both lists are in the order of their kinds, the gravest first."""
    ids: list[str]
    accepted: int = 0
    """Turns whose accepted label is now the files'."""
    annotators: dict[str, int] = field(default_factory=dict)
    """Turns by person."""
    runs: dict[str, int] = field(default_factory=dict)
    """Pre-tagged turns by run."""
    verdicts: int = 0
    """Turns that a judge's table decides."""

    __repr__ = short_repr
