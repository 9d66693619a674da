"""Rankings: choices with items, among which some options may stand only once."""

from collections import Counter
from collections.abc import Iterable, Mapping

from schemas.dialogue import Values
from schemas.fields import Choice, Field


def ranked_items(fields: Iterable[Field]) -> list[Choice]:
    return [field for field in fields if isinstance(field, Choice) and field.distinct]


def tied_items(fields: Iterable[Field], field: Field) -> list[Field]:
    """Return all the items of the ranking that a field is an item of, or else that field alone."""
    if not (isinstance(field, Choice) and field.distinct):
        return [field]
    return [other for other in ranked_items(fields) if other.part_of == field.part_of]


def ranking_faults(fields: Iterable[Field], values: Values) -> dict[str, str]:
    """Return the reason for each item of a ranking in which one option stands twice."""
    ranked = ranked_items(fields)
    used = Counter((f.part_of, values[f.name]) for f in ranked if values.get(f.name) in f.distinct)
    twice = {part_of: option for (part_of, option), count in used.items() if count > 1}
    return {
        f.name: f"{twice[f.part_of]} stands in more than one place of {f.part_of}"
        for f in ranked
        if f.part_of in twice and values.get(f.name) is not None
    }


def without_clashes(
    fields: Iterable[Field], values: Values, confidence: Mapping[str, float]
) -> Values:
    """Return values that were chosen item by item as a possible ranking.

    Where items clash, the surest keeps its option, and each other gets the first that is free.
    """
    ranked = [field for field in ranked_items(fields) if values.get(field.name) is not None]
    taken, losers, mended = set(), [], dict(values)
    for field in sorted(ranked, key=lambda field: -confidence.get(field.name, 0)):
        if (field.part_of, values[field.name]) in taken:
            losers.append(field)
        elif values[field.name] in field.distinct:
            taken.add((field.part_of, values[field.name]))
    for field in losers:
        free = next(one for one in field.options if (field.part_of, one) not in taken)
        mended[field.name] = free
        if free in field.distinct:
            taken.add((field.part_of, free))
    return mended
