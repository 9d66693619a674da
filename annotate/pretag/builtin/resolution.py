"""Learning from accepted ledgers at which turn a concern is resolved.

Each open concern at each later turn is one option to tick or not, so the learner of any other
choice serves. The rules' own answer is part of the evidence.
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
from schemas.fields import Choices
from schemas.identity import fold_of
from schemas.scheme import Scheme

OPEN: list[str] = []
RESOLVED = ["resolved"]
FATE = Choices(name="concern resolved", categories={"": ("resolved",)}, allow_none=True)
"""No scheme can have a field of this name."""
_REACH = 8
"""The turns after its raising for which a concern is judged, which keeps the cost linear."""


def read_concern(concern: Belief, turn: int, answer: str, reply: Sequence[Clause]) -> Reading:
    """`answer` is what the persuader has just said, in `plain` words."""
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
    evidence = Clues((Passage(words, 0.6, 2),), dict.fromkeys(signs, 0.5))
    return Reading(turn, {FATE.name: RESOLVED if by_rule else OPEN}, {FATE.name: evidence})


def lessons_in(scheme: Scheme, example: Example) -> Iterator[Lesson]:
    """A snapshot teaches nothing, since it does not say which concern is which."""
    dialogue, carried = example.dialogue, scheme.carried
    states = scheme.states(dialogue, example.track)
    for number, values in sorted(example.track.items()):
        value = values.get(carried.name) if carried else None
        if value is not None and value.get("snapshot") is None:
            closed = {concern.id for concern in states[number].resolved}
            for concern in states[number - 1].concerns:
                reading = read_concern(concern, number, *_words(dialogue, number))
                yield Lesson(fold_of(dialogue), reading, RESOLVED if concern.id in closed else OPEN)


def redraft(
    scheme: Scheme,
    tagged: Sequence[tuple[Dialogue, list[Draft]]],
    decide: Callable[[Sequence[Reading]], Sequence[tuple[Any, object]]],
) -> None:
    """Close each drafted concern at the first turn for which `decide` says so.

    Past `_REACH`, the rules' answer stands. What a rule derived from the beliefs follows them.
    """
    name = scheme.carried.name if scheme.carried else ""
    tracks = [{d.turn: d.values for d in drafts if d.values[name]} for _, drafts in tagged]
    asked = [
        (at, concern, reading)
        for at, (dialogue, _) in enumerate(tagged)
        for concern, reading in _questions(dialogue, tracks[at], name)
    ]
    if not asked:
        return
    fates: dict[tuple[int, str], tuple[int, bool]] = {}
    for (at, concern, reading), (fate, _) in zip(asked, decide([a[2] for a in asked]), strict=True):
        if not fates.get((at, concern), (0, False))[1]:
            fates[at, concern] = reading.turn, fate == RESOLVED
    for at, track in enumerate(tracks):
        for turn, values in track.items():
            judged = ((c, fates.get((at, c), (0, False))) for c in values[name]["resolved"])
            values[name]["resolved"] = [c for c, (last, end) in judged if turn > last and not end]
    for (at, concern), (turn, ended) in fates.items():
        if ended:
            tracks[at][turn][name]["resolved"].append(concern)
    derives = scheme.rules.derives if scheme.rules else {}
    for (dialogue, _), track in zip(tagged, tracks, strict=True):
        states = scheme.states(dialogue, track)
        for turn, values in track.items():
            values |= {field: rule(states[turn]) for field, rule in derives.items()}


def _questions(dialogue: Dialogue, track: ValuesByTurn, name: str) -> Iterator[tuple[str, Reading]]:
    """Each drafted concern's id, with its reading at each later turn."""
    said = {number: _words(dialogue, number) for number in track}
    for raised, values in track.items():
        for concern in BeliefChange.model_validate(values[name]).raised:
            held = Belief(concern.text, "negative", raised)
            for turn in filter(said.__contains__, range(raised + 1, raised + _REACH + 1)):
                yield concern.id, read_concern(held, turn, *said[turn])


def _words(dialogue: Dialogue, number: int) -> tuple[str, list[Clause]]:
    turn = dialogue.turn(number)
    return plain(turn.opening.text), read_reply(turn.reply.text, number)
