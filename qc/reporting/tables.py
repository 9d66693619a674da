"""The report's tables, in one form for the terminal, the page and the files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from qc.reporting import phrases
from qc.reporting.contents import Report
from qc.stats.agreement import Agreement
from qc.stats.coefficients import TITLES
from qc.stats.estimates import Estimate
from qc.study.judgements import WORK_TITLES

Cell = str | int | float | Estimate | None
_WORDING = {
    "edited": "share of drafts edited",
    "words_changed": "share of words changed",
    "word_overlap": "word F1 between annotators",
}


class PValue(float):
    """A number that is shown with three digits, and never as zero."""


@dataclass(frozen=True)
class Table:
    key: str
    """The name of its files."""
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    detail: bool = False
    """Left out of the terminal."""
    plotted: int | None = None
    """The column whose intervals the page draws."""


def text_of(cell: Cell) -> str:
    match cell:
        case None:
            return ""
        case Estimate():
            return "–" if cell.value is None else phrases.with_interval(cell)
        case PValue():
            return phrases.p_value(cell)
        case float():
            return phrases.number(cell)
        case int():
            return f"{cell:,}"
    return cell


def agreement_tables(report: Report) -> Iterator[Table]:
    if report.layout == "workspace":
        works = [
            (name, each)
            for scheme in report.schemes.values()
            for name in {**scheme.blind, **scheme.prefilled}
            for work in (scheme.blind, scheme.prefilled)
            if (each := work.get(name))
        ]
        yield from _workspace(works, report.fields)
    else:
        works = list(report.fields.items())
        yield from _table(report.fields)
    rows: list[Sequence[Cell]] = [
        (name, _work(each), TITLES[key], found, found.se)
        for name, each in works
        for key in TITLES
        if (found := each.coefficient(key)).value is not None
    ]
    columns = ("Field", "Work", "Coefficient", "Value", "SE")
    yield Table("coefficients", "Every coefficient", columns, rows, detail=True)
    rows = [
        (
            name,
            _work(report.fields[name]),
            p.first,
            p.second,
            p.items,
            p.percent,
            p.gwet_ac1,
            p.cohen_kappa,
        )
        for name, pairs in report.pairs.items()
        if report.fields[name].work != "rating"
        for p in pairs
    ]
    names = ("Field", "Work", "Annotator", "With", "Items", "Agree", "AC1", "Cohen's kappa")
    yield Table("pairs", "Annotator pairs", names, rows, detail=True, plotted=6)


def _work(agreement: Agreement) -> str:
    return WORK_TITLES[agreement.work] if agreement.work else ""


def _workspace(
    works: Sequence[tuple[str, Agreement]], headlines: Mapping[str, Agreement]
) -> Iterator[Table]:
    labels = [(name, each) for name, each in works if not each.wording]
    rows: list[Sequence[Cell]] = [
        (
            *(name, _work(each) + "*" * (each.work == headlines[name].work), each.shared_items),
            *(each.percent.value, each.gwet_ac1.value, each.fleiss_kappa.value),
            *(phrases.SHORT[each.headline].replace("alpha", "α"), each.coefficient()),
        )
        for name, each in labels
    ]
    notes = [
        "* The figure to quote. Turns are those with two or more labels. "
        "Brackets are 95% intervals. "
        "The bar is 0.6 for AC1 and 0.667 for alpha."
    ]
    for name, each in labels:
        if each.work == headlines[name].work:
            notes.append(f"{name}: on {each.measured}.{_shares(each)} {each.skew or ''}".strip())
    columns = ("Field", "Work", "Turns", "Agree", "AC1", "Kappa", "Headline", "Value")
    yield Table("agreement", "Agreement between annotators", columns, rows, notes, plotted=7)
    rows = [
        (name, _work(each), each.items, _WORDING[key], value)
        for name, each in works
        for key, value in each.wording.items()
    ]
    names = ("Field", "Work", "Turns", "Measure", "Value")
    yield Table("sentences", "Sentences", names, rows)
    rows = [
        (
            *(name, _work(each), label, 1 - next(iter(part.shares.values())), part.shared_items),
            *(part.percent.value, part.gwet_ac1, _alpha(part)),
        )
        for name, each in labels
        for label, part in each.parts.items()
        if each.work == headlines[name].work and next(iter(part.shares.values())) < 1 and part.items
    ]
    note = "Labels that nobody gave are left out. For a rare label AC1 is always high; read alpha."
    note += " A value without an interval rests on a single dialogue."
    columns = ("Field", "Work", "Label", "Given", "Items", "Agree", "AC1", "Alpha")
    yield Table("labels", "Agreement by label", columns, rows, [note], detail=True, plotted=7)


def _alpha(part: Agreement) -> Estimate:
    ordinal = part.headline == "krippendorff_alpha_ordinal"
    return part.krippendorff_alpha_ordinal if ordinal else part.krippendorff_alpha_nominal


def _shares(agreement: Agreement, most: int = 10) -> str:
    """Only where a field's own labels are few enough to read."""
    shares = list(agreement.shares.items())
    if not shares or (agreement.parts and agreement.work and len(shares) > 2):
        return ""
    if len(shares) > most:
        shares = sorted(shares, key=lambda entry: -entry[1])[:most]
    rest = f", and {len(agreement.shares) - most:,} more" if len(agreement.shares) > most else ""
    return f" Labels: {', '.join(f'{label} {share:.0%}' for label, share in shares)}{rest}."


def _table(fields: Mapping[str, Agreement]) -> Iterator[Table]:
    if len(fields) > 1:
        rows: list[Sequence[Cell]] = [
            (
                name,
                f.items,
                f.raters,
                f.percent.value,
                f.gwet_ac1,
                f.fleiss_kappa.value,
                f.krippendorff_alpha_nominal.value,
            )
            for name, f in fields.items()
        ]
        notes = [f"{name}:{_shares(f)} {f.skew or ''}".strip() for name, f in fields.items()]
        columns = ("Field", "Items", "Raters", "Agree", "AC1", "Kappa", "Alpha")
        yield Table("agreement", "Agreement", columns, rows, notes, plotted=4)
        return
    ((name, field),) = fields.items()
    found = {TITLES[k]: field.coefficient(k) for k in TITLES if k != "krippendorff_alpha_masi"}
    known = {title: each for title, each in found.items() if each.value is not None}
    inflated = any(each.ci95_ratio for each in known.values())
    rows = [
        (
            title,
            each,
            each.se,
            *([Estimate(each.value, each.se_ratio, each.ci95_ratio or each.ci95)] * inflated),
        )
        for title, each in known.items()
    ]
    notes = [f"{_shares(field)} {field.skew or ''}".strip(), f"95% intervals: {field.intervals}."]
    if inflated:
        notes.append(
            "Items with one rating widen Gwet's interval; the last column is free of that."
        )
    for why in dict.fromkeys(each.why for each in found.values() if each.why):
        titles = [title for title, each in found.items() if each.why == why]
        lack = "No interval" if titles[0] in known else "Undefined"
        notes.append(
            f"{lack}, as {why}: {'all' if len(titles) == len(found) else '; '.join(titles)}."
        )
    names = ("Coefficient", "Value", "SE", *(["As a ratio"] * inflated))
    yield Table(
        "agreement", f"Agreement on {name}", names, rows or [("none", None, None)], notes, plotted=1
    )
