"""From an annotator's answers on one dialogue to their labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from annotate.rounds.format_1_answers import join_turns
from annotate.workspace.answers import Answer, answers_to, counted_answer
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue, group_of
from annotate.workspace.label_history import last_stored
from annotate.workspace.labels import add_label
from annotate.workspace.rounds import Project, Round, all_rounds, projects_of
from annotate.workspace.task_records import LABELLING
from annotate.workspace.tasks import Task, dialogues_of, exposure_of, tasks_of
from schemas.consensus.evidence import WHOLE
from schemas.dialogue import Dialogue, Values
from schemas.errors import Notice
from schemas.origins import Answered, Mode


@dataclass(frozen=True)
class Given:
    """What an annotator gave for one turn."""

    turn: int
    values: Values
    saw: int | None
    origin: Answered
    given_at: str


def renew_labels(
    workspace: Workspace, round_: Round, project: Project, dialogue_id: str, revealed: str | None
) -> tuple[int, list[Notice]]:
    """Add a label wherever the answers now give another than the one stored.

    `revealed` is when the annotator was first sent labels of the dialogue. Returns what only a
    round of format 1 has: how many ticks were newly dropped, and the turns newly unclear.
    """
    stored = last_stored(workspace, dialogue_id, project.annotator, round_.name)
    dropped, unclear = 0, []
    for new in given_turns(workspace, round_, project, dialogue_id, revealed):
        old, origin = stored.get(new.turn), new.origin
        before = old.answered if old else Answered()
        same = (before.answer, before.unclear) == (origin.answer, origin.unclear)
        if old and same and old.stored == new.values:
            continue
        add_label(
            *(workspace, dialogue_id, new.turn, project.annotator, new.values),
            round_name=round_.name,
            saw=new.saw,
            origin=origin,
            version=round_.version,
            given_at=new.given_at,
        )
        dropped += max(origin.dropped - before.dropped, 0)
        if origin.unclear and origin.unclear != before.unclear:
            where = f"{project.name}, {dialogue_id}, turn {new.turn}"
            unclear.append(Notice(where, origin.unclear))
    return dropped, unclear


def renew_format_1_labels(workspace: Workspace, scheme: str) -> None:
    """Read again the answers that format 1 had joined by the likeness of their words."""
    for round_, project in format_1_projects(workspace, scheme):
        revealed = exposure_of(workspace, project.name).revealed
        for name in dialogues_of(workspace, project.id):
            renew_labels(workspace, round_, project, name, revealed.get(group_of(workspace, name)))


def format_1_projects(workspace: Workspace, scheme: str) -> list[tuple[Round, Project]]:
    """Those in which beliefs were labelled one turn at a time."""
    return [
        (round_, project)
        for round_ in all_rounds(workspace, scheme)
        if round_.kind == "correction" and round_.declared.carried and not round_.by_dialogue
        for project in projects_of(workspace, round_.id)
    ]


def given_turns(
    workspace: Workspace, round_: Round, project: Project, dialogue_id: str, revealed: str | None
) -> list[Given]:
    """What the answers that count say, in turn order."""
    tries: dict[int, list[Task]] = {}
    for task in tasks_of(workspace, project.id, dialogue_id):
        if task.mode in LABELLING:
            tries.setdefault(task.turn, []).append(task)
    answered = [_newest(workspace, tasks) for _, tasks in sorted(tries.items())]
    dialogue = get_dialogue(workspace, dialogue_id)
    given = [
        turn
        for task, answer in answered
        if answer
        for seconds in [_seconds(workspace, tries[task.turn], answer)]
        for turn in _turns(round_, dialogue, task, answer, seconds, revealed)
    ]
    if not round_.declared.carried or round_.by_dialogue:
        return given
    joined = join_turns(round_.declared.carried.name, answered)
    return [
        replace(g, values=j.values, origin=g.origin.but(unclear=j.unclear, dropped=j.dropped))
        for g, j in zip(given, joined, strict=True)
    ]


def _newest(workspace: Workspace, tries: Sequence[Task]) -> tuple[Task, Answer | None]:
    """Of a task and the copies in which it went back to its author, the one answered last."""
    answered = ((task, counted_answer(workspace, task.id)) for task in tries)
    return max(answered, key=lambda pair: pair[1].answered_at if pair[1] else "")


def _seconds(workspace: Workspace, tries: Sequence[Task], answer: Answer) -> float | None:
    """Mending an answer is quick, so the time spent on it before it went back counts too."""
    others = (answers_to(workspace, task.id) for task in tries if task.id != answer.task)
    earlier = sum(versions[-1].seconds or 0 for versions in others if versions)
    return None if answer.seconds is None else answer.seconds + earlier


def _turns(
    round_: Round,
    dialogue: Dialogue,
    task: Task,
    answer: Answer,
    seconds: float | None,
    revealed: str | None,
) -> Iterator[Given]:
    whole, track = task.turn == WHOLE, answer.track(task.turn)
    # Each turn counts for one word more than it has, so that none gets no time.
    words = {n: 1 + sum(len(u.text.split()) for u in dialogue.turn(n).said) for n in track}
    flags = {turn: answer.flags_at(turn, whole=whole) for turn in track}
    commented = {turn for turn in track if flags[turn]} or {min(track)}
    # An answer that is changed after the dialogue's labels were sent is no longer blind. Both
    # times are UTC, and compare as text up to the second.
    spoiled = task.mode == Mode.BLIND and revealed and answer.answered_at[:19] > revealed[:19]
    total = sum(words.values())
    for turn, values in track.items():
        saw = task.label_filled_at(turn)
        origin = Answered(
            mode=Mode.UNFILLED
            if spoiled or (task.mode == Mode.PREFILLED and not saw)
            else task.mode,
            task=task.id,
            answer=answer.id,
            seconds=seconds and round(seconds * words[turn] / total, 3),
            whole_dialogue=whole,
            asked=task.label_question.asked_again.get(turn),
            flags=flags[turn],
            comment=answer.comment if turn in commented else "",
            guideline_version=round_.settings.guideline_version,
        )
        yield Given(turn, values, saw, origin, answer.answered_at)
