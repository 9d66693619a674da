"""`annotate backup` and `annotate restore`: checked copies of a workspace that may be in use."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from annotate.backups.carry_over import carry_over
from annotate.llm.cache import DamagedCacheError, ReplyCache
from annotate.privacy.permissions import is_shared_with_group, share_like, tighten
from annotate.studio.server.process import FOLDER, is_running
from annotate.studio.server.stored_data import copy_server_data
from annotate.workspace.database import (
    BATCHES,
    DATABASE,
    REPLY_CACHE,
    Workspace,
    check_intact,
    open_workspace,
)
from schemas.errors import InputError
from schemas.results import short_repr


def copy_database(workspace: Workspace, target: Path) -> None:
    """Copy a workspace's database to `target`. Raise InputError if the copy is damaged."""
    with closing(sqlite3.connect(target)) as copy:
        workspace.db.backup(copy)
        check_intact(copy, workspace.folder / DATABASE, thoroughly=True)


def copy_cache(source: Path, target: Path) -> bool:
    """Copy the cache of model replies between workspace folders, and tell whether there was one.

    Raise DamagedCacheError if it is damaged.
    """
    if not (source / REPLY_CACHE).exists():
        return False
    with closing(ReplyCache(source / REPLY_CACHE)) as cache:
        cache.copy_to(target / REPLY_CACHE)
    return True


@dataclass(frozen=True)
class Backup:
    path: Path
    files: list[str]
    bytes: int
    warnings: list[str] = field(default_factory=list)

    __repr__ = short_repr


@dataclass(frozen=True)
class Restored:
    path: Path
    files: list[str]
    set_aside: Path | None
    """The folder to which the replaced workspace was moved, or None if none was replaced."""
    warnings: list[str]

    __repr__ = short_repr


def backup(
    target: str | Path | None = None, *, workspace: str | Path = "workspace", server: bool = False
) -> Backup:
    """Copy a workspace, with its reply cache and batches, to a new folder, and check the copy.

    The copy is itself a workspace.

    Args:
        target: A new or empty folder. By default it is a dated one beside the workspace.
        workspace: The workspace's folder.
        server: Also copy the data of the workspace's own Label Studio: its tasks, unpulled answers
            and the hashes of the links, but no token and no link.

    Example:
        >>> import annotate
        >>> _ = annotate.import_files(["examples/persuasion.csv"])
        >>> made = annotate.backup("safe")
        >>> annotate.restore(made.path, workspace="again").path.name
        'again'
    """
    source = Path(workspace).resolve()
    target = Path(target) if target else _beside(source, "backup")
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} exists already. Name a new folder for the backup.")
    with _copy_of(Path(workspace), target, server=server) as (copy, files, warnings):
        if server and not (copy / FOLDER).exists():
            warnings.append("This workspace has no server of its own, so none was copied.")
        _move_into_place(copy, target)
    return Backup(target, files, sum((target / name).stat().st_size for name in files), warnings)


def restore(
    source: str | Path, *, workspace: str | Path = "workspace", replace: bool = False
) -> Restored:
    """Make a workspace from a checked copy of a backup, with its server's data if it has any.

    Args:
        source: The backup's folder.
        workspace: The folder to restore to.
        replace: Move aside a workspace that is there already, so that nothing is lost. What was
            removed, redacted or revoked in it stays so, and so does withdrawn consent.
    """
    source, target = Path(source), Path(workspace).resolve()
    if not (source / DATABASE).exists():
        raise InputError(f"{source} has no {DATABASE}. Name a folder that `annotate backup` made.")
    if source.resolve().is_relative_to(target):
        raise InputError(f"The backup {source} is inside {target}. Move it elsewhere first.")
    taken = target.exists() and (not target.is_dir() or any(target.iterdir()))
    if taken and (Path.cwd().is_relative_to(target) or not any(target.glob(f"{DATABASE}*"))):
        raise InputError(f"{target} is in use, or is no workspace. Name another folder with -w.")
    if taken and not replace:
        raise InputError(
            f"{target} is not empty. Add --replace to move it aside, or name another with -w."
        )
    if taken and is_running(target):
        raise InputError(f"The Label Studio of {target} is running. Run `annotate studio stop`.")
    aside = _beside(target, "before-restore") if taken else None
    with _copy_of(source, target, server=True, untouched=True) as (copy, files, warnings):
        if aside:
            warnings += carry_over(target, copy)
            files = [name for name in files if (copy / name).exists()]
        elif (copy / FOLDER).exists():
            warnings.append(
                "There is no workspace here to say what was removed, redacted or revoked after "
                "this backup. If anything was, do that again."
            )
        if (copy / FOLDER).exists():
            warnings.append(
                "Run `annotate studio start`. Links work at the same address as before."
            )
        if aside:
            if is_shared_with_group(target):
                share_like(copy, target)
            target.replace(aside)
            tighten(aside)
        _move_into_place(copy, target)
    return Restored(target, files, aside, warnings)


@contextmanager
def _copy_of(
    source: Path, target: Path, *, server: bool, untouched: bool = False
) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Copy a workspace to a temporary folder, and yield that folder, its files and any warnings.

    The caller moves it to `target` at the end, so that half a copy never looks like a whole one.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".copy-") as scratch:
        copy, files, warnings = Path(scratch) / "copy", [DATABASE], []
        copy.mkdir(mode=0o700)
        # First, so that a wave which ends meanwhile has its record or its replies in the copy.
        if (source / BATCHES).exists():
            shutil.copytree(source / BATCHES, copy / BATCHES, copy_function=shutil.copyfile)
        with open_workspace(source, untouched=untouched) as opened:
            copy_database(opened, copy / DATABASE)
        try:
            if copy_cache(source, copy):
                files.append(REPLY_CACHE)
        except DamagedCacheError as error:
            warnings.append(f"{error} It was left out.")
        if server:
            files += copy_server_data(source, copy)
        tighten(copy)
        yield copy, files, warnings


def _move_into_place(copy: Path, target: Path) -> None:
    """Rename a folder to `target`, which is absent or an empty folder."""
    if target.exists():
        target.rmdir()  # Windows cannot rename over a folder, even an empty one.
    copy.replace(target)


def _beside(folder: Path, word: str) -> Path:
    return folder.with_name(f"{folder.name}-{word}-{datetime.now(UTC):%Y%m%d-%H%M%S}")
