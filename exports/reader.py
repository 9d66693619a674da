"""Reading exported datasets and experience bases, of any format, without a workspace."""

import glob
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from exports.folder import checked_file, read_manifest
from exports.parquet import Row, read_rows
from exports.vectors import public_name
from guidelines.builtin import get_scheme
from guidelines.folder import DECLARATION
from schemas.beliefs import BeliefChange, Stated
from schemas.consensus.outcome import RUN
from schemas.declaration import read_declaration
from schemas.dialogue import Dialogue, Example, Turn, Utterance, Values
from schemas.errors import InputError
from schemas.experience import Experience
from schemas.identity import spell_split
from schemas.published import RecordedDialogue, record_file, scheme_folder
from schemas.scheme import Scheme


def loading_line(folder: Path, config: str, splits: Iterable[str]) -> str:
    """Return a line of Python that loads one configuration of this folder with `load_dataset`.

    A bare name such as `json` would be taken for a loader. No folder loads whose path looks like
    a pattern or a script, so then the files are named.
    """
    whole = folder.resolve()
    if glob.has_magic(str(whole)) or whole.suffix == ".py":
        files = {split: glob.escape(str(whole / config / f"{split}.parquet")) for split in splits}
        return f"datasets.load_dataset('parquet', data_files={files!r})"
    return f"datasets.load_dataset({str(whole)!r}, {config!r})"


def load_scheme(folder: str | Path, name: str) -> Scheme:
    """Return the scheme that describes an exported dataset's rows, read from the dataset itself."""
    manifest = read_manifest(Path(folder), "dataset")
    if name not in manifest["splits"] or name not in manifest.get("schemes", [name]):
        known = ", ".join(manifest.get("schemes", manifest["splits"]))
        raise InputError(f"{folder} has no {name} dialogues, but {known}. Name another dataset.")
    if "schemes" not in manifest:  # Format 1 had the built-in schemes alone.
        return get_scheme(name)
    version = manifest["schemes"][name]
    path = checked_file(Path(folder), manifest, f"{scheme_folder(name, version)}/{DECLARATION}")
    return read_declaration(path.read_text(encoding="utf-8"), str(path), version)


def load_dialogues(
    folder: str | Path, scheme: str, split: str, *, include_pretags: bool = False
) -> list[Example]:
    """Return the labelled dialogues in one split of a folder that `exports dataset` wrote.

    Each dialogue ends at its last row, and each turn's beliefs are a full list. Pre-tags are left
    out unless asked for, because nothing may be scored against them. For the same reason, the
    labels of a run that the lead accepted are given only for the training split.
    """
    folder, declared, split = Path(folder), load_scheme(folder, scheme), spell_split(split)
    manifest = read_manifest(folder, "dataset")
    if split not in manifest["splits"][scheme]:
        return []
    path = checked_file(folder, manifest, f"{scheme}/{split}.parquet")
    recorded: dict[str, Dialogue] = {}
    unchecked: set[tuple[str, int]] = set()
    if "schemes" in manifest:
        for one in _recorded(checked_file(folder, manifest, record_file(scheme))):
            if one.dialogue.split == split:
                recorded[one.dialogue.id] = one.dialogue
            if split != "train" and not include_pretags:
                unchecked |= {(one.dialogue.id, x.turn) for x in one.labels if x.accepted == RUN}
    examples = []
    for name, group in groupby(read_rows(path, history=not recorded), itemgetter("dialogue_id")):
        rows = list(group)
        dialogue = _cut(recorded[name], rows[-1]) if recorded else _rebuilt(declared, split, rows)
        track = {
            row["turn"]: _values(declared, dialogue.turn(row["turn"]), row)
            for row in rows
            if row["source"]
            and (include_pretags or not row["source"].startswith("pretag:"))
            and (name, row["turn"]) not in unchecked
        }
        if track:
            examples.append(Example(dialogue, track))
    return examples


def load_experiences(folder: str | Path) -> list[Experience]:
    """Return the rows of a folder that `exports experience` wrote, in the order of its vectors."""
    manifest = read_manifest(Path(folder), "experience")
    path = checked_file(Path(folder), manifest, f"{manifest['split']}.parquet")
    return [Experience.model_validate(row) for row in read_rows(path, history=True)]


def load_vectors(folder: str | Path, model: str) -> dict[str, NDArray[np.float32]] | None:
    """Return an experience base's summary and belief vectors if `model` made them, else None."""
    manifest = read_manifest(Path(folder), "experience")
    vectors = manifest.get("vectors", {})
    if vectors.get("model") not in (model, public_name(model)):
        return None
    files = vectors["files"].items()
    return {column: np.load(checked_file(Path(folder), manifest, file)) for column, file in files}


def _recorded(path: Path) -> Iterator[RecordedDialogue]:
    with path.open("rb") as lines:
        for line in lines:
            yield RecordedDialogue.model_validate_json(line)


def _cut(dialogue: Dialogue, last: Row) -> Dialogue:
    turn = dialogue.turn(last["turn"])
    return dialogue.replace(utterances=turn.history + turn.said)


def _rebuilt(scheme: Scheme, split: str, rows: list[Row]) -> Dialogue:
    """Rebuild a dialogue from its rows, for a dataset of format 1, which kept no dialogue whole."""
    last = rows[-1]
    said = [Utterance(**utterance) for utterance in last["history"]]
    for role, column in zip(scheme.roles, scheme.text_columns, strict=True):
        said.append(Utterance(speaker=role, text=last[column]))
    if scheme.context_strategy:
        for row in rows:
            position = len(row["history"]) + 1
            said[position] = said[position].model_copy(update={"strategy": tuple(row["strategy"])})
    return Dialogue(
        id=last["dialogue_id"],
        scheme=scheme.name,
        opener=scheme.roles[0],
        utterances=tuple(said),
        background=last["background"],
        split=split,
    )


def _values(scheme: Scheme, turn: Turn, row: Row) -> Values:
    values = {field.name: row[field.name] for field in scheme.fields_at(turn)}
    for field in scheme.belief_fields:
        if (beliefs := values.get(field.name)) is not None:
            stated = tuple(Stated(text=b["text"], polarity=b["polarity"]) for b in beliefs)
            values[field.name] = BeliefChange(snapshot=stated).value()
    return values
