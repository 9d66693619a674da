"""What a task shows: labels filled in for one turn or a whole ledger, or set out as a card."""

from collections.abc import Iterable, Mapping
from typing import assert_never

from annotate.workspace.questions import Card, DialogueQuestion, TurnQuestion
from annotate.workspace.tasks import Content
from schemas.beliefs import BeliefState, BeliefStates
from schemas.consensus.evidence import WHOLE
from schemas.dialogue import Dialogue, Turn, Values, ValuesByTurn
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.labels import Label
from schemas.ledger import Ledger
from schemas.origins import Mode
from schemas.scheme import Scheme


def capital(text: str) -> str:
    """Return the text as a heading: with a capital first letter, and spaces for underscores."""
    return text[:1].upper() + text[1:].replace("_", " ")


def card(
    scheme: Scheme, values: Values, states: BeliefStates, fields: Iterable[Field] | None = None
) -> Card:
    """Write out a turn's values as lines of text for people to read, by field.

    It covers `fields`, or else all of the scheme's. It lists all the beliefs in `states`.
    """
    return {
        field.name: _lines(field, values, states)
        for field in (scheme.fields if fields is None else fields)
    }


def _lines(field: Field, values: Values, states: BeliefStates) -> list[str]:
    if (value := values.get(field.name)) is None:
        return ["(missing)"]
    match field:
        case BeliefList():
            state = states[field.name]
            positive = capital((field.positive or "").removesuffix(" belief"))
            marks = {"positive": f"{positive}: ", "negative": f"{capital(field.concern)}: "}
            return [
                *(marks.get(belief.polarity or "", "") + belief.text for belief in state.in_force),
                *(f"{capital(field.resolved)}: {concern.text}" for concern in state.resolved),
            ] or ["(none)"]
        case Scale():
            return [field.describe(field.parse(value))]
        case Choices():
            return [field.describe(sorted(value))]
        case Choice() | Sentence() | Link():
            return [field.describe(value)]
        case _:
            assert_never(field)


FEWEST_SPARE_SLOTS, MOST_SPARE_SLOTS = 6, 12
"""The least and the most empty slots for new concerns in a ledger, which gets one per turn.

Each slot makes the screen slower to open.
"""


def has_polarity(state: BeliefState) -> bool:
    """Tell whether every belief in force is marked positive or negative, as the screens need."""
    return all(belief.polarity for belief in state.in_force)


def asked_at(scheme: Scheme, turns: Iterable[Turn]) -> dict[int, list[str]]:
    """Return the names of the fields that the scheme asks for at each of the turns, by turn."""
    return {turn.number: [field.name for field in scheme.fields_at(turn)] for turn in turns}


def as_changes(scheme: Scheme, dialogue: Dialogue, track: ValuesByTurn) -> dict[int, Values]:
    """Return the values with each turn's beliefs given as what changed, and not as a full list."""
    found = dict(track)
    for field in scheme.belief_fields:
        for turn, change in Ledger.of_states(field.states(dialogue, track)).track(track).items():
            if track[turn].get(field.name) is not None:
                found[turn] = found[turn] | {field.name: change}
    return found


def filled_in(scheme: Scheme, dialogue: Dialogue, track: ValuesByTurn) -> DialogueQuestion:
    """Build the question for a whole dialogue, with `track` filled in and room for more
    concerns.
    """
    asked, states = asked_at(scheme, scheme.turns(dialogue)), scheme.states(dialogue, track)
    changes = as_changes(scheme, dialogue, track)
    ledgers = [Ledger.of_states(field.states(dialogue, track)) for field in scheme.belief_fields]
    spare = min(max(len(asked), FEWEST_SPARE_SLOTS), MOST_SPARE_SLOTS)
    return DialogueQuestion(
        asked=asked,
        track={turn: changes[turn] for turn in asked if turn in changes},
        slots=sum(len(ledger.entries) for ledger in ledgers) + spare,
        unsorted_beliefs={turn: text for turn in asked if (text := _unsorted(states[turn]))},
    )


def _unsorted(states: BeliefStates) -> str:
    """Return a turn's beliefs without polarity as one text, naming their fields if need be."""
    texts = {
        name: " ".join(belief.text for belief in state.in_force if not belief.polarity)
        for name, state in states.items()
        if not has_polarity(state)
    }
    return " ".join(f"({name}) {text}" if len(states) > 1 else text for name, text in texts.items())


def labelling_tasks(
    scheme: Scheme,
    dialogue: Dialogue,
    mode: Mode,
    track: ValuesByTurn,
    labels: Mapping[int, Label],
    turns: Iterable[Turn] | None = None,
) -> list[Content]:
    """Build the tasks that ask for a dialogue's labels, with `track` filled in from `labels`.

    Where beliefs carry over that is one task. Otherwise it is one for each turn, or for `turns`.
    """
    if scheme.belief_fields:
        saw = {turn: label.id for turn, label in labels.items()}
        return [Content(dialogue.id, WHOLE, mode, filled_in(scheme, dialogue, track).but(saw=saw))]
    contents = []
    for turn in scheme.turns(dialogue) if turns is None else turns:
        question = TurnQuestion(asked=asked_at(scheme, [turn]))
        if label := labels.get(turn.number):
            question = question.but(prefill=track[turn.number])
            contents.append(Content(dialogue.id, turn.number, mode, question, label.id))
        else:
            empty_mode = Mode.UNFILLED if mode == Mode.PREFILLED else mode
            contents.append(Content(dialogue.id, turn.number, empty_mode, question))
    return contents
