"""The report's conclusions in plain sentences. `sections.reliability` has decided them."""

from collections.abc import Iterator, Mapping
from typing import assert_never

from annotate.output.phrases import counted
from annotate.output.tables import number, with_interval
from qc.reports import comparison_words
from qc.reports.contents import Flag, Gate, ReportBasis, SchemeReport
from qc.reports.phrases import NAMED, Linked, headline, listed, points
from qc.reports.sections import reliability
from qc.reports.sections.field_evidence import IMPORTED, PREFILLED, WORK_TITLES, Evidence
from qc.reports.sections.flags import FLAGS
from qc.reports.sections.rating_rounds import RatingRound
from qc.reports.sections.reliability import BAR, RELIABLE, UNRELIABLE, Reason
from qc.stats.agreement import Agreement

_SMALL_EFFECT = 0.1
_PARTING = 0.2
"""Two coefficients that differ by this much need a word."""
_LEADS = {RELIABLE: "Reliable", UNRELIABLE: "Not reliable", reliability.UNSETTLED: "Not settled"}


def verdict(basis: ReportBasis) -> list[str]:
    """The first sentence sums up the others."""
    report, reasons = basis.report, basis.reasons
    lines = [_summary(basis)] if reasons or not report.comparisons else []
    if report.round and lines:
        lines.append(f"These figures are of the round {report.round} alone.")
    if report.excluded and lines:
        lines.append(f"The work of {counted(report.excluded, 'annotator')} is left out.")
    shown = []
    for judged in (UNRELIABLE, reliability.UNSETTLED, RELIABLE):
        own = [n for n, why in reasons.items() if why.judged == judged and _worth_a_line(basis, n)]
        for name in own[:NAMED]:
            text = f"{_LEADS[judged]}: {name}{_because(reasons[name], basis.evidence[name])}."
            lines.append(Linked(text).to(field=name, show="differing"))
        if more := len(own[NAMED:]):
            lines.append(f"{_LEADS[judged]} too: {counted(more, 'more field')}.")
        shown += own[:NAMED]
    lines += [*_people(basis), *_without_flagged({name: basis.evidence[name] for name in shown})]
    lines += [line for name in shown for line in _about_field(name, basis.evidence[name])]
    lines += _caveats(basis)
    lines += map(_rating, report.ratings)
    lines += [line for name, each in report.schemes.items() for line in _anchoring(name, each)]
    for compared in reversed(report.comparisons):
        lines += [comparison_words.summary(compared), *comparison_words.details(compared)]
    return [*lines, *([_gate(report.gate, basis.evidence)] if report.gate else [])]


def _worth_a_line(basis: ReportBasis, name: str) -> bool:
    reason, measured = basis.reasons[name], basis.evidence[name].agreement
    return reason is not Reason.SENTENCES and bool(measured or reason is not Reason.NO_OVERLAP)


def _summary(basis: ReportBasis) -> str:
    report = basis.report
    reasons = {name: why for name, why in basis.reasons.items() if _worth_a_line(basis, name)}
    kinds = set(reasons.values())
    if low := [name for name, why in reasons.items() if why.judged == UNRELIABLE]:
        rated = [name for name in low if reasons[name] is Reason.RATED_LOW]
        causes = [f"raters score {listed(rated, NAMED)} low"] if rated else []
        if apart := [name for name in low if name not in rated]:
            where = f" on {listed(apart, NAMED)}" if len(basis.reasons) > 1 else ""
            causes.insert(0, f"agreement is too low{where}")
        return f"The labels cannot be trusted yet: {', and '.join(causes)}."
    if not reasons:
        return f"There is no agreement on labels to report: {_lack(basis)}."
    if kinds <= {Reason.NO_OVERLAP, Reason.ONE_LABEL}:
        return "Whether the labels can be trusted is unknown: agreement cannot be measured."
    good = [name for name, why in reasons.items() if why is Reason.AGREED]
    if not good and kinds <= {Reason.ONLY_PREFILLED, Reason.ONE_LABEL}:
        return "Annotators agree, but only blind work can show that the labels are reliable."
    if not good and kinds == {Reason.MAY_BE_ORDERED}:
        return "Whether the labels can be trusted depends on whether they are an ordered scale."
    if not good:
        return "It is too early to say whether the labels can be trusted."
    if rest := [name for name in reasons if name not in good]:
        return (
            f"Agreement is high enough on {listed(good, NAMED)}, but {listed(rest, NAMED)} "
            f"{'is' if len(rest) == 1 else 'are'} not settled."
        )
    if report.flagged or basis.at_odds:
        return "Agreement is high enough, but some annotators' work needs a look."
    if any(each.confused for each in basis.evidence.values()):
        return "Agreement is high enough overall, but annotators mix up some labels."
    which = f" of {listed(good, NAMED)}" * (len(good) < len(basis.reasons))
    if any(each.agreement and each.agreement.work == IMPORTED for each in basis.evidence.values()):
        return f"Agreement is high enough to trust the labels{which}, if people worked apart."
    return f"Agreement is high enough to trust the labels{which}."


def _lack(basis: ReportBasis) -> str:
    report = basis.report
    schemes = report.schemes.values()
    if any(each.record.turns for each in schemes):
        return "annotators gave only free text"
    if report.round:
        return "no annotator has labelled a turn in this round"
    if report.excluded:
        return "no annotator who counts here has labelled a turn"
    if imported := sum(each.record.imported for each in schemes):
        return f"the labels of {counted(imported, 'turn')} came in a file, with one for each turn"
    if any(each.dataset for each in schemes):
        return "no annotator has checked a turn"
    return "nobody has labelled a turn"


def _because(reason: Reason, evidence: Evidence) -> str:
    """What follows the field's name."""
    found = evidence.agreement
    if found is None or reason in (Reason.RATED_LOW, Reason.RATED_DOUBTFUL):
        worst = min(evidence.rated, key=lambda r: ((r.score.value or 0) - 1) / (r.levels - 1))
        return (
            f". Raters give it {with_interval(worst.score)} for {worst.title}, on a scale of 1 to "
            f"{worst.levels}"
        )
    figure = f" ({_figure(found, evidence)})"
    match reason:
        case Reason.AGREED | Reason.SENTENCES:
            return figure
        case Reason.TOO_LOW:
            return f"{figure}. That is below the bar of {BAR}"
        case Reason.CHANCE:
            if found.coefficient().surely_above(0):
                return f"{figure}. That is hardly better than chance"
            return f"{figure}. That cannot be told from chance"
        case Reason.LOW_IN_OTHER_WORK:
            low = next(filter(reliability.is_low, evidence.other_work))
            return f"{figure}. Its {_work(low)} is below the bar of {BAR}: {_on_turns(low)}"
        case Reason.NO_OVERLAP:
            alike = " from one kind of work" * bool(evidence.other_work)
            return f". No {_unit(found)} has two labels{alike}, so agreement cannot be measured"
        case Reason.ONE_LABEL:
            label = max(found.shares, key=found.shares.__getitem__)
            same = "is the same" if evidence.scale or found.shares[label] < 1 else f"is “{label}”"
            return f". Every shared answer {same}, so nothing shows that people tell labels apart"
        case Reason.FEW_ITEMS:
            within = " of one dialogue" * (found.shared_dialogues == 1)
            if found.shared_items >= reliability.LEAST_ITEMS and not within:
                return f"{figure}. The answers vary in one dialogue only"
            return f"{figure}. It rests on only {counted(found.shared_items, _unit(found))}{within}"
        case Reason.MAY_BE_ORDERED:
            ordinal = with_interval(found.krippendorff_alpha_ordinal)
            return f"{figure}. If the numbers are a scale, it is reliable: ordinal alpha {ordinal}"
        case Reason.NEAR_THE_BAR:
            return f"{figure}. The bar of {BAR} lies within the interval"
        case Reason.ONLY_PREFILLED:
            return f"{figure}. People can agree just by leaving the same pre-tag alone"
        case Reason.UNEVEN:
            low_parts = [(_work(a), a) for a in evidence.other_work if reliability.falls_short(a)]
            low_parts += [
                (title, a) for title, a in evidence.rounds.items() if reliability.is_low(a)
            ]
            return f"{figure}. In {low_parts[0][0]} it is only {_on_turns(low_parts[0][1])}"
        case Reason.OTHER_WORDS:
            same_words = found.wording["same_words"].value
            share = "" if same_words is None else f" The words are equal in {same_words:.0%}."
            return f"{figure}.{share} That does not show that people mean the same ones"
        case _:
            assert_never(reason)


def _unit(found: Agreement) -> str:
    return "turn" if found.work else "item"


def _work(found: Agreement) -> str:
    return f"{WORK_TITLES[str(found.work)]} work"


def _on_turns(found: Agreement) -> str:
    return f"{headline(found)} on {counted(found.shared_items, 'turn')}"


def _figure(found: Agreement, evidence: Evidence) -> str:
    text = headline(found) + (f", {WORK_TITLES[found.work]}" if found.work else "")
    if "same_words" in found.wording:
        return f"{text}, on {found.measured}"
    kappa, ac1 = found.fleiss_kappa.value, found.gwet_ac1.value
    if found.parts or evidence.scale or kappa is None or ac1 is None:
        return text
    return f"{text}; kappa {number(kappa)}, AC1 {number(ac1)}"


def _about_field(name: str, evidence: Evidence) -> Iterator[str]:
    found = evidence.agreement
    if found is None or (alpha := found.coefficient().value) is None or evidence.sentences:
        return
    for pair in evidence.confused:
        first, second = pair.labels
        yield Linked(
            f"On {name}, annotators mix up “{first}” and “{second}”: {pair.times:,} of "
            f"{pair.disagreements:,} disagreements"
            f"{' between those not flagged' * bool(evidence.without_flagged)}."
        ).to(field=name, label=first, other=second, work=found.work)
    if len(rounds := [(t, a) for t, a in evidence.rounds.items() if a.coefficient().ci95]) > 1:
        each = (f"{title} {with_interval(own.coefficient())}" for title, own in rounds[-NAMED:])
        yield f"The figure for {name} pools several rounds: {listed(each)}."
    ac1_gap = 0 if found.parts else (found.gwet_ac1.value or 0) - alpha
    if ac1_gap >= _PARTING:
        label = max(found.shares, key=found.shares.__getitem__)
        unused = sum(not share for share in found.shares.values())
        idle = f", and nobody uses {counted(unused, 'label')}" * bool(unused)
        yield (
            f"On {name}, AC1 is higher than alpha because {found.shares[label]:.0%} of the "
            f"answers are “{label}”{idle}."
        )
    elif ac1_gap <= -_PARTING and found.headline.endswith("ordinal"):
        yield (
            f"On {name}, {found.percent.value:.0%} of the pairs match exactly. Ordinal alpha "
            "gives credit for near misses, and kappa and AC1 do not."
        )


def _people(basis: ReportBasis) -> Iterator[str]:
    many = len({flag.scheme for flag in basis.report.flags}) > 1
    people: dict[str, list[Flag]] = {}
    for flag in basis.report.flags:
        people.setdefault(flag.annotator + f" in {flag.scheme}" * many, []).append(flag)
    for who, own in list(people.items())[:NAMED]:
        kinds = listed(f"{FLAGS[flag.kind].title} ({flag.evidence})" for flag in own)
        text = Linked(f"{who} is flagged as {kinds}.")
        yield text.to(annotator=own[0].annotator, show=FLAGS[own[0].kind].shown)
    if len(people) > NAMED:
        yield f"Flagged too: {listed(list(people)[NAMED:], 4 * NAMED)}."
    if basis.at_odds:
        yield (
            f"Agreement is far lower in the work of {listed(basis.at_odds, NAMED)} than in the "
            "rest, but nothing shows whose answers are off."
        )


def _without_flagged(evidence: Mapping[str, Evidence]) -> Iterator[str]:
    figures: dict[str, list[str]] = {}
    for name, each in evidence.items():
        found, rest = each.agreement, each.without_flagged
        if found and rest and rest.coefficient().value is not None:
            gone = listed(sorted(set(found.rater_names) - set(rest.rater_names)), NAMED)
            ac1 = "" if found.parts else f" (AC1 {number(rest.gwet_ac1.value or 0)})"
            figures.setdefault(gone, []).append(f"{name} has {headline(rest)}{ac1}")
    for gone, own in figures.items():
        yield f"Without {gone}, {listed(own)}."


def _caveats(basis: ReportBasis) -> Iterator[str]:
    def fields_in(work: str) -> list[str]:
        each = ((name, own.agreement) for name, own in basis.evidence.items() if not own.sentences)
        return [name for name, own in each if own and own.work == work and own.shared_items]

    if unknown := fields_in(IMPORTED):
        yield (
            f"The labels of {listed(unknown, NAMED)} came in a file, so it is not known what their "
            "annotators saw. A shared draft, or each other's answers, would inflate agreement."
        )
    if seen := [n for n in fields_in(PREFILLED) if basis.reasons[n] is not Reason.ONLY_PREFILLED]:
        yield f"The figures for {listed(seen, NAMED)} are of pre-filled work, which can flatter."
    unrated = (name for name, why in basis.reasons.items() if why is Reason.SENTENCES)
    if written := [name for name in unrated if not basis.evidence[name].rated]:
        yield f"This says nothing of {listed(written)}: sentences need a rating round."
    for name, each in basis.report.schemes.items():
        if len(versions := each.record.versions) > 1:
            yield (
                f"The {name} labels were given under versions {listed(map(str, versions))} of the "
                "scheme, which these figures pool. The table by round has each by itself."
            )


def _rating(rated: RatingRound) -> str:
    ac1 = "" if rated.mean_ac1 is None else f", with a mean AC1 of {number(rated.mean_ac1)}"
    what = "pre-tags, which people have corrected since," if rated.superseded else "labels"
    return (
        f"In the round {rated.name}, {counted(rated.raters, 'rater')} gave the {rated.scheme} "
        f"{what} a mean score of {number(rated.mean_score)} on {rated.scale}{ac1}."
    )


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


def _gate(gate: Gate, evidence: Mapping[str, Evidence]) -> str:
    scales = [name for name, each in evidence.items() if each.scale]
    bar = f"{gate.min_ac1:g}" + (f" (alpha, for {listed(scales)})" if scales else "")
    if gate.passed:
        return f"Every field and annotator reaches an AC1 of {bar}."
    fields = [f"{n} ({'undefined' if v is None else number(v, 3)})" for n, v in gate.fields.items()]
    people = [
        f"{name} ({', '.join(f'{field} {number(v, 3)}' for field, v in own.items())})"
        for name, own in gate.annotators.items()
    ]
    parts = [
        f"{t} {listed(n)}" for t, n in (("the fields", fields), ("the annotators", people)) if n
    ]
    return f"Short of an AC1 of {bar}: {'; '.join(parts) or 'nothing was measured'}."
