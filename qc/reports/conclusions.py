"""The report's conclusions in plain sentences, gathered from its sections."""

from collections.abc import Iterator, Mapping

from annotate.output.phrases import counted, listed
from annotate.output.tables import number
from qc.reports.contents import Gate, Report, ReportBasis, Summary
from qc.reports.phrases import NAMED, Linked, headline
from qc.reports.sections import reliability
from qc.reports.sections.anchoring import anchoring_conclusions
from qc.reports.sections.comparison_results import comparison_details, comparison_summary
from qc.reports.sections.field_figures import FieldFigures
from qc.reports.sections.flags import flag_conclusions
from qc.reports.sections.rating_rounds import rating_conclusion
from qc.reports.sections.reliability import (
    RELIABLE,
    UNRELIABLE,
    Reason,
    explain_reason,
    field_remarks,
    has_sets,
    label_findings,
    quoted,
    short_reason,
)
from qc.reports.sections.standings import untested_conclusions
from qc.study.work_kinds import IMPORTED, PREFILLED

_LEADS = {RELIABLE: "Reliable", UNRELIABLE: "Not reliable", reliability.UNSETTLED: "Not settled"}


def conclusions(basis: ReportBasis) -> list[str]:
    """Return the sentences that open the report, on fields, annotators, pre-tags and other rounds.

    The first sentence sums up the others.
    """
    report, reasons = basis.report, basis.reasons
    lines = [_summary(basis)] if reasons or not report.comparisons else []
    if lines:
        lines += _scope(report)
    shown = []
    for judged in (UNRELIABLE, reliability.UNSETTLED, RELIABLE):
        own = [n for n, why in reasons.items() if why.judged == judged and _worth_a_line(basis, n)]
        for name in own[:NAMED]:
            explanation = explain_reason(reasons[name], basis.field_figures[name])
            text = f"{_LEADS[judged]}: {name}{explanation}."
            lines.append(Linked(text).to(field=name, show="differing"))
        if more := len(own[NAMED:]):
            lines.append(f"{_LEADS[judged]} too: {counted(more, 'more field')}.")
        shown += own[:NAMED]
    lines += [
        *_about_labels(basis),
        *_people(basis),
        *untested_conclusions(report.standings),
        *_without_flagged({name: basis.field_figures[name] for name in shown}),
    ]
    lines += [line for name in shown for line in field_remarks(name, basis.field_figures[name])]
    lines += _caveats(basis)
    lines += map(rating_conclusion, report.ratings)
    for name, each in report.schemes.items():
        lines += anchoring_conclusions(
            name, each.anchoring, each.anchoring_without_flagged, bool(each.prefilled)
        )
    return [*lines, *_closing(basis)]


def summary_of(basis: ReportBasis) -> Summary:
    """Return the few of the conclusions that the terminal prints, and a reason for each field."""
    findings = [*_scope(basis.report), *_about_labels(basis), *_closing(basis)]
    return Summary(
        reasons={n: short_reason(why, basis.field_figures[n]) for n, why in basis.reasons.items()},
        findings=[*map(str, findings)],
        # Where nobody is named, silence must not read as a clean record.
        people=[*map(str, _people(basis))] or [*untested_conclusions(basis.report.standings)],
    )


def _scope(report: Report) -> Iterator[str]:
    """Yield sentences that say which round and whose work the report is limited to."""
    if report.round:
        yield f"These figures are of the round {report.round} alone."
    if report.excluded:
        yield f"The work of {counted(report.excluded, 'annotator')} is left out."


def _about_labels(basis: ReportBasis) -> Iterator[str]:
    """Yield sentences on the single labels that are weak or mixed up, in every field."""
    for name, reason in basis.reasons.items():
        yield from label_findings(name, basis.field_figures[name], reason)


def _people(basis: ReportBasis) -> Iterator[str]:
    """Yield sentences on the annotators whose work needs a look."""
    yield from flag_conclusions(basis.report.flags, basis.at_odds)


def _closing(basis: ReportBasis) -> Iterator[str]:
    """Yield sentences on the comparison rounds, the newest first, and on `--min-ac1`."""
    for compared in reversed(basis.report.comparisons):
        yield comparison_summary(compared)
        yield from comparison_details(compared)
    if basis.report.gate:
        yield _gate(basis.report.gate, basis.field_figures)


def _worth_a_line(basis: ReportBasis, name: str) -> bool:
    """Tell whether a field gets a sentence of its own. Free text and unlabelled fields get none."""
    reason, measured = basis.reasons[name], basis.field_figures[name].agreement
    return reason is not Reason.SENTENCES and bool(measured or reason is not Reason.NO_OVERLAP)


def _summary(basis: ReportBasis) -> str:
    """Return the report's first sentence, which says whether the labels can be trusted."""
    report = basis.report
    reasons = {name: why for name, why in basis.reasons.items() if _worth_a_line(basis, name)}
    kinds = set(reasons.values())
    if low := [name for name, why in reasons.items() if why.judged == UNRELIABLE]:
        rated = [name for name in low if reasons[name] is Reason.RATED_LOW]
        causes = [f"raters score {listed(rated, NAMED)} low"] if rated else []
        broken = [name for name in low if reasons[name] is Reason.LABEL_NEAR_CHANCE]
        if labels := [one for name in low for one in basis.field_figures[name].near_chance]:
            causes.insert(0, f"agreement on {quoted(labels)} is near chance")
        if apart := [name for name in low if name not in (*rated, *broken)]:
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
    if any(each.confused for each in basis.field_figures.values()):
        return "Agreement is high enough overall, but annotators mix up some labels."
    if weak := [one for name in good for one in basis.field_figures[name].weak]:
        return f"Agreement is high enough overall, but not on {quoted(weak)}."
    which = f" of {listed(good, NAMED)}" if len(good) < len(basis.reasons) else ""
    if any(
        each.agreement and each.agreement.work == IMPORTED for each in basis.field_figures.values()
    ):
        return f"Agreement is high enough to trust the labels{which}, if people worked apart."
    return f"Agreement is high enough to trust the labels{which}."


def _lack(basis: ReportBasis) -> str:
    """Return a phrase that says why there is no agreement to report."""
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


def _without_flagged(field_figures: Mapping[str, FieldFigures]) -> Iterator[str]:
    """Yield sentences that give the fields' agreement once flagged annotators are left out."""
    figures: dict[str, list[str]] = {}
    for name, each in field_figures.items():
        found, rest = each.agreement, each.without_flagged
        if found and rest and rest.coefficient().value is not None:
            gone = listed(sorted(set(found.rater_names) - set(rest.rater_names)), NAMED)
            plain = not (has_sets(found) or each.scale or found.wording)
            ac1 = f" (AC1 {number(rest.shown('gwet_ac1').value or 0)})" if plain else ""
            figures.setdefault(gone, []).append(f"{name} has {headline(rest)}{ac1}")
    for gone, own in figures.items():
        yield f"Without {gone}, {listed(own)}."


def _caveats(basis: ReportBasis) -> Iterator[str]:
    """Yield cautions about imported or pre-filled work, free text, and pooled scheme versions."""

    def fields_in(work: str) -> list[str]:
        each = (
            (name, own.agreement) for name, own in basis.field_figures.items() if not own.sentences
        )
        return [name for name, own in each if own and own.work == work and own.shared_items]

    if unknown := fields_in(IMPORTED):
        yield (
            f"The labels of {listed(unknown, NAMED)} came in a file, so it is not known what their "
            "annotators saw. A shared draft, or each other's answers, would inflate agreement."
        )
    if seen := [n for n in fields_in(PREFILLED) if basis.reasons[n] is not Reason.ONLY_PREFILLED]:
        yield (
            f"The figures for {listed(seen, NAMED)} come from pre-filled work. They may be too "
            "high, since people who see the same draft tend to agree."
        )
    unrated = (name for name, why in basis.reasons.items() if why is Reason.SENTENCES)
    if written := [name for name in unrated if not basis.field_figures[name].rated]:
        yield f"Agreement is not measured on {listed(written)}: sentences need a rating round."
    for name, each in basis.report.schemes.items():
        if len(versions := each.record.versions) > 1:
            yield (
                f"The {name} labels were given under versions {listed(map(str, versions))} of the "
                "scheme, which these figures pool. The table by round shows each separately."
            )


def _gate(gate: Gate, field_figures: Mapping[str, FieldFigures]) -> str:
    """Return the sentence that says which fields and annotators, if any, fall short of
    `--min-ac1`.
    """
    scales = [name for name, each in field_figures.items() if each.scale]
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
