"""Comparing an exported dataset with its releases, the earlier exports with a version."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from annotate.workspace.database import Workspace, now
from annotate.workspace.releases import (
    Marks,
    Release,
    ReleasedScheme,
    released_marks,
    releases,
    store_release,
)
from exports.contents import Contents
from exports.parquet import Row, read_rows
from schemas.errors import InputError
from schemas.hashing import digest

_MARK = 6


@dataclass
class Changes:
    """Counts of one scheme's rows that were added, removed or changed since a release."""

    versions: tuple[int | None, int | None]
    """The scheme's version number in the release and in this export, or None where it is absent."""
    added: int = 0
    removed: int = 0
    changed: int = 0
    columns: Counter[str] = field(default_factory=Counter)
    """For each column, the number of rows in which its value changed."""
    new_columns: list[str] = field(default_factory=list)
    lost_columns: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class History:
    """An export's release date, the release that it is compared with, and the changes since."""

    day: str | None = None
    """The date on which these rows were or are released, or None if the export is no release."""
    since: Release | None = None
    changes: dict[str, Changes] = field(default_factory=dict)
    """The changes since the release `since`, by scheme name. Unchanged schemes are absent."""
    is_new: bool = False
    note: str | None = None


class Snapshot:
    """The hashes of a newly written dataset's rows, to compare with releases or store as one."""

    def __init__(self, folder: Path, contents: Mapping[str, Contents]) -> None:
        self._folder = folder
        self._schemes = {
            name: ReleasedScheme(
                version=one.scheme.version,
                columns=["split", *(c for c in one.columns[name] if c != "history")],
                rows=sum(one.rows[name].values()),
            )
            for name, one in contents.items()
            if name in one.rows
        }

    def history(self, workspace: Workspace, version: str, named: bool, replace: bool) -> History:
        """Work out whether this export is a release, and how it differs from the one before.

        It is a new release only if its version was `named` in this command, not merely remembered.
        So a trial export never becomes what the next release is compared with.
        """
        known = releases(workspace)
        same = next((release for release in known if release.version == version), None)
        before = known[: known.index(same)] if same else known
        day, is_new, note = now()[:10] if named else None, named, None
        if same and not self._changes(workspace, same):
            day, is_new = same.day, False
        elif same and named and not replace:
            raise InputError(
                f"Version {version} was released on {same.day} with other rows. Give another "
                "--version, or add --replace if nobody has that release yet."
            )
        elif same and named:
            before = [release for release in known if release != same]
            note = f"Version {version} had other rows on {same.day}. These replace them on record."
        elif same:
            before = [same]
            note = f"The rows differ from release {version}. Give --version to make a new one."
        since = before[-1] if before else None
        return History(day, since, self._changes(workspace, since) if since else {}, is_new, note)

    def store(self, workspace: Workspace, version: str, day: str) -> None:
        rows = ((name, *found) for name in self._schemes for found in self._marks(name))
        store_release(workspace, version, day, self._schemes, rows)

    def _marks(self, scheme: str) -> Iterator[tuple[str, Marks]]:
        columns = self._schemes[scheme].columns
        for path in sorted((self._folder / scheme).glob("*.parquet")):
            rows: Iterator[Row] = (row | {"split": path.stem} for row in read_rows(path))
            for name, own in groupby(rows, itemgetter("dialogue_id")):
                yield name, {r["turn"]: "".join(digest(r[c], _MARK) for c in columns) for r in own}

    def _changes(self, workspace: Workspace, release: Release) -> dict[str, Changes]:
        found = {}
        for scheme in self._schemes | release.schemes:
            old, new = release.schemes.get(scheme), self._schemes.get(scheme)
            changes = Changes((old.version if old else None, new.version if new else None))
            changes.added, changes.removed = new.rows if new else 0, old.rows if old else 0
            if old and new:
                changes.new_columns = [name for name in new.columns if name not in old.columns]
                changes.lost_columns = [name for name in old.columns if name not in new.columns]
                for name, marks in self._marks(scheme):
                    earlier = released_marks(workspace, release, scheme, name)
                    for turn in marks.keys() & earlier.keys():
                        was, cells = _cells(old, earlier[turn]), _cells(new, marks[turn])
                        differing = [c for c, mark in cells.items() if was.get(c, mark) != mark]
                        changes.added -= 1
                        changes.removed -= 1
                        changes.changed += bool(differing)
                        changes.columns.update(differing)
            if changes != Changes((changes.versions[0], changes.versions[0])):
                found[scheme] = changes
        return found


def _cells(scheme: ReleasedScheme, marks: str) -> dict[str, str]:
    return {name: marks[position * _MARK :][:_MARK] for position, name in enumerate(scheme.columns)}
