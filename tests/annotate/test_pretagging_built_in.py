import json
import subprocess
import sys

import pytest

import qc
from annotate.importer.command import import_files
from annotate.pretag.command import pretag
from annotate.study.status import workspace_status
from schemas.errors import InputError
from tests import samples
from tests.annotate.studio.planned import add_dialogues, correct
from tests.samples import lines, read_lines, run_command, tom_bpd_entry, write_json
from tests.study import ANA


def test_one_command_labels_both_schemes(examples, tmp_path):
    files = [examples / "persuasion.csv", examples / "support.csv"]
    done = run_command("annotate", "pretag", *files, "--out", "rows.jsonl", "--json", cwd=tmp_path)
    result, rows = json.loads(done.stdout), read_lines(tmp_path / "rows.jsonl")
    assert (done.returncode, result["dialogues"], result["failed"], result["requests"]) == (
        0,
        18,
        0,
        0,
    )
    assert len(rows) == result["turns"] == 71
    assert all(value is not None for row in rows for value in row.values())
    assert "weak" in " ".join(result["notes"])
    shown = run_command("annotate", "show", "bike-to-work", cwd=tmp_path).stdout
    assert all(words in shown for words in ("new concern", "still open", "resolved"))


def test_new_accepted_labels_make_a_new_run_but_test_labels_do_not(examples, tmp_path):
    def run_after_accepting(topic, split):
        file = write_json(tmp_path / "l.json", [tom_bpd_entry(lines(topic))])
        import_files([file], workspace=tmp_path, split=split)
        return pretag(workspace=tmp_path)

    first = pretag([examples / "persuasion.csv"], workspace=tmp_path)
    held_out, learned = run_after_accepting("tax", "test"), run_after_accepting("tea", "train")
    assert (held_out.run, held_out.new, held_out.dialogues) == (first.run, 0, 12)
    assert (learned.run != first.run, learned.new) == (True, first.turns)


def test_status_names_the_next_command(examples, tmp_path):
    import_files([examples / "support.csv"], workspace=tmp_path)
    assert workspace_status(workspace=tmp_path).next == "annotate pretag"
    turns = pretag(workspace=tmp_path, limit=2).turns
    support = workspace_status(workspace=tmp_path).schemes["support"]
    assert (support.turns, support.pretagged, support.untouched) == (22, turns, 22 - turns)
    pretag(workspace=tmp_path)
    assert workspace_status(workspace=tmp_path).next == "annotate studio start"


def test_users_text_prints_as_typed(tmp_path):
    said = "[bold]Hi[/] :smile: \x1b[2J"
    file = samples.write_table(tmp_path / "own.csv", samples.table_rows(1, [said, "No."]))
    pretag([file], workspace=tmp_path)
    assert "[bold]Hi[/] :smile: \ufffd[2J" in run_command("annotate", "show", "-w", tmp_path).stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["import", "missing.json"], "missing.json cannot be read"),
        (["status"], "There is no workspace"),
        (["pretag", "--shots", "2"], "--model"),
        (["pretag", "a.jsonl", "--out", "a.jsonl"], "would overwrite the input"),
    ],
)
def test_bad_usage_exits_2_without_a_traceback(tmp_path, arguments, words):
    done = run_command("annotate", *arguments, "--json", cwd=tmp_path)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert words in done.stderr
    assert words in json.loads(done.stdout)["error"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", ["annotate", "qc", "exports", "infer"])
def test_help_imports_no_heavy_library(command):
    heavy = {"pydantic", "numpy", "openai", "pandas", "jinja2", "httpx", "pyarrow", "torch"}
    code = f"import sys, {command}.cli; print(*sys.modules)"
    assert not heavy & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_status_does_not_import_the_sdk_of_the_models():
    code = "import sys, annotate.study.status; print(*sys.modules)"
    assert "openai" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


@pytest.mark.parametrize(
    ("file", "turns"), [("behavior_qa.json", 2041), ("FailedESConv.json", 1712)]
)
def test_the_real_corpora_are_labelled_whole(corpora, tmp_path, file, turns):
    result = pretag([corpora / file], workspace=tmp_path)
    assert (result.turns, result.failed) == (turns, 0)


def test_limit_keeps_its_dialogues_when_some_are_accepted_since(tmp_path):
    folder = tmp_path / "w"
    add_dialogues(folder, "persuasion", [3], corpus="labelled", accepted=True)
    names = add_dialogues(folder, "persuasion", [3] * 3)
    correct(folder, {ANA: {}}, limit=1)
    qc.accept(workspace=folder)
    pretag(workspace=folder, limit=2, out=tmp_path / "rows.jsonl")
    assert {row["dialogue_id"] for row in read_lines(tmp_path / "rows.jsonl")} == {names[1]}


@pytest.mark.parametrize("target", ["workspace.sqlite", "own.jsonl"])
def test_out_overwrites_neither_the_workspace_nor_a_source(tmp_path, target):
    rows = samples.mentos_rows("train_0", lines("rent"))
    import_files([samples.write_lines(tmp_path / "own.jsonl", rows)], workspace=tmp_path)
    before = (tmp_path / target).read_bytes()
    with pytest.raises(InputError, match="overwrit"):
        pretag(workspace=tmp_path, out=tmp_path / target)
    assert (tmp_path / target).read_bytes() == before


def test_a_damaged_workspace_is_named_without_a_traceback(examples, tmp_path):
    import_files([examples / "support.csv"], workspace=tmp_path)
    data = (tmp_path / "workspace.sqlite").read_bytes()
    spoiled = data.replace(b"\x0d\x00\x00\x00", b"\xff\x00\x00\x00", -1)
    (tmp_path / "workspace.sqlite").write_bytes(data[:4096] + spoiled[4096:])
    done = run_command("annotate", "status", "-w", tmp_path)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "backup" in done.stderr
