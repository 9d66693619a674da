"""Keeping files from the other accounts on the machine. Windows has no such permission bits."""

import os
import stat
from contextlib import suppress
from pathlib import Path

OWNER_ONLY = 0o600
_OWNER_AND_GROUP = 0o660


def is_shared_with_group(folder: Path) -> bool:
    """Tell whether somebody has deliberately let the folder's Unix group write to it.

    Write access that the umask gives to the user's own group anyway is no such choice.
    """
    found = folder.stat()
    if os.name != "posix" or not found.st_mode & stat.S_IWGRP or found.st_mode & stat.S_ISVTX:
        return False
    umask = os.umask(0o077)  # It can only be read by setting it.
    os.umask(umask)
    return bool(umask & stat.S_IWGRP or found.st_mode & stat.S_ISGID) or (
        found.st_gid != os.getegid()
    )


def create_private(path: Path) -> None:
    """Create an empty file that only its owner can read, or also a group that shares its folder."""
    if not path.exists():
        path.touch(OWNER_ONLY)
        if is_shared_with_group(path.parent):
            path.chmod(_OWNER_AND_GROUP)


def tighten(folder: Path) -> None:
    """Close a workspace's folder and its databases to other accounts, unless a group shares it.

    What belongs to another account stays as it is, and so does a public folder such as /tmp.
    """
    if os.name != "posix" or is_shared_with_group(folder):
        return
    for path in (folder, *folder.glob("*.sqlite*")):
        # A -wal file may go meanwhile, and some network drives have no permissions to set.
        with suppress(FileNotFoundError, PermissionError):
            found = path.stat()
            if found.st_uid == os.geteuid() and not found.st_mode & stat.S_ISVTX:
                path.chmod(found.st_mode & stat.S_IRWXU)


def share_like(folder: Path, shared: Path) -> None:
    """Give `folder` and its databases the same Unix group and access as the folder `shared`."""
    model = shared.stat()
    for path in (folder, *folder.glob("*.sqlite*")):
        with suppress(PermissionError):  # The user need not be in that group.
            os.chown(path, -1, model.st_gid)
            path.chmod(stat.S_IMODE(model.st_mode) if path == folder else _OWNER_AND_GROUP)
