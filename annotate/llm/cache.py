"""Every reply that a model gave, so that none is paid for twice."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from annotate.llm.protocol import Reply
from schemas.errors import InputError


class ReplyCache:
    """A SQLite file that can be deleted. It holds hashes of requests, and not their text."""

    def __init__(self, path: Path) -> None:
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

    def put(self, key: str, reply: Reply) -> None:
        self._db.execute(
            "INSERT INTO replies (key, reply) VALUES (?, ?)", [key, json.dumps(asdict(reply))]
        )

    def mark_failed(self, keys: Iterable[str]) -> None:
        """Keep these replies on record, but ask afresh next time."""
        self._db.execute(
            "UPDATE replies SET failed = 1 WHERE key IN (SELECT value FROM json_each(?))",
            [json.dumps(list(keys))],
        )

    def close(self) -> None:
        self._db.close()
