"""Checking that a concern which a table repeats from row to row is repeated in the same words.

A concern that a row leaves out counts as resolved there. So one that is retyped with a slip would
end, and a new one would begin.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from annotate.corpora.belief_cells import named_marks
from annotate.corpora.corpus import Corpus, ReadLabels
from schemas.beliefs import BeliefChange, BeliefState, Stated, advance
from schemas.dialogue import Utterance, Values
from schemas.fields import BeliefList
from schemas.hashing import normalise
from schemas.ledger import wording
from schemas.scheme import Scheme
from schemas.tracks import Place
from schemas.typing_errors import differs_by_typing_errors


@dataclass(frozen=True)
class UnclearCell:
    """A cell of beliefs that may either repeat an open concern or resolve it."""

    turn: int
    field: str
    reason: str


def check_repeats(
    scheme: Scheme, track: Mapping[int, Values], typed: Collection[Place] | None = None
) -> tuple[dict[int, Values], list[UnclearCell]]:
    """Return a dialogue's labels with None for each unclear cell of beliefs, and those cells.

    A concern that is repeated with other punctuation or spacing gets its earlier spelling. A cell
    is unclear if it drops a concern and has a near copy of it instead. Only lists of beliefs are
    checked, and with `typed` only those at these places and the next after each.
    """
    done, unclear = dict(sorted(track.items())), []
    for field in scheme.belief_fields:
        name, state, after_typed = field.name, BeliefState(), False
        if not any(isinstance(values.get(name), list) for values in done.values()):
            continue
        for turn, values in done.items():
            if (value := values.get(name)) is None:
                continue
            is_typed = typed is None or (turn, name) in typed
            if isinstance(value, list):
                if is_typed or after_typed:
                    try:
                        value = _respelt(field, state, value)
                    except ValueError as error:
                        unclear.append(UnclearCell(turn, name, str(error)))
                        done[turn] = values | {name: None}
                        continue
                    done[turn] = values | {name: value}
                value = BeliefChange(snapshot=tuple(value)).value()
            state, after_typed = advance(state, turn, value), is_typed
    return done, unclear


def without_unclear_cells(
    corpus: Corpus,
    record: str,
    scheme: Scheme,
    work: ReadLabels,
    earlier: Mapping[int, Values],
    finished: bool,
) -> dict[int, Values]:
    """Return one author's labels from a table, and warn of each unclear cell that is left empty.

    `earlier` has their stored labels, which the table's rows may continue. A `finished` corpus also
    loses the beliefs after an unusable cell, where any concern may have been raised or resolved.
    An annotator's are kept, since `qc accept` holds them back until the gap is filled.
    """

    def place(turn: int) -> str:
        return work.places.get(turn, f"{record}, turn {turn}")

    whole = dict(earlier)
    for turn, values in work.track.items():
        whole[turn] = whole.get(turn, {}) | {n: v for n, v in values.items() if v is not None}
    checked, unclear = check_repeats(scheme, whole)
    for cell in unclear:
        corpus.warn(place(cell.turn), f"{cell.field} is left empty: {cell.reason}")
    track: dict[int, Values] = {
        turn: {name: None if v is None else checked[turn][name] for name, v in values.items()}
        for turn, values in work.track.items()
    }
    gaps = work.unparsed | {(cell.turn, cell.field) for cell in unclear}
    for field in scheme.belief_fields:
        name = field.name
        cells = {
            n: own[name] for n, own in sorted(track.items()) if isinstance(own.get(name), list)
        }
        kinds = {belief.polarity for cell in cells.values() for belief in cell}
        gap = min((turn for turn, own in gaps if own == name), default=None)
        if finished and "negative" in kinds and gap and max(cells) > gap:
            reason = f"{name} is left empty in the later rows too, since they build on this one"
            corpus.warn(place(gap), reason)
            track |= {turn: track[turn] | {name: None} for turn in cells if turn > gap}
        if corpus.went_out_blank or any(kinds):
            reason = (
                f"a line of {name} does not begin with {named_marks(field)}, so it is a belief of "
                "neither kind, for that turn only"
            )
            for turn in (n for n, cell in cells.items() for b in cell if not b.polarity):
                corpus.tally(reason, "value", place(turn))
    return {
        turn: values
        for turn, values in track.items()
        if values == work.track[turn] or any(value is not None for value in values.values())
    }


def _respelt(field: BeliefList, before: BeliefState, stated: list[Stated]) -> list[Stated]:
    """Return a cell's beliefs with each repeated concern in its earlier spelling.

    Raises ValueError, with the remedy, if the cell is unclear.
    """
    held = {normalise(concern.text) for concern in before.concerns}
    spelling = {wording(concern.text): concern.text for concern in before.concerns}
    stated = [
        belief.model_copy(update={"text": spelling.get(wording(belief.text), belief.text)})
        if belief.polarity == "negative" and normalise(belief.text) not in held
        else belief
        for belief in stated
    ]
    repeated = {normalise(belief.text) for belief in stated if belief.polarity == "negative"}
    for gone in (c.text for c in before.concerns if normalise(c.text) not in repeated):
        for belief in stated:
            is_new = belief.polarity is None or normalise(belief.text) not in held
            if belief.polarity != "positive" and is_new and _is_near_copy(belief.text, gone):
                raise ValueError(
                    f"{belief.text!r:.80} is nearly the open {field.concern} {gone!r:.80}. To keep "
                    f"that open, repeat it in the same words after `{field.concern}:`. If this is "
                    "another, word it differently"
                )
    return stated


def _is_near_copy(one: str, other: str) -> bool:
    return wording(one) == wording(other) or differs_by_typing_errors(
        Utterance(speaker="author", text=one), Utterance(speaker="author", text=other)
    )
