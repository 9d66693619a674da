"""What only a real model's run records, put by hand on a run that came from a table."""

import json
import sqlite3
from contextlib import closing


def _execute(workspace, statement, rows):
    with closing(sqlite3.connect(workspace / "workspace.sqlite")) as db, db:
        assert db.executemany(statement, rows).rowcount


def state_confidence(workspace, run, by_dialogue):
    """Say how sure the run was of desire in each of those dialogues."""
    _execute(
        workspace,
        "INSERT INTO labels (confidence, dialogue, turn, author, value, context, created_at) "
        "SELECT ?, dialogue, turn, author, value, context, created_at FROM labels "
        "WHERE dialogue = ? AND author = (SELECT id FROM authors WHERE name = ?)",
        [(json.dumps({"desire": sure}), name, run) for name, sure in by_dialogue.items()],
    )


def state_values(workspace, run, values):
    """Give every turn of the run these values, unchecked."""
    _execute(
        workspace,
        "INSERT INTO labels (value, dialogue, turn, author, confidence, context, created_at) "
        "SELECT ?, dialogue, turn, author, confidence, context, created_at FROM labels "
        "WHERE author = (SELECT id FROM authors WHERE name = ?)",
        [(json.dumps(values), run)],
    )


def state_learned_turns(workspace, run, turns):
    """Say from how many accepted turns the run's tagger learned."""
    _execute(
        workspace,
        "UPDATE authors SET details = json_set(details, '$.learned_turns', ?) WHERE name = ?",
        [(turns, run)],
    )
