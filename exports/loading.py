"""Reading exports back, with no workspace."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from exports.folder import checksum, read_manifest
from schemas.beliefs import BeliefChange, Stated
from schemas.dialogue import Dialogue, Example, Utterance, Values
from schemas.errors import InputError
from schemas.experience import Experience
from schemas.identity import spell_split
from schemas.registry import get_scheme
from schemas.scheme import Scheme


def load_dialogues(
    folder: str | Path, scheme: str, split: str, *, include_pretags: bool = False
) -> list[Example]:
    """The dialogues of one split of `exports dataset`, with their labels; beliefs as snapshots.

    Pre-tags are left out unless asked for, because nothing may be scored against them.
    """
    folder, declared, split = Path(folder), get_scheme(scheme), spell_split(split)
    manifest = read_manifest(folder, "dataset")
    if declared.name not in manifest["splits"]:
        raise InputError(f"{folder} has no {declared.name} dialogues. Name another dataset.")
    if split not in manifest["splits"][declared.name]:
        return []
    rows = _rows(_checked(folder, manifest, f"{declared.name}/{split}.parquet"))
    examples = (
        _example(declared, split, list(group), include_pretags)
        for _, group in groupby(rows, lambda row: row["dialogue_id"])
    )
    return [example for example in examples if example.track]


def load_experiences(folder: str | Path) -> list[Experience]:
    """The rows of `exports experience`, in the order of their vectors."""
    manifest = read_manifest(Path(folder), "experience")
    path = _checked(Path(folder), manifest, f"{manifest['split']}.parquet")
    return [Experience.model_validate(row) for row in _rows(path)]


def load_vectors(folder: str | Path, model: str) -> dict[str, NDArray[np.float32]] | None:
    """The stored `summary` and `belief` vectors, if they are that embedding model's."""
    manifest = read_manifest(Path(folder), "experience")
    vectors = manifest.get("vectors", {})
    if vectors.get("model") != model:
        return None
    files = vectors["files"].items()
    return {column: np.load(_checked(Path(folder), manifest, file)) for column, file in files}


def _checked(folder: Path, manifest: dict[str, Any], name: str) -> Path:
    path = folder / name
    if not path.is_file() or checksum(path) != manifest["files"].get(name):
        raise InputError(f"{path} is missing, or is not the file that was exported. Export again.")
    return path


def _rows(path: Path) -> Iterator[dict[str, Any]]:
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(1_000):
            yield from batch.to_pylist()


def _example(scheme: Scheme, split: str, rows: list[dict[str, Any]], pretags: bool) -> Example:
    last = rows[-1]
    said = [Utterance(**utterance) for utterance in last["history"]]
    for role, column in zip(scheme.roles, scheme.text_columns, strict=True):
        said.append(Utterance(speaker=role, text=last[column]))
    for row in rows if scheme.context_strategy else ():
        at = len(row["history"]) + 1
        said[at] = said[at].model_copy(update={"strategy": tuple(row["strategy"])})
    dialogue = Dialogue(
        id=last["dialogue_id"],
        scheme=scheme.name,
        opener=scheme.roles[0],
        utterances=tuple(said),
        background=last["background"],
        split=split,
    )
    kept = (row for row in rows if pretags or not row["source"].startswith("pretag:"))
    return Example(dialogue, {row["turn"]: _values(scheme, row) for row in kept})


def _values(scheme: Scheme, row: dict[str, Any]) -> Values:
    values = {field.name: row[field.name] for field in scheme.fields}
    if scheme.carried and (beliefs := row[scheme.carried.name]) is not None:
        stated = tuple(Stated(text=b["text"], polarity=b["polarity"]) for b in beliefs)
        values[scheme.carried.name] = BeliefChange(snapshot=stated).value()
    return values
