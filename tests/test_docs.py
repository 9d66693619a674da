import re
from pathlib import Path

import pytest

from tests.command_reference import PAGE, anchor, reference

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def anchors(page):
    titles = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return set(map(anchor, titles))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_image_is_there(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for file, heading in links:
        target = page.parent / file if file else page
        assert target.exists()
        assert not heading or heading in anchors(target)


def test_the_command_reference_is_up_to_date():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run: make reference"
