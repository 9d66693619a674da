"""The qualification exams: `SCHEME/exam_FORM.jsonl`, one question a line.

A question's `turns` are {opening, reply}, or {speaker, text} where each message is a turn.
"""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from guidelines.loader import Guidelines
from schemas.beliefs import ListedConcern
from schemas.dialogue import Dialogue, Utterance, Values
from schemas.errors import InputError
from schemas.fields import BeliefList, Scale, Sentence
from schemas.fields import Field as SchemeField
from schemas.scheme import Scheme

FORMS = ("a", "b")


@dataclass(frozen=True)
class Question:
    """One exam question: a dialogue whose last turn is to be labelled, with the right answer."""

    dialogue: Dialogue
    open_concerns: tuple[ListedConcern, ...]
    options: dict[str, list[str]]
    """For each free-text field, the sentences from which the candidate chooses."""
    answer: Values
    why: str


class _Exchange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    opening: str
    reply: str
    strategy: tuple[str, ...] = ()


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid")

    speaker: str
    text: str


class _Line(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str
    background: str = ""
    turns: list[_Exchange] | list[_Message] = Field(min_length=1)
    open_concerns: tuple[ListedConcern, ...] = ()
    options: dict[str, list[str]] = {}
    answer: dict[str, Any]
    why: str = ""


def load_exam(guidelines: Guidelines, scheme: Scheme, form: str) -> list[Question]:
    """Return the questions of one form of a scheme's exam, or raise InputError naming the bad
    line.
    """
    name = f"{scheme.name}/exam_{form}.jsonl"
    try:
        path = guidelines.path(name)
    except KeyError:
        raise InputError(
            f"There is no exam form {form!r}. Choose {', '.join(FORMS)} or accepted, "
            f"or add {name} to your guidelines folder."
        ) from None
    questions: dict[str, Question] = {}
    for number, text in enumerate(guidelines.text(name).split("\n"), 1):
        if not text.strip():
            continue
        try:
            line = _Line.model_validate_json(text)
            if line.id in questions:
                raise ValueError(f"the id {line.id!r} is used twice")
            questions[line.id] = _question(line, scheme, form)
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()
            raise InputError(f"{path}, line {number}: {cause}. Correct the question.") from None
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}. Correct the question.") from None
    if not questions:
        raise InputError(f"{path} has no questions. Write one JSON object a line.")
    return list(questions.values())


def _question(line: _Line, scheme: Scheme, form: str) -> Question:
    utterances = []
    for turn in line.turns:
        if isinstance(turn, _Exchange) != (scheme.unit == "exchange"):
            keys = "opening and reply" if scheme.unit == "exchange" else "speaker and text"
            raise ValueError(f"each turn needs {keys}")
        if isinstance(turn, _Exchange):
            utterances += [
                Utterance(speaker=scheme.roles[0], text=turn.opening),
                Utterance(speaker=scheme.roles[1], text=turn.reply, strategy=turn.strategy),
            ]
        elif turn.speaker in scheme.roles:
            utterances.append(Utterance(speaker=turn.speaker, text=turn.text))
        else:
            raise ValueError(f"{turn.speaker!r:.60} is not one of {', '.join(scheme.roles)}")
    dialogue = Dialogue(
        id=f"exam:{form}/{line.id}",
        scheme=scheme.name,
        opener=scheme.roles[0],
        utterances=tuple(utterances),
        unit=scheme.unit,
        background=line.background,
    )
    if not (fields := scheme.fields_at(dialogue.turns[-1])):
        raise ValueError("no field describes its last turn")
    answer = _answer(line, fields)
    for name, fault in scheme.faults(dialogue, len(dialogue.turns), answer).items():
        raise ValueError(f"the answer's {name}: {fault}")
    return Question(dialogue, line.open_concerns, line.options, answer, line.why)


def _answer(line: _Line, fields: tuple[SchemeField, ...]) -> Values:
    answer: Values = {}
    ledgers = [field.name for field in fields if isinstance(field, BeliefList)]
    for concern in line.open_concerns if ledgers else ():
        if sum(map(concern.is_in, ledgers)) != 1:
            raise ValueError(f"the concern {concern.id!r} needs `field`: {' or '.join(ledgers)}")
    for field in fields:
        given = line.answer.get(field.name)
        try:
            value: Any = field.parse(given)
        except ValueError as error:
            raise ValueError(f"the answer's {field.name}: {error}") from None
        if isinstance(field, Scale):
            if unknown := {item for item in given or () if field.spell(item) is None}:
                raise ValueError(f"{field.name} has no {min(unknown)!r}")
            value = {i: field.levels[0] if score is None else score for i, score in value.items()}
        elif isinstance(field, Sentence) and value not in line.options.get(field.name, ()):
            raise ValueError(f"the answer's {field.name} is not among its options")
        elif isinstance(field, BeliefList):
            listed = {concern.id for concern in line.open_concerns if concern.is_in(field.name)}
            if unknown := set(value["resolved"]) - listed:
                raise ValueError(f"{min(unknown)!r} is resolved but is no open concern")
        answer[field.name] = value
    return answer
