"""How rounds that were made in workspace format 1 differ, so that their answers can still be read.

Such a round may still be out in Label Studio, with the screens that it was sent with. Other
modules do not test a round's format. They ask `conventions_of` how the round behaves.

In format 1 each screen held one turn, even where beliefs carry over. Its text boxes had no ids, and
it listed the concerns that the *draft* held open. So a typed line is a concern of the draft, or of
the turn before, only if it has the same text. Wherever a line may be another's rewording, and that
would change what is published, the turn is marked as unclear, and becomes a dispute.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from annotate.workspace.answers import Answer
from annotate.workspace.questions import TurnQuestion
from annotate.workspace.rounds import Round
from annotate.workspace.tasks import Task
from schemas.beliefs import BeliefChange, BeliefState, Concern, Stated, advance, raise_concern
from schemas.dialogue import Values
from schemas.hashing import normalise

UNLISTED = "unlisted"
"""The value of the tick that resolves all open concerns which the screen did not list."""


@dataclass(frozen=True)
class Conventions:
    """How a round's screens and answers behave. The defaults are those of a new round."""

    ledger: bool = False
    """Whether each task is a whole dialogue, with a ledger of its concerns."""
    typed_turns: bool = True
    """Whether a concern's turns are typed as numbers, and not chosen from lists."""
    beliefs_by_turn: bool = False
    """Whether beliefs that carry over are labelled or judged on a separate screen for each turn."""
    returns_unfinished: bool = True
    """Whether an unfinished answer goes back to its annotator as a new task."""
    records_limit: bool = True
    """Whether the round's settings hold its `--limit`, so that none there means no limit."""
    digests_match: bool = True
    """Whether an annotation that is pulled again gets the digest under which it was stored."""
    opens_empty_boxes: bool = True
    """Whether a task is sent with an empty text in each box that has no draft."""
    entry_for_each_line: bool = False
    """Whether a box of beliefs holds each line as an entry of its own, and not as one text."""
    rating_prefix: str = "rate_"
    """What comes before a criterion's key in the name of its control on a rating screen."""


def conventions_of(round_: Round) -> Conventions:
    """Return how a round's screens and answers behave, which was fixed when the round was made."""
    has_beliefs = bool(round_.declared.belief_fields)
    labels_beliefs = has_beliefs and round_.kind in ("correction", "adjudication")
    if round_.settings.format > 1:
        return Conventions(ledger=labels_beliefs, typed_turns=round_.settings.format > 2)
    return Conventions(
        beliefs_by_turn=labels_beliefs,
        returns_unfinished=False,
        records_limit=False,
        digests_match=False,
        opens_empty_boxes=False,
        entry_for_each_line=True,
        rating_prefix="",
    )


@dataclass(frozen=True)
class Joined:
    """One turn's values, once its beliefs are linked to the annotator's own earlier concerns."""

    values: Values
    unclear: str = ""
    """A sentence on why it is unclear which concern the annotator meant, or empty if it is clear.
    """
    dropped: int = 0
    """The number of "resolved" ticks ignored, as the concern was deleted or closed before."""


def join_turns(round_: Round, answered: Sequence[tuple[Task, Answer | None]]) -> dict[int, Joined]:
    """Link the beliefs in an annotator's answers to single turns into one history of concerns.

    `answered` has one dialogue's tasks in turn order, each with the answer that counts, if any. The
    result is by turn. It is empty for a round that does not label beliefs turn by turn.
    """
    if not conventions_of(round_).beliefs_by_turn:
        return {}
    (name,) = (field.name for field in round_.declared.belief_fields)
    joined: dict[int, Joined] = {}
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
            joined[task.turn] = Joined(
                answer.value | {name: value}, _possible_rewording(state, task.turn)
            )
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
        joined[task.turn] = Joined(
            answer.value | {name: value}, unclear, len(ticked - {UNLISTED, *own})
        )

    return joined


def _possible_rewording(state: BeliefState, turn: int) -> str:
    """Return a warning if a turn both raises and drops a concern, which may be one reworded."""
    new = [concern.text for concern in state.concerns if concern.since_turn == turn]
    if not new or not state.resolved:
        return ""
    return f"{new[0]!r} may be a new concern, or a rewording of {state.resolved[0].text!r}"
