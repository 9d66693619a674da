"""The tables of `infer eval persuasion`, for the terminal and for Markdown."""

from collections.abc import Mapping
from typing import Any

from annotate.output.tables import Table
from infer.cells import narrow_cell

MEASURES = {
    "desire_accuracy": "desire accuracy",
    "desire_macro_f1": "desire macro-F1",
    "strategy_accuracy": "strategy accuracy",
    "strategy_macro_f1": "strategy macro-F1",
}
BELIEF_TITLES = {"judge": "belief (judge)", "embedding_cosine": "belief cosine", None: "belief"}


def evaluation_tables(result: Mapping[str, Any]) -> list[Table]:
    """Return an evaluation's tables of scores, of differences between methods, and of timings."""
    titles = [*MEASURES.values(), BELIEF_TITLES[result["belief"]["measure"]]]
    return [
        Table(
            "scores",
            "Scores",
            ["method", *titles, "failed"],
            _score_rows(result),
            _score_notes(result),
        ),
        Table(
            "differences",
            f"{result['method']}, less each other method",
            ["method", *titles],
            [
                [gap["second"], *(narrow_cell(**gap[m], sign="+") for m in (*MEASURES, "belief"))]
                for gap in result["differences"]
                if gap["first"] == result["method"]
            ],
            ["The intervals are paired. One that holds 0 shows no difference."],
        ),
        Table(
            "seconds",
            "Seconds in each stage",
            ["method", "stage", "total", "model", "retrieval", "per turn", "cached"],
            _timing_rows(result),
            ["Replies from the cache take no time. To time them, use a new --run-dir."],
        ),
    ]


def _score_rows(result: Mapping[str, Any]) -> list[list[str]]:
    rows = []
    for name, method in result["methods"].items():
        cells = []
        for step in (method["desire"], method["strategy"]):
            cells.append(narrow_cell(step["accuracy"], step["ci95"], step["sd"]))
            cells.append(narrow_cell(step["macro_f1"], step["macro_f1_ci95"]))
        belief = method["belief"]
        cells.append(narrow_cell(belief["score"], belief["ci95"], belief["sd"]))
        rows.append([name, *cells, str(method["failed"])])
    return rows


def _score_notes(result: Mapping[str, Any]) -> list[str]:
    """Return the notes under the table of scores, which say what was scored and how."""
    turns = {step: result[step]["turns"] for step in ("desire", "strategy", "belief")}
    settings = result["settings"]
    lines = [
        f"{result['dataset']}: {turns['desire']:,} desires, {turns['strategy']:,} next strategies "
        f"and {turns['belief']:,} beliefs. Model: {result['model'] or 'none'}.",
        "Brackets are 95% intervals, from a jackknife by dialogue. A failed call counts as wrong.",
    ]
    if settings["runs"] > 1 and result["model"]:
        lines.append(
            f"Means ± standard deviations of {settings['runs']} runs at temperature "
            f"{settings['temperature']}."
        )
    if result["belief"]["measure"]:
        lines.append(belief_note(result["belief"]["measure"], result["belief"]["by"]))
    for name, method in result["methods"].items():
        steps = {step: method[step] for step in ("desire", "strategy")}
        if covered := [f"{s['coverage']:.0%} ({n})" for n, s in steps.items() if s["sources"]]:
            sources = " and ".join(sorted({x for s in steps.values() for x in s["sources"]}))
            lines.append(f"{name}: probabilities by {sources}; letters cover {', '.join(covered)}.")
        for step, known in steps.items():
            if name == "fused" and known["weights"]:
                weights = ", ".join(f"{part} {w:g}" for part, w in known["weights"].items())
                lines.append(f"fused: {step} weights, chosen on the base: {weights}.")
    return lines


def belief_note(measure: str, by: str) -> str:
    """Return a sentence that tells the reader how beliefs were scored."""
    if measure == "judge":
        return f"Beliefs were judged 1, 0.5 or 0 by {by}."
    return f"Belief cosine is an embedding score ({by}), not the paper's accuracy; see --judge."


def _timing_rows(result: Mapping[str, Any]) -> list[list[str]]:
    rows = []
    for name, method in result["methods"].items():
        for stage, spent in method["seconds"].items():
            model, retrieval = spent.get("model", 0), spent.get("retrieval", 0)
            total = model + retrieval + spent.get("fitted", 0)
            each = f"{total / result['turns'] / method['runs']:.4f}"
            cells = [f"{seconds:.2f}" for seconds in (total, model, retrieval)]
            cells += ["" if stage in ("setup", "tuning") else each, f"{spent.get('cached', 0):,}"]
            rows.append([name, stage, *cells])
    return rows
