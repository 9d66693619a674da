"""Workspaces of format 1 stored no guidelines, so the migration gives them these two folders."""

import shutil

import pytest

from guidelines import folder
from guidelines.loader import Guidelines
from schemas.hashing import digest

FILE_HASHES = {"persuasion-1": "85df7c0a7599", "support-1": "12e69041af97"}
PROMPT_HASHES = {"persuasion-1": "97485c937cc6", "support-1": "107a145109fd"}


@pytest.mark.parametrize("edition", FILE_HASHES)
def test_the_files_of_a_frozen_edition_never_change(edition):
    assert digest(folder.built_in_folder(edition).files) == FILE_HASHES[edition]


@pytest.mark.parametrize("edition", PROMPT_HASHES)
def test_the_shared_templates_keep_its_prompts_as_they_were(edition):
    """With another hash, no run that was started under this edition could continue."""
    frozen = folder.built_in_folder(edition)
    assert Guidelines(schemes=[frozen]).prompt_hash(frozen.scheme) == PROMPT_HASHES[edition]


@pytest.mark.parametrize("edition", FILE_HASHES)
def test_a_frozen_edition_takes_nothing_from_the_live_one(edition, tmp_path, monkeypatch):
    copy = shutil.copytree(folder.BUILT_IN, tmp_path / "guidelines")
    prompts = copy / edition.removesuffix("-1") / "prompts"
    for template in [*prompts.iterdir(), prompts / "new.j2"]:
        template.write_text("Edited.")
    monkeypatch.setattr(folder, "BUILT_IN", copy)
    assert digest(folder.built_in_folder.__wrapped__(edition).files) == FILE_HASHES[edition]
