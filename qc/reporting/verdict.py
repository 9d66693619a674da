"""The report's conclusions and advice, in plain sentences."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from annotate.cli.console import command_for, counted
from qc.reporting import comparison_words, phrases
from qc.reporting.contents import Gate, Report, SchemeReport
from qc.reporting.phrases import RELIABLE, UNMEASURED, UNRELIABLE, UNSETTLED, listed, number, points
from qc.stats.agreement import Agreement
from qc.study.judgements import BLIND, PREFILLED, WORK_TITLES

SIMULATED = "SIMULATED STUDY: no person made these labels, and the figures say nothing of people."
FLAG_TITLES = {
    "rubber_stamping": "rubber-stamping",
    "noisy": "noisy",
    "rushing": "rushing",
    "drifting": "drifting",
}
_LEADS = {
    RELIABLE: "Reliable",
    UNSETTLED: "Not settled by the data so far",
    UNRELIABLE: "Not reliable",
}
_NAMED = 6
_SMALL_EFFECT = 0.1
_LEAST_MIX_UPS = 3


def verdict(report: Report) -> list[str]:
    """The first sentence sums up the others."""
    judged = _judged(report)
    lines = [_summary(report, judged)] if report.fields or not report.comparisons else []
    for level, lead in _LEADS.items():
        if own := [(n, f) for n, f in judged.items() if phrases.standing(f) == level]:
            shown = [f"{n} ({_figure(f)})" for n, f in own[:_NAMED]]
            more = [f"{len(own) - _NAMED} more"] if len(own) > _NAMED else []
            lines.append(f"{lead}: {listed(shown + more)}.")
    for name, each in judged.items():
        if phrases.standing(each) == UNMEASURED:
            lines.append(f"Not measured: {name}, because {each.coefficient().why}.")
    if seen := [
        name for name, each in judged.items() if each.work == PREFILLED and each.shared_items
    ]:
        lines.append(
            f"The figures for {listed(seen)} come from pre-filled work, where annotators can "
            "agree just by leaving the same pre-tag alone."
        )
    if not report.ratings and (written := [n for n, f in report.fields.items() if f.wording]):
        lines.append(f"This says nothing of {listed(written)}: sentences need a rating round.")
    for rated in report.ratings:
        ac1 = "undefined" if rated.mean_ac1 is None else number(rated.mean_ac1)
        lines.append(
            f"In the round {rated.name}, {counted(rated.raters, 'rater')} gave the {rated.scheme} "
            f"labels a mean score of {number(rated.mean_score)}, with a mean AC1 of {ac1}."
        )
    for person in (person for person in report.annotators if person.flags):
        evidence = "; ".join(f"{FLAG_TITLES[flag]} ({why})" for flag, why in person.flags.items())
        lines.append(f"{person.name} in {person.scheme}: {evidence}.")
    lines += [line for name, each in report.schemes.items() for line in _anchoring(name, each)]
    for compared in reversed(report.comparisons):
        lines += [comparison_words.summary(compared), *comparison_words.details(compared)]
    return [*lines, *([_gate(report.gate)] if report.gate else [])]


def next_steps(report: Report, folder: Path, exclude: Sequence[str], anonymous: bool) -> list[str]:
    if report.layout != "workspace":
        return list(_table_steps(report))

    def command(words: str, *arguments: object) -> str:
        return f"`{command_for(words, folder, *arguments)}`"

    judging = [
        s for compared in report.comparisons for s in comparison_words.steps(compared, command)
    ]
    judging = list(dict.fromkeys(judging))
    if report.comparisons and not report.fields:
        return judging
    if not report.fields:
        return [
            f"Send out work: {command('annotate push correction --annotators A,B --blind 0.2')}."
        ]
    steps = []
    poor = {p.name for p in report.annotators if p.flags.keys() & {"rubber_stamping", "noisy"}}
    leave_out = (
        ()
        if anonymous or not (poor or exclude)
        else ("--exclude", ",".join(sorted({*poor, *exclude})))
    )
    if poor:
        steps.append(
            f"Retrain {listed(sorted(poor))}, and see the figures without them: "
            f"{command('qc report', *leave_out)}."
        )
    if others := {person.name for person in report.annotators if person.flags} - poor:
        steps.append(
            f"Read some recent answers of {listed(sorted(others))}, and ask about workload."
        )
    for name, each in report.schemes.items():
        steps += _rewrites(report, name, each)
    active = [each for each in report.schemes.values() if each.record.turns]
    levels = {phrases.standing(each) for each in _judged(report).values()}
    if any(not each.record.blind_dialogues for each in active) or levels & {UNSETTLED, UNMEASURED}:
        more = "annotate push correction --annotators A,B --round second --blind 0.5 --overlap 2"
        steps.append(f"Have more dialogues labelled blind by two people: {command(more)}.")
    if disputes := sum(each.record.open_disputes for each in active):
        send = command("annotate push adjudication --annotators A")
        steps.append(f"Settle {counted(disputes, 'open dispute')}: {send}.")
    elif any(each.record.accepted < each.record.turns for each in active):
        steps.append(f"Accept the labels: {command('qc accept', *leave_out)}.")
    return (steps or [f"Check the labels against the rules: {command('qc audit')}."]) + judging


def _judged(report: Report) -> dict[str, Agreement]:
    """Agreeing to edit a sentence, or on its rating, is no measure of the label itself."""
    return {n: f for n, f in report.fields.items() if not f.wording and f.work != "rating"}


def _summary(report: Report, judged: dict[str, Agreement]) -> str:
    levels = [phrases.standing(each) for each in judged.values()]
    if not levels:
        lack = (
            "no annotator has labelled a turn" if report.ratings else "nobody has labelled a turn"
        )
        return f"There is no agreement on labels to report yet: {lack}."
    if set(levels) == {UNMEASURED}:
        return "Whether the labels can be trusted is unknown: agreement cannot be measured."
    if low := levels.count(UNRELIABLE):
        share = f" on {low} of {len(levels)} fields" if len(levels) > 1 else ""
        return f"The labels cannot be trusted yet: agreement is too low{share}."
    if set(levels) != {RELIABLE}:
        return "It is too early to say whether the labels can be trusted."
    if any(each.work == PREFILLED for each in judged.values()):
        return "Annotators agree, but only blind work can show that the labels are reliable."
    if any(each.skew for each in judged.values()):
        return "Annotators agree, but mostly on one dominant label: read the label shares."
    if any(person.flags for person in report.annotators):
        return "Agreement is high enough, but some annotators' work needs a look."
    return "Agreement is high enough to trust the labels."


def _figure(agreement: Agreement) -> str:
    work = f", {WORK_TITLES[agreement.work]}" if agreement.work else ""
    return phrases.headline(agreement) + work


def _anchoring(name: str, scheme: SchemeReport) -> Iterator[str]:
    found, rest = scheme.anchoring, scheme.anchoring_without_flagged
    if found is None:
        if scheme.prefilled:
            yield f"How far the {name} pre-tags sway people is unknown: nobody labelled blind."
        return
    effect = found.overall.difference
    if effect.ci95 is None:
        yield f"Too few {name} dialogues are blind to tell how far the pre-tags sway people."
        return
    lead = f"The {name} pre-tags sway annotators"
    if not found.found:
        small = effect.surely_below(_SMALL_EFFECT)
        lead = f"No anchoring shows in {name}" + (
            "" if small else ", but the data cannot rule it out"
        )
    text = f"{lead}: seeing a pre-tag changes agreement with it by {points(effect)}"
    if rest and rest.overall.difference.value is not None:
        text += f", and by {points(rest.overall.difference)} without rubber-stampers"
    yield text + ("." if found.randomised else "; the two groups were not drawn at random.")


def _gate(gate: Gate) -> str:
    if gate.passed:
        return f"Every field and annotator reaches an AC1 of {gate.min_ac1:g}."
    fields = [f"{n} ({'undefined' if v is None else number(v, 3)})" for n, v in gate.fields.items()]
    people = [
        f"{name} ({', '.join(f'{field} {number(v, 3)}' for field, v in own.items())})"
        for name, own in gate.annotators.items()
    ]
    parts = [
        f"{t} {listed(n)}" for t, n in (("the fields", fields), ("the annotators", people)) if n
    ]
    return f"Short of an AC1 of {gate.min_ac1:g}: {'; '.join(parts) or 'nothing was measured'}."


def _rewrites(report: Report, name: str, scheme: SchemeReport) -> Iterator[str]:
    for field in {**scheme.blind, **scheme.prefilled}:
        own = report.fields[field]
        value = own.coefficient().value
        if own.wording or value is None or value >= phrases.bar(own):
            continue
        worst = next((mix for mix in scheme.mix_ups if mix.field == field), None)
        if worst and worst.times >= _LEAST_MIX_UPS:
            yield (
                f"Rewrite “{worst.labels[0]}” and “{worst.labels[1]}” in {name}/tutorial.md: "
                f"they are mixed up in {worst.times} of {worst.disagreements} disagreements "
                f"on {field}."
            )
        elif phrases.standing(own) == UNRELIABLE and own.work == BLIND:
            yield f"Go through the disagreements on {field}, and sharpen it in {name}/tutorial.md."


def _table_steps(report: Report) -> Iterator[str]:
    weak = {n: f for n, f in report.fields.items() if phrases.standing(f) != RELIABLE}
    for name, each in list(weak.items())[:_NAMED]:
        if phrases.standing(each) != UNRELIABLE:
            yield f"Have more items rated by two or more people, to settle {name}."
        labels = list(each.shares)
        cells = [
            (count, labels[a], labels[b])
            for a, row in enumerate(each.confusion or ())
            for b, count in enumerate(row)
            if a < b
        ]
        if cells and (worst := max(cells))[0] >= _LEAST_MIX_UPS:
            yield (
                f"Sharpen the definitions of “{worst[1]}” and “{worst[2]}” in {name}: they make up "
                f"{worst[0]:,} of {sum(cell[0] for cell in cells):,} disagreements."
            )
    if any(each.shared_dialogues is None for each in report.fields.values()):
        yield "If the items are turns of dialogues, add a dialogue column: the intervals need it."
