"""Exam rounds: the same questions for each candidate, whose answers stay in the workspace."""

import random
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from annotate.studio.planning.known import is_whole, known_dialogues
from annotate.studio.planning.request import NothingToSendError, Plan, Request
from annotate.studio.planning.shown import as_change, is_sorted, open_concerns
from annotate.workspace.tasks import Content
from guidelines.exams import FORMS, Question, load_exam
from schemas.dialogue import Example
from schemas.errors import InputError
from schemas.fields import Sentence

QUESTIONS = 25
_OPTIONS = 4


def plan_exam(request: Request) -> Plan:
    plan: Plan = {}
    for email in request.annotators:
        if request.held.get(email):
            continue
        form = request.settings["form"] or _next_form(request, email)
        if form == "accepted":
            contents = _from_accepted(request, email)
        else:
            questions = load_exam(request.guidelines, request.scheme, form)
            contents = [_content(question) for question in questions]
            if form in _forms_taken(request, email):
                request.warn(f"has had form {form} before, and may know its answers", email)
        # Neighbours cannot copy by position.
        chance = random.Random(request.draw("order", email))
        chance.shuffle(contents)
        for number, content in enumerate(contents, 1):
            content.shown["title"] = f"Question {number} of {len(contents)}"
            for options in content.shown["options"].values():
                chance.shuffle(options)
            content.secret["form"] = form
        plan[email] = contents
    return plan


def _forms_taken(request: Request, email: str) -> set[str]:
    rows = request.workspace.db.execute(
        "SELECT DISTINCT json_extract(t.secret, '$.form') FROM tasks t "
        "JOIN projects p ON p.id = t.project JOIN authors a ON a.id = p.annotator "
        "JOIN rounds r ON r.id = p.round WHERE t.mode = 'exam' AND a.name = ? AND r.scheme = ?",
        [email, request.scheme.name],
    )
    return {row[0] for row in rows}


def _next_form(request: Request, email: str) -> str:
    taken = _forms_taken(request, email)
    for form in FORMS:
        if form not in taken:
            return form
    raise InputError(
        f"{email} has had every form of the {request.scheme.name} exam. Build a new one with "
        "--form accepted, or repeat one with --form a."
    )


def _content(question: Question) -> Content:
    shown = {
        "dialogue": question.dialogue.model_dump(mode="json"),
        "open_concerns": [concern.model_dump() for concern in question.open_concerns],
        "options": {name: list(options) for name, options in question.options.items()},
    }
    secret = {"answer": question.answer, "why": question.why}
    return Content(question.dialogue.id, len(question.dialogue.turns), "exam", None, shown, secret)


def _from_accepted(request: Request, email: str) -> list[Content]:
    """One turn from each of 25 dialogues that are new to the candidate."""
    scheme, met = request.scheme, request.exposure[email].met
    usable = (
        (example, by_people, chosen)
        for example, by_people in known_dialogues(request, "exam")
        if example.dialogue.group not in met
        and (chosen := [n for n, values in example.track.items() if is_whole(scheme, values)])
    )
    found = list(islice(usable, QUESTIONS))
    if len(found) < QUESTIONS:
        raise NothingToSendError(
            f"an exam needs {QUESTIONS} wholly accepted dialogues that {email} has not had, and "
            f"there are {len(found)}. Accept more, or use --form a"
        )
    if not all(by_people for _, by_people, _ in found):
        request.warn("some answers of this exam were made by no person; read them first", email)
    turns = [
        (example, min(numbers, key=lambda n: request.draw("turn", example.dialogue.id, n)))
        for example, _, numbers in found
    ]
    answers = [example.track[number] for example, number in turns]
    contents = [_accepted_question(request, example, n, answers) for example, n in turns]
    if any(content.shown.get("snapshot") for content in contents):
        request.warn("accepted beliefs that have no polarity are asked for but not scored", email)
    return contents


def _accepted_question(
    request: Request, example: Example, turn: int, answers: Sequence[Mapping[str, Any]]
) -> Content:
    scheme, dialogue = request.scheme, example.dialogue
    states = scheme.states(dialogue, example.track)
    answer = as_change(scheme, example.track[turn], states, turn)
    shown: dict[str, Any] = {"options": {}, "open_concerns": open_concerns(states, turn)}
    sortable = is_sorted(states[turn - 1]) and is_sorted(states[turn])
    if scheme.carried and (not sortable or answer.get(scheme.carried.name) is None):
        answer[scheme.carried.name] = None
        shown |= {"snapshot": True, "open_concerns": []}
    chance = random.Random(request.draw("options", dialogue.id))
    for field in scheme.fields:
        if isinstance(field, Sentence):
            others = sorted({other[field.name] for other in answers} - {answer[field.name]})
            wrong = chance.sample(others, min(_OPTIONS - 1, len(others)))
            shown["options"][field.name] = [answer[field.name], *wrong]
    return Content(dialogue.id, turn, "exam", None, shown, {"answer": answer, "why": ""})
