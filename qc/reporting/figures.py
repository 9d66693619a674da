"""How the labels change through a dialogue, as in ToM-BPD's Figure 2."""

import io

from qc.study.dataset import PROGRESS, Dataset

_MOST_LINES = 9
# Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
_COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#000000",
    "#999999",
    "#6b3e14",
)


def course_figure(data: Dataset, file_format: str, simulated: bool = False) -> bytes | None:
    """One panel for each field that has numbers. None if no field has."""
    if not data.course:
        return None
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(max(3.6 * len(data.course), 6), 3.9), layout="constrained")
    (panels,) = figure.subplots(1, len(data.course), squeeze=False)
    for axes, (field, series) in zip(panels, data.course.items(), strict=True):
        sizes = {label: sum(abs(v or 0) for v in values) for label, values in series.items()}
        shown = sorted(series, key=lambda label: -sizes[label])[:_MOST_LINES]
        labels = [label for label in series if label in shown]
        for label, colour, marker in zip(labels, _COLOURS, "osD^vP*Xh", strict=False):
            values = [float("nan") if value is None else value for value in series[label]]
            axes.plot(PROGRESS, values, color=colour, marker=marker, markersize=4, label=label)
        cut = f", the {_MOST_LINES} strongest" if len(series) > _MOST_LINES else ""
        axes.set_title(
            f"{field.capitalize()}{cut}{' (simulated)' * simulated}", fontsize=10, loc="left"
        )
        axes.set_xlabel("Progress through the dialogue (%)", fontsize=9)
        axes.set_ylabel(data.units[field], fontsize=9)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e5e5e5")
        if len(labels) > 1:
            place = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2)}
            axes.legend(ncols=2 + (len(data.course) == 1), fontsize=7, frameon=False, **place)
    drawn = io.BytesIO()
    # Without a date and random ids, the same data gives the same bytes.
    with matplotlib.rc_context({"svg.hashsalt": "tomkit", "pdf.fonttype": 42}):
        undated = {"Date" if file_format == "svg" else "CreationDate": None}
        figure.savefig(drawn, format=file_format, metadata=undated)
    return drawn.getvalue()
