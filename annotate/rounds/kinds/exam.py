"""Exam rounds: the same questions for each candidate, whose answers stay in the workspace."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from annotate.rounds.known_answers import is_whole, known_dialogues
from annotate.rounds.request import NothingToSendError, Plan, PushRequest
from annotate.rounds.task_contents import as_changes, asked_at, has_polarity
from annotate.workspace.questions import ExamQuestion
from annotate.workspace.rounds import all_rounds
from annotate.workspace.tasks import Content, tasks_in_mode
from guidelines.exams import FORMS, Question, load_exam
from schemas.beliefs import ListedConcern
from schemas.dialogue import Example, Values
from schemas.errors import InputError
from schemas.fields import Sentence
from schemas.origins import Mode
from schemas.scheme import Scheme

QUESTIONS, FEWEST_QUESTIONS = 25, 10
"""The usual and the smallest number of questions in an exam built from accepted labels."""
_OPTIONS = 4
"""The number of sentences offered in a multiple-choice question, the right one included."""


def plan_exam(request: PushRequest) -> Plan:
    """Give each candidate who is new to the round a form of the exam, in a shuffled order."""
    plan: Plan = {}
    for name in request.annotators:
        if request.held.get(name):
            continue
        taken = _forms_taken(request, name)
        form = request.settings.form or _next_form(request, name, taken)
        if form == "accepted":
            contents = _from_accepted(request, name)
        else:
            questions = load_exam(request.guidelines, request.scheme, form)
            contents = [_content(request.scheme, question) for question in questions]
            if form in taken:
                request.warn(f"has had form {form} before, and may know its answers", name)
        # Neighbours cannot copy by position.
        chance = random.Random(request.draw("order", name))
        chance.shuffle(contents)
        plan[name] = []
        for number, content in enumerate(contents, 1):
            question = content.question_as(ExamQuestion)
            question = question.but(
                title=f"Question {number} of {len(contents)}",
                options={k: chance.sample(v, len(v)) for k, v in question.options.items()},
                form=form,
            )
            plan[name].append(replace(content, question=question))
    return plan


def _forms_taken(request: PushRequest, candidate: str) -> set[str | None]:
    """Return the forms of the scheme's exam that the candidate has been sent in any round."""
    rounds = {round_.id for round_ in all_rounds(request.workspace, request.scheme.name)}
    tasks = tasks_in_mode(request.workspace, Mode.EXAM)
    return {
        task.question_as(ExamQuestion).form
        for task, round_, name in tasks
        if round_ in rounds and name == candidate
    }


def _next_form(request: PushRequest, candidate: str, taken: set[str | None]) -> str:
    """Return the first written form of the exam that the candidate has not had.

    For a scheme with no written exam this is `accepted`, the form built from accepted labels.
    """
    scheme = request.scheme.name
    written = [form for form in FORMS if request.guidelines.has(f"{scheme}/exam_{form}.jsonl")]
    if written and taken.issuperset(written):
        raise InputError(
            f"{candidate} has had every form of the {scheme} exam. Build a new one with "
            f"--form accepted, or repeat one with --form {written[0]}."
        )
    return next((form for form in written if form not in taken), "accepted")


def _content(scheme: Scheme, question: Question) -> Content:
    """Build the task for one question of a written exam."""
    turn = question.dialogue.turns[-1]
    asking = ExamQuestion(
        asked=asked_at(scheme, [turn]),
        dialogue=question.dialogue,
        open_concerns=list(question.open_concerns),
        options=question.options,
        key=question.answer,
        why=question.why,
    )
    return Content(question.dialogue.id, turn.number, Mode.EXAM, asking)


def _from_accepted(request: PushRequest, candidate: str) -> list[Content]:
    """Build an exam of up to 25 questions from accepted dialogues that are new to the candidate.

    Each dialogue gives one turn. If there are too few, and beliefs do not carry over, it gives
    more.
    """
    scheme, met = request.scheme, request.exposure[candidate].met
    if request.full_because:
        raise InputError(f"The round {request.full_because}. Start another with --round NAME.")
    found = list(islice(_usable_dialogues(request, met), QUESTIONS))
    # An earlier turn's open concerns are listed at a later one, which would give its key away.
    depth = 1 if scheme.belief_fields else QUESTIONS
    places = ((e, numbers[at]) for at in range(depth) for e, _, numbers in found if numbers[at:])
    turns = list(islice(places, QUESTIONS))
    if len(turns) < FEWEST_QUESTIONS:
        raise NothingToSendError(
            f"an exam needs {FEWEST_QUESTIONS} questions, and the wholly accepted dialogues that "
            f"{candidate} has not had give {len(turns)}. Accept more, use a written form, or send "
            "the work with --skip-exam"
        )
    if len(turns) < QUESTIONS:
        request.warn(f"accepted labels give only {len(turns)} of {QUESTIONS} questions", candidate)
    if not all(by_people for _, by_people, _ in found):
        request.warn("some answers of this exam were made by no person; read them first", candidate)
    answers = [example.track[number] for example, number in turns]
    contents = [_accepted_question(request, example, n, answers) for example, n in turns]
    if any(content.question_as(ExamQuestion).snapshot for content in contents):
        request.warn("accepted beliefs with no polarity are asked for but not scored", candidate)
    return contents


def _usable_dialogues(
    request: PushRequest, met: set[str]
) -> Iterator[tuple[Example, bool, list[int]]]:
    """Yield the accepted dialogues outside the twin groups `met` that can supply exam questions.

    Each comes with whether people made its labels, and with its usable turns in random order.
    """
    for example, by_people in known_dialogues(request, "exam"):
        dialogue = example.dialogue
        if dialogue.group not in met and (turns := _answered_turns(request.scheme, example)):
            order = {turn: request.draw("turn", dialogue.id, turn) for turn in turns}
            yield example, by_people, sorted(order, key=order.__getitem__)


def _answered_turns(scheme: Scheme, example: Example) -> list[int]:
    """Return the numbers of the turns whose accepted labels are complete enough to be a key."""
    numbers = []
    for turn in scheme.turns(example.dialogue):
        fields, values = scheme.fields_at(turn), example.track.get(turn.number, {})
        if is_whole(fields, values) and any(values.get(f.name) is not None for f in fields):
            numbers.append(turn.number)
    return numbers


def _accepted_question(
    request: PushRequest, example: Example, number: int, answers: Sequence[Values]
) -> Content:
    """Build an exam question from one accepted turn, with wrong sentences taken from `answers`."""
    scheme, dialogue, turn = request.scheme, example.dialogue, example.dialogue.turn(number)
    values = as_changes(scheme, dialogue, example.track)
    answer = {field.name: values[number].get(field.name) for field in scheme.fields_at(turn)}
    asking, listed = ExamQuestion(asked=asked_at(scheme, [turn])), []
    ledgers = [field for field in scheme.belief_fields if field.name in answer]
    for field in ledgers:
        states, owner = field.states(dialogue, example.track), field.name if ledgers[1:] else None
        if answer[field.name] and all(has_polarity(states[number - n]) for n in (0, 1)):
            before = states[number - 1].concerns
            listed += [ListedConcern(id=str(c.id), text=c.text, field=owner) for c in before]
        else:
            answer[field.name] = None
            asking = asking.but(snapshot=True)
    asking = asking.but(open_concerns=listed)
    chance, options = random.Random(request.draw("options", dialogue.id, number)), {}
    for name in (field.name for field in scheme.fields_at(turn) if isinstance(field, Sentence)):
        others = sorted({other[name] for other in answers if other.get(name)} - {answer[name]})
        options[name] = [answer[name], *chance.sample(others, min(_OPTIONS - 1, len(others)))]
    return Content(dialogue.id, number, Mode.EXAM, asking.but(options=options, key=answer))
