import json
import os
import random
import re
import shutil

import pyarrow.parquet as pq
import pytest

import annotate
import exports
import qc
from annotate.workspace.database import open_workspace
from annotate.workspace.redaction import JSON_WITH_WORDS, WORDS
from tests import samples
from tests.killing import run_until
from tests.scripted_server import completion, field_of, turn_text, with_message

PHONE, MAIL = "(202) 555-0143", "odile@example.org"
PRIVATE = [
    "Odile, come to the quilting evening.",
    f"I doubt that I can quilt. Ring {PHONE} first.",
    f"I will ring 202-555-0143, or write to {MAIL}.",
    "The quilting fee worries me as well.",
    "Quilting is free for a month.",
    "Then Odile's coming.",
]
KILLS = int(os.environ.get("TOMKIT_KILLS", "2"))


def quoting(body):
    """A model that puts the reply's words into its concern and its reasoning."""
    if field_of(body) == "beliefs":
        said = re.search(r"persuadee: (.*)", turn_text(body))[1]
        answer = {"resolved": [], "positive": [], "new_concerns": [said]}
        return with_message(completion(answer), reasoning=f"They say: {said}")
    return None


def table(path, name="private", texts=PRIVATE):
    return samples.write_table(path, samples.table_rows(name, texts))


@pytest.fixture
def study(tmp_path, server, examples):
    server.script = quoting
    files = [table(tmp_path / "own.csv"), table(tmp_path / "short.csv", "twin", PRIVATE[:4])]
    workspace = tmp_path / "w"
    annotate.import_files([*files, examples / "persuasion.csv"], workspace=workspace)
    annotate.pretag_dialogues(workspace=workspace, model="m", base_url=server.url)
    annotate.summarize(workspace=workspace)
    qc.simulate(workspace=workspace)
    qc.accept(workspace=workspace)
    annotate.set_label("private", 1, {"desire": 1}, why=f"She rang {PHONE}.", workspace=workspace)
    return workspace


def everything(workspace):
    """Every byte of the workspace, and every cell of a new export."""
    dataset = workspace.with_name("dataset")
    exports.export_dataset(dataset, workspace=workspace, include_pretags=True)
    cells = [repr(pq.read_table(file).to_pylist()).encode() for file in dataset.rglob("*.parquet")]
    files = (path for top in (workspace, dataset) for path in top.rglob("*") if path.is_file())
    return b"".join([*cells, *(path.read_bytes() for path in files)]).lower()


def test_nothing_goes_without_a_yes(study):
    before = samples.dump(study)
    said = samples.run_command("annotate", "remove", "private", "--why", "w", "-w", study, input="")
    assert (said.returncode, "Twins of those named: short/twin" in said.stdout) == (1, True)
    said = samples.run_command("annotate", "redact", "--json", "-w", study, input="n\n")
    assert [find["spellings"] for find in json.loads(said.stdout)["finds"]] == [
        [PHONE, "202-555-0143"],
        [MAIL],
    ]
    assert samples.dump(study) == before


def test_a_removed_dialogue_leaves_no_byte_and_cannot_come_back(study, tmp_path):
    assert b"quilt" in (study / "replies.sqlite").read_bytes()
    before = annotate.workspace_status(workspace=study).schemes["persuasion"].dialogues
    removal = annotate.remove(["private"], why="withdrawn", yes=True, workspace=study)
    assert (removal.dialogues, removal.replies > 0) == (["own/private", "short/twin"], True)
    assert b"quilt" not in everything(study)
    longer = table(tmp_path / "other.csv", "renamed", [*PRIVATE, "Good.", "Yes."])
    again = annotate.import_files([tmp_path / "own.csv", longer], workspace=study)
    assert [("removed" in notice.reason) for notice in again.skipped] == [True, True]
    assert annotate.workspace_status(workspace=study).schemes["persuasion"].dialogues == before - 2
    assert annotate.remove(["private"], why="withdrawn", yes=True, workspace=study).done
    assert qc.report(workspace=study).fields["desire"].items


def test_a_removed_annotator_leaves_no_name_and_the_others_keep_their_labels(study):
    def counts():
        with open_workspace(study) as opened:
            query = (
                "SELECT name, count(*) FROM labels l JOIN authors a ON a.id = l.author GROUP BY 1"
            )
            return {name: n for name, n in opened.db.execute(query) if "@" in name}

    leaver, before = min(counts()), counts()
    annotate.remove(annotator=leaver.upper(), why="left", yes=True, workspace=study)
    assert counts() == {name: n for name, n in before.items() if name != leaver}
    qc.accept(workspace=study)
    annotate.redact(keep=["all"], yes=True, workspace=study)
    assert leaver.encode() not in everything(study)
    assert qc.report(workspace=study).fields["desire"].items


def test_redacting_leaves_no_byte_and_keeps_ids_labels_and_twins(study, tmp_path):
    def desires():
        return [
            t.values.get("desire") for t in annotate.show_dialogue("private", workspace=study).turns
        ]

    before, counts = desires(), annotate.workspace_status(workspace=study).schemes
    with pytest.raises(annotate.InputError, match="telephone number"):
        exports.export_dataset(tmp_path / "d", workspace=study, include_pretags=True)
    assert annotate.redact(texts=["odile"], keep=["web address"], yes=True, workspace=study).done
    assert not re.search(rb"odile|555-0143", everything(study))
    said = [u["text"] for u in annotate.show_dialogue("private", workspace=study).utterances]
    assert said[2] == "I will ring [TELEPHONE NUMBER 1], or write to [E-MAIL ADDRESS 1]."
    assert said[5] == "Then [REDACTED 1]'s coming."
    assert (desires(), annotate.workspace_status(workspace=study).schemes) == (before, counts)
    longer = table(tmp_path / "new.csv", "copy", [*PRIVATE, f"So {PHONE} it is.", "Yes."])
    again = annotate.import_files([tmp_path / "own.csv", longer], workspace=study)
    assert (again.new, again.skipped) == (1, [])
    assert not re.search(rb"odile|555-0143", everything(study))
    assert not annotate.redact(workspace=study).finds


def test_a_local_model_finds_names(tmp_path):
    texts = ["I am Will Okafor, and I will help.", "Thanks. My sister Marta says no."]
    annotate.import_files([table(tmp_path / "t.csv", "a", texts)], workspace=tmp_path / "w")
    annotate.redact(names=True, yes=True, workspace=tmp_path / "w")
    assert [u["text"] for u in annotate.show_dialogue(workspace=tmp_path / "w").utterances] == [
        "I am [NAME 1], and I will help.",
        "Thanks. My sister [NAME 2] says no.",
    ]


@pytest.mark.parametrize(
    ("function", "arguments"),
    [("remove", {"ids": ["private"], "why": "w"}), ("redact", {"texts": ["quilt", "quilting"]})],
)
def test_a_kill_at_any_step_ends_as_an_undisturbed_run(study, tmp_path, function, arguments):
    def state(workspace):
        assert b"quilt" not in b"".join(f.read_bytes() for f in workspace.rglob("*.*")).lower()
        return [re.sub(r"20\d\d-[\d\-T:+]+", "", line) for line in samples.dump(workspace)]

    def run(last, workspace):
        return run_until(last, f"annotate:{function}", yes=True, workspace=workspace, **arguments)

    steps = run(0, calm := shutil.copytree(study, tmp_path / "calm"))
    chance = random.Random(function)
    # Most steps only read, so the last ones are drawn from apart.
    for at, last in enumerate(
        [
            *chance.sample(range(1, steps), KILLS),
            *chance.sample(range(max(1, steps - 25), steps), KILLS),
        ]
    ):
        run(last, copy := shutil.copytree(study, tmp_path / f"killed-{at}"))
        assert getattr(annotate, function)(yes=True, workspace=copy, **arguments).done
        assert state(copy) == state(calm)


NO_DIALOGUE_TEXT = {
    *("authors", "consents", "dialogues", "draws", "draw_candidates", "grades", "grade_overrides"),
    *("projects", "redacted", "removed", "rounds", "run_starts", "schemes"),
    *("sources", "spending", "releases", "release_details", "release_rows"),
    *("corpora", "accepted_before_format_3", "decision_labels", "inheritances", "policies"),
    *("upgrade_losses", "verdicts", "revoked"),
    *("near_copies", "contested_ids"),
    # These two are decided again from the redacted labels.
    *("outcomes", "turn_outcomes"),
    *("kept_details", "telephone_regions", "model_hosts", "published_columns", "unnamed_corpora"),
}


def test_every_table_is_redacted_or_known_to_need_none(tmp_path):
    with open_workspace(tmp_path, create=True) as opened:
        found = opened.db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
    assert {name for (name,) in found} == NO_DIALOGUE_TEXT | WORDS.keys() | JSON_WITH_WORDS.keys()
