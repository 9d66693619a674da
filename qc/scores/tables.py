"""The tables of `qc score`, for the terminal, the page and the CSV file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, replace

from annotate.output.tables import Cell, Table
from qc.scores.results import FieldScore, RunScore, ScoreResult, WrongTurn
from schemas.estimates import Estimate

Rows = Iterable[Sequence[Cell]]
_CONFUSIONS_SHOWN = 3
_MEASURES = {"micro_f1": "micro-F1", "exact": "scores exact", "error": "mean absolute error"}
_POOLED = "`annotate calibrate` and `annotate status` go by micro-F1 and by scores exact."


def score_tables(result: ScoreResult) -> list[Table]:
    """Return the tables of `qc score` that have rows, with the main table of scores first."""
    scores = {
        key: [run.fields[key] for run in result.runs if key in run.fields] for key in result.fields
    }
    several = any(len(own) > 1 for own in scores.values())

    def table(
        title: str, columns: str, rows_of: Callable[[FieldScore], Rows], *notes: str
    ) -> Table:
        """Build a table in which each field and run has a heading row above its rows from
        `rows_of`.
        """
        names, rows = columns.split(","), list[Sequence[Cell]]()
        for key, own in scores.items():
            for score in own:
                if found := [(f"  {first}", *rest) for first, *rest in rows_of(score)]:
                    heading = f"{key} in {score.run}" if several else key
                    rows += [(heading, *[None] * (len(names) - 1)), *found]
        return Table("", title, names, rows, notes)

    calibrated = [(key, f.run, f.calibration) for key in scores for f in scores[key]]
    errors = (
        f"{key} in {run}: expected error {c.expected_error:.3f}, Brier score {c.brier:.3f}."
        for key, run, c in calibrated
        if c
    )
    scales = any("exact" in score.measures for score in result.fields.values())
    on_scales = (
        ["An item of a scale counts where it is scored above the lowest level."] if scales else []
    )
    pooled = [_POOLED] if any(score.measures for score in result.fields.values()) else []
    less_needed = [
        table("Commonest confusions", "Accepted,Drafted,Turns", _confusions),
        table("Confidence", "Mean confidence,Wholly right,Turns", _bins, *errors),
    ]
    tables = [
        _main(result, scores),
        table("Paired with the first run, turn by turn", "Run,Turns,Difference", _leads),
        table("Other measures", "Measure,Score,Constant", _measures, *pooled),
        table("Each label", "Label,Accepted,Precision,Recall", _labels, *on_scales),
        *(replace(one, detail=several) for one in less_needed),
    ]
    return [one for one in tables if one.rows]


def answers(result: ScoreResult) -> Iterator[str]:
    """Yield a sentence for each field on how its best run compares with a constant answer."""
    for key in result.fields:
        own = [run.fields[key] for run in result.runs if key in run.fields]
        best = max(own, key=lambda score: score.gain.value or 0)
        lead = "clearly above" if best.gain.surely_above(0) else "not clearly different from"
        if best.gain.surely_below(0):
            lead = "clearly below"
        elif best.gain.ci95 is None:
            lead = "from too few dialogues to compare with"
        highest = "highest, " if len(own) > 1 else ""
        yield (
            f"{key}: {best.run} scores {highest}{best.score.value:.2f}, "
            f"which is {lead} a constant's {best.baseline.value:.2f}."
        ) + "".join(f" The rule “{name}” scores {e.value:.2f}." for name, e in _rules(best))


def _rules(score: FieldScore) -> Iterator[tuple[str, Estimate]]:
    """Yield the name and score of each simple rule, besides a constant, that a run must beat."""
    if score.same_as_before:
        yield "same as before", score.same_as_before
    if score.turn_before:
        yield "the turn before", score.turn_before


def wrong_table(result: ScoreResult) -> Table:
    """Return the table with a row for each wrong draft, for the CSV file."""
    columns = [field.name for field in fields(WrongTurn)]
    rows = [[getattr(wrong, column) for column in columns] for wrong in result.wrong]
    return Table("wrong", "Wrong turns", columns, rows)


def _main(result: ScoreResult, scores: dict[str, list[FieldScore]]) -> Table:
    """Return the table of each run's score, its gain over a constant and its cost, by field."""
    runs, rows = {run.run: run for run in result.runs}, list[Sequence[Cell]]()
    for key, own in scores.items():
        rows.append((key, None, None, None, None))
        rows += [(f"  {f.run}", f.turns, f.score, f.gain, _price(runs[f.run])) for f in own]
        if len({f.baseline for f in own}) == 1:
            rows.append(("  a constant", own[0].turns, own[0].baseline, None, None))
            rows += [(f"  {name}", own[0].turns, e, None, None) for name, e in _rules(own[0])]
    notes = [
        "A score is a mean over turns. "
        + "; ".join(f"{key}: {f.metric}" for key, f in result.fields.items())
        + ".",
        "A constant is the best answer that is the same at every turn. Brackets are 95% intervals.",
    ]
    notes += [
        f"{run.run} paid for {run.tokens_per_turn:,.0f} tokens a turn, all fields together"
        f"{', at an unknown price' if run.cost_per_turn is None else ''}. "
        "Stored replies cost it nothing."
        for run in result.runs
        if run.tokens_per_turn
    ]
    columns = ("Field and run", "Turns", "Score", "Over constant", "Cost a turn")
    return Table("scores", "Pre-tags against the accepted labels", columns, rows, notes)


def _price(run: RunScore) -> str | None:
    """Return a run's cost for each turn as text in dollars, or None if it is not known."""
    if run.cost_per_turn is None:
        return None
    return "$" + f"{run.cost_per_turn:.5f}".rstrip("0").rstrip(".")


def _leads(score: FieldScore) -> Iterator[Sequence[Cell]]:
    """Yield the table row with a run's difference from the first run, if they were compared."""
    if first := score.against:
        yield f"less {first.run}", first.turns, first.difference


def _measures(score: FieldScore) -> Iterator[Sequence[Cell]]:
    """Yield a table row for each extra measure, such as macro-F1, with the constant's score."""
    if score.macro_f1 and score.baseline_macro_f1:
        yield "macro-F1", score.macro_f1, score.baseline_macro_f1.value
    if score.on_changes and score.on_changes.value is not None:
        yield "score where the value changed", score.on_changes, None
    for name, measure in score.measures.items():
        yield _MEASURES[name], measure.score, measure.baseline.value


def _labels(score: FieldScore) -> Rows:
    """Return a table row for each label, with its accepted count, precision and recall."""
    return [(n, s.accepted, s.precision, s.recall) for n, s in score.labels.items()]


def _confusions(score: FieldScore) -> Rows:
    """Return table rows for a run's commonest mistakes: the accepted label, the draft and the
    count.
    """
    return [tuple(confusion.values()) for confusion in score.confusions[:_CONFUSIONS_SHOWN]]


def _bins(score: FieldScore) -> Rows:
    """Return a table row for each range of confidence, with the share of its drafts that were
    right.
    """
    bins = score.calibration.bins if score.calibration else []
    return [(f"{b['confidence']:.2f}", b["right"], int(b["turns"])) for b in bins]
