"""What a published dataset keeps beside its rows, so that a new workspace can carry on from it.

    manifest.json                 a `DatasetManifest`
    record/SCHEME.jsonl           one `RecordedDialogue` a line, in import order
    schemes/SCHEME/VERSION/       that version's folder: scheme.toml and the guidelines

Rows are made for reading, and lose what the record keeps: concerns' ids, the words of earlier
versions, and what was said after the last labelled turn.
"""

from typing import Any, Literal

from pydantic import BaseModel

from schemas.dialogue import Dialogue, Values


def record_file(scheme: str) -> str:
    return f"record/{scheme}.jsonl"


def scheme_folder(scheme: str, version: int) -> str:
    return f"schemes/{scheme}/{version}"


class RecordedRating(BaseModel):
    round: str
    author: str
    scores: dict[str, int | None]
    """By the keys of the round's criteria."""


class RecordedRatingRound(BaseModel):
    version: int
    criteria: list[dict[str, Any]]
    """As in a rubric.toml."""


class RecordedLabel(BaseModel):
    turn: int
    author: str
    """A key of the manifest's `authors`."""
    values: Values
    """As they were given, in the words of `version`."""
    version: int = 1
    round: str | None = None
    context: dict[str, Any] = {}
    """Those keys of the label's context that tell nothing of its author, such as `mode`."""
    saw: int | None = None
    """The label that its author had on the screen, by its place in the same list."""
    sources: dict[str, int] = {}
    """By field, the label that its value was taken over from, by its place too."""
    accepted: str | None = None
    """Why it is accepted, if it is: a rule of the vote, set, chosen, written, import or run."""
    edit: bool = False
    """It is an edit of the lead's, and holds only what they entered."""
    confidence: dict[str, float] = {}
    ratings: list[RecordedRating] = []


class RecordedDialogue(BaseModel):
    dialogue: Dialogue
    """Whole, with its split and published columns. A discarded one has stand-ins for its words."""
    labels: list[RecordedLabel]
    """Oldest first: accepted labels, annotators' own, those they saw or rated, drafts in rows."""
    discarded: str | None = None
    """Set if it was discarded. Up to format 2 it is the reason, which now stays behind."""
    disputed: dict[int, dict[str, str]] = {}
    """By turn and field, why it has no accepted value."""


class RecordedAuthor(BaseModel):
    kind: Literal["run", "annotator", "import", "lead"]
    origin: Literal["people", "model", "unknown"]
    details: dict[str, Any] = {}


class RecordedCorpus(BaseModel):
    public: list[str] = []
    """The public corpora that it was recognised as, by their keys in the catalogue."""
    citation: str | None = None
    licence: str | None = None


class ReleaseDetails(BaseModel):
    """What only a dataset's publisher can say. None of it is ever made up."""

    title: str = ""
    version: str = ""
    authors: list[str] = []
    citation: str = ""
    url: str = ""
    licence: str = ""
    statements: dict[str, str] = {}


class DatasetManifest(BaseModel):
    """A dataset of format 1 has none of the keys that have a default."""

    tomkit_format: int
    kind: Literal["dataset"]
    splits: dict[str, dict[str, int]]
    """Rows by configuration and split."""
    files: dict[str, str]
    """SHA-256 by path."""
    schemes: dict[str, int] = {}
    """The newest version of each. Every version up to it has a folder."""
    authors: dict[str, RecordedAuthor] = {}
    """By their names in a workspace, oldest first. Annotators have their pseudonyms."""
    corpora: dict[str, RecordedCorpus] = {}
    published_columns: list[str] = []
    """The source's columns that its publisher named, and `speaker` if speakers have their names."""
    release: ReleaseDetails = ReleaseDetails()
    rating_rounds: dict[str, dict[str, RecordedRatingRound]] = {}
    """By scheme and name."""
    erased: dict[Literal["remove", "redact"], dict[str, int]] = {}
    """How much was removed, and how many stand-ins of each kind there are."""
