"""Agreement on a field of links, and on the words that they quote.

The headline is Krippendorff's alpha with the MASI distance between two sets (Passonneau, 2006).
Beside it stands the F1 between annotators, which needs no count of the links that nobody made
(Hripcsak and Rothschild, 2005). Quotations are compared by the F1 of their words (Rajpurkar et al.,
2016).
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import combinations, product

from qc.stats.closeness import f1, words_of
from qc.stats.measured_field import MeasuredField, measured
from qc.stats.ratings import Ratings, code_sets
from qc.study.answers import TurnAnswer, comparable_groups
from schemas.estimates import SHARE, Estimate, jackknife, ratio
from schemas.fields import Link
from schemas.links import Pointer

Groups = Sequence[Sequence[TurnAnswer]]


def measure_links(field: Link, given: Sequence[TurnAnswer]) -> MeasuredField:
    """Measure the agreement on each turn's set of links.

    A link is named by its type and its distance, so chance allows for the habit of linking to the
    turn just before.
    """
    own = measured(_sets(field, given, _type_and_distance))
    groups = comparable_groups(given, field)
    further = {"F1 of the targets": _link_f1(field, groups, lambda link: link["turn"])}
    parts = own.agreement.parts
    if field.types:
        parts = measured(_sets(field, given, lambda link, _: str(link["type"]))).agreement.parts
        further["F1 of the targets with their types"] = _link_f1(
            field, groups, lambda link: (link["turn"], link["type"])
        )
    if field.quote:
        further["word F1 of the quotations from one target"] = _quote_f1(field, groups)
    agreement = replace(
        own.agreement,
        measured="each turn's links, by distance and type; MASI gives part credit for overlap",
        parts=parts,
        further=further,
    )
    return replace(own, agreement=agreement)


def _type_and_distance(link: Pointer, turn: int) -> str:
    away = link["turn"] - turn
    place = "this turn" if away == 0 else f"{abs(away)} {'back' if away < 0 else 'ahead'}"
    return f"{link['type']}, {place}" if link["type"] else place


def _sets(field: Link, given: Sequence[TurnAnswer], name: Callable[[Pointer, int], str]) -> Ratings:
    records = [
        (
            answer.dialogue,
            answer.question(field),
            answer.annotator,
            {name(link, answer.turn) for link in answer.view.values[field.name]},
        )
        for answer in given
    ]
    names = sorted({name for record in records for name in record[3]}) or ["this turn"]
    return code_sets(records, names, empty_allowed=field.optional)


def _link_f1(field: Link, groups: Groups, key: Callable[[Pointer], Hashable]) -> Estimate:
    """Return the F1 between every two annotators' links, pooled over the turns that they share."""
    rows = []
    for group in groups:
        sets = [set(map(key, answer.view.values[field.name])) for answer in group]
        pairs = list(combinations(sets, 2))
        rows.append((sum(2 * len(a & b) for a, b in pairs), sum(len(a) + len(b) for a, b in pairs)))
    return jackknife([group[0].dialogue for group in groups], rows, ratio, SHARE).estimate()


def _quote_f1(field: Link, groups: Groups) -> Estimate:
    """Return the mean word F1 of two annotators' quotations, where both quoted the same turn."""
    rows = []
    for group in groups:
        overlaps = [
            f1(set(words_of(a["quote"])), set(words_of(b["quote"])))
            for first, second in combinations(group, 2)
            for a, b in product(first.view.values[field.name], second.view.values[field.name])
            if a["turn"] == b["turn"] and a["quote"] and b["quote"]
        ]
        rows.append((sum(overlaps), len(overlaps)))
    return jackknife([group[0].dialogue for group in groups], rows, ratio, SHARE).estimate()
