"""Every reply that a model gave, so that none is paid for twice."""

import json
import sqlite3
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from annotate.llm.protocol import Reply
from annotate.llm.spending import Spending
from schemas.errors import InputError


class ReplyCache:
    """A SQLite file that can be deleted. It holds hashes of requests, and not their text."""

    def __init__(self, path: Path, account: str = "") -> None:
        """What is spent while it is open is put down to `account`, such as a run's name."""
        self._account, self._session, self._spent = account, uuid.uuid4().hex, Spending()
        self._db = sqlite3.connect(path, isolation_level=None, timeout=120)
        try:
            # NORMAL survives a killed process. Only a power cut can cost the last few replies.
            self._db.executescript(
                """
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = NORMAL;
                CREATE TABLE IF NOT EXISTS replies (
                    key TEXT NOT NULL, reply TEXT NOT NULL, failed INTEGER NOT NULL DEFAULT 0);
                CREATE INDEX IF NOT EXISTS replies_by_key ON replies (key);
                CREATE TABLE IF NOT EXISTS hosts (model TEXT, host TEXT, UNIQUE (model, host));
                CREATE TABLE IF NOT EXISTS spending (
                    session TEXT PRIMARY KEY, account TEXT NOT NULL, replies INTEGER NOT NULL,
                    input_tokens INTEGER NOT NULL, cached_tokens INTEGER NOT NULL,
                    output_tokens INTEGER NOT NULL, cost REAL);
                """
            )
        except sqlite3.DatabaseError as error:
            self._db.close()
            raise InputError(
                f"The reply cache {path} cannot be used: {error}. Deleting it loses no label."
            ) from None

    def get(self, key: str) -> Reply | None:
        """The stored reply, passing over those that failed."""
        row = self._db.execute(
            "SELECT reply FROM replies WHERE key = ? AND NOT failed", [key]
        ).fetchone()
        return Reply(**json.loads(row[0])) if row else None

    def put(self, key: str, reply: Reply, spent: Spending | None = None) -> None:
        """Store a reply, and in the same write what it cost, so that a kill hides no spending."""
        self._spent.add(spent or Spending())
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            self._db.execute(
                "INSERT INTO replies (key, reply) VALUES (?, ?)", [key, json.dumps(vars(reply))]
            )
            self._db.execute(
                "INSERT OR REPLACE INTO spending VALUES (?, ?, ?, ?, ?, ?, ?)",
                [self._session, self._account, *vars(self._spent).values()],
            )

    def remember_host(self, model: str, host: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO hosts VALUES (?, ?)", [model, host])

    def host_notes(self, model: str, host: str | None) -> list[str]:
        """A warning if the name was used on another server. llama.cpp answers to any name."""
        rows = self._db.execute(
            "SELECT host FROM hosts WHERE model = ? AND host != ? ORDER BY host", [model, host]
        )
        return [
            f"What {model} answered at {other} is reused. If {host} serves another model, "
            "give that one another name."
            for (other,) in rows
        ]

    def sessions(self) -> list[tuple[Any, ...]]:
        """For each time it was opened: an id, the account, and the attributes of a Spending."""
        return self._db.execute("SELECT * FROM spending").fetchall()

    def mark_failed(self, keys: Iterable[str]) -> None:
        """Keep these replies on record, but ask afresh next time."""
        self._db.execute(
            "UPDATE replies SET failed = 1 WHERE key IN (SELECT value FROM json_each(?))",
            [json.dumps(list(keys))],
        )

    def close(self) -> None:
        self._db.close()
