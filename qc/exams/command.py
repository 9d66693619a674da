"""`qc grade`: who has passed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from annotate.workspace.answers import Answer, answers_to, current_answers
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.grades import Grade, GradeDetails, add_grade, add_override, grade_of
from annotate.workspace.questions import ExamQuestion
from annotate.workspace.rounds import Project, Round, all_rounds, projects_of
from annotate.workspace.tasks import Task, tasks_of
from qc.exams.feedback import write_feedback
from qc.exams.marks import constant_score, dimensions, mark_paper
from schemas.errors import InputError, Notice
from schemas.results import short_repr

PASS_MARK = 0.9
"""The mean score that a candidate must exceed to pass an exam, unless the lead sets another."""


@dataclass(frozen=True)
class Examinee:
    """One candidate's result in one exam, with the score on each field and the feedback sheet."""

    annotator: str
    round: str
    scheme: str
    passed: bool
    score: float
    dimensions: dict[str, float]
    pass_mark: float
    constant_score: float
    """The score of giving one and the same answer to every question, which a pass must exceed."""
    feedback: Path


@dataclass(frozen=True)
class Graded:
    """The result of `grade`: the candidates graded, and a notice for each unfinished exam."""

    candidates: list[Examinee]
    unfinished: list[Notice]

    __repr__ = short_repr


def grade(
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    round_name: str | None = None,
    pass_mark: float | None = None,
    overrides: Iterable[str] = (),
) -> Graded:
    """Grade each finished exam, record who passed, and write the feedback sheets.

    Answers stay as they were when first graded, because the feedback sheet gives the key away.

    Args:
        workspace: The workspace's folder.
        scheme: The only scheme whose exams to grade. By default, all are graded.
        round_name: The only exam round to grade.
        pass_mark: The mean score to exceed. By default it is the mark last used, or 0.9.
        overrides: The lead's own scores, each as `NAME:QUESTION:FIELD=SCORE`. They are remembered.
    """
    if pass_mark is not None and not 0 <= pass_mark < 1:
        raise InputError(f"--pass-mark is {pass_mark:g}. Give a share below 1, such as 0.9.")
    candidates, unfinished = [], []
    with open_workspace(workspace) as opened, opened.transaction():
        exams = [
            (round_, project)
            for round_ in all_rounds(opened, scheme)
            if round_.kind == "exam" and round_name in (None, round_.name)
            for project in projects_of(opened, round_.id)
        ]
        if not exams:
            named = f" named {round_name!r}" if round_name else ""
            raise InputError(f"There is no exam{named}. Send one with `annotate push exam`.")
        for override in overrides:
            _override(opened, exams, override)
        for round_, project in exams:
            tasks, earlier = tasks_of(opened, project.id), grade_of(opened, project)
            answers = _answers(opened, project, tasks, earlier)
            waiting = any(task.id not in answers and not task.withdrawn_at for task in tasks)
            if waiting and not earlier and not round_.closed_at:
                reason = f"{len(answers)} of {len(tasks)} answers pulled in {round_.name}"
                unfinished.append(Notice(project.name, f"{reason} ({round_.scheme})"))
                continue
            candidates.append(_grade(opened, round_, project, answers, earlier, pass_mark))
    return Graded(candidates, unfinished)


def _answers(
    workspace: Workspace, project: Project, tasks: list[Task], earlier: Grade | None
) -> dict[int, Answer]:
    """Return the candidate's answers to mark, by task: those first graded, or else the present
    ones.

    An answer from another account leaves its question unanswered.
    """
    if earlier and "answers" in earlier.details:
        versions = (answer for task in tasks for answer in answers_to(workspace, task.id))
        return {a.task: a for a in versions if a.id in earlier.details["answers"]}
    current = current_answers(workspace, project.id)
    return {task: answer for task, answer in current.items() if answer.status != "foreign"}


def _grade(
    workspace: Workspace,
    round_: Round,
    project: Project,
    answers: dict[int, Answer],
    earlier: Grade | None,
    pass_mark: float | None,
) -> Examinee:
    scheme = round_.declared
    if pass_mark is None:
        peers = (grade_of(workspace, peer) for peer in projects_of(workspace, round_.id))
        last = earlier or next(filter(None, peers), None)
        pass_mark = float(last.details["pass_mark"]) if last else PASS_MARK
    paper = mark_paper(workspace, scheme, project, answers)
    scores, constant = dimensions(scheme, paper), round(constant_score(scheme, paper), 12)
    score = round(fmean(scores.values()), 12)  # So that exactly 90% is not above 90%.
    details: GradeDetails = {
        "dimensions": scores,
        "pass_mark": pass_mark,
        "constant_score": constant,
        "answers": sorted(answer.id or 0 for answer in answers.values()),
    }
    result = Grade(score > max(pass_mark, constant), score, details)
    if result != earlier:
        add_grade(workspace, project, result)
    sheet = workspace.folder / "feedback" / f"{round_.name}-{scheme.name}-{project.name}.html"
    write_feedback(sheet, project.name, scheme, result, paper)
    return Examinee(
        project.name,
        round_.name,
        scheme.name,
        result.passed,
        score,
        scores,
        pass_mark,
        constant,
        sheet,
    )


def _override(workspace: Workspace, exams: list[tuple[Round, Project]], text: str) -> None:
    """Store the lead's own score for one field of an answer, given as
    `NAME:QUESTION:FIELD=SCORE`.
    """
    parts = re.fullmatch(r"(.+):(\d{1,6}):(\w+)=(0?\.\d+|0|1|1\.0+)", "".join(text.split()).lower())
    if not parts:
        raise InputError(
            f"--override {text!r:.100} is not NAME:QUESTION:FIELD=SCORE with a score from 0 to 1, "
            "like ana:7:beliefs=1."
        )
    name, number, field = parts[1], int(parts[2]), parts[3]
    found = [
        task
        for _, project in exams
        if project.name == name
        for at, task in enumerate(tasks_of(workspace, project.id), 1)
        if at == number and task.question_as(ExamQuestion).key.get(field) is not None
    ]
    if not found:
        raise InputError(f"No exam of {name} scores {field!r} in question {number}. See the sheet.")
    if len(found) > 1:
        raise InputError(f"{name} has taken several exams. Name one with --round.")
    add_override(workspace, found[0].id, field, float(parts[4]))
