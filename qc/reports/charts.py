"""The report's charts: labels through the course of a dialogue, and one system's lead
over another.
"""

import io
import warnings
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from annotate.output.tables import visible_line
from qc.reports.sections.comparison_rounds import ComparisonRound, Scenario
from qc.reports.sections.dataset import PROGRESS, UNCHECKED, Dataset

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_SCENARIOS = 20
_MOST_LINES = 9
_PANELS_IN_A_ROW = 3
# Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
_COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#000",
    "#999",
    "#631",
)


def course_figure(data: Dataset, file_format: str, simulated: bool = False) -> bytes | None:
    """Draw how each field's labels change through a dialogue, and return the image file's bytes.

    Return None if no field has numbers to draw.
    """
    if not data.course:
        return None
    from matplotlib.figure import Figure

    wide = min(len(data.course), _PANELS_IN_A_ROW)
    high = -(-len(data.course) // wide)
    figure = Figure(figsize=(max(3.6 * wide, 6), 3.9 * high), layout="constrained")
    panels = [figure.add_subplot(high, wide, index + 1) for index in range(len(data.course))]
    for axes, (field, series) in zip(panels, data.course.items(), strict=True):
        sizes = {label: sum(abs(v or 0) for v in values) for label, values in series.items()}
        shown = sorted(series, key=lambda label: -sizes[label])[:_MOST_LINES]
        labels = [label for label in series if label in shown]
        for label, colour, marker in zip(labels, _COLOURS, "osD^vP*Xh", strict=False):
            values = [float("nan") if value is None else value for value in series[label]]
            axes.plot(
                PROGRESS, values, color=colour, marker=marker, markersize=4, label=_label(label, 30)
            )
        cut = f", the {_MOST_LINES} strongest" if len(series) > _MOST_LINES else ""
        axes.set_title(
            f"{_label(field.capitalize(), 24)}{cut}{' (simulated)' if simulated else ''}",
            fontsize=10,
            loc="left",
        )
        axes.set_xlabel("Progress through the dialogue (%)", fontsize=9)
        axes.set_ylabel(data.units[field], fontsize=9)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e5e5e5")
        if len(labels) > 1:
            place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2)}
            axes.legend(ncols=2 + (len(data.course) == 1), fontsize=7, frameon=False, **place)
    caution = ": a model's drafts, and not people's labels" if data.source == UNCHECKED else ""
    figure.suptitle(f"From the {data.source}{caution}", fontsize=9, x=0.01, ha="left", wrap=True)
    return _saved(figure, file_format)


def comparison_figure(found: ComparisonRound, file_format: str) -> bytes | None:
    """Draw one system's lead over another by dimension and scenario, and return the file's bytes.

    Return None if nothing was judged. TTBYS's Figure 7 draws the same as a radar, which has no
    place for an interval.
    """
    if not found.dimensions:
        return None
    from matplotlib.figure import Figure

    largest = sorted(found.scenarios, key=lambda scenario: -scenario.dialogues)[:_MOST_SCENARIOS]
    rows = [Scenario("All", found.dialogues, found.turns, found.dimensions), *largest]
    size = (max(2 + 1.7 * len(found.dimensions), 7), 1.3 + 0.32 * len(rows))
    figure = Figure(figsize=size, layout="constrained")
    (panels,) = figure.subplots(1, len(found.dimensions), sharey=True, squeeze=False)
    for index, axes in enumerate(panels):
        axes.axvline(0, color="#555555", linewidth=0.8)
        for place, row in enumerate(rows):
            lead, colour = row.dimensions[index].difference, _COLOURS[0] if place else "#000000"
            if lead.ci95:
                axes.plot([100 * end for end in lead.ci95], [place, place], color=colour)
            filling = colour if lead.ci95 else "white"
            axes.plot(100 * (lead.value or 0), place, "o", color=colour, mfc=filling, markersize=5)
        axes.set_title(_label(found.dimensions[index].title, 22), fontsize=10)
        axes.set(xlim=(-108, 108), xticks=range(-100, 101, 50), ylim=(len(rows) - 0.5, -0.5))
        axes.tick_params(labelsize=8, left=False)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.grid(axis="y", color="#e5e5e5")
    panels[0].set_yticks(range(len(rows)), [f"{_label(r.name, 32)} ({r.dialogues})" for r in rows])
    cut = (
        f" The {_MOST_SCENARIOS} largest scenarios."
        if len(found.scenarios) > _MOST_SCENARIOS
        else ""
    )
    first, second = (_label(system, 70) for system in found.systems)
    figure.supxlabel(
        f"Right of zero favours {first}; left of it, {second}.\nWins less losses in points, with "
        f"95% intervals; a hollow dot has too few dialogues (in brackets) for one.{cut}",
        fontsize=8,
        wrap=True,
    )
    return _saved(figure, file_format)


def _label(text: str, most: int) -> str:
    """Return a user's text as a chart label: on one line, cut to `most` characters, and escaped."""
    line = visible_line(text)
    cut = line if len(line) <= most else f"{line[: most - 1]}…"
    return (" " if cut.startswith("_") else "") + cut.replace("$", r"\$")


def _fonts_for(text: str) -> list[str]:
    """Return the names of installed fonts that have the characters which the usual font lacks."""
    from matplotlib import font_manager

    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    missing = {ord(each) for each in text if not each.isspace()} - usual.get_charmap().keys()
    if not missing:
        return []
    names, still_missing = [], set(missing)
    # Matplotlib's own list of fonts lacks those that were installed after it was first used.
    for path in sorted(font_manager.findSystemFonts()):
        with suppress(OSError, RuntimeError):  # A font of bitmaps, say, cannot be drawn with.
            font = font_manager.get_font(path)
            if found := missing & font.get_charmap().keys():
                font_manager.fontManager.addfont(path)  # Every weight, and not just the first.
                if found & still_missing:
                    names.append(font.family_name)
                    still_missing -= found
    return names


def _saved(figure: "Figure", file_format: str) -> bytes:
    """Return a figure as the bytes of an SVG or PDF file, which are the same on every run."""
    import matplotlib
    from matplotlib.text import Text

    drawn, texts = io.BytesIO(), figure.findobj(Text)
    if fallbacks := _fonts_for("".join(text.get_text() for text in texts)):
        for text in texts:
            text.set_fontfamily([*text.get_fontfamily(), *fallbacks])
    # Without a date and random ids, the same data gives the same bytes.
    style: Any = {"svg.hashsalt": "tomkit", "svg.fonttype": "none", "pdf.fonttype": 42}
    if fallbacks:  # Such fonts often have PostScript outlines, which type 42 cannot hold.
        style["pdf.fonttype"] = 3
    with matplotlib.rc_context(style), warnings.catch_warnings():
        if file_format == "svg":  # The browser sets its text, in fonts that have every script.
            warnings.filterwarnings("ignore", "Glyph .* missing")
        undated = {"Date" if file_format == "svg" else "CreationDate": None}
        figure.savefig(drawn, format=file_format, metadata=undated)
    return drawn.getvalue()
