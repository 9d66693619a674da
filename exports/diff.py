"""`exports diff`: what differs between two datasets, row by row."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from exports.folder import checked_file, read_manifest
from exports.parquet import Row, read_rows
from schemas.errors import InputError
from schemas.results import short_repr


@dataclass(frozen=True)
class RowChange:
    scheme: str
    dialogue_id: str
    turn: int
    change: Literal["added", "removed", "changed"]
    columns: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For a changed row, the `old` and `new` value of each column that differs, by column name."""


@dataclass
class DatasetDiff:
    added: int = 0
    removed: int = 0
    changed: int = 0
    unchanged: int = 0
    rows: list[RowChange] = field(default_factory=list, repr=False)
    new_columns: list[str] = field(default_factory=list)
    """The columns that only the newer dataset has, as `SCHEME.COLUMN`.

    They do not make a row count as changed.
    """
    lost_columns: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    """The paths of the files that differ between the two datasets, or that only one of them has."""

    __repr__ = short_repr


def diff_datasets(old: str | Path, new: str | Path, *, scheme: str | None = None) -> DatasetDiff:
    """Compare two folders of `exports dataset`, and return the added, removed and changed rows.

    Rows are matched by dialogue and turn. `history` is not compared, since one changed message
    would change every later row.

    Args:
        old: The earlier dataset's folder.
        new: The later dataset's folder.
        scheme: Compare only this scheme.
    """
    sides = [(Path(folder), read_manifest(Path(folder), "dataset")) for folder in (old, new)]
    hashes, later = (manifest["files"] for _, manifest in sides)
    found = DatasetDiff(files=sorted(n for n in hashes | later if hashes.get(n) != later.get(n)))
    configs = dict.fromkeys(name for _, manifest in sides for name in manifest["splits"])
    # The labels of whole dialogues and speakers are also in the rows of their last turns.
    wholes = {f"{name}_{per}" for name in configs for per in ("dialogues", "speakers")}
    others = ("_annotations", "_predictions")
    names = [name for name in configs if name not in wholes and not name.endswith(others)]
    if scheme and scheme not in names:
        raise InputError(f"Neither dataset has the scheme {scheme!r}. Choose {', '.join(names)}.")
    for name in [scheme] if scheme else names:
        _compare(found, name, *(_rows(folder, manifest, name) for folder, manifest in sides))
    return found


def _rows(folder: Path, manifest: dict[str, Any], scheme: str) -> Iterator[Row]:
    for split in manifest["splits"].get(scheme, ()):
        path = checked_file(folder, manifest, f"{scheme}/{split}.parquet")
        yield from (row | {"split": split} for row in read_rows(path))


def _compare(found: DatasetDiff, scheme: str, old: Iterator[Row], new: Iterator[Row]) -> None:
    earlier = {(row["dialogue_id"], row["turn"]): row for row in old}
    columns, changes = list(next(iter(earlier.values()), {})), []
    for position, row in enumerate(new):
        if columns and not position:
            found.new_columns += [f"{scheme}.{name}" for name in row if name not in columns]
            found.lost_columns += [f"{scheme}.{name}" for name in columns if name not in row]
        key = row["dialogue_id"], row["turn"]
        if (was := earlier.pop(key, None)) is None:
            found.added += 1
            changes.append(RowChange(scheme, *key, "added"))
        elif cells := {c: {"old": was[c], "new": v} for c, v in row.items() if was.get(c, v) != v}:
            found.changed += 1
            changes.append(RowChange(scheme, *key, "changed", cells))
        else:
            found.unchanged += 1
    found.removed += len(earlier)
    changes += [RowChange(scheme, *key, "removed") for key in earlier]
    found.rows += sorted(changes, key=lambda change: (change.dialogue_id, change.turn))
