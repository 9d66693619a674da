"""Reading a folder that `exports dataset` wrote, in this release or an earlier one.

schemas/published.py defines the folder's layout.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from annotate.corpora import source_contents
from annotate.corpora.corpus import ReadDialogue, ReadLabels
from annotate.corpora.source_contents import Record
from annotate.input import files
from annotate.output.files import checksum
from guidelines.folder import SchemeFolder, read_folder
from guidelines.rubric import Criterion
from schemas.consensus.edits import BeliefEdit
from schemas.dialogue import Values
from schemas.errors import InputError
from schemas.fields import BeliefList
from schemas.published import DatasetManifest, RecordedDialogue, record_file, scheme_folder
from schemas.scheme import Scheme
from schemas.versions import Versions

MANIFEST = "manifest.json"
_NEWEST_FORMAT = 3


@dataclass(frozen=True)
class PublishedDataset:
    """A folder that `exports dataset` wrote, opened for reading."""

    folder: Path
    place: str
    manifest: DatasetManifest
    sha256: str

    @property
    def has_record(self) -> bool:
        """Whether the dataset has its schemes and all authors' labels. Format 1 has only rows."""
        return bool(self.manifest.schemes)

    @property
    def has_whole_turn_edits(self) -> bool:
        """Whether an edit by the lead holds its turn's untouched fields too, as in format 2."""
        return self.manifest.tomkit_format < 3

    def schemes(self, name: str) -> list[SchemeFolder]:
        """Return every version of the named scheme that the dataset holds, oldest first."""
        versions = range(1, self.manifest.schemes[name] + 1)
        return [
            replace(read_folder(self.checked(f"{scheme_folder(name, v)}/scheme.toml")), version=v)
            for v in versions
        ]

    def dialogues(self, name: str, versions: Sequence[Scheme]) -> Iterator[RecordedDialogue]:
        """Yield one scheme's dialogues with all their labels, checked against its versions."""
        path = self.checked(record_file(name))
        with path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    recorded = RecordedDialogue.model_validate_json(line)
                    self._check_labels(recorded, name, versions)
                except ValueError as error:
                    raise InputError(
                        f"{path}, line {number} is not what tomkit writes ({error!s:.200}). "
                        "Ask for a new export."
                    ) from None
                yield recorded

    def entries(self) -> Iterator[ReadDialogue]:
        """Yield the dialogues that were not discarded, each with its accepted labels."""
        for name in self.manifest.schemes:
            versions = Versions([folder.scheme for folder in self.schemes(name)])
            for one in self.dialogues(name, versions.all):
                if not one.discarded:
                    yield ReadDialogue(one.dialogue, [ReadLabels(accepted_track(one, versions))])

    def rows(self) -> Iterator[Record]:
        """Yield the rows of all the dataset's Parquet files, each with its split.

        This is how a dataset of format 1 is read, since it has nothing else.
        """
        for config, splits in self.manifest.splits.items():
            for split in splits:
                path = self.checked(f"{config}/{split}.parquet")
                for record, row in source_contents.parquet_records(path, str(path)):
                    yield record, row | {"split": split}

    def _check_labels(
        self, recorded: RecordedDialogue, name: str, versions: Sequence[Scheme]
    ) -> None:
        """Raise ValueError if a label or rating does not fit the dialogue, manifest or scheme."""
        dialogue = recorded.dialogue
        if dialogue.scheme != name or "/" not in dialogue.id or not dialogue.utterances:
            raise ValueError(f"{dialogue.id} is no {name} dialogue")
        for label in recorded.labels:
            if (
                label.author not in self.manifest.authors
                or not 1 <= label.version <= len(versions)
                or not 1 <= label.turn <= len(dialogue.turns)
            ):
                raise ValueError(f"turn {label.turn} has an unknown author, version or number")
            for rating in label.ratings:
                rated = self.manifest.rating_rounds.get(name, {}).get(rating.round)
                rater = self.manifest.authors.get(rating.author)
                if not (rated and 1 <= rated.version <= len(versions) and rater):
                    raise ValueError(f"turn {label.turn} has a rating of an unknown round or rater")
                for criterion in map(Criterion.model_validate, rated.criteria):
                    if not 0 <= (rating.scores.get(criterion.key) or 0) <= len(criterion.levels):
                        raise ValueError(f"turn {label.turn} has a rating beyond its scale")
            for field in versions[label.version - 1].fields:
                if (value := label.values.get(field.name)) is None:
                    continue
                if label.edit and isinstance(field, BeliefList):
                    BeliefEdit.model_validate(value)
                else:
                    field.parse(value)

    def checked(self, name: str) -> Path:
        """Return the path of one of the dataset's files.

        Raise InputError if it is missing or changed.
        """
        path = self.folder / name
        if ".." in Path(name).parts or Path(name).is_absolute() or not path.is_file():
            raise InputError(f"{self.place} lacks {name}. Download or copy it again, whole.")
        if checksum(path) != self.manifest.files.get(name):
            raise InputError(
                f"{path} has changed since it was exported. Download or copy it again; to "
                "read changed rows, import their Parquet file by itself."
            )
        return path


def accepted_track(recorded: RecordedDialogue, versions: Versions) -> dict[int, Values]:
    """Return a dialogue's accepted label values by turn, in the scheme's newest version."""
    return {x.turn: versions.read(x.values, x.version) for x in recorded.labels if x.accepted}


def open_dataset(folder: Path, place: str) -> PublishedDataset | None:
    """Open a folder that `exports dataset` wrote, or return None if tomkit did not write it.

    Raise InputError if it is damaged, was edited, or is another kind of export.
    """
    if not (folder / MANIFEST).is_file():
        return None
    data = files.read_bytes(folder / MANIFEST)
    if b'"tomkit_format"' not in data:
        return None
    try:
        said = json.loads(data)
        if said["tomkit_format"] > _NEWEST_FORMAT:
            raise InputError(f"{place} is from a newer release of tomkit. Upgrade tomkit.")
        if said["kind"] != "dataset":
            raise InputError(
                f"{place} holds `exports {said['kind']}`, not a dataset. Name the files in it."
            )
        manifest = DatasetManifest.model_validate(said)
    except (ValidationError, ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{folder / MANIFEST} is damaged. Download or copy it again.") from None
    dataset = PublishedDataset(folder, place, manifest, hashlib.sha256(data).hexdigest())
    if dataset.has_record:
        # The record is what is read, so an edit to the rows would be lost in silence.
        for name in manifest.files:
            read = name.startswith(("record/", "schemes/"))
            if read or (name.endswith(".parquet") and (folder / name).exists()):
                dataset.checked(name)
    return dataset
