"""Opening a workspace, bringing its format up to date, and writing to it safely."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from schemas.errors import InputError

FORMAT = 1
DATABASE = "workspace.sqlite"
REPLY_CACHE = "replies.sqlite"
BATCHES = "batches"
_APPLICATION = 0x746F6D6B  # "tomk"
_MIGRATIONS = Path(__file__).parent / "migrations"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def to_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


class Workspace:
    """An open workspace. Get one from `open_workspace`."""

    def __init__(self, folder: Path, db: sqlite3.Connection) -> None:
        self.folder = folder
        self.db = db

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All of the block's writes or none. Without `write`, one unchanging view for reading."""
        if self.db.in_transaction:
            yield
            return
        self.db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        with self.db:
            yield

    @contextmanager
    def exclusive(self, job: str) -> Iterator[None]:
        """Keep a second process from doing the same job. The lock ends with its process."""
        holder = self.folder / f"{job}.pid"
        try:
            lock = FileLock(self.folder / f"{job}.lock").acquire(timeout=0)
        except Timeout:
            who = f"process {holder.read_text()}" if holder.exists() else "another process"
            raise InputError(
                f"{self.folder}: {job} is already running in {who}. Wait for it, or stop it."
            ) from None
        with lock:
            holder.write_text(str(os.getpid()))
            try:
                yield
            finally:
                holder.unlink(missing_ok=True)


@contextmanager
def open_workspace(folder: str | Path, *, create: bool = False) -> Iterator[Workspace]:
    """Open the workspace in `folder`. One from a newer release is refused unchanged."""
    folder = Path(folder)
    path = folder / DATABASE
    if not path.exists():
        if not create:
            raise InputError(
                f"There is no workspace in {folder}. Start one with `annotate import FILE`, "
                "or name another with --workspace."
            )
        folder.mkdir(parents=True, exist_ok=True)
    with closing(_connect(path)) as db:
        db.row_factory = sqlite3.Row
        workspace = Workspace(folder, db)
        version = _version(db, path)
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA foreign_keys = ON")
        if version < FORMAT:
            with workspace.transaction():
                _migrate(db, _version(db, path))  # Another process may have come first.
        yield workspace


def _connect(path: Path) -> sqlite3.Connection:
    # In a notebook, model calls run in a second thread while the first one waits.
    return sqlite3.connect(path, isolation_level=None, timeout=120, check_same_thread=False)


def _version(db: sqlite3.Connection, path: Path) -> int:
    try:
        application, version, tables = db.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} cannot be read: {error}. Restore it from a backup.") from None
    if tables and application != _APPLICATION:
        raise InputError(f"{path} is not a tomkit workspace. Name another with --workspace.")
    if version > FORMAT:
        raise InputError(
            f"{path} has format {version}, and this tomkit reads up to {FORMAT}. Upgrade tomkit."
        )
    return int(version)


def _migrate(db: sqlite3.Connection, version: int) -> None:
    """Run each newer folder of migrations/ inside the caller's transaction."""
    for number in range(version + 1, FORMAT + 1):
        for script in sorted((_MIGRATIONS / str(number)).glob("*.sql")):
            statement = ""
            # One by one, because executescript would commit the transaction first.
            for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
                statement += line
                if sqlite3.complete_statement(statement):
                    db.execute(statement)
                    statement = ""
    db.execute(f"PRAGMA application_id = {_APPLICATION}")
    db.execute(f"PRAGMA user_version = {FORMAT}")
