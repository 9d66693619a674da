"""Each kind of question reads all that formats 1 and 2 stored, and keeps its key private."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from annotate.workspace.answers import Answer, counted_among
from annotate.workspace.tasks import to_task

TESTS = Path(__file__).parents[2]
STORED = [
    TESTS / "annotate/studio/format_1/workspace.sqlite",
    *sorted(TESTS.glob("formats/*/workspace/workspace.sqlite")),
    *sorted(TESTS.glob("formats/2/studies/*.tar.xz")),
]


def stored_rows(path, folder):
    if path.suffix == ".xz":
        with tarfile.open(path) as archive:
            archive.extractall(folder, filter="data")
        (path,) = folder.rglob("workspace.sqlite")
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
        db.row_factory = sqlite3.Row
        return [{"created_at": "", **row} for row in db.execute("SELECT * FROM tasks")]


def without_empty(stored):
    return {key: value for key, value in stored.items() if value}


@pytest.mark.parametrize("path", STORED, ids=lambda path: str(path.relative_to(TESTS)))
def test_a_stored_task_is_read_whole_and_its_secrets_stay_apart(path, tmp_path):
    rows = stored_rows(path, tmp_path)
    assert rows
    for row in rows:
        task = to_task(row)
        shown, secret = task.question.columns()
        was_shown = json.loads(row["shown"])
        was_shown.pop("dispute", None)  # The id of a row that later formats compute.
        if "dialogue" in was_shown:  # Format 1 wrote out a dialogue's defaults too.
            written = type(task.question.dialogue).model_validate(was_shown["dialogue"])
            was_shown["dialogue"] = written.model_dump(mode="json", exclude_defaults=True)
        assert without_empty(shown) == without_empty(was_shown)
        history = {"handed_from": task.handed_from, "returned_from": task.returned_from}
        assert without_empty(secret | history) == without_empty(json.loads(row["secret"]))
        assert task.question.public().columns() == (shown, {})


@pytest.mark.parametrize(
    ("statuses", "counted"),
    [
        (["valid", "valid", "invalid"], 1),
        (["valid", "opted_out"], None),
        (["opted_out", "valid", "foreign", "skipped"], 1),
        ([], None),
    ],
)
def test_the_newest_valid_answer_counts_unless_an_opt_out_follows(statuses, counted):
    versions = [Answer(1, one, answered_at=f"200{n}", id=9 - n) for n, one in enumerate(statuses)]
    assert counted_among(versions) == (None if counted is None else versions[counted])
