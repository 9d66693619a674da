"""A methods paragraph for a paper, filled in from the report's figures."""

from collections.abc import Iterator, Mapping

from annotate.output.phrases import counted, listed
from annotate.output.tables import number, with_interval
from qc.reports.contents import Report, SchemeReport
from qc.reports.sections.anchoring import anchoring_methods
from qc.reports.sections.comparison_results import comparison_methods
from qc.reports.sections.rating_rounds import rating_methods
from qc.reports.sections.reliability import has_sets
from qc.reports.sections.study_design import consensus_methods, design_methods
from qc.stats.agreement import ANALYTIC, Agreement
from qc.study.work_kinds import WORK_TITLES

_NAMES = {
    "krippendorff_alpha_nominal": "Krippendorff's nominal alpha",
    "krippendorff_alpha_interval": "Krippendorff's interval alpha over whole profiles",
    "krippendorff_alpha_ordinal": "Krippendorff's ordinal alpha",
    "krippendorff_alpha_masi": "Krippendorff's alpha with the MASI distance",
}


def methods_paragraph(report: Report) -> str:
    """Return a paragraph for a paper on how the labels were made, and how well people agreed."""
    who = "simulated annotator" if report.simulated else "annotator"
    sentences = ["This study is simulated: no person took part."] if report.simulated else []
    if report.round:
        sentences.append(f"These figures are of the round {report.round} alone.")
    if report.layout != "workspace":
        for name, field in report.fields.items():
            sentences += [*_table_field(name, field), *_label_range(field)]
    for name, scheme in report.schemes.items():
        if scheme.record.turns:
            sentences += design_methods(name, scheme.record, who)
            sentences += _findings(scheme)
            if scheme.record.accepted_in_scope:
                sentences += consensus_methods(scheme.record)
        if scheme.estimates.fields:
            sentences.append(scheme.estimates.method)
    sentences += [rating_methods(rated, who) for rated in report.ratings]
    for compared in report.comparisons:
        sentences += comparison_methods(compared)
    if report.excluded:
        sentences.append(f"These figures leave out the work of {counted(report.excluded, who)}.")
    ways = {each.intervals for each in report.fields.values() if each.coefficient().ci95}
    if ways == {ANALYTIC}:
        sentences.append("Brackets give 95% intervals from Gwet's variance for independent items.")
    elif ways:
        sentences.append("Brackets give 95% intervals from the jackknife over dialogues.")
    return " ".join([*sentences, *_confirmation(report)])


def _confirmation(report: Report) -> Iterator[str]:
    """Yield a sentence that says which alphas the `krippendorff` package confirmed, if any."""
    alphas = {n: f for n, f in report.fields.items() if f.headline in _NAMES}
    measured = [name for name, each in alphas.items() if each.coefficient().value is not None]
    if done := [name for name in measured if alphas[name].confirmed]:
        which = "Each alpha" if done == measured else f"The alpha of {listed(done)}"
        scale = any(alphas[name].headline.endswith("interval") for name in done)
        yield (
            f"{which} was confirmed with the Python package {alphas[done[0]].confirmed}"
            f"{', for a scale item by item' if scale else ''}."
        )


def _table_field(name: str, field: Agreement) -> Iterator[str]:
    """Yield the methods sentences on one field of a ratings table: its counts and coefficients."""
    yield (
        f"For {name}, {counted(field.raters, 'annotator')} rated {counted(field.items, 'item')}, "
        f"of which {field.shared_items:,} had two or more ratings."
    )
    if field.percent.value is not None:
        ac1, kappa = (with_interval(field.shown(key)) for key in ("gwet_ac1", "fleiss_kappa"))
        alpha = with_interval(field.krippendorff_alpha_nominal)
        whole = ", comparing whole sets of labels" if has_sets(field) else ""
        yield (
            f"On those items{whole}, the share of an item's pairs of ratings that agreed averaged "
            f"{field.percent.value:.0%}; Gwet's AC1 was {ac1}, Fleiss' kappa {kappa} and "
            f"Krippendorff's nominal alpha {alpha}."
        )
    if not field.headline.endswith("nominal") and field.coefficient().value is not None:
        yield f"{_NAMES[field.headline]} was {with_interval(field.coefficient())}."


def _label_range(field: Agreement) -> Iterator[str]:
    """Yield a sentence with the lowest and highest alpha of a field's unordered labels."""
    alphas = {label: part.krippendorff_alpha_nominal.value for label, part in field.parts.items()}
    known = sorted((value, label) for label, value in alphas.items() if value is not None)
    if len(known) > 2 and not field.headline.endswith("ordinal") and known[0][0] < known[-1][0]:
        low, high = (f"{number(value)} for “{label}”" for value, label in (known[0], known[-1]))
        yield f"Taking each label by itself, alpha ranged from {low} to {high}."


def _findings(scheme: SchemeReport) -> Iterator[str]:
    """Yield the methods sentences on a scheme's agreement in each kind of work, and on
    anchoring.
    """
    for work, fields in scheme.works.items():
        if figures := list(_figures(fields)):
            yield f"In {WORK_TITLES[work]} work, agreement was {listed(figures)}."
    yield from anchoring_methods(scheme.anchoring)


def _figures(fields: Mapping[str, Agreement]) -> Iterator[str]:
    """Yield a phrase with the alpha and its interval for each field that has one."""
    for name, field in fields.items():
        if field.coefficient().value is not None and field.headline in _NAMES:
            on = f" on {field.measured}" if field.wording else ""
            yield f"{with_interval(field.coefficient())} for {name} ({_NAMES[field.headline]}{on})"
