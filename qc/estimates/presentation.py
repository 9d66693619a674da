"""Estimates as sentences and tables, shared by the terminal, the report and the dataset card."""

from collections.abc import Iterator, Sequence

import numpy as np

from annotate.output.phrases import counted
from annotate.output.tables import Table
from qc.estimates.evidence import CorpusEvidence
from qc.estimates.results import Basis, Difference, Estimates, Figures, Kind, LabelEstimate, Plan
from qc.stats.sample_means import RARE_BELOW
from schemas.estimates import Estimate

MEAN = "mean"


def method(found: Estimates, evidence: Sequence[CorpusEvidence]) -> str:
    """Return a paragraph for a paper that says how these estimates were made."""
    labels = [each for _, _, each in entries(found)]
    checked = sum(basis.checked_dialogues for basis in found.bases)
    dialogues = sum(basis.dialogues for basis in found.bases)
    sentences = [
        f"Figures for {counted(dialogues, 'dialogue')} rest on blind labels for a random sample "
        f"of {checked:,}."
    ]
    if any(basis.vouched for basis in found.bases):
        sentences.append("That it is random and blind is the authors' statement.")
    if any(each.model_weight for each in labels):
        sentences.append(
            "A model's labels for the whole corpus were corrected by that sample, through "
            "prediction-powered inference with a tuned weight (Angelopoulos et al. 2023), applied "
            "to each dialogue's totals."
        )
        if any(each.rare for each in labels):
            sentences.append(
                f"A label that fewer than {RARE_BELOW} sampled dialogues have, or lack, was "
                "estimated from the sample alone."
            )
    if any(np.ptp(each.chance[each.chance > 0]) > 1e-9 for each in evidence):
        sentences.append("Dialogues were weighted by the inverse of their chance of being drawn.")
    sentences.append(
        "The 95% intervals are Wilson's, with errors from the jackknife over dialogues and a "
        "correction for the corpus's finite size."
    )
    if found.differences:
        sentences.append(
            "Those of differences follow Newcombe (1998), uncorrected for their number."
        )
    return " ".join(sentences)


def entries(figures: Figures) -> Iterator[tuple[str, str, LabelEstimate]]:
    """Yield the field, label and estimate of every figure.

    A field's mean comes after its labels.
    """
    for name, labels in figures.fields.items():
        yield from ((name, label, each) for label, each in labels.items())
        if name in figures.means:
            yield name, MEAN, figures.means[name]


def written(found: Estimate | float | None, kind: Kind, *, signed: bool = False) -> str:
    """Format an estimate with its interval, such as `31.0% (28.1 to 34.2)`.

    With `signed` it is a difference, which has a + or - and no percent sign.
    """
    estimate = found if isinstance(found, Estimate) else Estimate(found)
    if estimate.value is None:
        return "–"
    factor, digits = (100, 1) if kind == "share" else (1, 2)

    def number(value: float) -> str:
        sign = "+" if signed else ""
        rounded = round(value * factor, digits) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
        return f"{rounded:{sign}.{digits}f}"

    text = number(estimate.value)
    if kind == "share" and not signed:
        text += "%"
    return f"{text} ({' to '.join(map(number, estimate.ci95))})" if estimate.ci95 else text


def describe_basis(basis: Basis) -> str:
    """Return a sentence with the numbers of dialogues in all and checked, and the model run."""
    size = counted(basis.dialogues, "dialogue")
    if basis.outside:
        size = f"{basis.dialogues:,} of {basis.dialogues + basis.outside:,} dialogues"
    source = f", with the pre-tags of {basis.run}" if basis.run else ""
    if basis.passed_over:
        source += f" (the newer {basis.passed_over} may have learned from the sample)"
    name = basis.scheme or "The table"
    return f"{name}: {size}, of which {basis.checked_dialogues:,} checked{source}."


def describe_plan(plan: Plan) -> str:
    """Return sentences on how many more dialogues to check for intervals of the wanted width."""
    goal = f"no wider than {plan.width * 100:g} points in 100"
    if not plan.more:
        return f"Every interval is {goal} already."
    needs = [
        (more, f"“{label}” in {name}" if len(plan.fields) > 1 else f"“{label}”")
        for name, labels in plan.fields.items()
        for label, more in labels.items()
    ]
    needs += [(more, f"the mean of {name}") for name, more in plan.means.items()]
    needs.sort(key=lambda need: need[0])
    half = needs[(len(needs) - 1) // 2][0]
    text = (
        f"For every interval to be {goal}, check about {counted(plan.more, 'more dialogue')}, "
        f"drawn at random. The most are needed for {needs[-1][1]}."
    )
    if 0 < half < plan.more:
        text += f" With {half:,} more, half of the intervals would be."
    return text


MOST_PAIRS = 3
_RARE = f"* Fewer than {RARE_BELOW} checked dialogues have it, or lack it. Quote the interval."


def estimate_tables(found: Estimates) -> Iterator[Table]:
    """Yield a table of estimates for each field, with tables of its groups and differences."""
    for number, name in enumerate(found.fields, 1):
        own = _of_field(found, name)
        rows = [
            (
                _starred(label, each),
                written(each, each.kind),
                written(each.people_only, each.kind),
                written(each.model_only, each.kind),
            )
            for label, each in own
        ]
        what = "share of turns" if own[0][1].kind == "share" else "mean"
        columns = "Label", "Estimate", "People alone", "Model alone"
        notes = [_RARE] if any(each.rare for _, each in own) else []
        what += ", with 95% intervals" if any(e.ci95 for _, e in own) else ", too few for intervals"
        yield Table(f"estimates-{number}", f"{name}: {what}", columns, rows, notes)
        if found.groups:
            yield _groups(found, name, number)
        if 0 < len(found.differences) <= MOST_PAIRS:
            yield _differences(found, name, number)


def _starred(text: str, estimate: LabelEstimate) -> str:
    """Add the star that points to the note on rare labels, if this estimate's label is rare."""
    return f"{text} *" if estimate.rare else text


def _of_field(figures: Figures, name: str) -> list[tuple[str, LabelEstimate]]:
    return [(label, each) for field, label, each in entries(figures) if field == name]


def _groups(found: Estimates, name: str, number: int) -> Table:
    by_group = {group: dict(_of_field(own, name)) for group, own in found.groups.items()}
    rows = [
        (label, group, _starred(written(each, each.kind), each), each.checked_dialogues)
        for label, _ in _of_field(found, name)
        for group, own in by_group.items()
        if (each := own.get(label))
    ]
    columns = "Label", "Group", "Estimate", "Dialogues checked"
    any_rare = any(each.rare for own in by_group.values() for each in own.values())
    notes = [_RARE] if any_rare else []
    if len(found.differences) > MOST_PAIRS:
        notes.append("--json gives the difference between each two groups.")
    return Table(f"estimates-{number}-groups", f"{name} by {found.by}", columns, rows, notes)


def _differences(found: Estimates, name: str, number: int) -> Table:
    def cell(pair: Difference, label: str, kind: Kind) -> str:
        own = pair.fields.get(name, {}).get(label) or pair.means.get(name)
        return written(own, kind, signed=True)

    rows = [
        (label, *(cell(pair, label, each.kind) for pair in found.differences))
        for label, each in _of_field(found, name)
    ]
    columns = "Label", *(f"{pair.first} less {pair.second}" for pair in found.differences)
    note = "Shares differ in points. One interval in twenty leaves out 0 by chance alone."
    return Table(f"estimates-{number}-differences", f"{name}: differences", columns, rows, [note])
