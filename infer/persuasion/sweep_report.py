"""The tables and plots of `infer sweep`, which scores a method under different settings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from annotate.output.files import replacing
from annotate.output.tables import Table
from infer.cells import narrow_cell
from infer.persuasion.evaluation_report import BELIEF_TITLES, belief_note

_STEPS = {"alpha": "desire", "beta": "strategy"}


def sweep_tables(result: Mapping[str, Any]) -> list[Table]:
    tables, measures = [], _measures(result)
    for setting, rows in result["sweeps"].items():
        notes = [
            f"{_describe_sweep(result)}. Brackets are 95% intervals, from a jackknife by dialogue."
        ]
        if setting in _STEPS:
            title = f"{_STEPS[setting].capitalize()} accuracy by {setting}, the model's weight"
            header = [setting, "held out", "test"]
            cells = [
                [f"{r['value']:.1f}", narrow_cell(**r["held_out"]), narrow_cell(**r["test"])]
                for r in rows
            ]
            constant = result["majority"][f"{_STEPS[setting]}_accuracy"]
            cells.append(["majority", "", narrow_cell(**constant)])
        else:
            size = setting == "size"
            title = "By the size of the base" if size else "With and without summaries"
            header = ["dialogues", "experiences"] if size else ["summaries", "held out"]
            header += measures.values()
            cells = [
                [str(r["value"]), f"{r['experiences']:,}" if size else narrow_cell(**r["held_out"])]
                + [narrow_cell(**r[measure]) for measure in measures]
                for r in rows
            ]
            cells.append(
                ["majority", "", *(narrow_cell(**result["majority"][m]) for m in measures)]
            )
            if result["belief"]["measure"]:
                notes.append(belief_note(**result["belief"]))
        if setting in result["chosen"]:
            by = "" if setting in _STEPS else ", by the mean of desire and strategy accuracy"
            notes.append(
                f"Chosen on {result['settings']['held_out_turns']:,} held-out turns of the "
                f"base{by}: --{setting} {result['chosen'][setting]}"
            )
        tables.append(Table(setting, title, header, cells, notes))
    return tables


def plot_sweeps(result: Mapping[str, Any], folder: Path) -> list[Path]:
    """Save a PNG plot for each setting that was varied, and return their paths."""
    from matplotlib.figure import Figure

    paths = []
    for setting, rows in result["sweeps"].items():
        columns = 1 if setting in _STEPS else len(_measures(result))
        if setting == "size" and "alpha" in rows[0]:
            columns += len(_STEPS)  # A panel of accuracy by weight, for alpha and for beta.
        figure = Figure(figsize=(max(7, 3.4 * columns), 4), layout="constrained")
        panels = list(figure.subplots(1, columns, squeeze=False)[0])
        if setting in _STEPS:
            _plot_weights(panels[0], setting, rows, result)
        else:
            _plot_variants(panels, setting, rows, result)
        figure.suptitle(_describe_sweep(result), fontsize=9, parse_math=False, wrap=True)
        paths.append(folder / f"{setting}.png")
        with replacing(paths[-1]) as partial:
            figure.savefig(partial, format="png", dpi=130)
    return paths


def _plot_weights(panel: Any, setting: str, rows: Sequence[Any], result: Mapping[str, Any]) -> None:
    weights = [row["value"] for row in rows]
    for key, label in {"test": "test", "held_out": "held out, in the base"}.items():
        values, low, high = _series([row[key] for row in rows])
        panel.plot(weights, values, marker="o", label=label)
        panel.fill_between(weights, low, high, alpha=0.15)
    panel.axvline(result["chosen"][setting], color="C1", linestyle=":", label="chosen")
    step = _STEPS[setting]
    _decorate_panel(
        panel, f"{setting}, the model's weight", f"{step} accuracy", result, f"{step}_accuracy"
    )


def _plot_variants(
    panels: Sequence[Any], setting: str, rows: Sequence[Any], result: Mapping[str, Any]
) -> None:
    measures, size = _measures(result), setting == "size"
    names = [str(row["value"]) for row in rows] if size else ["with", "without"]
    for panel, (measure, title) in zip(panels, measures.items(), strict=False):
        values, low, high = _series([row[measure] for row in rows])
        panel.plot(names, values, "o-" if size else "o", label="test")
        panel.vlines(names, low, high)
        panel.margins(x=0.25)
        _decorate_panel(
            panel, "dialogues in the base" if size else "summaries", title, result, measure
        )
    for panel, (weight, step) in zip(panels[len(measures) :], _STEPS.items(), strict=False):
        for row in rows:
            values = _series(row[weight])[0]
            weights = [position / (len(values) - 1) for position in range(len(values))]
            panel.plot(weights, values, marker=".", label=f"{row['value']} dialogues")
        _decorate_panel(panel, weight, f"{step} accuracy", result, f"{step}_accuracy")


def _decorate_panel(
    panel: Any, across: str, up: str, result: Mapping[str, Any], measure: str
) -> None:
    """Add the majority baseline, the axis labels and the legend to a plot."""
    if (constant := result["majority"][measure]["value"]) is not None:
        panel.axhline(constant, color="grey", linestyle="--", label="majority, on test")
    panel.set(xlabel=across, ylabel=up)
    below = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.16)}
    panel.legend(fontsize=8, ncols=2, frameon=False, **below)


def _series(entries: Sequence[Mapping[str, Any]]) -> tuple[list[float], ...]:
    """Split scores into three lists to plot: values, and their intervals' lower and upper ends.

    A missing number becomes NaN, which leaves a gap.
    """
    gap = float("nan")
    points = [
        (gap if e["value"] is None else e["value"], *(e["ci95"] or (gap, gap))) for e in entries
    ]
    return tuple(list(column) for column in zip(*points, strict=True))


def _measures(result: Mapping[str, Any]) -> dict[str, str]:
    titles = {"desire_accuracy": "desire accuracy", "strategy_accuracy": "strategy accuracy"}
    measure = result["belief"]["measure"]
    return titles | ({"belief": BELIEF_TITLES[measure]} if measure else {})


def _describe_sweep(result: Mapping[str, Any]) -> str:
    return f"{result['method']} with {result['model'] or 'no model'} on {result['dataset']}"
