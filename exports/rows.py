"""Turning labels into exported rows that say under which scheme version each was given."""

from collections.abc import Iterator, Mapping
from typing import assert_never

from exports.parquet import Row
from schemas.beliefs import BeliefChange
from schemas.dialogue import Dialogue, Turn, Values, ValuesByTurn
from schemas.fields import BeliefList, Choice, Choices, Link, Scale, Sentence
from schemas.labels import Label, given_in, unanswered
from schemas.scheme import Scheme
from schemas.versions import Versions


def label_rows(
    versions: Versions,
    dialogue: Dialogue,
    track: ValuesByTurn,
    labels: Mapping[int, Label],
    sources: Mapping[int, str],
) -> Iterator[Row]:
    """Yield a dialogue's dataset rows under the newest version of its scheme.

    If there are several versions, each row also gets `scheme_version` and `unknown_labels`.
    """
    for row in versions.newest.rows(dialogue, track, sources):
        if versions.newest.version > 1:
            row |= {"scheme_version": None, "unknown_labels": None}
            if label := labels.get(row["turn"]):
                unknown = unknown_labels(versions, label, dialogue.turn(label.turn))
                row |= {"scheme_version": version_of(versions, label), "unknown_labels": unknown}
        yield row


def version_of(versions: Versions, label: Label) -> int:
    """Return the newest version of the scheme under which any of a label's values was given."""
    if not label.sources:
        return label.version
    given = given_in(versions, label)
    return max((given[name] for name in label.values), default=label.version)


def unknown_labels(versions: Versions, label: Label, turn: Turn) -> list[str]:
    """Return the fields and options on which a label is silent because the scheme changed later.

    That is `FIELD` for a field that was left unanswered, and `FIELD=OPTION` for an option or item
    that was not on offer.
    """
    if label.version == versions.newest.version and not label.origin.older:
        return []
    open_, given, found = unanswered(versions, label, turn), given_in(versions, label), []
    for field in versions.newest.fields_at(turn):
        if label.values.get(field.name) is not None:
            unknown = versions.unknown(field.name, given[field.name])
            found += [f"{field.name}={name}" for name in unknown]
        elif field.name in open_:
            found.append(field.name)
    return found


def written_texts(scheme: Scheme, values: Values) -> Iterator[str]:
    """Yield the free texts in a label's values: its sentences and its beliefs."""
    for field in scheme.fields:
        if (value := values.get(field.name)) is None:
            continue
        match field:
            case Sentence():
                yield value
            case BeliefList():
                yield from BeliefChange.model_validate(value).texts
            case Choice() | Choices() | Scale() | Link():  # A quotation is the dialogue's text.
                pass
            case _:
                assert_never(field)
