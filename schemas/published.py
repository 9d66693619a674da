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
    """The score that the rater gave for each criterion, by the criterion's key."""


class RecordedRatingRound(BaseModel):
    version: int
    criteria: list[dict[str, Any]]
    """The criteria on which the round's labels were rated, as a rubric.toml declares them."""


class RecordedLabel(BaseModel):
    turn: int
    author: str
    """The name of the label's author, as a key of the manifest's `authors`."""
    values: Values
    """The label's values as they were entered, with the names of that version of the scheme."""
    version: int = 1
    round: str | None = None
    context: dict[str, Any] = {}
    """How the label was made, such as blind or from a pre-tag, with nothing personal in it."""
    saw: int | None = None
    """The position, in the dialogue's `labels`, of the label that this one's author was shown."""
    sources: dict[str, int] = {}
    """For each field copied from another label, that label's position in the dialogue's `labels`.
    """
    accepted: str | None = None
    """The reason why the label is accepted, or None if it is not accepted.

    The reason is the name of a voting rule, or set, chosen, written, import or run.
    """
    edit: bool = False
    """Whether the label is an edit by the study's lead, holding only the fields they entered."""
    confidence: dict[str, float] = {}
    ratings: list[RecordedRating] = []


class RecordedDialogue(BaseModel):
    dialogue: Dialogue
    """The whole dialogue, with its split and published columns.

    In a discarded dialogue, placeholders replace the words.
    """
    labels: list[RecordedLabel]
    """The dialogue's published labels, oldest first.

    They are the accepted labels, annotators' own, those that annotators saw or rated, and the
    pre-tags that are in the dataset's rows.
    """
    discarded: str | None = None
    """A note that the lead discarded the dialogue, or None.

    Older datasets have the lead's reason here, which is no longer published.
    """
    disputed: dict[int, dict[str, str]] = {}
    """The reason why each disputed field has no accepted value, by turn number and field name."""


class RecordedAuthor(BaseModel):
    kind: Literal["run", "annotator", "import", "lead"]
    origin: Literal["people", "model", "unknown"]
    details: dict[str, Any] = {}


class RecordedCorpus(BaseModel):
    public: list[str] = []
    """The catalogue keys of the public corpora whose content was recognised in this corpus."""
    citation: str | None = None
    licence: str | None = None


class ReleaseDetails(BaseModel):
    """The title, version, authors, licence and other details that a dataset's publisher gives.

    tomkit never makes any of them up.
    """

    title: str = ""
    version: str = ""
    authors: list[str] = []
    citation: str = ""
    url: str = ""
    licence: str = ""
    statements: dict[str, str] = {}


class DatasetManifest(BaseModel):
    """The contents of an exported dataset's manifest.json.

    The keys that have a default are absent from the oldest datasets.
    """

    tomkit_format: int
    kind: Literal["dataset"]
    splits: dict[str, dict[str, int]]
    """The number of rows in the dataset, by configuration and then by split."""
    files: dict[str, str]
    """The SHA-256 of each file in the dataset, by its path in the folder."""
    schemes: dict[str, int] = {}
    """The newest version number of each scheme. The dataset has a folder for every version."""
    authors: dict[str, RecordedAuthor] = {}
    """The authors of the dataset's labels by name, oldest first. Annotators have pseudonyms."""
    corpora: dict[str, RecordedCorpus] = {}
    published_columns: list[str] = []
    """The extra columns of the source tables that the dataset includes.

    `speaker` is among them if the speakers' real names are published.
    """
    release: ReleaseDetails = ReleaseDetails()
    rating_rounds: dict[str, dict[str, RecordedRatingRound]] = {}
    """The criteria of each round in which labels were rated, by scheme and then by round name."""
    erased: dict[Literal["remove", "redact"], dict[str, int]] = {}
    """The counts of what `annotate remove` and `annotate redact` erased, by kind of thing."""
