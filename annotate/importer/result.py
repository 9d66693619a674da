"""The summary that `annotate import` returns."""

from dataclasses import dataclass, field

from annotate.corpora.notices import ImportNotice
from annotate.importer.preview import Preview
from schemas.results import short_repr


@dataclass(frozen=True, repr=False)
class ImportResult:
    """What `import_files` returns: counts of what the files hold, and what was skipped or repaired.

    The counts cover everything in the files, whether or not the workspace had it already.
    """

    dialogues: int
    turns: int
    """The number of turns in the files' dialogues that their scheme labels."""
    new: int
    """The number of dialogues that the workspace did not have before."""
    extended: int
    """The number of stored dialogues to which the files added further messages."""
    labels: int
    """The number of turns that the files label. For a review sheet, only changed turns count."""
    findings: dict[str, int]
    """The number of labelled turns that break each rule of the guideline, by rule."""
    skipped: list[ImportNotice]
    """The dialogues and rows that were left out, each with the reason, the most serious first."""
    warnings: list[ImportNotice]
    """Notices about what was repaired or is in doubt, the most serious first."""
    ids: list[str]
    accepted: int = 0
    """The number of turns whose accepted label now comes from the files."""
    annotators: dict[str, int] = field(default_factory=dict)
    """The number of turns that each named annotator labelled in the files."""
    runs: dict[str, int] = field(default_factory=dict)
    """The number of turns that the files pre-tag, by the name of the model run."""
    verdicts: int = 0
    """The number of turns for which the files give a judge's verdict."""
    replaced: int = 0
    """The number of stored dialogues whose words `replace` corrected."""
    preview: Preview | None = None
    """The first dialogue as it was read, in a dry run."""
    blind: int = 0
    """The number of the annotators' turns that count as blind work."""
    unattributed: int = 0
    """The number of turns that a table of labels had accepted without naming their author."""
    first_findings: dict[str, str] = field(default_factory=dict)
    """The first dialogue and turn that breaks each rule in `findings`."""

    __repr__ = short_repr
