"""The sentences with which a dataset's card and croissant.json describe a field's column."""

from collections.abc import Iterable, Iterator
from typing import assert_never

from schemas.fields import NO_VALUE, BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.scheme import Scheme


def holds(scheme: Scheme, field: Field) -> str:
    """Return sentences on the values in a field's column, and in the columns that go with it."""
    said = [*_values(scheme, field)]
    if field.optional and isinstance(field, Choice | Sentence):
        said.append(
            f"Where the answer was {NO_VALUE}, this column is null and the column "
            f"{field.name}_none is true."
        )
    if isinstance(field, Choice) and field.distinct:
        said.append(
            f"No two items of {field.part_of} have the same option from this list: "
            f"{_listed(field.distinct)}."
        )
    if isinstance(field, Choice) and field.groups:
        said.append(
            f"The column {field.name}_group has the option's group, which is one of: "
            f"{_listed(field.groups)}."
        )
    if field.carries:
        said.append(
            f"A speaker keeps a value until they change it, and the column {field.name}_since has "
            "the turn at which it began."
        )
    if field.per != "turn":
        said.append(
            f"Each {field.per} has one value, which is in the row of that {field.per}'s last turn."
        )
    return " ".join(said)


def _values(scheme: Scheme, field: Field) -> Iterator[str]:
    match field:
        case Choice():
            options = [x for x in field.options if not (field.optional and x == NO_VALUE)]
            order = ", in this order" if field.ordered or field.ordered_but_for_none else ""
            yield f"One of{order}: {_listed(map(field.describe, options))}."
        case Choices():
            yield f"A list, from: {_listed(field.options)}."
            if field.allow_none:
                yield "An empty list says that none applies."
        case Scale():
            levels = f"{field.levels[0]} to {field.levels[-1]}"
            yield f"A score from {levels} for each of: {_listed(field.items)}."
        case Sentence():
            yield "A sentence."
        case Link():
            yield from _links(field)
        case BeliefList():
            yield from _beliefs(scheme, field)
        case _:
            assert_never(field)


def _links(field: Link) -> Iterator[str]:
    yield "A list of links. A link's turn is the number of the turn that it points to."
    yield f"Its type is one of: {_listed(field.types)}." if field.types else "Its type is null."
    if field.quote:
        yield (
            "It may have a quote from that turn's text, whose start and end are counted in code "
            "points."
        )
    else:
        yield "Links quote no words here, so quote, start and end are null."
    if field.optional:
        yield "An empty list says that the turn has no link."


def _beliefs(scheme: Scheme, field: BeliefList) -> Iterator[str]:
    held = f"every {field.concern} that is open"
    if field.positive:
        held += f" and every {field.positive} that is held"
    yield f"A list of {held} after this turn."
    yield "Each entry has its text, its polarity, and in since_turn the turn at which it began."
    if not field.speaker:
        yield "The speakers share one list, so an entry may come from any of them."
    yield (
        f"Each {field.concern} has the polarity negative, and stays in the list until it is "
        f"{field.resolved}."
    )
    if field.positive:
        yield f"Each {field.positive} has the polarity positive."
    yield "The polarity is null where the source gave none."
    yield (
        f"The column {scheme.resolved_column(field)} has the text of each {field.concern} that "
        f"was {field.resolved} at this turn."
    )


def _listed(names: Iterable[object]) -> str:
    return "; ".join(map(str, names))
