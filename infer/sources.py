"""The dialogues that a command works on: an exported dataset, or what `annotate import` reads."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict, TypeVar

from annotate.corpora.column_names import Naming
from annotate.corpora.reading import read_corpus
from annotate.privacy.speakers import with_numbered_speakers
from exports.folder import MANIFEST
from exports.papers import misfit
from exports.reader import load_dialogues, load_scheme
from schemas.dialogue import Example
from schemas.errors import InputError, Notice
from schemas.identity import spell_split
from schemas.scheme import Scheme

T = TypeVar("T")


class DialogueChoice(TypedDict, total=False):
    """The keyword arguments by which `infer`'s functions choose which dialogues to read."""

    split: str | None
    """The name of the split to read, by default `test`. A file without splits is read whole."""
    limit: int | None
    """How many dialogues to take from the start, or None for all."""
    speakers: Mapping[str, str] | None
    """A mapping from a table's own speaker names to the scheme's roles."""
    columns: Mapping[str, str] | None
    """A mapping from a table's own column names to tomkit's, as `import_files` takes it."""


@dataclass(frozen=True)
class SourceSplit:
    """The dialogues that were read from one split of a dataset or file, with their labels."""

    examples: list[Example]
    description: str
    skipped: list[Notice]
    limit: int | None

    @property
    def first(self) -> list[Example]:
        """The first `limit` dialogues, or all of them if there is no limit."""
        return first(self.examples, self.limit)


def first(items: list[T], limit: int | None) -> list[T]:
    """Return the first `limit` items, or all for None. A limit below 1 raises InputError."""
    if limit is not None and limit < 1:
        raise InputError("--limit must be 1 or more.")
    return items[:limit]


def check_keywords(given: Mapping[str, object], known: type[DialogueChoice]) -> None:
    """Raise TypeError for a keyword argument that `known` does not declare."""
    if unknown := given.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def read_export(folder: Path, scheme: Scheme, split: str) -> list[Example]:
    """Read one split of an exported dataset, for a method that expects a built-in scheme.

    It raises InputError if the dataset's scheme was changed so far that the method cannot apply.
    """
    if reason := misfit(load_scheme(folder, scheme.name), scheme):
        raise InputError(
            f"The paper's method does not apply to the {scheme.name} scheme of {folder}: {reason}."
        )
    return load_dialogues(folder, scheme.name, split)


def read_split(source: str | Path, scheme: Scheme, choice: DialogueChoice) -> SourceSplit:
    """Read one scheme's dialogues from a split of an exported dataset, a corpus file or a table."""
    path, split, limit = Path(source), choice.get("split"), choice.get("limit")
    wanted = spell_split(split or "test")
    if (path / MANIFEST).is_file():
        return SourceSplit(read_export(path, scheme, wanted), f"{path}, {wanted} split", [], limit)
    naming = Naming(choice.get("speakers") or {}, choice.get("columns") or {}, scheme.name)
    corpus = read_corpus(path, naming=naming)
    dialogues, description = [d for d in corpus.dialogues if d.scheme == scheme.name], str(path)
    if split or any(d.split for d in dialogues):
        dialogues = [d for d in dialogues if d.split == wanted]
        description += f", {wanted} split"
    examples = [Example(with_numbered_speakers(d), corpus.tracks.get(d.id, {})) for d in dialogues]
    return SourceSplit(examples, description, list(corpus.skipped), limit)
