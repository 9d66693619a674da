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
    """The keywords with which every function chooses its dialogues."""

    split: str | None
    """`test` unless one is named. A file without splits is taken whole."""
    limit: int | None
    speakers: Mapping[str, str] | None
    columns: Mapping[str, str] | None
    """From a table's own speakers and columns to ours, as `import_files` takes them."""


@dataclass(frozen=True)
class SourceSplit:
    examples: list[Example]
    description: str
    skipped: list[Notice]
    limit: int | None

    @property
    def first(self) -> list[Example]:
        return first(self.examples, self.limit)


def first(items: list[T], limit: int | None) -> list[T]:
    if limit is not None and limit < 1:
        raise InputError("--limit must be 1 or more.")
    return items[:limit]


def check_keywords(given: Mapping[str, object], known: type[DialogueChoice]) -> None:
    if unknown := given.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def read_export(folder: Path, scheme: Scheme, split: str) -> list[Example]:
    """`scheme` is a paper's. A study may have changed it so far that its method cannot apply."""
    if reason := misfit(load_scheme(folder, scheme.name), scheme):
        raise InputError(
            f"The paper's method does not apply to the {scheme.name} scheme of {folder}: {reason}."
        )
    return load_dialogues(folder, scheme.name, split)


def read_split(source: str | Path, scheme: Scheme, choice: DialogueChoice) -> SourceSplit:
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
