"""The guides' examples that need no server print what their pages quote."""

import shutil

import pytest

from tests.guide_pages import blocks, is_quoted, run_block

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


def test_a_quote_must_mark_what_it_leaves_out():
    printed = "Read 3 dialogues.\nSkipped 0 records.\n"
    assert is_quoted("Read 3 dialogues.\n...\n", printed)
    assert not is_quoted("Read 3 dialogues.\n", printed)
    assert not is_quoted("Read 4 dialogues.\n...\n", printed)
