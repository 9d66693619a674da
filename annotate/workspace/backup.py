"""`annotate backup`: a consistent copy of a workspace that may be in use."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from annotate.workspace.database import BATCHES, DATABASE, REPLY_CACHE, open_workspace
from schemas.errors import InputError


@dataclass(frozen=True)
class Backup:
    path: Path
    files: list[str]
    bytes: int


def backup(target: str | Path | None = None, *, workspace: str | Path = "workspace") -> Backup:
    """Copy the workspace, its reply cache and its batches to a new folder, itself a workspace.

    Label Studio's own folder is left out, because it holds passwords and tokens.
    """
    with open_workspace(workspace) as opened:
        source = opened.folder.resolve()
    stamp = datetime.now(UTC).strftime("%Y%m%d-%H%M%S")
    target = Path(target) if target else source.with_name(f"{source.name}-backup-{stamp}")
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} exists already. Name a new folder for the backup.")
    target.parent.mkdir(parents=True, exist_ok=True)
    names = [name for name in (DATABASE, REPLY_CACHE) if (source / name).exists()]
    # Made beside the target and moved at the end, so that half a backup never looks like one.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as scratch:
        copy = Path(scratch) / "copy"
        copy.mkdir()
        # First, so that a wave which ends meanwhile has its record or its replies in the copy.
        if (source / BATCHES).exists():
            shutil.copytree(source / BATCHES, copy / BATCHES)
        for name in names:
            with (
                closing(sqlite3.connect(source / name, timeout=120)) as original,
                closing(sqlite3.connect(copy / name)) as written,
            ):
                original.backup(written)
        copy.replace(target)
    return Backup(target, names, sum((target / name).stat().st_size for name in names))
