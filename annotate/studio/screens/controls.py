"""The controls for each kind of field: their markup, and their state for a value and back."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar
from xml.etree.ElementTree import Element

from annotate.rounds.task_contents import capital
from annotate.studio.screens.markup import (
    State,
    UnfinishedError,
    at_position,
    choice,
    choices,
    field_title,
    header,
    no_key,
    radios,
    tab_stop,
    take_one,
    task_choices,
    text_box,
    view,
)
from annotate.workspace.questions import ExamQuestion, LabelQuestion, Question
from guidelines.definitions import Definition
from schemas.fields import Choice, Choices, Field, Link, Scale, Sentence
from schemas.scheme import Scheme

Asked_contra = TypeVar("Asked_contra", bound=Question, contravariant=True)
"""The kind of question that a control or a form can show."""

NONE = "∅"
"""The value that the "None of these" tick has in a field of several choices."""
_OWN_NAMES = re.compile(
    r"(title|key|group|exchange|history|definitions|flags|comment|opt|verdict|verdicts|candidates"
    r"|ledgers|turns|slots|numbers|ask|said|on|concern|raised|resolved|positive|more|stop|field)"
    r"(_.*)?"
)
"""The names that the screens use themselves, which a field's control therefore cannot have."""
_SPARSE = 8
"""The number of items from which a scale that starts at 0 lets a blank row count as 0."""


@dataclass(frozen=True)
class Place:
    """How a control is set on a screen: its name, its hotkeys and whether it must be answered."""

    name: str
    """The control's name in Label Studio's configuration and in its results."""
    keys: str = ""
    """The control's hotkeys, one character for each option, or an empty string for none."""
    required: bool = True
    alone: bool = True
    """Whether the screen shows only one turn, which leaves room for hints and stops for Tab."""

    def needed(self, title: str) -> str:
        """Return the message that blocks Submit while the control is empty, or none if
        it may be.
        """
        if not self.required:
            return ""
        return f"{capital(title)} is missing where the screen is marked red."

    def card(self, style: str, *children: Element) -> Element:
        return view(f"tk-card {style}{'' if self.keys else ' tk-keyless'}", *children)

    def hint(self, definition: Definition, option: object) -> str:
        return definition.of(option).text if self.alone else ""


class Control(Protocol[Asked_contra]):
    """The part of a Label Studio screen in which one field's value is entered."""

    def markup(self, definition: Definition) -> Element:
        """Return the control's XML for Label Studio's labelling configuration."""

    def data(self, question: Asked_contra) -> dict[str, Any]:
        """Return the values that the control's markup reads from each task's data."""
        return {}

    def boxes(self) -> list[str]:
        """Return the names of the control's text boxes."""
        return []

    def write(self, value: Any, question: Asked_contra) -> State:
        """Return what is ticked and typed in the control when it shows `value`."""

    def read(self, state: State, question: Asked_contra, turn: int) -> Any:
        """Remove the control's entries from `state` and return their value, or raise ValueError."""


def is_sparse(field: Scale) -> bool:
    """Tell whether a blank row of a scale counts as 0, as it does where most of many rows are 0."""
    return field.levels[0] == 0 and len(field.items) >= _SPARSE


def beyond_controls(scheme: Scheme) -> str | None:
    """Say which field of a scheme Label Studio's own controls cannot hold, or return None."""
    for field in scheme.fields:
        lacks = {
            "a list of links": isinstance(field, Link),
            "a ranking": isinstance(field, Choice) and bool(field.distinct),
            "a value that carries": field.carries,
            "a label for a whole dialogue or speaker": field.per != "turn",
            "a second field of beliefs": field in scheme.belief_fields[1:],
        }
        for what in (what for what, is_so in lacks.items() if is_so):
            return f"{scheme.name}'s field {field.name} is {what}"
    return None


def control_name(scheme: Scheme, field: Field) -> str:
    """Return the name of a field's control: the field's own, or `field_N` if that would clash."""
    clash = any(field.name.startswith(f"{other.name}_") for other in scheme.fields)
    taken = clash or "." in field.name or _OWN_NAMES.fullmatch(field.name)
    return f"field_{scheme.fields.index(field)}" if taken else field.name


@dataclass
class OneOf(Control[LabelQuestion]):
    """A row of radio buttons, for a field that takes one of its options."""

    field: Choice
    place: Place

    def markup(self, definition: Definition) -> Element:
        field, place = self.field, self.place
        titles = {str(o): f"{o} {field.titles.get(o, '')}".strip() for o in field.options}
        hints = {option: place.hint(definition, option) for option in titles}
        needed = place.needed(field.name)
        control = radios(place.name, titles, keys=place.keys, hints=hints, needed=needed)
        return place.card("tk-line tk-needed", header(field_title(field.name)), control)

    def write(self, value: object, question: LabelQuestion) -> State:
        return {("choices", self.place.name): [str(value)]}

    def read(self, state: State, question: LabelQuestion, turn: int) -> Any:
        return self.field.parse(take_one(state, self.place.name, title=self.field.name))


@dataclass
class Ticks(Control[LabelQuestion]):
    """A list of tick boxes, for a field that takes several of its options."""

    field: Choices
    place: Place

    def markup(self, definition: Definition) -> Element:
        field, place = self.field, self.place
        titles = {option: option for option in field.options}
        if field.allow_none:
            titles[NONE] = "None of these"
        options = []
        for index, (alias, title) in enumerate(titles.items()):
            key = place.keys[index : index + 1] or no_key(place.name, index)
            options.append(choice(title, key, place.hint(definition, alias), alias))
        control = choices(place.name, *options, many=True, needed=place.needed(field.name))
        title = field_title(field.name) + (": one or more" if place.alone else "")
        return place.card("tk-ticks tk-needed", header(title), control)

    def write(self, value: list[str], question: LabelQuestion) -> State:
        ticked = [NONE] if not value and self.field.allow_none else list(value)
        return {("choices", self.place.name): ticked}

    def read(self, state: State, question: LabelQuestion, turn: int) -> list[str]:
        given = state.pop(("choices", self.place.name), [])
        if self.field.allow_none and set(given) == {NONE}:
            return []
        if not given or (self.field.allow_none and NONE in given):
            lack = 'has both "None of these" and other ticks' if given else "has no tick"
            raise UnfinishedError(f"{self.field.name} {lack}")
        # The screen gives them in its own order. A draft's order stands unless a tick changed.
        ticked, drafted = (
            self.field.parse(given),
            question.filled_at(turn).get(self.field.name) or [],
        )
        return list(drafted) if set(drafted) == set(ticked) else ticked


@dataclass
class Scores(Control[LabelQuestion]):
    """A row of radio buttons for each item of a scale.

    On a scale of many items that starts at 0, a blank row counts as 0. Otherwise each needs a
    score.
    """

    field: Scale
    place: Place

    def markup(self, definition: Definition) -> Element:
        field, place = self.field, self.place

        def row(item: str) -> Element:
            levels = {str(level): str(level) for level in field.levels}
            hints = dict.fromkeys(levels, place.hint(definition, item))
            needed = "" if is_sparse(self.field) else place.needed(item)
            control = radios(self._name(item), levels, hints=hints, needed=needed)
            style = "tk-score" if is_sparse(self.field) else "tk-score tk-needed"
            return view(style, header(capital(item)), control)

        title = field_title(field.name) + (
            ": a blank row counts as 0" if is_sparse(self.field) else ""
        )
        style = "tk-scores tk-wide" if len(field.levels) > 5 else "tk-scores"
        groups = [view(style, *map(row, items)) for items in field.groups.values()]
        return place.card("", header(title), *groups)

    def write(self, value: Mapping[str, int | None], question: LabelQuestion) -> State:
        scored = {item: score for item, score in value.items() if score is not None}
        return {("choices", self._name(item)): [str(score)] for item, score in scored.items()}

    def read(self, state: State, question: LabelQuestion, turn: int) -> dict[str, int | None]:
        scores: dict[str, int | str] = {}
        for item in self.field.items:
            name = self._name(item)
            blank = ("choices", name) not in state
            scores[item] = (
                0 if blank and is_sparse(self.field) else take_one(state, name, title=item)
            )
        return self.field.parse(scores)

    def _name(self, item: str) -> str:
        plain = re.fullmatch("[a-z]+", item)
        return f"{self.place.name}_{item if plain else f'item{self.field.items.index(item)}'}"


@dataclass
class Written(Control[LabelQuestion]):
    """A text box, for a field that holds one sentence."""

    field: Sentence
    place: Place

    def markup(self, definition: Definition) -> Element:
        name = self.place.name
        title = header(
            f"{field_title(self.field.name)}: one sentence, at most {self.field.max_words} words"
        )
        stop = [tab_stop(name)] if self.place.alone else []
        return self.place.card("tk-written", title, text_box(name), *stop)

    def boxes(self) -> list[str]:
        return [self.place.name]

    def write(self, value: str, question: LabelQuestion) -> State:
        return {("text", self.place.name): [value]}

    def read(self, state: State, question: LabelQuestion, turn: int) -> str:
        if ("text", self.place.name) not in state:
            raise UnfinishedError(f"{self.field.name} has no text")
        return self.field.parse(take_one(state, self.place.name, "text", self.field.name))


@dataclass
class Picked(Control[ExamQuestion]):
    """A multiple choice among given sentences, which replaces a field's text box in an exam."""

    field: Sentence
    place: Place

    def markup(self, definition: Definition) -> Element:
        name, needed = self.place.name, self.place.needed(self.field.name)
        title = header(f"{field_title(self.field.name)}: choose the best")
        control = choices(name, needed=needed, value=f"${name}_options")
        return self.place.card("tk-needed", title, control)

    def data(self, question: ExamQuestion) -> dict[str, Any]:
        options = question.options.get(self.field.name, ())
        return {f"{self.place.name}_options": task_choices(options, self.place.keys)}

    def write(self, value: str, question: ExamQuestion) -> State:
        return {("choices", self.place.name): [str(question.options[self.field.name].index(value))]}

    def read(self, state: State, question: ExamQuestion, turn: int) -> str:
        given = take_one(state, self.place.name, title=self.field.name)
        return at_position(question.options[self.field.name], given)
