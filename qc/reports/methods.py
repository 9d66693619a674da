"""A methods paragraph for a paper, filled in from the record."""

from collections.abc import Iterator, Mapping

from annotate.output.phrases import counted
from annotate.output.tables import number, with_interval
from qc.reports import comparison_words
from qc.reports.contents import Record, Report, SchemeReport
from qc.reports.phrases import listed, points
from qc.reports.sections.field_evidence import WORK_TITLES
from qc.stats.agreement import ANALYTIC, Agreement
from schemas.consensus.evidence import RULES

_NAMES = {
    "krippendorff_alpha_nominal": "Krippendorff's nominal alpha",
    "krippendorff_alpha_interval": "Krippendorff's interval alpha over whole profiles",
    "krippendorff_alpha_ordinal": "Krippendorff's ordinal alpha",
    "krippendorff_alpha_masi": "Krippendorff's alpha with the MASI distance",
}


def methods_paragraph(report: Report) -> str:
    who = "simulated annotator" if report.simulated else "annotator"
    sentences = ["This study is simulated: no person took part."] if report.simulated else []
    if report.round:
        sentences.append(f"These figures are of the round {report.round} alone.")
    if report.layout != "workspace":
        sentences += [text for pair in report.fields.items() for text in _table_field(*pair)]
    for name, scheme in report.schemes.items():
        if scheme.record.turns:
            sentences += _design(name, scheme.record, who)
            sentences += _findings(scheme)
            sentences += () if report.round else _consensus(scheme.record)
        if scheme.estimates.fields:
            sentences.append(scheme.estimates.method)
    for rated in report.ratings:
        text = (
            f"The {rated.scheme} labels of {counted(rated.turns, 'turn')} from "
            f"{counted(rated.dialogues, 'dialogue')} were rated by {counted(rated.raters, who)} on "
            f"{len(rated.criteria)} criteria, with a mean score of {number(rated.mean_score)} "
            f"on {rated.scale}"
        )
        for title, value in (("AC1", rated.mean_ac1), ("Fleiss' kappa", rated.mean_kappa)):
            text += "" if value is None else f"; the mean {title} was {number(value)}"
        sentences.append(text + ".")
    for compared in report.comparisons:
        sentences += comparison_words.methods(compared)
    if report.excluded:
        sentences.append(f"These figures leave out the work of {counted(report.excluded, who)}.")
    ways = {each.intervals for each in report.fields.values() if each.coefficient().ci95}
    if ways == {ANALYTIC}:
        sentences.append("Brackets give 95% intervals from Gwet's variance for independent items.")
    elif ways:
        sentences.append("Brackets give 95% intervals from the jackknife over dialogues.")
    return " ".join([*sentences, *_confirmation(report)])


def _confirmation(report: Report) -> Iterator[str]:
    alphas = {n: f for n, f in report.fields.items() if f.headline in _NAMES}
    measured = [name for name, each in alphas.items() if each.coefficient().value is not None]
    if done := [name for name in measured if alphas[name].confirmed]:
        which = "Each alpha" if done == measured else f"The alpha of {listed(done)}"
        scale = any(alphas[name].headline.endswith("interval") for name in done)
        yield (
            f"{which} was confirmed with the Python package {alphas[done[0]].confirmed}"
            f"{', for a scale item by item' * scale}."
        )


def _table_field(name: str, field: Agreement) -> Iterator[str]:
    yield (
        f"For {name}, {counted(field.raters, 'annotator')} rated {counted(field.items, 'item')}, "
        f"of which {field.shared_items:,} had two or more ratings."
    )
    if field.percent.value is not None:
        yield (
            f"They agreed on {field.percent.value:.0%} of pairs of ratings; Gwet's AC1 was "
            f"{with_interval(field.gwet_ac1)}, Fleiss' kappa {with_interval(field.fleiss_kappa)} "
            f"and Krippendorff's nominal alpha {with_interval(field.krippendorff_alpha_nominal)}."
        )
    if not field.headline.endswith("nominal") and field.coefficient().value is not None:
        yield f"{_NAMES[field.headline]} was {with_interval(field.coefficient())}."


def _design(name: str, record: Record, who: str) -> Iterator[str]:
    version = f" under guideline version {listed(v)}" if (v := record.guideline_versions) else ""
    yield (
        f"In the {name} scheme, {counted(record.annotators, who)} labelled "
        f"{counted(record.turns, 'turn')} of {counted(record.dialogues, 'dialogue')}{version}."
    )
    if len(record.versions) > 1:
        versions = listed(map(str, record.versions))
        yield (
            f"The figures pool versions {versions} of the scheme, read in the words of the newest; "
            "an option counts only where it was on offer."
        )
    if record.examined:
        marks = [f"{mark:.0%}" for mark in record.pass_marks]
        mark = f" with a pass mark of {listed(marks)}" if marks else ""
        yield f"Of {counted(record.examined, 'candidate')}, {record.passed} passed an exam{mark}."
    if record.drafters:
        models = ["the built-in tagger" if d == "builtin" else d for d in record.drafters]
        yield f"They corrected pre-tags drafted by {listed(models)}."
    if record.whole_dialogues:
        yield "They saw each dialogue whole, with its later turns."
    if record.imported_dialogues:
        yield (
            f"Labels of {counted(record.imported_dialogues, 'dialogue')} were imported, and it is "
            "not recorded what their annotators saw."
        )
    if record.imported_dialogues < record.dialogues or record.blind_dialogues:
        yield f"Of the dialogues, {record.blind_dialogues:,} were labelled blind, without pre-tags."
    yield f"Two or more annotators labelled {counted(record.shared_dialogues, 'dialogue')}."


def _findings(scheme: SchemeReport) -> Iterator[str]:
    for work, fields in scheme.works.items():
        if figures := list(_figures(fields)):
            yield f"In {WORK_TITLES[work]} work, agreement was {listed(figures)}."
    found = scheme.anchoring
    if found and found.overall.difference.ci95:
        drawn = "drawn at random to be blind" if found.randomised else "of separate blind rounds"
        yield (
            f"Against dialogues {drawn}, seeing a pre-tag changed agreement with it by "
            f"{points(found.overall.difference)}."
        )


def _figures(fields: Mapping[str, Agreement]) -> Iterator[str]:
    for name, field in fields.items():
        if field.coefficient().value is not None and field.headline in _NAMES:
            on = f" on {field.measured}" if field.wording else ""
            yield f"{with_interval(field.coefficient())} for {name} ({_NAMES[field.headline]}{on})"


def _consensus(record: Record) -> Iterator[str]:
    if record.rules:
        rules = "; or else ".join(RULES[rule] for rule in record.rules)
        without = (
            f", leaving out {counted(record.excluded, 'annotator')}" if record.excluded else ""
        )
        yield f"Labels were accepted for {counted(record.accepted, 'turn')} ({rules}){without}."
    if record.any_wording:
        yield "Beliefs counted as equal when they covered the same turns, whatever their words."
    if record.adjudicated or record.discarded or record.open_disputes:
        yield (
            f"Of the disputed turns, {record.adjudicated:,} were adjudicated and "
            f"{record.open_disputes:,} remain open; {counted(record.discarded, 'dialogue')} "
            "without consensus had to be discarded."
        )
