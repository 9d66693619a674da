"""Working out who made the labels in an imported file, which decides how they are stored."""

from dataclasses import dataclass, field
from typing import cast

from annotate.corpora.catalogue import CATALOGUE
from annotate.corpora.corpus import Corpus, Origin, ReadLabels, speaker_name
from annotate.input.files import as_text
from annotate.workspace.labels import AuthorDetails, Kind
from schemas.errors import InputError
from schemas.origins import Mode

LABEL_USES = ("accept", "pretag", "ignore")
ORIGINS = ("people", "model")
SAW = {"nothing": Mode.BLIND, "drafts": Mode.PREFILLED}
"""The mode of a person's work, by what `--saw` says that their table showed."""


@dataclass(frozen=True)
class FileAuthor:
    """The author under whom some imported labels are stored: a corpus, a model run or a person.

    The `kind` decides what becomes of the labels. Those of an `import` are accepted at once, those
    of a `run` are pre-tags, and those of an `annotator` wait for `qc accept`.
    """

    name: str
    kind: Kind
    origin: Origin
    labels_of: str | None = None
    """The catalogue key of the public corpus that these labels come from, or None."""
    details: AuthorDetails = field(default_factory=AuthorDetails, compare=False)


@dataclass(frozen=True)
class Attribution:
    """The user's options for labels: `--labels`, `--author`, `--origin`, `--judge` and `--saw`."""

    use: str | None = None
    author: str | None = None
    origin: str | None = None
    judge: bool = False
    """Whether the labels are a judge's verdicts on the annotators' answers."""
    saw: str | None = None
    """What the annotators' tables showed when they got them, as a key of `SAW`."""

    @property
    def names_nobody(self) -> bool:
        """Whether the user has said neither whose the labels are nor what to do with them."""
        return not (self.use or self.author or self.origin or self.judge)

    def __post_init__(self) -> None:
        if self.saw not in (None, *SAW):
            raise InputError(f"--saw takes {' or '.join(SAW)}, not {self.saw!r}.")
        if self.saw and self.judge:
            raise InputError("--saw is for annotators, and a judge is none. Leave it out.")
        if self.judge and (self.use or self.origin == "model"):
            raise InputError("--judge takes a person's verdicts. Leave out --labels and --origin.")
        if self.use not in (None, *LABEL_USES):
            raise InputError(f"--labels takes {', '.join(LABEL_USES)}, not {self.use!r}.")
        if self.origin not in (None, *ORIGINS):
            raise InputError(f"--origin takes {' or '.join(ORIGINS)}, not {self.origin!r}.")
        if self.author is not None and (not speaker_name(self.author) or ":" in self.author):
            raise InputError(f"--author takes a name with no colon, not {self.author!r}.")

    def maker(self, corpus: Corpus, work: ReadLabels) -> FileAuthor:
        """Return the author to store these labels under, going by the options and by the file."""
        said, _, source = work.source.partition(":")
        known = {"pretag": "model", "": corpus.origin}.get(said, said)
        origin = cast(Origin, self.origin or known)
        name = work.annotator or " ".join(as_text(self.author).split())
        public = corpus.public if not name and origin == corpus.origin else None
        details: AuthorDetails = {
            "corpus": corpus.name,
            "layout": corpus.layout,
            "labels_of": public,
        }
        # A public corpus's name must not stand under labels that only have its layout.
        own = corpus.name
        if own == corpus.layout and own in CATALOGUE and not public:
            own = f"{own}-layout"
        # Rows that say they are pre-tags stay so, unless someone answers for them.
        if self.use == "pretag" or (
            said == "pretag" and not self.use and (not name or self.origin == "model")
        ):
            return FileAuthor(
                name or f"file-{source or corpus.name}", "run", origin, public, details
            )
        if work.annotator and self.origin == "model":
            raise InputError(
                f"{corpus.file} names annotators, and --origin says that they are models. "
                "Add --labels pretag to make each of them a run."
            )
        if name and self.origin != "model":
            origin = origin if work.annotator and said == "model" else "people"
            return FileAuthor(speaker_name(name), "annotator", origin, details={"imported": True})
        return FileAuthor(f"import:{name or source or own}", "import", origin, public, details)
