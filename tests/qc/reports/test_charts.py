"""What the charts say, and the fonts that they are set in."""

import matplotlib
import pytest
from matplotlib import font_manager

from qc.reports.charts import course_figure
from qc.reports.sections.dataset import UNCHECKED, Dataset


def data(label):
    lines = {"move": {label: [0.5] * 6, "other": [0.2] * 6}}
    return Dataset(UNCHECKED, 1, 2, 1, {}, [], lines, {"move": "Share of turns"})


def test_a_chart_of_drafts_says_so():
    assert b"From the unchecked pre-tags" in course_figure(data("offer"), "svg")


@pytest.mark.filterwarnings("error:Glyph")
def test_a_character_that_the_usual_font_lacks_comes_from_an_installed_one(monkeypatch):
    """Matplotlib ships a font with this kana, so the test needs none on the machine."""
    font = f"{matplotlib.get_data_path()}/fonts/ttf/STIXGeneral.ttf"
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [font])
    assert b"STIXGeneral" in course_figure(data("の"), "pdf")
