"""Turning an annotator's answers on one dialogue into stored labels."""

from collections.abc import Mapping, Sequence

from annotate.rounds.format_1_answers import join_turns
from annotate.workspace.answers import Answer, TurnRecord, answers_to, counted_among
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.label_history import last_stored
from annotate.workspace.labels import add_label
from annotate.workspace.rounds import Project, Round
from annotate.workspace.task_records import LABELLING
from annotate.workspace.tasks import Task, tasks_of
from schemas.consensus.evidence import WHOLE
from schemas.dialogue import Dialogue
from schemas.errors import Notice
from schemas.origins import Answered, Mode


def renew_labels(
    workspace: Workspace,
    round_: Round,
    project: Project,
    dialogue_id: str,
    revealed: str | None,
    versions: Mapping[int, Sequence[Answer]],
) -> tuple[int, list[Notice]]:
    """Store a label for each turn of a dialogue at which an annotator's answer is new or changed.

    Args:
        workspace: The open workspace.
        round_: The round in which the answers were given.
        project: The annotator's share of that round.
        dialogue_id: The dialogue whose labels to bring up to date.
        revealed: When the annotator was first sent labels of the dialogue, if ever.
        versions: All answers, oldest first, to the tasks that the caller has just handled, by the
            task's id. Only the answers to other tasks are read from the workspace.

    Returns:
        What `join_turns` newly found: the number of ticks that it dropped, and the unclear turns.
    """
    answered, seconds = _counted_answers(workspace, project, dialogue_id, versions)
    joined = join_turns(round_, answered)
    dialogue = get_dialogue(workspace, dialogue_id)
    stored = last_stored(workspace, dialogue_id, project.annotator, round_.name)
    dropped, unclear = 0, []
    for task, answer in answered:
        if answer is None:
            continue
        origins = _origins(round_, dialogue, task, answer, seconds[task.id], revealed)
        for turn, values in answer.track(task.turn).items():
            origin, old = origins[turn], stored.get(turn)
            if turn in joined:
                values = joined[turn].values
                origin = origin.but(unclear=joined[turn].unclear, dropped=joined[turn].dropped)
            before = old.answered if old else Answered()
            same = (before.answer, before.unclear) == (origin.answer, origin.unclear)
            if old and same and old.stored == values:
                continue
            add_label(
                workspace,
                dialogue_id,
                turn,
                project.annotator,
                values,
                round_name=round_.name,
                saw=task.label_filled_at(turn),
                origin=origin,
                version=round_.version,
                given_at=answer.answered_at,
            )
            dropped += max(origin.dropped - before.dropped, 0)
            if origin.unclear and origin.unclear != before.unclear:
                where = f"{project.name}, {dialogue_id}, turn {turn}"
                unclear.append(Notice(where, origin.unclear))
    return dropped, unclear


def _counted_answers(
    workspace: Workspace,
    project: Project,
    dialogue_id: str,
    versions: Mapping[int, Sequence[Answer]],
) -> tuple[list[tuple[Task, Answer | None]], dict[int, float | None]]:
    """Return a dialogue's labelling tasks in turn order, each with the answer that counts, if any.

    A task that went back to its annotator has several copies. The one answered last stands for
    them all. The second result has the seconds that each answer took, by the id of its task.
    Completing a returned answer is quick, so the time spent on the other copies is included.
    """
    copies: dict[int, list[tuple[Task, Sequence[Answer]]]] = {}
    for task in tasks_of(workspace, project.id, dialogue_id):
        if task.mode in LABELLING:
            given = versions[task.id] if task.id in versions else answers_to(workspace, task.id)
            copies.setdefault(task.turn, []).append((task, given))
    answered: list[tuple[Task, Answer | None]] = []
    seconds: dict[int, float | None] = {}
    for turn in sorted(copies):
        counted = [(copy, counted_among(given)) for copy, given in copies[turn]]
        task, answer = max(counted, key=lambda pair: pair[1].answered_at if pair[1] else "")
        answered.append((task, answer))
        others = [given[-1] for copy, given in copies[turn] if given and copy.id != task.id]
        seconds[task.id] = None
        if answer is not None and answer.seconds is not None:
            seconds[task.id] = answer.seconds + sum(other.seconds or 0 for other in others)
    return answered, seconds


def _origins(
    round_: Round,
    dialogue: Dialogue,
    task: Task,
    answer: Answer,
    seconds: float | None,
    revealed: str | None,
) -> dict[int, Answered]:
    """Return, for each turn of an answer, the record of how its label was made.

    The panel records each turn's time and comment. Otherwise the answer's time is shared among its
    turns by their length, and its comment goes to the flagged turns, or else to the first.
    """
    whole, turns = task.turn == WHOLE, list(answer.track(task.turn))
    # Each turn counts for one word more than it has, so that none gets no time.
    words = {n: 1 + sum(len(u.text.split()) for u in dialogue.turn(n).said) for n in turns}
    flags = {turn: answer.flags_at(turn, whole=whole) for turn in turns}
    commented = {turn for turn in turns if flags[turn]} or {min(turns)}
    # An answer that is changed after the dialogue's labels were sent is no longer blind. Both
    # times are UTC, and compare as text up to the second.
    spoiled = task.mode == Mode.BLIND and revealed and answer.answered_at[:19] > revealed[:19]
    total = sum(words.values())
    origins = {}
    for turn in turns:
        undrafted = task.mode == Mode.PREFILLED and not task.label_filled_at(turn)
        shared = seconds and round(seconds * words[turn] / total, 3)
        comment = answer.comment if turn in commented else ""
        record = answer.turns.get(turn, TurnRecord(shared, whole, comment))
        origins[turn] = Answered(
            mode=Mode.UNFILLED if spoiled or undrafted else task.mode,
            task=task.id,
            answer=answer.id,
            seconds=record.seconds,
            whole_dialogue=record.saw_later,
            asked=task.label_question.asked_again.get(turn),
            flags=flags[turn],
            comment=record.comment,
            guideline_version=round_.settings.guideline_version,
        )
    return origins
