"""Opening a workspace, bringing its format up to date, and writing to it safely."""

import json
import os
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cached_property
from importlib import import_module
from pathlib import Path

from filelock import FileLock, Timeout

from annotate.output.files import replacing
from annotate.privacy.permissions import create_private, tighten
from annotate.workspace.schemes import StoredSchemes, keep_format_1_schemes
from annotate.workspace.twins import regroup
from guidelines.loader import Guidelines
from schemas.errors import InputError
from schemas.scheme import Scheme

FORMAT = 3
DATABASE = "workspace.sqlite"
REPLY_CACHE = "replies.sqlite"
BATCHES = "batches"
RESTORE = "Bring back a backup with `annotate restore BACKUP`."
_PRIVATE_SINCE = 3
"""Workspaces of earlier formats were made readable by every account."""
_APPLICATION = 0x746F6D6B  # "tomk"
_MIGRATIONS = Path(__file__).parent / "migrations"


class DiskError(InputError):
    """The disk or a lock refused. The workspace itself may be sound."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def utc_time(text: str | None = None) -> str:
    """Return an ISO time, or else the present, in the one spelling that compares as text."""
    time = datetime.fromisoformat(text) if text else datetime.now(UTC)
    time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return time.isoformat(timespec="microseconds")


def to_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


class Workspace:
    """An open workspace. Get one from `open_workspace`."""

    def __init__(self, folder: Path, db: sqlite3.Connection, read_only: bool = False) -> None:
        self.folder = folder
        self.db = db
        self.read_only = read_only

    @cached_property
    def schemes(self) -> StoredSchemes:
        return StoredSchemes(self.db)

    def scheme(self, name: str, version: int | None = None) -> Scheme:
        """The newest version, unless one is named."""
        return self.schemes.folders(name)[(version or 0) - 1].scheme

    def guidelines(self, folder: str | Path | None = None, at: Scheme | None = None) -> Guidelines:
        """Those of each scheme's newest version, or of the version `at`, under a user's folder."""
        chosen = [self.schemes.folders(name)[-1] for name in self.schemes.names]
        if at:
            chosen.append(self.schemes.folders(at.name)[at.version - 1])
        return Guidelines(folder, chosen)

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All of the block's writes or none. Without `write`, one unchanging view for reading."""
        if self.db.in_transaction:
            yield
            return
        if write:
            self._check_writable()
        self.db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        with self.db:
            yield

    @contextmanager
    def attempt(self) -> Iterator[Callable[[], object]]:
        """Inside a transaction. Calling what it gives takes back the block's writes so far."""
        self.db.execute("SAVEPOINT attempt")
        yield lambda: self.db.execute("ROLLBACK TO attempt")
        self.db.execute("RELEASE attempt")

    @property
    def writes(self) -> int:
        """How many rows this connection has written. It only grows."""
        return self.db.total_changes

    @contextmanager
    def exclusive(self, job: str) -> Iterator[None]:
        """Keep a second process from doing the same job. The lock ends with its process."""
        self._check_writable()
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

    def _check_writable(self) -> None:
        if self.read_only:
            raise InputError(
                f"{self.folder} is read-only, and this command writes to it. "
                "Work on a copy: `annotate backup DIR` makes one."
            )


@contextmanager
def open_workspace(
    folder: str | Path, *, create: bool = False, untouched: bool = False
) -> Iterator[Workspace]:
    """Open the workspace in `folder`. One from a newer release is refused unchanged.

    One that cannot be written to can still be read, and is left as it is. `untouched` treats
    any so; nothing else may be writing to it then.
    """
    folder = Path(folder)
    path = folder / DATABASE
    if not path.exists():
        if not create:
            raise InputError(
                f"There is no workspace in {folder}. Start one with `annotate import FILE`, "
                "or name another with --workspace."
            )
        _create(path)
    read_only = untouched or not (os.access(folder, os.W_OK) and os.access(path, os.W_OK))
    with _reading(path) if read_only else closing(_connect(path)) as db:
        if not read_only:
            if _version(db, path) < _PRIVATE_SINCE:
                tighten(folder)
            _bring_up_to_date(db, path)
        db.execute("PRAGMA foreign_keys = ON")
        yield Workspace(folder, db, read_only)


def check_intact(db: sqlite3.Connection, path: Path, *, thoroughly: bool = False) -> None:
    """Read every page, and raise InputError if one is damaged. `thoroughly` checks indexes too."""
    try:
        verdict = db.execute(
            f"PRAGMA {'integrity' if thoroughly else 'quick'}_check(1)"
        ).fetchone()[0]
    except sqlite3.DatabaseError as error:
        _raise_if_refused(error, path)
        verdict = str(error)
    if verdict != "ok":
        raise InputError(f"{path} is damaged ({verdict.splitlines()[-1]:.100}). {RESTORE}")


def _raise_if_refused(error: sqlite3.DatabaseError, path: Path) -> None:
    """Raise DiskError if the disk or a lock is at fault, which restoring would not mend."""
    code = getattr(error, "sqlite_errorname", "")
    if not code.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_BUSY")):
        return
    if code == "SQLITE_FULL" or shutil.disk_usage(path.parent).free < 2**20:
        cause = "The disk is full. Free some space"
    elif code.startswith("SQLITE_BUSY"):
        cause = "Another command holds it. Let that end"
    else:
        cause = "The disk is full, over its quota or not reachable. Mend that"
    raise DiskError(
        f"{path} cannot be used now ({error}). {cause}, and run the command again. This is no "
        "sign of damage."
    ) from None


def _create(path: Path) -> None:
    """It takes its place whole, so an empty database is always a sign of damage."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path.with_name("create.lock")):
        if path.exists():
            return
        if Path(f"{path}-wal").exists():
            raise InputError(f"{path} is gone, though its -wal file is there. {RESTORE}")
        tighten(path.parent)
        with replacing(path) as partial:
            create_private(partial)
            with closing(_connect(partial)) as db:
                _migrate(db, partial, new=True)
                db.execute("PRAGMA journal_mode = WAL")


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    """The file in place, or a private copy if it needs its log applied or a migration."""
    log = Path(f"{path}-wal")
    with closing(_connect(f"{path.resolve().as_uri()}?immutable=1")) as db:
        if not (log.exists() and log.stat().st_size) and _version(db, path) == FORMAT:
            yield db
            return
    with tempfile.TemporaryDirectory() as scratch:
        for file in filter(Path.exists, (path, log)):
            shutil.copyfile(file, Path(scratch, file.name))
        with closing(_connect(Path(scratch, path.name))) as db:
            _bring_up_to_date(db, path)
            db.execute("PRAGMA query_only = ON")
            yield db


def _connect(place: Path | str) -> sqlite3.Connection:
    # In a notebook, model calls run in a second thread while the first one waits.
    db = sqlite3.connect(
        place, isolation_level=None, timeout=120, check_same_thread=False, uri=type(place) is str
    )
    db.row_factory = sqlite3.Row
    return db


def _bring_up_to_date(db: sqlite3.Connection, path: Path) -> None:
    version = _version(db, path)
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA synchronous = FULL")
    if version < FORMAT:
        _migrate(db, path)


def _version(db: sqlite3.Connection, path: Path) -> int:
    try:
        application, version, tables = db.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
    except sqlite3.DatabaseError as error:
        _raise_if_refused(error, path)
        raise InputError(f"{path} cannot be read: {error}. {RESTORE}") from None
    if not tables:
        raise InputError(f"{path} is empty. {RESTORE} If it never held any work, delete it.")
    if application != _APPLICATION:
        raise InputError(f"{path} is not a tomkit workspace. Name another with --workspace.")
    if version > FORMAT:
        raise InputError(
            f"{path} has format {version}, and this tomkit reads up to {FORMAT}. Upgrade tomkit."
        )
    return int(version)


def _migrate(db: sqlite3.Connection, path: Path, *, new: bool = False) -> None:
    """In one transaction, and with foreign keys off so that a table can be built anew."""
    workspace, lost = Workspace(path.parent, db), 0
    with workspace.transaction():
        version = 0 if new else _version(db, path)  # Another command may have come first.
        _run_migrations(db, version)
        if 0 < version < 3:
            # It stores and reads with today's code, so it runs after every script.
            lost = import_module("annotate.workspace.migrations.acceptances").convert_acceptances(
                workspace
            )
            import_module("annotate.workspace.migrations.run_hashes").store_run_hashes(workspace)
    if lost:
        print(
            f"{path.parent} was upgraded. {lost:,} accepted turns went, wholly or in part, because "
            "their author has changed them, opted out, withdrawn consent or been excluded. "
            "`annotate status` lists them, and `qc accept` decides them again.",
            file=sys.stderr,
        )


def _run_migrations(db: sqlite3.Connection, version: int) -> None:
    for number in range(version + 1, FORMAT + 1):
        for script in sorted((_MIGRATIONS / str(number)).glob("*.sql")):
            statement = ""
            # One by one, because executescript would commit the transaction first.
            for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
                statement += line
                if sqlite3.complete_statement(statement):
                    db.execute(statement)
                    statement = ""
        if number == 2:
            keep_format_1_schemes(db)
            regroup(db)
    db.execute(f"PRAGMA application_id = {_APPLICATION}")
    db.execute(f"PRAGMA user_version = {FORMAT}")
