"""Beliefs in the answers to a round of format 1, whose screens held one turn each.

Its text boxes had no ids, and each screen listed the concerns that the *draft* held open. So a
line is a concern of the draft, or of the turn before, only if it has the same text. Wherever a
line may be another's rewording, and that would change what is published, the turn is unclear.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from annotate.workspace.answers import Answer
from annotate.workspace.questions import TurnQuestion
from annotate.workspace.tasks import Task
from schemas.beliefs import BeliefChange, BeliefState, Concern, Stated, advance, raise_concern
from schemas.dialogue import Values
from schemas.hashing import normalise

UNLISTED = "unlisted"
"""Among resolved concerns: all that the annotator holds open and that the screen did not list."""


@dataclass(frozen=True)
class Joined:
    values: Values
    unclear: str = ""
    dropped: int = 0
    """Ticks on concerns that the annotator had deleted or closed at an earlier turn."""


def join_turns(name: str, answered: Sequence[tuple[Task, Answer | None]]) -> Iterator[Joined]:
    """One for each answer. They come in turn order, and `name` is the field of beliefs."""
    state, gap = BeliefState(), 0
    replaced: dict[str, Concern] = {}
    for task, answer in answered:
        if answer is None or answer.value is None:
            gap = task.turn
            continue
        question = task.question_as(TurnQuestion)
        given, before = BeliefChange.model_validate(answer.value[name]), state
        if given.snapshot is not None:
            stated = tuple(Stated(text=s.text, polarity=s.polarity) for s in given.snapshot)
            value = BeliefChange(snapshot=stated).value()
            state = advance(before, task.turn, value)
            yield Joined(answer.value | {name: value}, _swapped(state, task.turn))
            continue
        drafted = BeliefChange.model_validate(question.prefill.get(name) or {}).raised
        ids = {normalise(concern.text): concern.id for concern in drafted}
        own = {str(concern.id): normalise(concern.text) for concern in before.concerns}
        listed, ticked = {c.id for c in question.open_concerns}, set(given.resolved)
        unlisted = own.keys() - listed if UNLISTED in ticked else set()
        # A concern that is written again while it is open is the same one, and stays open.
        written = {normalise(concern.text): concern.text for concern in given.raised}
        raised = tuple(
            Concern(id=ids[key], text=text) if key in ids else raise_concern(task.turn, text)
            for key, text in written.items()
            if key not in own.values()
        )
        resolved = tuple(i for i in own if i in ticked | unlisted and own[i] not in written)
        value = BeliefChange(positive=given.positive, raised=raised, resolved=resolved).value()
        state = advance(before, task.turn, value)

        unclear, still_open = "", {concern.id for concern in state.concerns}
        for concern in question.open_concerns:
            line = replaced.get(concern.id)
            if line and line.id in own and (concern.id in ticked) == (line.id in still_open):
                fate = "ticked as resolved" if concern.id in ticked else "left open"
                unclear = f"{concern.text!r} is {fate}, and {line.text!r} may be its rewording"
        if gap and listed - own.keys():
            unclear = f"turn {gap} has no answer, so the listed concerns are not the annotator's"
        if new := [concern for concern in raised if normalise(concern.text) not in ids]:
            replaced |= {i: new[0] for key, i in ids.items() if key not in written}
        yield Joined(answer.value | {name: value}, unclear, len(ticked - {UNLISTED, *own}))


def _swapped(state: BeliefState, turn: int) -> str:
    new = [concern.text for concern in state.concerns if concern.since_turn == turn]
    if not new or not state.resolved:
        return ""
    return f"{new[0]!r} may be a new concern, or a rewording of {state.resolved[0].text!r}"
