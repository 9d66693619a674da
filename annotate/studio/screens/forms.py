"""The forms that ask about one turn: for its labels, or for a rating of them."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any, Protocol, assert_never
from xml.etree.ElementTree import Element

from annotate.studio.screens.controls import (
    Asked_contra,
    Control,
    OneOf,
    Picked,
    Place,
    Scores,
    Ticks,
    Written,
    control_name,
)
from annotate.studio.screens.markup import (
    State,
    field_title,
    header,
    html,
    radios,
    repeat,
    take_one,
    view,
)
from annotate.studio.screens.turn_beliefs import ChangesControl
from annotate.workspace.questions import ExamQuestion, LabelQuestion, RatingQuestion, TurnQuestion
from guidelines.definitions import Definition
from guidelines.rubric import Criterion
from schemas.dialogue import Values
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.scheme import Scheme

Definitions = Mapping[str, Definition]
_KEYS = ("1234567890", "qwerty", "asdfghjkl")
"""The rows of hotkeys. Each control takes its keys from the first row that has enough left."""


class Form(Protocol[Asked_contra]):
    """All the controls of one kind of screen, which together give a task's answer."""

    def markup(self, definitions: Definitions) -> list[Element]:
        """Return the form's XML for Label Studio's labelling configuration."""

    def data(self, question: Asked_contra, turn: int) -> dict[str, Any]:
        """Return the values that the form's markup reads from each task's data."""
        return {}

    def boxes(self, question: Asked_contra, turn: int) -> list[str]:
        """Return the names of the text boxes on a task's screen."""
        return []

    def write(self, value: Mapping[Any, Any], question: Asked_contra, turn: int) -> State:
        """Return what is ticked and typed in the form when it shows the answer `value`."""

    def read(self, state: State, question: Asked_contra, turn: int) -> dict[str, Any]:
        """Remove the form's entries from `state` and return their answer, or raise ValueError."""


def read_values(
    controls: Mapping[str, Control[Any]], state: State, question: LabelQuestion, turn: int
) -> Values:
    """Read each control's value out of `state`, by field. An error starts with the field's name."""
    values = {}
    for name, control in controls.items():
        try:
            values[name] = control.read(state, question, turn)
        except ValueError as error:
            cause = str(error)
            raise type(error)(cause if cause.startswith(name) else f"{name}: {cause}") from None
    return values


def write_values(
    controls: Mapping[str, Control[Any]], values: Values, question: LabelQuestion
) -> State:
    """Return what is ticked and typed in the controls when they show `values`, which
    are by field.
    """
    state: State = {}
    for name, control in controls.items():
        if values.get(name) is not None:
            state |= control.write(values[name], question)
    return state


def asking(names: Iterable[str], asked: Sequence[str] | None) -> dict[str, list[int]]:
    """Return the task data that shows or hides each field's control: `[1]` if asked, else `[]`.

    Label Studio repeats a control once for each entry of its list.
    """
    return {name: [1] if asked is None or name in asked else [] for name in names}


class Labelling(Form[TurnQuestion]):
    """The form on which an annotator labels one turn, with a control for each field."""

    def __init__(
        self,
        scheme: Scheme,
        *,
        exam: bool = False,
        required: bool = True,
        entry_for_each_line: bool = False,
    ) -> None:
        rows = list(_KEYS)

        def place(field: Field, count: int = 0) -> Place:
            keys = ""
            for index, row in enumerate(rows):
                if len(row) >= count:
                    keys, rows[index] = row[:count], row[count:]
                    break
            return Place(control_name(scheme, field), keys, required)

        def control(field: Field) -> Control[Any]:
            match field:
                case Choice():
                    return OneOf(field, place(field, len(field.options)))
                case Choices():
                    return Ticks(field, place(field, len(field.options) + field.allow_none))
                case Scale():
                    return Scores(field, place(field))
                case Sentence():
                    return Picked(field, place(field, 4)) if exam else Written(field, place(field))
                case BeliefList():
                    return ChangesControl(field, place(field, len(_KEYS[-1])), entry_for_each_line)
                case Link():
                    raise ValueError("only the panel shows links")  # See `beyond_controls`.
                case _:
                    assert_never(field)

        self._controls = {field.name: control(field) for field in scheme.fields}
        self._by_speaker = [f.name for f in scheme.fields if scheme.unit == "message" and f.speaker]

    def markup(self, definitions: Definitions) -> list[Element]:
        cards = {name: c.markup(definitions[name]) for name, c in self._controls.items()}
        return [
            repeat(f"$ask.{name}", "ask", card) if name in self._by_speaker else card
            for name, card in cards.items()
        ]

    def data(self, question: TurnQuestion, turn: int) -> dict[str, Any]:
        data = {
            k: v for control in self._controls.values() for k, v in control.data(question).items()
        }
        ask = asking(self._by_speaker, question.asked.get(turn))
        return data | ({"ask": ask} if ask else {})

    def boxes(self, question: TurnQuestion, turn: int) -> list[str]:
        return [box for control in self._asked(question, turn).values() for box in control.boxes()]

    def write(self, value: Mapping[Any, Any], question: TurnQuestion, turn: int) -> State:
        return write_values(self._asked(question, turn), dict(value), question)

    def read(self, state: State, question: TurnQuestion, turn: int) -> dict[str, Any]:
        controls = self._asked(question, turn)
        if not isinstance(question, ExamQuestion):
            return read_values(controls, state, question, turn)
        # An exam never goes back to its candidate, so a faulty field costs only its own marks.
        values: Values = dict.fromkeys(controls)
        faults = []
        for name, control in controls.items():
            try:
                values |= read_values({name: control}, state, question, turn)
            except ValueError as fault:
                faults.append(fault)
        if len(faults) == len(controls):
            raise faults[0]
        if faults:
            state.clear()  # A control that failed may have left some of its entries.
        return values

    def _asked(self, question: TurnQuestion, turn: int) -> dict[str, Control[Any]]:
        return {name: self._controls[name] for name in question.asked.get(turn, self._controls)}


class Rating(Form[RatingQuestion]):
    """The form on which a rater scores a turn's label on each criterion, from 1 upwards."""

    def __init__(self, criteria: Sequence[Criterion], prefix: str) -> None:
        self._criteria = criteria
        self._fields = list(dict.fromkeys(criterion.field for criterion in criteria))
        self._prefix = prefix

    def markup(self, definitions: Definitions) -> list[Element]:
        def row(criterion: Criterion) -> Element:
            hints = {str(n): text for n, text in enumerate(criterion.levels, 1)}
            needed = f"Rate {criterion.title}, on the row that is marked red."
            name = self._prefix + criterion.key
            control = radios(name, {n: n for n in hints}, hints=hints, needed=needed)
            return view("tk-score tk-criterion tk-needed", header(criterion.question), control)

        def card(field: str) -> Element:
            rows = (row(criterion) for criterion in self._criteria if criterion.field == field)
            return view("tk-card tk-keyless", html(f"rated_{field}", f"$rated_{field}"), *rows)

        return [repeat(f"$ask.{field}", "ask", card(field)) for field in self._fields]

    def data(self, question: RatingQuestion, turn: int) -> dict[str, Any]:
        (card,), data = question.cards, {}
        for field in self._fields:
            title, text = escape(field_title(field)), "<br>".join(map(escape, card.get(field, ())))
            data[f"rated_{field}"] = f'<p class="tk-rated"><b>{title}:</b> {text}</p>'
        return data | {"ask": asking(self._fields, question.asked.get(turn))}

    def write(self, value: Mapping[Any, Any], question: RatingQuestion, turn: int) -> State:
        return {("choices", self._prefix + key): [str(score)] for key, score in value.items()}

    def read(self, state: State, question: RatingQuestion, turn: int) -> dict[str, Any]:
        scores, asked = {}, question.asked.get(turn, self._fields)
        for criterion in (criterion for criterion in self._criteria if criterion.field in asked):
            given = take_one(state, self._prefix + criterion.key, title=criterion.key)
            if given not in map(str, range(1, len(criterion.levels) + 1)):
                raise ValueError(f"{criterion.key} has no rating {given!r:.80}")
            scores[criterion.key] = int(given)
        return scores
