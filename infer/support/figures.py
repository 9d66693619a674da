"""The plots of `infer eval support`: bar charts of emotions and phrases, and radars of metrics."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

Counts = Mapping[str, Mapping[str, int]]
"""The counts for a bar chart, by the name of the series and then by the thing counted."""
_INNER_RADIUS = 0.25
"""The radius at which a radar chart draws the lowest score, as a share of the full radius."""
_COLOURS = [colormaps["tab20"](position) for position in (*range(0, 20, 2), *range(1, 20, 2))]


def plot_patterns(path: Path, emotions: Counts, phrases: Counts, turns: int, weights: str) -> None:
    """Save bar charts of the strongest mixed emotions and of stock phrases in the responses."""
    panels = [
        (emotions, "Strongest mixed emotion (a tie counts for each)", f"Turns, of {turns:,}"),
        (phrases, "Stock phrases", f"Responses, of {turns:,}"),
    ]
    panels = [panel for panel in panels if panel[0]]
    height = 5 + 0.25 * max(len(emotions), len(phrases))
    figure = Figure(figsize=(max(8, 6 * len(panels)), height), layout="constrained")
    for axes, (counts, title, unit) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
    ):
        _bars(axes, counts, hide_empty=counts is emotions)
        axes.set(title=title, xlabel=unit)
    _save(figure, path, weights)


def plot_radars(
    path: Path, panels: Mapping[str, Mapping[str, Mapping[str, float]]], weights: str
) -> None:
    """Save a radar chart for each generator, comparing its sources of knowledge on each metric.

    Each axis runs from the lowest score in that chart to the highest.
    """
    height = 6.5 + 0.1 * max(map(len, panels.values()))
    figure = Figure(figsize=(max(8, 6.5 * len(panels)), height), layout="constrained")
    polar = {"projection": "polar"}
    grid = figure.subplots(1, len(panels), squeeze=False, subplot_kw=polar)[0]
    for axes, (title, systems) in zip(grid, panels.items(), strict=True):
        metrics = list(next(iter(systems.values())))
        scores = np.array([[own[metric] for metric in metrics] for own in systems.values()])
        low, high = scores.min(0), scores.max(0)
        shares = np.divide(scores - low, high - low, np.full(scores.shape, 0.5), where=high > low)
        angles = np.linspace(0, 2 * np.pi, len(metrics) + 1)
        for position, (name, share) in enumerate(zip(systems, shares, strict=True)):
            radii = _INNER_RADIUS + (1 - _INNER_RADIUS) * np.append(share, share[0])
            axes.plot(
                angles, radii, marker="o", label=_escape_dollars(name), color=_colour(position)
            )
        ranges = [f"{m}\n{a:.2f} to {b:.2f}" for m, a, b in zip(metrics, low, high, strict=True)]
        axes.set_theta_offset(np.pi / 2)
        axes.set_xticks(angles[:-1], ranges)
        axes.tick_params(axis="x", pad=22)
        axes.set_yticks([_INNER_RADIUS, 1], ["", ""])
        axes.set_ylim(0, 1.05)
        axes.spines["polar"].set_visible(False)
        axes.set_title(_escape_dollars(title), fontsize=10, pad=16)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, frameon=False)
    caution = "Each axis spans only the scores shown, so a wide gap may be noise: see the tables."
    _save(figure, path, f"{caution}\n{weights}")


def _bars(axes: Any, counts: Counts, hide_empty: bool) -> None:
    totals = {k: sum(own[k] for own in counts.values()) for k in next(iter(counts.values()))}
    names: Sequence[str] = sorted(
        (name for name in totals if totals[name] or not hide_empty), key=lambda k: -totals[k]
    )
    thickness = 0.8 / len(counts)
    for position, (series, own) in enumerate(counts.items()):
        places = np.arange(len(names)) - 0.4 + (position + 0.5) * thickness
        widths = [own[name] for name in names]
        axes.barh(places, widths, thickness, label=_escape_dollars(series), color=_colour(position))
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.set_xlim(0, max(1, axes.get_xlim()[1]))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=2, frameon=False, fontsize=9)


def _colour(position: int) -> Any:
    return _COLOURS[position % len(_COLOURS)]


def _escape_dollars(name: str) -> str:
    """Escape the dollar signs in a label, since matplotlib would read them as a formula."""
    return name.replace("$", r"\$")


def _save(figure: Figure, path: Path, footnote: str) -> None:
    lines = "\n".join(fill(line, 130) for line in footnote.splitlines())
    figure.supxlabel(_escape_dollars(lines), fontsize=8, x=0.01, ha="left", color="0.3")
    figure.savefig(path, dpi=150)
