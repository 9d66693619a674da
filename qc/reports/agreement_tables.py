"""The report's tables on agreement."""

from collections.abc import Iterator, Mapping, Sequence

from annotate.output.tables import Cell, Table
from qc.reports.contents import Report
from qc.reports.phrases import SHORT, Linked
from qc.reports.sections.reliability import has_sets
from qc.reports.sections.weak_labels import label_alpha
from qc.stats.agreement import Agreement
from qc.stats.coefficients import TITLES
from qc.stats.measured_field import BAR
from qc.study.work_kinds import RATING, WORK_TITLES

_WORDING = {
    "edited": "share of drafts edited",
    "words_changed": "share of words changed",
    "word_overlap": "word F1 between annotators",
    "same_words": "raised at one turn in the same words",
}
_MOST_IN_TERMINAL = 30


def agreement_tables(report: Report) -> Iterator[Table]:
    """Yield the tables of agreement: by field, round, label, coefficient and pair of annotators."""
    if report.layout == "workspace":
        works = [
            (key, each)
            for scheme in report.schemes.values()
            for name, key in scheme.keys.items()
            for work in scheme.works.values()
            if (each := work.get(name))
        ]
        yield from _workspace(works, report.fields)
        yield _stages(report)
    else:
        works = list(report.fields.items())
        yield from _table(report.fields)
    yield _parts([(name, each) for name, each in works if each.work == report.fields[name].work])
    rows: list[Sequence[Cell]] = [
        (name, _work(each), TITLES[key], found, found.se)
        for name, each in works
        for key in TITLES
        if (found := each.shown(key)).value is not None
    ]
    columns = ("Field", "Work", "Coefficient", "Value", "SE")
    yield Table("coefficients", "Every coefficient", columns, rows, _basis(works), detail=True)
    rows = [
        (name, work, p.first, p.second, p.items, p.percent.value, p.gwet_ac1, p.cohen_kappa)
        for name, pairs in report.pairs.items()
        if (work := _work(report.fields[name])) != RATING
        for p in pairs
    ]
    names = ("Field", "Work", "Annotator", "With", "Items", "Agree", "AC1", "Cohen's kappa")
    yield Table("pairs", "Annotator pairs", names, rows, detail=True)


def _basis(fields: Sequence[tuple[str, Agreement]]) -> list[str]:
    """Return notes on how percent agreement is averaged, and on singly rated items if any."""
    notes = [
        "Percent agreement is the share of an item's pairs of ratings that agree, "
        "averaged over items."
    ]
    if any(each.on_shared_items for _, each in fields):
        notes.append(
            "Percent agreement and every coefficient here use only the items with two or more "
            "ratings, while the labels' shares also count items with one rating. Gwet's published "
            "formulas for AC1, AC2 and Fleiss' and Conger's kappa count singly rated items too. "
            "In --json, a key such as fleiss_kappa holds the value by his formula, and "
            "on_shared_items holds the values shown here."
        )
    return notes


def _work(agreement: Agreement) -> str:
    """Return the title of the kind of work behind an agreement figure, or "" for a
    ratings table.
    """
    return WORK_TITLES[agreement.work] if agreement.work else ""


def _workspace(
    works: Sequence[tuple[str, Agreement]], headlines: Mapping[str, Agreement]
) -> Iterator[Table]:
    """Yield a workspace's main table of agreement, and its table on the wording of sentences."""
    labels = [(name, each) for name, each in works if each.headline != "gwet_ac1"]
    rows: list[Sequence[Cell]] = [
        (
            Linked(name).to(field=name, work=each.work, show="differing"),
            _work(each) + ("*" if each.work == headlines[name].work else ""),
            each.shared_items,
            each.percent.value,
            None if each.headline.endswith("interval") else each.shown("gwet_ac1").value,
            each.shown("fleiss_kappa").value,
            _short(each.headline),
            each.coefficient(),
        )
        for name, each in labels
    ]
    notes = [
        "* The figure to quote. Turns are those with two or more labels. "
        "Brackets are 95% intervals. "
        f"The bar is {BAR}.",
        *_basis(labels),
    ]
    for name, each in labels:
        if each.work == headlines[name].work:
            note = f"{name} is measured on {each.measured}.{_shares(each)} {each.skew or ''}"
            notes.append(note.strip())
    columns = ("Field", "Work", "Turns", "Agree", "AC1", "Kappa", "Headline", "Value")
    yield Table(
        "agreement", "Agreement between annotators", columns, rows, notes, plotted=7, bar=BAR
    )
    rows = [
        (name, _work(each), each.items, _WORDING[key], value)
        for name, each in works
        for key, value in each.wording.items()
    ]
    names = ("Field", "Work", "Turns labelled", "Measure", "Value")
    yield Table("sentences", "Wording", names, rows)
    rows = [
        (name, _work(each), each.shared_items, title, value)
        for name, each in works
        for title, value in each.further.items()
    ]
    names = ("Field", "Work", "Turns", "Measure", "Value")
    yield Table("further", "Agreement on groups, changes and links", names, rows)


def _short(headline: str) -> str:
    """Return a coefficient's short title for a table cell, with α in place of "alpha"."""
    return SHORT[headline].replace("alpha", "α")


def _stages(report: Report) -> Table:
    """Return the table of each field's agreement in each round."""
    rows: list[Sequence[Cell]] = [
        (key, WORK_TITLES[s.work], s.title, s.shared_items, _short(s.headline), s.value)
        for scheme in report.schemes.values()
        for name, key in scheme.keys.items()
        for s in sorted(scheme.stages, key=lambda stage: stage.work)
        if s.field == name
    ]
    columns = ("Field", "Work", "Round", "Turns", "Headline", "Value")
    return Table(
        "rounds", "Agreement by round", columns, rows, (), len(rows) > _MOST_IN_TERMINAL, 5, BAR
    )


def _parts(fields: Sequence[tuple[str, Agreement]]) -> Table:
    """Return the table of the agreement on each single option or scale item."""
    rows: list[Sequence[Cell]] = [
        (
            name,
            _work(each),
            Linked(label).to(
                field=name, label=None if each.wording else label, work=each.work, show="differing"
            )
            if part.percent.value not in (None, 1)
            else label,
            1 - next(iter(part.shares.values())),
            part.shared_items,
            part.percent.value,
            part.shown("gwet_ac1"),
            label_alpha(part),
        )
        for name, each in fields
        for label, part in each.parts.items()
        if next(iter(part.shares.values())) < 1 and part.items
    ]
    note = "Labels that nobody gave are left out. For a rare label AC1 is always high; read alpha."
    note += " A value without an interval rests on a single dialogue."
    columns = ("Field", "Work", "Label", "Given", "Items", "Agree", "AC1", "Alpha")
    return Table(
        "labels", "Agreement by label", columns, rows, [note], detail=True, plotted=7, bar=BAR
    )


def _shares(agreement: Agreement, most: int = 10) -> str:
    """Return a sentence with the shares of a field's `most` commonest labels.

    Return "" for a workspace's field whose labels have rows of their own in the table by label.
    """
    shares = list(agreement.shares.items())
    in_parts = has_sets(agreement) or agreement.wording or agreement.headline.endswith("interval")
    if not shares or (in_parts and agreement.work):
        return ""
    if len(shares) > most:
        shares = sorted(shares, key=lambda entry: -entry[1])[:most]
    rest = f", and {len(agreement.shares) - most:,} more" if len(agreement.shares) > most else ""
    among = f" in the {_work(agreement)} work" if agreement.work else ""
    each = ", ".join(f"“{label}” {share:.0%}" for label, share in shares)
    return f" Shares of the labels{among}: {each}{rest}."


def _table(fields: Mapping[str, Agreement]) -> Iterator[Table]:
    """Yield the main table for a ratings file: a row per field or, for one field, per
    coefficient.
    """
    if len(fields) > 1:
        rows: list[Sequence[Cell]] = [
            (
                Linked(name).to(field=name, show="differing"),
                f.shared_items,
                f.raters,
                f.percent.value,
                f.shown("gwet_ac1").value,
                f.shown("fleiss_kappa").value,
                _short(f.headline),
                f.coefficient(),
            )
            for name, f in fields.items()
        ]
        notes = [f"{name}:{_shares(f)} {f.skew or ''}".strip() for name, f in fields.items()]
        notes += _basis([*fields.items()])
        columns = ("Field", "Shared items", "Raters", "Agree", "AC1", "Kappa", "Headline", "Value")
        yield Table("agreement", "Agreement", columns, rows, notes, plotted=7, bar=BAR)
        return
    ((name, field),) = fields.items()
    wanted = (k for k in TITLES if k != "krippendorff_alpha_masi" or k == field.headline)
    found = {TITLES[key]: field.shown(key) for key in wanted}
    known = {title: each for title, each in found.items() if each.value is not None}
    rows = [(t + (" *" if t == TITLES[field.headline] else ""), each) for t, each in known.items()]
    notes = [
        f"{_shares(field)} {field.skew or ''}".strip(),
        (
            f"* The verdict goes by this one, with a bar of {BAR}. "
            if TITLES[field.headline] in known
            else ""
        )
        + f"95% intervals: {field.intervals}.",
        *_basis([(name, field)]),
    ]
    for why in dict.fromkeys(each.why for each in found.values() if each.why):
        titles = [title for title, each in found.items() if each.why == why]
        lack = "No interval" if titles[0] in known else "Undefined"
        notes.append(
            f"{lack}, as {why}: {'all' if len(titles) == len(found) else '; '.join(titles)}."
        )
    names = ("Coefficient", "Value")
    yield Table(
        "agreement",
        f"Agreement on {name}",
        names,
        rows or [("none", None)],
        notes,
        plotted=1,
        bar=BAR,
    )


def summary_table(report: Report) -> Table:
    """Return the terminal's table, with a row for each field: its figure and how it is judged."""
    rows: list[Sequence[Cell]] = []
    for name, reason in report.summary.reasons.items():
        found = report.fields.get(name)
        judged = f"{report.judged[name]}: {reason}"
        if found is None or found.headline == "gwet_ac1":
            rows.append((name, None, None, None, judged))
        else:
            rows.append((name, _work(found), found.shared_items, found.shown(), judged))
    unit = "Turns" if report.layout == "workspace" else "Items"
    columns = ("Field", "Work", unit, "Alpha [95%]", "Judged")
    return Table(
        "summary", f"Agreement on shared {unit.lower()}, against a bar of {BAR}", columns, rows
    )
