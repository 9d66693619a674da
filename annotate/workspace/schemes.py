"""Every version of every scheme that a workspace has used, with all of its folder's text."""

import json
import sqlite3
from pathlib import Path

from guidelines.folder import SchemeFolder, default_folders
from schemas.errors import InputError
from schemas.versions import Versions


class StoredSchemes:
    """The schemes that a workspace can use, with every version of each.

    They are read once, so that a command works under one version while another command adds the
    next. A built-in scheme is listed before it is stored; `keep` stores it when it is first used.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        stored: dict[str, list[SchemeFolder]] = {}
        for row in db.execute("SELECT name, version, files, place FROM schemes ORDER BY id"):
            folder = SchemeFolder(json.loads(row["files"]), Path(row["place"]), row["version"])
            stored.setdefault(row["name"], []).append(folder)
        self.changed = any(len(folders) > 1 for folders in stored.values())
        self._folders = {name: [folder] for name, folder in default_folders().items()} | stored
        self._versions: dict[str, Versions] = {}

    @property
    def names(self) -> list[str]:
        """The names of all schemes that the workspace can use, the built-in ones first."""
        return list(self._folders)

    def folders(self, name: str) -> list[SchemeFolder]:
        """Return the files of each version of a scheme, oldest first, or raise InputError."""
        if name not in self._folders:
            raise InputError(
                f"There is no scheme {name!r}. Choose {' or '.join(self.names)}, or add it with "
                "`annotate scheme add DIR`."
            )
        return self._folders[name]

    def versions(self, name: str) -> Versions:
        if name not in self._versions:
            self._versions[name] = Versions([folder.scheme for folder in self.folders(name)])
        return self._versions[name]

    def added_at(self, name: str) -> dict[int, str]:
        """Return the time at which each version of a scheme was stored, by version number.

        The result is empty for a built-in scheme that was never used.
        """
        rows = self._db.execute("SELECT version, added_at FROM schemes WHERE name = ?", [name])
        return dict(map(tuple, rows))

    def keep(self, name: str) -> None:
        """Copy a built-in scheme into the workspace, unless it is stored already.

        Call it before storing a dialogue or a round, so that no later tomkit changes their scheme.
        """
        if not self.added_at(name):
            store_folder(self._db, self.folders(name)[0])

    def add(self, folder: SchemeFolder) -> None:
        """Store a scheme's folder in the workspace, as its first or next version."""
        name = folder.scheme.name
        store_folder(self._db, folder)
        self._folders[name] = [*self._folders.get(name, [])[: folder.version - 1], folder]
        self._versions.pop(name, None)
        self.changed |= folder.version > 1


def store_folder(db: sqlite3.Connection, folder: SchemeFolder) -> None:
    """Store one version of a scheme, with the text of all its files."""
    db.execute(
        "INSERT INTO schemes (name, version, files, place, added_at) "
        "VALUES (?, ?, ?, ?, strftime('%Y-%m-%dT%H:%M:%S+00:00'))",
        [folder.scheme.name, folder.version, json.dumps(folder.files), folder.place.name],
    )
