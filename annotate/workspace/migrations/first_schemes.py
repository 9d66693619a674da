"""Storing the schemes under which a workspace of format 1 was labelled. That format stored none."""

import sqlite3

from annotate.workspace.schemes import store_folder
from guidelines.folder import built_in_folder

_FOLDERS = {"persuasion": "persuasion-1", "support": "support-1"}
"""The built-in folder that holds each scheme's guidelines as they were in format 1."""


def store_first_schemes(db: sqlite3.Connection) -> None:
    """Store, as version 1, the old guidelines of each scheme that has a dialogue or a round."""
    used = db.execute("SELECT scheme FROM dialogues UNION SELECT scheme FROM rounds").fetchall()
    for (scheme,) in used:
        store_folder(db, built_in_folder(_FOLDERS[scheme]))
