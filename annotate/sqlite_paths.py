"""File paths in the form that SQLite opens."""

import os
from pathlib import PurePath
from urllib.parse import quote


def sqlite_uri(path: PurePath) -> str:
    """Return the URI by which SQLite opens a file.

    `Path.as_uri` would give a host name for a Windows network share, which SQLite refuses.
    """
    return f"file:{quote(os.fsencode(path), safe='')}"
