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
from pathlib import Path

from filelock import FileLock, Timeout

from annotate.output.files import replacing
from annotate.privacy.permissions import create_private, tighten
from annotate.sqlite_paths import sqlite_uri
from annotate.workspace.migrations.first_schemes import store_first_schemes
from annotate.workspace.schemes import StoredSchemes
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
"""The first format whose files only their owner can read. Older ones are closed on opening."""
_APPLICATION = 0x746F6D6B  # "tomk"
_MIGRATIONS = Path(__file__).parent / "migrations"


class DiskError(InputError):
    """Raised when a full disk or a lock keeps a workspace from being used. It is not damaged."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def utc_time(text: str | None = None) -> str:
    """Return an ISO time, by default the present, in a UTC spelling that sorts as text."""
    time = datetime.fromisoformat(text) if text else datetime.now(UTC)
    time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return time.isoformat(timespec="microseconds")


def to_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


class Workspace:
    """An open workspace: its folder and its database connection. Get one from `open_workspace`."""

    def __init__(self, folder: Path, db: sqlite3.Connection, read_only: bool = False) -> None:
        self.folder = folder
        self.db = db
        self.read_only = read_only

    @cached_property
    def schemes(self) -> StoredSchemes:
        return StoredSchemes(self.db)

    def scheme(self, name: str, version: int | None = None) -> Scheme:
        """Return the scheme of this name, in its newest version unless one is given."""
        return self.schemes.folders(name)[(version or 0) - 1].scheme

    def guidelines(self, folder: str | Path | None = None, at: Scheme | None = None) -> Guidelines:
        """Return the tutorials, prompts and exams of the workspace's schemes.

        Each scheme's newest version is used, except that `at` names an earlier version of one.
        Files in the user's `folder` replace the stored ones.
        """
        chosen = [self.schemes.folders(name)[-1] for name in self.schemes.names]
        if at:
            chosen.append(self.schemes.folders(at.name)[at.version - 1])
        return Guidelines(folder, chosen)

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """Run the block as one transaction, so that all of its writes are stored or none.

        With `write=False` the block only reads, and sees no change that others make meanwhile.
        """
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
        """Give the block a function that undoes its writes so far. Use it inside a transaction."""
        self.db.execute("SAVEPOINT attempt")
        yield lambda: self.db.execute("ROLLBACK TO attempt")
        self.db.execute("RELEASE attempt")

    @property
    def writes(self) -> int:
        """The number of rows that this connection has changed, even if they were rolled back."""
        return self.db.total_changes

    @contextmanager
    def exclusive(self, job: str) -> Iterator[None]:
        """Lock a named job for the block. Raise InputError if another process is doing that job.

        The lock ends with its process.
        """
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
    """Open the workspace in `folder` for the block, upgrading its format if need be.

    A workspace from a newer release is refused. One that cannot be written to can still be read,
    and is left as it is. `untouched` treats any workspace as read-only; nothing else may be writing
    to it then.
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
        problem = db.execute(
            f"PRAGMA {'integrity' if thoroughly else 'quick'}_check(1)"
        ).fetchone()[0]
    except sqlite3.DatabaseError as error:
        _raise_if_refused(error, path)
        problem = str(error)
    if problem != "ok":
        raise InputError(f"{path} is damaged ({problem.splitlines()[-1]:.100}). {RESTORE}")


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
    """Create a new workspace's database under a temporary name, and then move it into place.

    So an empty database is always a sign of damage.
    """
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
    """Open a database for reading without changing it.

    If its log must be applied or its format upgraded, a temporary copy is opened.
    """
    log = Path(f"{path}-wal")
    with closing(_connect(f"{sqlite_uri(path.resolve())}?immutable=1")) as db:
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
    """Upgrade a database to the present format in one transaction, and report any lost turns.

    Foreign keys must be off, so that a table can be built anew.
    """
    workspace, lost = Workspace(path.parent, db), 0
    with workspace.transaction():
        version = 0 if new else _version(db, path)  # Another command may have come first.
        _run_migrations(db, version)
        if 0 < version < 3:
            # Imported here, because the conversions themselves import this module.
            from annotate.workspace.migrations.conversions import convert_old_data

            lost = convert_old_data(workspace)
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
            store_first_schemes(db)
            regroup(db)
    db.execute(f"PRAGMA application_id = {_APPLICATION}")
    db.execute(f"PRAGMA user_version = {FORMAT}")
