"""Writes down what every command says at each moment of a study."""

import io
import json
import re
import shutil
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout, suppress
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import patch

from tests.study.driver import Study, read_dataset

QUESTIONS = {
    "status": ["annotate", "status"],
    "accept-dry-run": ["qc", "accept", "--dry-run"],
    "disputes": ["qc", "disputes"],
    "report": ["qc", "report"],
    "audit": ["qc", "audit"],
    "estimate": ["qc", "estimate"],
}
EXPORTS = ("dataset", "experience", "native", "chat", "review.xlsx")
_VARYING = {
    r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.]*(Z|\+00:00)?)?": "TIME",
    r"Dialogue [0-9A-F]{4}-[0-9A-F]{4}\b": "Dialogue ALIAS",
    r"127\.0\.0\.1:\d+": "SERVER",
    r"\b[0-9a-f]{64}\b": "CHECKSUM",
}


def command_json(study, program, *arguments):
    """Run a command within this process, and give its `--json`, which may hold an `error`."""
    (script,) = entry_points(group="console_scripts", name=program)
    line = [program, *map(str, arguments), "--workspace", str(study.workspace), "--json"]
    printed = io.StringIO()
    with (
        patch.object(sys, "argv", line),
        study.server.in_use(),
        redirect_stdout(printed),
        redirect_stderr(io.StringIO()),
        suppress(SystemExit),
    ):
        script.load()()
    return json.loads(printed.getvalue())


def record(play, folder, workspaces=None):
    """Play a study, which yields each moment's name. A moment called `accept…` first accepts.

    With the name may come options of `qc accept`.
    """
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        study = Study(Path(scratch) / "study")
        for number, moment in enumerate(play(study), 1):
            name, *options = moment.split()
            name = f"{number:02}-{name}"
            said = {}
            if moment.startswith("accept"):
                said["accept.json"] = command_json(study, "qc", "accept", *options)
            saved = (workspaces or Path(scratch) / "saved") / name
            study.save(saved)
            # Asking may leave traces, such as pseudonyms, so a copy is asked.
            copy = Study.resume(saved, Path(scratch) / name / "workspace")
            said |= _answers(copy)
            if (copy.files / "dataset").exists():
                shutil.copytree(copy.files / "dataset", saved / "dataset")
            for file, content in said.items():
                _write(folder / name / file, content, scratch)


def _answers(study):
    said = {f"{name}.json": command_json(study, *line) for name, line in QUESTIONS.items()}
    for name in EXPORTS:
        kind = name.partition(".")[0]
        said[f"export-{kind}.json"] = command_json(study, "exports", kind, study.files / name)
    dataset = study.files / "dataset"
    if dataset.exists():
        said["card.md"] = (dataset / "README.md").read_text(encoding="utf-8")
    for configuration, rows in read_dataset(dataset).items():
        said[f"rows/{configuration}.json"] = _by_key(rows)
    return said


def _by_key(rows):
    """Rows by what they are about, and without their history, which earlier rows repeat."""
    keyed = {}
    for row in rows:
        parts = (row.get(column) for column in ("dialogue_id", "turn", "annotator", "round"))
        key = " ".join(str(part) for part in parts if part is not None)
        while key in keyed:
            key += " again"
        keyed[key] = {column: value for column, value in row.items() if column != "history"}
    return keyed


def _write(file, content, scratch):
    if not isinstance(content, str):
        rounded = json.loads(json.dumps(content), parse_float=lambda text: round(float(text), 6))
        content = json.dumps(rounded, indent=1, ensure_ascii=False) + "\n"
    content = content.replace(scratch, "FOLDER")
    for pattern, stand_in in _VARYING.items():
        content = re.sub(pattern, stand_in, content)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content, encoding="utf-8")
