"""From an annotator's answers in one dialogue to their labels.

Each screen listed the concerns that the *draft* held open, and could not know what the annotator
changed at earlier turns. So the answers are folded again here, over the annotator's own concerns.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from annotate.studio.screens.controls import UNLISTED
from annotate.studio.screens.matching import link_snapshot
from annotate.workspace.answers import Answer, counted_answer
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.labels import add_label, current_labels
from annotate.workspace.rounds import Project, Round
from annotate.workspace.tasks import Exposure, Task, tasks_of
from schemas.beliefs import Belief, BeliefChange, BeliefState, advance
from schemas.dialogue import Values
from schemas.errors import Notice
from schemas.hashing import normalise
from schemas.registry import get_scheme
from schemas.scheme import Scheme

LABELLING = ("prefilled", "blind", "unfilled")
"""The modes whose answers become labels."""


@dataclass(frozen=True)
class Reconciled:
    task: Task
    answer: Answer
    values: Values
    dropped: int = 0
    """Ticks on concerns that the annotator had deleted or closed at an earlier turn."""
    doubt: str = ""


def renew_labels(
    workspace: Workspace, round_: Round, project: Project, dialogue_id: str, exposure: Exposure
) -> tuple[int, list[Notice]]:
    """Add a label wherever the answers now give another than the one stored.

    Returns how many ticks were newly dropped, and the turns that are newly in doubt.
    """
    tasks = [t for t in tasks_of(workspace, project.id, dialogue_id) if t.mode in LABELLING]
    answered = [(task, counted_answer(workspace, task.id)) for task in tasks]
    stored = {
        label.turn: label
        for label in current_labels(workspace, dialogue_id)
        if (label.author, label.round) == (project.annotator, round_.name)
    }
    dropped, doubts = 0, []
    for turn in reconcile(get_scheme(round_.scheme), answered):
        task, answer, old = turn.task, turn.answer, stored.get(turn.task.turn)
        before = old.context if old else {}
        now = (turn.values, answer.id, turn.doubt)
        if old and now == (old.values, before.get("answer"), before.get("doubt", "")):
            continue
        context: dict[str, Any] = {
            "task": task.id,
            "answer": answer.id,
            "mode": _mode(workspace, task, answer, exposure),
            "seconds": answer.seconds,
            "flags": answer.flags,
            "comment": answer.comment,
            "guideline_version": round_.settings["guideline_version"],
        }
        context |= {"dropped": turn.dropped} if turn.dropped else {}
        context |= {"doubt": turn.doubt} if turn.doubt else {}
        add_label(
            *(workspace, dialogue_id, task.turn, project.annotator, turn.values),
            round_name=round_.name,
            saw=task.label,
            context=context,
        )
        dropped += max(turn.dropped - before.get("dropped", 0), 0)
        if turn.doubt and turn.doubt != before.get("doubt"):
            doubts.append(Notice(f"{project.email}, {dialogue_id}, turn {task.turn}", turn.doubt))
    return dropped, doubts


def _mode(workspace: Workspace, task: Task, answer: Answer, exposure: Exposure) -> str:
    """An answer that is changed after the dialogue's labels were sent is no longer blind."""
    if task.mode != "blind":
        return task.mode
    since = exposure.revealed.get(get_dialogue(workspace, task.dialogue).group)
    # Both are UTC. Up to the second, they compare as text.
    return "unfilled" if since and answer.answered_at[:19] > since[:19] else "blind"


def reconcile(scheme: Scheme, answered: list[tuple[Task, Answer | None]]) -> Iterator[Reconciled]:
    """The values of each answered turn of one dialogue, given in turn order."""
    state, gap = BeliefState(), 0
    raised_at: dict[str | None, str] = {}
    for task, answer in answered:
        if answer is None or answer.value is None:
            gap = task.turn
            continue
        if not scheme.carried:
            yield Reconciled(task, answer, answer.value)
            continue
        given = BeliefChange.model_validate(answer.value[scheme.carried.name])
        if task.shown.get("snapshot"):
            linked = link_snapshot(given.snapshot or (), state, task.turn).value()
            state = advance(state, task.turn, linked)
            yield Reconciled(task, answer, answer.value | {scheme.carried.name: linked})
            continue
        listed = {concern["id"] for concern in task.shown["open_concerns"]}
        own = {concern.id: normalise(concern.text) for concern in state.concerns}
        unlisted = own.keys() - listed
        closed = {*given.resolved, *(unlisted if UNLISTED in given.resolved else ())}
        # A concern that is written again while it is open is the same one, and stays open.
        again = {normalise(concern.text) for concern in given.raised} & {*own.values()}
        change = BeliefChange(
            positive=given.positive,
            raised=tuple(c for c in given.raised if normalise(c.text) not in again),
            resolved=tuple(i for i in own if i and i in closed and own[i] not in again),
        )
        values = answer.value | {scheme.carried.name: change.value()}
        state = advance(state, task.turn, values[scheme.carried.name])
        doubt = ""
        if gap and listed - own.keys():
            doubt = f"turn {gap} has no answer, so concerns on this screen are not the annotator's"
        elif any(c.id in unlisted and raised_at[c.id] > answer.answered_at for c in state.concerns):
            doubt = "a concern was added to an earlier turn, or changed, after this was answered"
        elif stale := _stale_fields(scheme, task, values, given, state):
            held = "a concern is open" if state.concerns else "no concern is open"
            doubt = f"after edits at earlier turns {held}, and {stale} may not fit that"
        raised_at |= dict.fromkeys((c.id for c in change.raised), answer.answered_at)
        dropped = len(set(given.resolved) - {UNLISTED} - own.keys())
        yield Reconciled(task, answer, values, dropped, doubt)


def _stale_fields(
    scheme: Scheme, task: Task, values: Values, given: BeliefChange, state: BeliefState
) -> str:
    """The fields that follow from the beliefs, if they fit the screen and not the real state."""
    listed = [Belief(c["text"], "negative", 0, c["id"]) for c in task.shown["open_concerns"]]
    if bool(given.raised or {c.id for c in listed} - {*given.resolved}) == bool(state.concerns):
        return ""
    on_screen = advance(BeliefState(tuple(listed)), task.turn, given.value())
    names = [f.name for f in scheme.fields if scheme.carried and scheme.carried.name in f.after]
    untouched = all(values[name] == task.shown.get("prefill", {}).get(name) for name in names)
    fits_screen, fits_state = (not any(scheme.rules(values, s)) for s in (on_screen, state))
    return " and ".join(names) if not fits_state or (untouched and fits_screen) else ""
