"""Each annotator's alphas and label shares, beside those of the annotators who are not flagged."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from annotate.output.phrases import listed
from annotate.output.tables import Cell, Table
from qc.reports.phrases import NAMED, Linked
from qc.screening.strays import panels_of, testable
from qc.stats.measured_field import MeasuredField
from qc.stats.peers import Alphas
from qc.stats.ratings import Ratings

_MOST_ANNOTATORS = 50
"""The most annotators of a field for whom alphas are computed. Flagged ones always get theirs."""
_LABELS_SHOWN = 6


@dataclass(frozen=True)
class Standing:
    """One annotator's answers to one field, beside those of the annotators who are not flagged."""

    annotator: str
    field: str
    alphas: Alphas | None
    """None for an unflagged annotator in a study with very many."""
    shares: dict[str, float]
    """The share of the annotator's answers that hold each label, the commonest first."""
    tested: bool
    """Whether the annotator shares enough work, on any field, for guessing to show."""


def standings_of(
    fields: Mapping[str, MeasuredField], poor: Collection[str], tested: Collection[str]
) -> list[Standing]:
    """Measure every annotator on every field against those who are not `poor`.

    `tested` names those who share enough work elsewhere, such as in another kind of work.
    """
    panels = panels_of(list(fields.items()))
    tested, found = {*testable(panels, poor), *poor, *tested}, []
    for each in panels:
        group, few = each.panel.members(poor), len(each.panel.names) <= _MOST_ANNOTATORS
        # The labels of a ledger's changes are annotators' own words.
        shares = {} if each.measured.agreement.wording else _label_shares(each.measured.ratings)
        for name in each.panel.names:
            alphas = each.panel.alphas(name, group) if few or name in poor else None
            found.append(Standing(name, each.field, alphas, shares.get(name, {}), name in tested))
    return sorted(found, key=lambda standing: standing.annotator)


def _label_shares(ratings: Ratings) -> dict[str, dict[str, float]]:
    """Return, by rater, the share of their ratings that hold each label which they used."""
    members = ratings.sets or [{label} for label in ratings.labels]
    given = np.bincount(ratings.rater)
    cells, counts = np.unique(ratings.rater * len(members) + ratings.label, return_counts=True)
    found: dict[str, dict[str, float]] = {name: {} for name in ratings.raters}
    for cell, count in zip(cells.tolist(), counts.tolist(), strict=True):
        rater, label = divmod(cell, len(members))
        own = found[ratings.raters[rater]]
        for name in sorted(members[label]) or [ratings.labels[label]]:
            own[name] = own.get(name, 0) + count / int(given[rater])
    return {
        name: dict(sorted(own.items(), key=lambda entry: -entry[1])) for name, own in found.items()
    }


def standing_tables(standings: Sequence[Standing]) -> Iterator[Table]:
    """Yield the table of each annotator's alphas and label shares."""
    rows: list[Sequence[Cell]] = []
    for each in standings:
        found = each.alphas
        figures = (found.items, found.with_peers, found.among_peers) if found else (None,) * 3
        shares = [f"{label} {share:.0%}" for label, share in each.shares.items()]
        shown = ", ".join(shares[:_LABELS_SHOWN]) + (", …" if len(shares) > _LABELS_SHOWN else "")
        name = Linked(each.annotator).to(annotator=each.annotator, field=each.field)
        rows.append((name, each.field, *figures, shown or None))
    columns = ("Annotator", "Field", "Shared items", "Alpha with", "Alpha among", "Label shares")
    note = (
        "The comparison group is the other annotators, without those flagged as noisy, constant or "
        "rubber-stamping. Alpha with: over all pairs of this annotator's answer and a group "
        "member's. Alpha among: the group's own, on this annotator's items."
    )
    title = "Each annotator beside the others, on the same items"
    yield Table("standings", title, columns, rows, [note], detail=True)


def untested_conclusions(standings: Sequence[Standing]) -> Iterator[str]:
    """Yield a sentence on the annotators who share too little work to be judged, if any do."""
    names = list(dict.fromkeys(each.annotator for each in standings if not each.tested))
    if not any(each.tested for each in standings):
        names = ["any annotator"] if names else []
    if names:
        yield (
            f"There is too little shared work to tell whether {listed(names, NAMED)} "
            f"{'are' if len(names) > 1 else 'is'} noisy. That takes "
            "more items rated by three people."
        )
