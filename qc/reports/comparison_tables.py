"""The tables of a comparison round."""

from collections.abc import Iterator, Sequence

from annotate.output.phrases import counted
from annotate.output.tables import Cell, PValue, Table, with_interval
from qc.reports.sections.comparison_rounds import ComparisonRound
from qc.stats.sign_flips import least_dialogues

Rows = list[Sequence[Cell]]
_MOST_ROWS = 40
_LEAST = least_dialogues()
_FEW = f"With under {_LEAST} dialogues there is no interval, and p cannot be below 0.05."


def comparison_tables(number: int, found: ComparisonRound) -> Iterator[Table]:
    """Each title names the systems, since a table may be published by itself."""
    key, against = f"comparison-{number}", " against ".join(found.systems)
    rows: Rows = [(d.title, d.win, d.tie, d.lose) for d in found.dimensions]
    notes = [
        f"Shares of {counted(found.judgements, 'judgement')} on {counted(found.turns, 'turn')} of "
        f"{counted(found.dialogues, 'dialogue')}. Every turn weighs the same, and a win is for "
        f"{found.systems[0]}. Brackets are 95% intervals."
    ]
    columns = ("Dimension", "Win", "Tie", "Lose")
    yield Table(key, f"Wins, ties and losses: {against}", columns, rows, notes)

    rows = [
        (d.title, d.difference, PValue(d.p), _mark(d.p), PValue(d.p_holm)) for d in found.dimensions
    ]
    notes = [
        "Lead: wins less losses. p: two-sided, from flipping the sign of whole dialogues; "
        "† below 0.1, ‡ below 0.05. Holm p: corrected for the number of dimensions.",
        *[_FEW] * (found.dialogues < _LEAST),
    ]
    names = ("Dimension", "Lead", "p", "Mark", "Holm p")
    yield Table(f"{key}-tests", f"Significance: {against}", names, rows, notes)
    yield from _scenarios(key, against, found)
    yield from _judges(key, against, found)
    rows = list(found.left_out.items())
    title = f"Rows that were never sent: {against}"
    yield Table(f"{key}-left-out", title, ("Reason", "Rows"), rows)


def _scenarios(key: str, against: str, found: ComparisonRound) -> Iterator[Table]:
    each = [(scenario, d) for scenario in found.scenarios for d in scenario.dimensions]
    rows: Rows = [(s.name, d.title, d.difference, PValue(d.p), PValue(d.p_holm)) for s, d in each]
    sizes = ", ".join(f"{s.name} {s.dialogues:,}" for s in found.scenarios)
    notes = [f"Dialogues: {sizes}. Holm p: corrected for all {len(rows)} rows."]
    notes += [_FEW] * any(s.dialogues < _LEAST for s in found.scenarios)
    columns = ("Scenario", "Dimension", "Lead", "p", "Holm p")
    title = f"By scenario: {against}"
    yield Table(f"{key}-scenarios", title, columns, rows, notes, len(rows) > _MOST_ROWS)
    rows = [(s.name, d.title, s.dialogues, s.turns, d.win, d.tie, d.lose) for s, d in each]
    names = ("Scenario", "Dimension", "Dialogues", "Turns", "Win", "Tie", "Lose")
    title = f"Wins, ties and losses by scenario: {against}"
    yield Table(f"{key}-scenario-shares", title, names, rows, detail=True)


def _judges(key: str, against: str, found: ComparisonRound) -> Iterator[Table]:
    rows: Rows = [
        (a.measured, a.shared_items, a.percent.value, a.gwet_ac1, a.fleiss_kappa)
        for a in found.agreement.values()
        if a.shared_items
    ]
    note = "On win, tie or lose, in the turns that two or more judged."
    columns = ("Dimension", "Turns", "Agree", "AC1", "Kappa")
    title = f"Agreement between judges: {against}"
    yield Table(f"{key}-agreement", title, columns, rows, [note], plotted=3)
    rows = [
        (
            *(j.name, j.turns, j.ties, j.difference, j.first_position),
            None if j.median_seconds is None else round(j.median_seconds),
        )
        for j in found.judges
    ]
    note = (
        "Over all dimensions. First: of the choices that are no tie, the share for response A; "
        f"0.5 is no bias, and all judges together have {with_interval(found.first_position)}. "
        "Sec: median seconds for a turn."
    )
    names = ("Judge", "Turns", "Ties", "Lead", "First", "Sec")
    yield Table(f"{key}-judges", f"Judges: {against}", names, rows, [note])


def _mark(p: float) -> str:
    """Those of TTBYS's Table VIII."""
    return "‡" if p < 0.05 else "†" if p < 0.1 else ""
