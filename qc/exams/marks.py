"""Marking one candidate's exam: each field of each answer gets a score from 0 to 1."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, assert_never

from annotate.workspace.answers import Answer
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue, group_of
from annotate.workspace.grades import overrides_of
from annotate.workspace.questions import ExamQuestion
from annotate.workspace.rounds import Project
from annotate.workspace.tasks import Task, exposure_of, tasks_of
from qc.stats.closeness import f1
from schemas.beliefs import BeliefChange
from schemas.dialogue import Dialogue, Values
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.hashing import normalise
from schemas.scheme import Scheme

BELIEF_RULE = (
    "Each belief in the key is a point, won by a line in the same box that shares a content word "
    "with it or with the reply; one line wins one point. Each earlier concern is a point, won by "
    "ticking it or not as the key does. Each further line is a point lost, unless it shares a "
    "content word with a belief of the key in the same box."
)
_FILLERS = frozenset(
    re.findall(
        r"\w+",
        "a about all also am an and any are as at be been being believe believes but by can "
        "cannot concern concerned could did do does doesn don feel feels for from had has have "
        "he her hers him his how i if in into is isn it its just ll m may me might more much my "
        "no not of on or our persuadee persuader re s she should so some still t than that the "
        "their them there they think thinks this to too unsure up ve very was we were what when "
        "whether which who will with won worried worries would you your",
    )
)


def mark(field: Field, given: Any, key: Any, *, listed: int = 0, reply: str = "") -> float:
    """Return the score, from 0 to 1, of one field of an exam answer against the right value `key`.

    For beliefs, `listed` is the number of earlier concerns that the question showed, and `reply` is
    the text of its last message.
    """
    match field:
        case Choice() | Sentence():
            return float(given == key)
        case Choices():
            return f1({*given}, {*key})
        case Link():
            return f1(field.targets(given), field.targets(key))
        case Scale():
            # Where 0 is "not there", most items are 0. Counting those would pass a blank sheet.
            zero = {0} if field.levels[0] == 0 else set()
            at_issue = [item for item in field.items if {given[item], key[item]} != zero]
            return fmean(given[item] == key[item] for item in at_issue) if at_issue else 1.0
        case BeliefList():
            return _beliefs(given, key, listed, content_words(reply))
        case _:
            assert_never(field)


def content_words(text: str) -> set[str]:
    """Return the stems of a text's meaningful words, so that "cycle" and "cycling" match."""
    words = (word for word in re.findall(r"\w+", normalise(text)) if word not in _FILLERS)
    return {re.sub(r"(?<=\w{3})(ing|ed|es|e|s|ly|y)$", "", word)[:6] for word in words}


def _beliefs(
    given: Mapping[str, Any], key: Mapping[str, Any], listed: int, reply: set[str]
) -> float:
    """Return the share of points that an answer's beliefs win under `BELIEF_RULE`."""
    ours, theirs = BeliefChange.model_validate(key), BeliefChange.model_validate(given)
    won, points = listed - len({*ours.resolved} ^ {*theirs.resolved}), listed
    for wanted, written in (
        (ours.positive, theirs.positive),
        ([c.text for c in ours.raised], [c.text for c in theirs.raised]),
    ):
        found, stray = _pair(wanted, written, reply)
        won, points = won + found, points + len(wanted) + stray
    return won / points if points else 1.0


def _pair(wanted: Sequence[str], written: Sequence[str], reply: set[str]) -> tuple[int, int]:
    """Match written lines to the key's beliefs. Return the number matched, and of stray lines."""
    keys, lines = [content_words(t) for t in wanted], [content_words(t) for t in written]
    pairs = [
        (len(key & line), k, n)
        for k, key in enumerate(keys)
        for n, line in enumerate(lines)
        if line & (key | reply) or wanted[k] == written[n]
    ]
    paired: dict[int, int] = {}
    for _, k, n in sorted(pairs, reverse=True):
        if k not in paired and n not in paired.values():
            paired[k] = n
    rest = [line for n, line in enumerate(lines) if n not in paired.values()]
    stray = sum(not any(line & key for key in keys) for line in rest)
    # A wrong line in the place of a right one is one mistake, not two.
    return len(paired), max(stray - (len(keys) - len(paired)), 0)


_EXCUSED_SHARE = 0.2
"""The share of an exam's questions that a candidate may opt out of without losing marks."""


@dataclass(frozen=True)
class Marked:
    """One exam question with the candidate's answer and its scores."""

    number: int
    task: Task
    dialogue: Dialogue
    given: Values | None
    scores: dict[str, float]
    """The answer's score on each field, from 0 to 1. It is empty for an excused opt-out."""
    overridden: tuple[str, ...] = ()

    @property
    def asked(self) -> ExamQuestion:
        """The question as the candidate got it, with its right answer."""
        return self.task.question_as(ExamQuestion)

    @property
    def key(self) -> Values:
        return dict(self.asked.key)


def mark_paper(
    workspace: Workspace, scheme: Scheme, project: Project, answers: Mapping[int, Answer]
) -> list[Marked]:
    """Score each question of a candidate's exam, given their answers by task.

    A question with no valid answer scores 0, unless it is one of the few opt-outs that are excused.
    """
    tasks, declined = tasks_of(workspace, project.id), exposure_of(workspace, project.name).declined
    opted_out = [
        task.id
        for task in tasks
        if (answers[task.id].status == "opted_out" if task.id in answers else task.withdrawn_at)
        if task.id in answers or group_of(workspace, task.dialogue) in declined
    ]
    excused = opted_out[: int(len(tasks) * _EXCUSED_SHARE)]
    paper = []
    for number, task in enumerate(tasks, 1):
        question = task.question_as(ExamQuestion)
        dialogue = question.dialogue or get_dialogue(workspace, task.dialogue)
        given = answers[task.id].value if task.id in answers else None
        scores = {
            field.name: _mark(field, (given or {}).get(field.name), task, dialogue)
            for field in scheme.fields
            if task.id not in excused and question.key.get(field.name) is not None
        }
        overrides = {k: v for k, v in overrides_of(workspace, task.id).items() if k in scores}
        paper.append(Marked(number, task, dialogue, given, scores | overrides, tuple(overrides)))
    return paper


def dimensions(scheme: Scheme, paper: Sequence[Marked]) -> dict[str, float]:
    """Return each field's mean score over the exam questions that score it."""
    return {
        field.name: fmean(scores)
        for field in scheme.fields
        if (scores := [q.scores[field.name] for q in paper if field.name in q.scores])
    }


def constant_score(scheme: Scheme, paper: Sequence[Marked]) -> float:
    """Return the best exam score that one answer, given to every question, would get.

    For a multiple choice that is one position in the list, and for beliefs it is writing nothing.
    """
    best = []
    for field in scheme.fields:
        if not (asked := [q for q in paper if field.name in q.scores]):
            continue
        if isinstance(field, Sentence):
            at = [q.asked.options[field.name].index(q.key[field.name]) for q in asked]
            best.append(max(map(at.count, at)) / len(at))
            continue
        tried = [{}] if isinstance(field, BeliefList) else [q.key[field.name] for q in asked]
        best.append(max(fmean(_mark(field, v, q.task, q.dialogue) for q in asked) for v in tried))
    return fmean(best)


def _mark(field: Field, given: object, task: Task, dialogue: Dialogue) -> float:
    if given is None:
        return 0.0
    question = task.question_as(ExamQuestion)
    listed, reply = len(question.concerns_in(field.name)), dialogue.turn(task.turn).reply.text
    return mark(field, given, question.key[field.name], listed=listed, reply=reply)
