"""What the report says of a comparison round: its conclusions, advice, methods and tables."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from annotate.output.phrases import counted, listed
from annotate.output.tables import Cell, PValue, Table, number, p_value, with_interval
from qc.reports.phrases import points
from qc.reports.sections.comparison_rounds import ComparisonRound, WinsAndLosses
from qc.stats.sign_flips import least_dialogues

Rows = list[Sequence[Cell]]
_MOST_ROWS = 40
_LEAST = least_dialogues()
_FEW = f"With under {_LEAST} dialogues there is no interval, and p cannot be below 0.05."
"""The note under a table whose dialogues are too few for a significance test."""
_LEVEL = 0.05
"""The p-value below which one system's lead over another counts as significant."""
_LOW_AC1 = 0.4
"""The mean AC1 below which the report warns that judges agree little."""


def comparison_summary(found: ComparisonRound) -> str:
    """Return one sentence on which of two systems the judges prefer, and on which dimensions.

    A lead is named only if it is significant after the correction for several dimensions.
    """
    first, second = found.systems
    if not found.judgements:
        return f"There is no judgement yet of {first} against {second}."
    if found.dialogues < (least := least_dialogues(len(found.dimensions))):
        return (
            f"It is too early to compare {first} with {second}: a verdict needs at least "
            f"{least} dialogues, and judges have seen {found.dialogues}."
        )
    better, worse = (
        [d.title for d in _clear(found) if sign * (d.difference.value or 0) > 0] for sign in (1, -1)
    )
    if not better and not worse:
        return f"No difference between {first} and {second} is established."
    if not better:
        return f"Judges prefer {second} to {first} on {listed(worse)}."
    rest = f", and {second} on {listed(worse)}" if worse else ""
    return f"Judges prefer {first} to {second} on {listed(better)}{rest}."


def comparison_details(found: ComparisonRound) -> Iterator[str]:
    """Yield the sentences after a comparison's summary: its size, leads, agreement and cautions."""
    if found.judgements:
        yield (
            f"In the round {found.name}, {counted(len(found.judges), 'judge')} compared "
            f"{counted(found.turns, 'turn')} of {counted(found.dialogues, 'dialogue')}."
        )
        yield from _leads(found)
        yield from _about_judges(found)
    if found.separate_turns:
        yield (
            f"In {counted(found.separate_turns, 'turn')} the responses come from separate chats, "
            "so what the person had said differs too."
        )
    yield from (f"Note that {caution}." for caution in found.cautions)
    if found.open_tasks:
        yield f"The figures will change: judges have {counted(found.open_tasks, 'task')} left."
    if found.unjudged_tasks:
        yield (
            "Skips, opt-outs, withdrawals and answers that do not count leave "
            f"{counted(found.unjudged_tasks, 'task')} without a judgement."
        )
    if found.flagged:
        yield f"Judges flagged {found.flagged:,} of their judgements, and those count too."


def comparison_steps(found: ComparisonRound, command: Callable[[str], str]) -> Iterator[str]:
    """Yield advice on what to do next in a comparison round."""
    if found.open_tasks:
        yield (
            f"Let the judges finish {found.name}, and collect their answers: "
            f"{command('annotate pull')}. Stopping once a lead looks significant overstates it."
        )
    elif found.judgements and not _ac1(found):
        add = command("annotate push comparison FILE FILE --annotators A,B --round NAME")
        yield f"To measure agreement, have two people judge the same turns: {add}."
    if leaning := _leaning(found):
        yield f"Ask {listed(leaning)} to read both responses before choosing."
    if found.judgements and not found.open_tasks and not _clear(found):
        yield "Add dialogues before turns or judges: the test counts each dialogue once."


def comparison_methods(found: ComparisonRound) -> Iterator[str]:
    """Yield the methods paragraph's sentences on a comparison round."""
    if not found.judgements:
        return
    yield (
        f"The responses of {' and '.join(found.systems)} at {counted(found.turns, 'turn')} of "
        f"{counted(found.dialogues, 'dialogue')} were compared by "
        f"{counted(len(found.judges), 'judge')} ({counted(found.judgements, 'judgement')}) on "
        f"{listed(d.title for d in found.dimensions)}, with ties allowed. The systems were "
        "unnamed, and their sides were drawn at random for each turn and judge."
    )
    if found.separate_turns:
        yield f"At {found.separate_turns:,} of the turns, each response followed its own history."
    if left := sum(found.left_out.values()):
        yield f"Of the transcripts' rows, {left:,} were left out."
    yield (
        "Judgements were averaged within each turn. Wins less losses were tested, two-sided, by "
        "flipping the sign of whole dialogues, with Holm's correction over the dimensions; their "
        "95% intervals invert that test, and those of shares come from the jackknife over "
        "dialogues."
    )
    if ac1 := _ac1(found):
        yield f"The judges' mean Gwet's AC1 was {number(fmean(ac1))}."
    if found.first_position.value is not None:
        share = found.first_position.value
        yield f"The response shown first got {share:.0%} of the choices that were no tie."


def _clear(found: ComparisonRound) -> list[WinsAndLosses]:
    """Return the dimensions on which one system's lead is significant after Holm's correction."""
    return [d for d in found.dimensions if d.p_holm < _LEVEL]


def _ac1(found: ComparisonRound) -> list[float]:
    """Return the judges' AC1 for each dimension on which it is defined."""
    values = (each.shown("gwet_ac1").value for each in found.agreement.values())
    return [value for value in values if value is not None]


def _leads(found: ComparisonRound) -> Iterator[str]:
    """Yield a sentence on each significant lead, and then name the dimensions that are
    not settled.
    """
    clear = _clear(found)
    for d in clear:
        yield (
            f"{d.title}: {found.systems[0]} wins {d.win.value:.0%} and loses {d.lose.value:.0%}, "
            f"a difference of {points(d.difference)}; corrected p {p_value(d.p_holm)}."
        )
    rest = [d for d in found.dimensions if d not in clear]
    if near := [d.title for d in rest if d.p < _LEVEL]:
        yield (
            f"On {listed(near)}, p is below {_LEVEL} only before the correction for "
            f"{len(found.dimensions)} dimensions."
        )
    unclear = [d.title for d in rest if d.p >= _LEVEL]
    if unclear and found.dialogues >= least_dialogues():
        yield f"Not settled: {listed(unclear)}. That does not show that the systems are equal."


def _about_judges(found: ComparisonRound) -> Iterator[str]:
    """Yield sentences on how well the judges agree, and whether they favour the first response."""
    if ac1 := _ac1(found):
        low = ", so one judgement alone says little" if fmean(ac1) < _LOW_AC1 else ""
        yield f"The judges' agreement is a mean AC1 of {number(fmean(ac1))}{low}."
    else:
        yield "No turn has two judges, so their agreement is unknown."
    first = found.first_position
    if first.value is not None:
        text = f"Response A got {first.value:.0%} of the choices that were no tie"
        if first.surely_above(0.5) or first.surely_below(0.5):
            text += ": position sways the judges. Sides are random, so that favours neither system"
        yield f"{text}."


def _leaning(found: ComparisonRound) -> list[str]:
    """Return the judges who pick the response on one side clearly more than 60% of the time."""
    return [
        judge.name
        for judge in found.judges
        if judge.first_position.surely_above(0.6) or judge.first_position.surely_below(0.4)
    ]


def comparison_tables(position: int, found: ComparisonRound) -> Iterator[Table]:
    """Yield the tables of one comparison round: wins, significance, scenarios and judges.

    Each title names the two systems, since a table may be published by itself.
    """
    key, against = f"comparison-{position}", " against ".join(found.systems)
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
    ]
    if found.dialogues < _LEAST:
        notes.append(_FEW)
    names = ("Dimension", "Lead", "p", "Mark", "Holm p")
    yield Table(f"{key}-tests", f"Significance: {against}", names, rows, notes)
    yield from _scenarios(key, against, found)
    yield from _judges(key, against, found)
    rows = list(found.left_out.items())
    title = f"Rows that were never sent: {against}"
    yield Table(f"{key}-left-out", title, ("Reason", "Rows"), rows)


def _scenarios(key: str, against: str, found: ComparisonRound) -> Iterator[Table]:
    """Yield a comparison's tables of leads and of wins, ties and losses for each scenario."""
    each = [(scenario, d) for scenario in found.scenarios for d in scenario.dimensions]
    rows: Rows = [(s.name, d.title, d.difference, PValue(d.p), PValue(d.p_holm)) for s, d in each]
    sizes = ", ".join(f"{s.name} {s.dialogues:,}" for s in found.scenarios)
    notes = [f"Dialogues: {sizes}. Holm p: corrected for all {len(rows)} rows."]
    if any(s.dialogues < _LEAST for s in found.scenarios):
        notes.append(_FEW)
    columns = ("Scenario", "Dimension", "Lead", "p", "Holm p")
    title = f"By scenario: {against}"
    yield Table(f"{key}-scenarios", title, columns, rows, notes, len(rows) > _MOST_ROWS)
    rows = [(s.name, d.title, s.dialogues, s.turns, d.win, d.tie, d.lose) for s, d in each]
    names = ("Scenario", "Dimension", "Dialogues", "Turns", "Win", "Tie", "Lose")
    title = f"Wins, ties and losses by scenario: {against}"
    yield Table(f"{key}-scenario-shares", title, names, rows, detail=True)


def _judges(key: str, against: str, found: ComparisonRound) -> Iterator[Table]:
    """Yield a comparison's table of agreement between judges, and its table of each judge."""
    rows: Rows = [
        (a.measured, a.shared_items, a.percent.value, a.shown("gwet_ac1"), a.shown("fleiss_kappa"))
        for a in found.agreement.values()
        if a.shared_items
    ]
    note = "On win, tie or lose, in the turns that two or more judged."
    columns = ("Dimension", "Turns", "Agree", "AC1", "Kappa")
    title = f"Agreement between judges: {against}"
    yield Table(f"{key}-agreement", title, columns, rows, [note], plotted=3)
    rows = [
        (
            j.name,
            j.turns,
            j.ties,
            j.difference,
            j.first_position,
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
    """Return the significance mark for a p-value: ‡ below 0.05, † below 0.1, and otherwise none."""
    return "‡" if p < 0.05 else "†" if p < 0.1 else ""
