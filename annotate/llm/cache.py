"""The reply cache, which stores every reply of a model so that none is paid for twice.

Its SQL is here and not in `workspace/`, because `infer` keeps such a file without a workspace.
"""

import json
import os
import re
import sqlite3
import time
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotate.llm.budget import Spending
from annotate.llm.protocol import Reply
from annotate.privacy.permissions import create_private
from annotate.sqlite_paths import sqlite_uri
from schemas.errors import InputError

REMEMBERED_FOR = 7 * 24 * 3600
"""For how many seconds the cache remembers which parameters a server accepts.

After that they are found out again, as the server may have been upgraded.
"""
# NORMAL survives a killed process. Only a power cut can cost the last few replies.
_TABLES = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS replies (
    key TEXT NOT NULL, reply TEXT NOT NULL, failed INTEGER NOT NULL DEFAULT 0);
CREATE INDEX IF NOT EXISTS replies_by_key ON replies (key);
CREATE TABLE IF NOT EXISTS subjects (
    dialogue TEXT, key TEXT, PRIMARY KEY (dialogue, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS hosts (model TEXT, host TEXT, UNIQUE (model, host));
CREATE TABLE IF NOT EXISTS servers (key TEXT PRIMARY KEY, learnt TEXT NOT NULL, at REAL NOT NULL);
CREATE TABLE IF NOT EXISTS spending (
    session TEXT PRIMARY KEY, account TEXT NOT NULL, replies INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL, cached_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL, cost REAL);
"""


class DamagedCacheError(InputError):
    """The reply cache's file is corrupt. The message says that it is safe to delete."""

    def __init__(self, path: Path, problem: object) -> None:
        super().__init__(
            f"The reply cache {path} is damaged ({problem}). Delete it, with its -wal and -shm "
            "files if there are any. That loses no label: only unfinished work is asked again."
        )


class ReplyCache:
    """A SQLite file of models' replies, each stored under a hash of its request.

    It holds no request's text, and deleting it loses no label.
    """

    def __init__(self, path: Path, account: str = "") -> None:
        """Open or create the cache at `path`. Spending is recorded under the name `account`."""
        self._path, self._account, self._session = path, account, uuid.uuid4().hex
        self.origin: tuple[str, str] | None = None
        """The model's name and the server's host, which `put` records with each reply."""
        if os.access(path.parent, os.W_OK):
            create_private(path)
        # In a folder that cannot be written, SQLite reads a WAL file only as immutable.
        frozen = path.exists() and not all(os.access(p, os.W_OK) for p in (path, path.parent))
        address = sqlite_uri(path.absolute()) + ("?immutable=1" if frozen else "")
        self._db = sqlite3.connect(address, isolation_level=None, timeout=120, uri=True)
        try:
            with self._reading():
                self._db.executescript("" if frozen else _TABLES)
        except BaseException:
            self._db.close()
            raise

    def get(self, key: str) -> Reply | None:
        """Return the reply stored under `key`, or None. Replies marked as failed are ignored."""
        rows = self._rows("SELECT reply FROM replies WHERE key = ? AND NOT failed LIMIT 1", key)
        return self._reply(rows[0][0]) if rows else None

    def put(
        self, key: str, reply: Reply, total: Spending | None = None, about: Iterable[str] = ()
    ) -> None:
        """Store a reply under `key`, with the `total` spending so far and the dialogues it is
        `about`.

        It is one write, so a killed process cannot leave a reply whose cost is not recorded.
        """
        with self._writing():
            self._db.execute(
                "INSERT INTO replies (key, reply) VALUES (?, ?)", [key, json.dumps(vars(reply))]
            )
            self.link(key, about)
            if self.origin:
                self.remember_host(*self.origin)
            if total:
                self.book(total)

    def link(self, key: str, dialogues: Iterable[str]) -> None:
        """Record which dialogues a request quoted, so that `erase` can find its reply."""
        for dialogue in dialogues:
            self._rows("INSERT OR IGNORE INTO subjects VALUES (?, ?)", dialogue, key)

    def book(self, total: Spending) -> None:
        """Store the total that was spent since the cache was opened, replacing the last total."""
        row = self._session, self._account, *vars(total).values()
        self._rows("INSERT OR REPLACE INTO spending VALUES (?, ?, ?, ?, ?, ?, ?)", *row)

    def sessions(self) -> list[tuple[Any, ...]]:
        """Return one row of spending for each opening of the cache in which something was spent.

        A row has the session's id, its account, and then the attributes of a `Spending`.
        """
        return self._rows("SELECT * FROM spending")

    def mark_failed(self, keys: Iterable[str]) -> None:
        """Mark the replies under these keys as failed, so that their requests are sent again."""
        self._rows(
            "UPDATE replies SET failed = 1 WHERE key IN (SELECT value FROM json_each(?))",
            json.dumps(list(keys)),
        )

    def remember_host(self, model: str, host: str) -> None:
        self._rows("INSERT OR IGNORE INTO hosts VALUES (?, ?)", model, host)

    def hosts(self) -> list[tuple[str, str]]:
        """Return a (model, host) pair for each server at which each model has answered."""
        return self._rows("SELECT model, host FROM hosts ORDER BY model, host")

    def remember_server(self, key: str, learnt: str) -> None:
        """Store the JSON text of what was learnt about a server, with the present time."""
        self._rows("INSERT OR REPLACE INTO servers VALUES (?, ?, ?)", key, learnt, time.time())

    def recall_server(self, key: str) -> str | None:
        """Return the JSON text of what was learnt about a server, or None if it is missing or
        old.
        """
        query = "SELECT learnt FROM servers WHERE key = ? AND at > ?"
        rows = self._rows(query, key, time.time() - REMEMBERED_FOR)
        return rows[0][0] if rows else None

    def erase(self, dialogues: Collection[str]) -> int:
        """Permanently delete the replies about these dialogues, and return how many were deleted.

        Replies that are linked to no dialogue go too, since any of them may be about one of these.
        """
        theirs = "SELECT key FROM subjects WHERE dialogue IN (SELECT value FROM json_each(:ids))"
        ids = {"ids": json.dumps(list(dialogues))}
        with self._erasing_write():
            self._db.execute(f"DELETE FROM subjects WHERE key IN ({theirs})", ids)
            return self._db.execute(
                "DELETE FROM replies WHERE key NOT IN (SELECT key FROM subjects)"
            ).rowcount

    def rewrite(self, change: Callable[[str], str]) -> int:
        """Permanently replace each stored reply's texts by `change(text)`, and count the changed
        replies.
        """
        with self._erasing_write():
            changed = []
            for row, stored in self._db.execute("SELECT rowid, reply FROM replies"):
                old = self._reply(stored)
                parts = ("text", "reasoning", "refusal")
                texts: dict[str, Any] = {p: _changed(getattr(old, p), change) for p in parts}
                if (new := replace(old, **texts)) != old:
                    changed.append((json.dumps(vars(new)), row))
            self._db.executemany("UPDATE replies SET reply = ? WHERE rowid = ?", changed)
        return len(changed)

    def check(self) -> None:
        """Read the whole file, and raise DamagedCacheError if any page is damaged."""
        if (found := self._rows("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise DamagedCacheError(self._path, " ".join(found.split()))

    def copy_to(self, path: Path) -> None:
        """Copy the cache to `path`, even while it is in use. A damaged one raises
        DamagedCacheError.
        """
        self.check()
        with self._reading(), closing(sqlite3.connect(path)) as copy:
            self._db.backup(copy)

    def close(self) -> None:
        self._db.close()

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._reading():
            return self._db.execute(query, values).fetchall()

    def _reply(self, stored: str) -> Reply:
        try:
            return Reply(**json.loads(stored))
        except (ValueError, TypeError):
            raise DamagedCacheError(self._path, "a reply cannot be read") from None

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Turn SQLite's errors about a corrupt file, within the block, into DamagedCacheError."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            # Its subclasses are locks and full disks, which deleting the cache would not mend.
            if type(error) is sqlite3.DatabaseError or "decode to UTF-8" in str(error):
                raise DamagedCacheError(self._path, str(error)[:60]) from None
            raise

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._reading():
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield

    @contextmanager
    def _erasing_write(self) -> Iterator[None]:
        """Run the block as one write, then wipe the old rows from the file's free pages and its
        log.
        """
        self._rows("PRAGMA secure_delete = ON")
        with self._writing():
            yield
        self._rows("VACUUM")
        if self._rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise InputError(f"Another command is reading {self._path}. Let it end, and try again.")


def _changed(text: str, change: Callable[[str], str]) -> str:
    """Return `text` with `change` applied to it, and to each decoded JSON string inside it.

    Without the decoding, a JSON escape for a letter such as ë would hide a name.
    """

    def inside(quoted: "re.Match[str]") -> str:
        try:
            plain = json.loads(quoted[0])
        except ValueError:
            return quoted[0]
        return quoted[0] if (new := change(plain)) == plain else json.dumps(new)

    return change(re.sub(r'"(?:[^"\\]|\\.)*+"', inside, text)) if text else text
