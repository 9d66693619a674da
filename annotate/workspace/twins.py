"""Grouping a workspace's duplicated dialogues (twins)."""

import sqlite3

from schemas.identity import Fingerprint, Twins


def find_twins(db: sqlite3.Connection, scheme: str | None = None) -> Twins:
    """Work out which stored dialogues duplicate each other, in one scheme or in all."""
    rows = db.execute(
        "SELECT id, trail, setting FROM dialogues WHERE scheme = coalesce(?, scheme)", [scheme]
    )
    return Twins(Fingerprint(*row) for row in rows)


def regroup(db: sqlite3.Connection) -> None:
    """Recompute and store each dialogue's group of duplicates, leaving its split as it is."""
    db.executemany(
        "UPDATE dialogues SET twin_group = ?2 WHERE id = ?1 AND twin_group != ?2",
        find_twins(db).groups.items(),
    )
