"""The guides' examples that need no server print what their pages quote."""

import shutil

import pytest

import annotate
from schemas.errors import InputError
from tests.annotate.studio.planned import tasks
from tests.guide_pages import blocks, is_quoted, run_block
from tests.study import Study

# For each page, the kinds of block that prepare its quoted commands.
PREPARATION = {
    "tutorial.md": {"csv"},
    "builtin-tagger.md": set(),
    "estimates.md": {"python"},
    "exports.md": {"sh"},
    "large-runs.md": set(),
    "response-metrics.md": {"jsonl"},
    "spreadsheets.md": set(),
    "support-inference.md": set(),
}


@pytest.mark.parametrize("page", PREPARATION)
def test_a_guide_quotes_what_its_commands_print(page, examples, tmp_path):
    shutil.copytree(examples, tmp_path / "examples")
    found = blocks(page)
    last_quote = max(place for place, (language, _) in enumerate(found) if language == "console")
    for language, code in found[: last_quote + 1]:
        if language == "console" or language in PREPARATION[page]:
            run_block(language, code, tmp_path)


def test_the_guide_to_schemes_leads_to_a_first_round_and_an_exam(tmp_path):
    written, scheme = dict(blocks("schemes.md")), tmp_path / "sales"
    scheme.mkdir()
    (scheme / "scheme.toml").write_text(written["toml"], encoding="utf-8")
    table = tmp_path / "dialogues.csv"
    table.write_text("dialogue_id,speaker,text\n1,buyer,Is it new?\n1,seller,Yes.\n", "utf-8")
    workspace = tmp_path / "workspace"
    annotate.add_scheme(scheme, workspace=workspace)
    annotate.pretag_dialogues([table], workspace=workspace)
    study, ana, ben = Study(workspace), "ana@example.org", "ben@example.org"
    with pytest.raises(InputError, match="no written exam, so add --skip-exam"):
        study.push("correction", [ana], skip_exam=False)
    study.push("correction", [ana], skip_exam=True)
    assert [task.mode for _, task in tasks(workspace, ana)] == ["blind"]

    (scheme / "exam_a.jsonl").write_text(written["json"], encoding="utf-8")
    annotate.add_scheme(scheme, workspace=workspace)
    study.push("exam", [ben])
    assert [task.question.key for _, task in tasks(workspace, ben, "exam")] == [{"move": "offer"}]


def test_a_quote_must_mark_what_it_leaves_out():
    printed = "Read 3 dialogues.\nSkipped 0 records.\n"
    assert is_quoted("Read 3 dialogues.\n...\n", printed)
    assert not is_quoted("Read 3 dialogues.\n", printed)
    assert not is_quoted("Read 4 dialogues.\n...\n", printed)
