"""Learning from accepted belief lists at which turn a concern is resolved.

Each open concern at each later turn is one option to tick or not, so the learner of any other
choice serves. The rules' own answer is one of the features.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from annotate.pretag.builtin import mitigation
from annotate.pretag.builtin.concerns import subjects_in, subjects_of
from annotate.pretag.builtin.english import plain
from annotate.pretag.builtin.rulebook import Clues, Lesson, Passage, Reading
from annotate.pretag.builtin.stance import PERSISTENCE, Clause, read_reply
from annotate.pretag.taggers.drafts import Draft
from schemas.beliefs import Belief, BeliefChange
from schemas.dialogue import Dialogue, Example, ValuesByTurn
from schemas.fields import BeliefList, Choices
from schemas.identity import fold_of
from schemas.scheme import Scheme

OPEN: list[str] = []
RESOLVED = ["resolved"]
FATE = Choices(name="concern resolved", categories={"": ("resolved",)}, allow_none=True)
"""An internal field that says whether a concern is resolved at a turn, so that it can be learned.

Its name has a space, so no scheme's field can share it.
"""
_REACH = 8
"""For how many turns after a concern is raised the fitted model decides whether it is resolved.

The limit keeps the cost linear in the length of a dialogue.
"""


def read_concern(concern: Belief, turn: int, answer: str, reply: Sequence[Clause]) -> Reading:
    """Return whether the rules think a concern resolved at this turn, with features to learn it
    from.

    `answer` is what the persuader has just said, normalised by `plain`.
    """
    own, kinds = subjects_of(concern.text), [clause.kind for clause in reply]
    by_rule = mitigation.resolves(concern, turn, answer, reply)
    words = " ".join(clause.words for clause in reply)
    signs = [
        *kinds,
        *(f"{c.kind} about it" for c in reply if own & subjects_in(c.words)),
        f"starts {kinds[:1]}",
        f"age {min(turn - concern.since_turn, 3)}",
        f"spoken to {min(len(own & subjects_in(answer)), 2)}",
        f"agrees {mitigation.agrees(reply)}",
        f"holds back {mitigation.holds_back(reply)}",
        f"persists {bool(PERSISTENCE.search(words))}",
        f"rule {by_rule}",
    ]
    clues = Clues((Passage(words, 0.6, 2),), dict.fromkeys(signs, 0.5))
    return Reading(turn, {FATE.name: RESOLVED if by_rule else OPEN}, {FATE.name: clues})


def lessons_in(field: BeliefList, example: Example) -> Iterator[Lesson]:
    """Yield a training example for each open concern at each accepted turn: resolved or not.

    Turns whose beliefs are a snapshot are skipped, since that does not say which concern is which.
    """
    dialogue = example.dialogue
    states = field.states(dialogue, example.track)
    for number, values in sorted(example.track.items()):
        value = values.get(field.name)
        if value is not None and value.get("snapshot") is None:
            closed = {concern.id for concern in states[number].resolved}
            for concern in states[number - 1].concerns:
                reading = read_concern(concern, number, *_words(dialogue, number))
                yield Lesson(fold_of(dialogue), reading, RESOLVED if concern.id in closed else OPEN)


def redraft(
    scheme: Scheme,
    field: BeliefList,
    tagged: Sequence[tuple[Dialogue, list[Draft]]],
    decide: Callable[[Sequence[Reading]], Sequence[tuple[Any, object]]],
) -> None:
    """Change the drafts so that each concern is resolved at the first turn where `decide` says so.

    More than `_REACH` turns after a concern was raised, the rules' answer stands. Fields that are
    derived from the beliefs are computed again.
    """
    name = field.name
    tracks = [{d.turn: d.values for d in drafts if d.values.get(name)} for _, drafts in tagged]
    asked = [
        (index, concern, reading)
        for index, (dialogue, _) in enumerate(tagged)
        for concern, reading in _questions(dialogue, tracks[index], name)
    ]
    if not asked:
        return
    fates: dict[tuple[int, str], tuple[int, bool]] = {}
    for (index, concern, reading), (fate, _) in zip(
        asked, decide([a[2] for a in asked]), strict=True
    ):
        if not fates.get((index, concern), (0, False))[1]:
            fates[index, concern] = reading.turn, fate == RESOLVED
    for index, track in enumerate(tracks):
        for turn, values in track.items():
            judged = ((c, fates.get((index, c), (0, False))) for c in values[name]["resolved"])
            values[name]["resolved"] = [c for c, (last, end) in judged if turn > last and not end]
    for (index, concern), (turn, ended) in fates.items():
        if ended:
            tracks[index][turn][name]["resolved"].append(concern)
    derives = scheme.rules.derives if scheme.rules and field is scheme.ruled_beliefs else {}
    for (dialogue, _), track in zip(tagged, tracks, strict=True):
        states = field.states(dialogue, track)
        for turn, values in track.items():
            values |= {derived: rule(states[turn]) for derived, rule in derives.items()}


def _questions(dialogue: Dialogue, track: ValuesByTurn, name: str) -> Iterator[tuple[str, Reading]]:
    """Yield each drafted concern's id with its features at each of the next `_REACH` turns."""
    said = {number: _words(dialogue, number) for number in track}
    for raised, values in track.items():
        for concern in BeliefChange.model_validate(values[name]).raised:
            held = Belief(concern.text, "negative", raised)
            for turn in filter(said.__contains__, range(raised + 1, raised + _REACH + 1)):
                yield concern.id, read_concern(held, turn, *said[turn])


def _words(dialogue: Dialogue, number: int) -> tuple[str, list[Clause]]:
    turn = dialogue.turn(number)
    return plain(turn.opening.text), read_reply(turn.reply.text, number)
