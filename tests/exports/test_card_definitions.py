"""The cards of a dataset and of a benchmark say what the fields and their options mean."""

import re
import shutil

import pytest

import annotate
import qc
from exports import export_benchmark, export_dataset
from guidelines.folder import BUILT_IN
from tests import samples
from tests.exports.test_markdown import shown
from tests.study import ANA, Study

MARKED_UP = """
name = "talk"
unit = "message"
roles = ["person"]

[fields.act]
kind = "choice"
definition = "What it does. <img src=x> [See](https://example.org)\\n\\n# Not a heading"
options = { ask = "Wants *one* | two.", tell = "Gives __facts__." }

[fields.tone]
kind = "choice"
options = ["warm", "cold"]

[fields.wants]
kind = "choice"
definition = "Their ranking."
items = { high = "The first.", low = "The last." }
options = { tea = "A hot drink.", cake = "Something sweet." }
"""


def card(folder):
    return (folder / "README.md").read_text(encoding="utf-8")


@pytest.fixture
def talk(tmp_path):
    """A workspace whose scheme has markup in its definitions, and a field with none."""
    (tmp_path / "talk").mkdir()
    (tmp_path / "talk" / "scheme.toml").write_text(MARKED_UP, encoding="utf-8")
    annotate.add_scheme(tmp_path / "talk", workspace=tmp_path / "w")
    rows = [
        (f"d{n}", "person", f"Line {turn} of talk {n}.", ("ask", "tell")[(n + turn) % 2])
        for n in range(6)
        for turn in range(4)
    ]
    table = samples.write_table(tmp_path / "t.csv", rows, ("dialogue_id", "speaker", "text", "act"))
    annotate.import_files(table, workspace=tmp_path / "w", origin="people", split="test")
    return tmp_path / "w"


def test_the_built_in_schemes_are_defined_without_their_examples(study, tmp_path):
    export_dataset(tmp_path / "d", workspace=study)
    text = card(tmp_path / "d")
    assert "**desire**: How willing the persuadee is" in text
    assert "- **Task Inquiry**: Asks the persuadee a question." in text
    assert "- **Concern**: A doubt" in text
    assert "\n- 0: not shown.\n- 1: faint." in text
    assert "- **hope**: Joy and anticipation." in text
    assert re.findall(r"Example:|Near miss|\\", text) == []


def test_a_users_definitions_stay_text(talk, tmp_path):
    for export in (export_dataset, export_benchmark):
        export(tmp_path / export.__name__, workspace=talk)
        section = card(tmp_path / export.__name__).partition("What the labels mean")[2]
        kinds, words = shown(section.partition("\n## ")[0])
        assert kinds == {"paragraph", "strong", "bullet_list", "list_item"}
        assert "What it does. <img src=x> [See](https://example.org)" in words
        assert "ask: Wants *one* | two.tell: Gives __facts__." in words


def test_a_ranking_lists_its_options_once_and_a_missing_definition_is_named(talk, tmp_path):
    export_dataset(tmp_path / "d", workspace=talk)
    text = card(tmp_path / "d")
    assert "**wants.high**: Their ranking. The first.\n\n**wants.low**:" in text
    assert text.count("- **tea**: A hot drink.") == 1
    assert "The scheme gives no definition of tone." in text
    assert "does not record which definitions its authors read" in text


def test_a_benchmark_defines_only_what_it_asks_about(talk, tmp_path):
    export_benchmark(tmp_path / "b", workspace=talk)
    text = card(tmp_path / "b")
    assert "**act**: What it does." in text
    assert re.findall("Not a heading|ranking|`:open`", text) == []


def test_the_leads_own_tutorial_is_quoted_only_once_it_is_published(tmp_path):
    own = tmp_path / "own" / "persuasion" / "tutorial.md"
    own.parent.mkdir(parents=True)
    shutil.copy(BUILT_IN / "persuasion" / "tutorial.md", own)
    own.write_text(own.read_text("utf-8").replace("How willing the", "How keen the"), "utf-8")
    study = Study(tmp_path / "w")
    study.add_dialogues("persuasion", [2, 2])
    answer = {"strategy": ["Task Inquiry"], "desire": 0}
    study.correct({ANA: lambda task: answer}, guidelines=tmp_path / "own")
    qc.accept(workspace=tmp_path / "w")
    export_dataset(tmp_path / "d", workspace=tmp_path / "w")
    assert "How keen" not in card(tmp_path / "d")
    export_dataset(tmp_path / "d", workspace=tmp_path / "w", guidelines=tmp_path / "own")
    assert "**desire**: How keen the" in card(tmp_path / "d")


def test_a_benchmark_does_not_call_simulated_annotators_people(tmp_path):
    workspace = tmp_path / "w"
    Study(workspace).add_dialogues("persuasion", [3, 3, 3, 3])
    qc.simulate(workspace=workspace, faulty=False)
    qc.accept(workspace=workspace)
    export_benchmark(tmp_path / "b", workspace=workspace, split="train")
    text = card(tmp_path / "b")
    assert "Simulated annotators, not people, made" in text
    assert re.findall("People corrected|annotator-", text) == []
