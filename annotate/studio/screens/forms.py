"""The form of each kind of round: what it asks, and what an answer to it is."""

from collections.abc import Mapping, Sequence
from html import escape
from string import ascii_uppercase
from typing import Any, Protocol
from xml.etree.ElementTree import Element

from annotate.studio.screens.controls import Shown, State, at_position, controls_for, one
from annotate.studio.screens.markup import choice, choices, header, html, listed, view
from annotate.studio.screens.sides import Preference
from guidelines.definitions import Definition
from guidelines.dimensions import Dimension
from guidelines.rubric import Criterion
from schemas.scheme import Scheme

Definitions = Mapping[str, Definition]


class Form(Protocol):
    def markup(self, definitions: Definitions) -> list[Element]: ...

    def data(self, shown: Shown, turn: int) -> dict[str, Any]:
        """What the markup needs from each task."""

    def write(self, value: Mapping[str, Any], shown: Shown) -> State: ...

    def read(self, state: State, shown: Shown, turn: int) -> dict[str, Any]:
        """Take the form's entries out of `state`. Raises ValueError if they make no answer."""


def form_for(kind: str, scheme: Scheme, settings: Mapping[str, Any]) -> Form:
    if kind == "rating":
        return _Rating([Criterion.model_validate(c) for c in settings["criteria"]])
    if kind == "comparison":
        return Preference([Dimension.model_validate(d) for d in settings["dimensions"]])
    if kind == "adjudication":
        return _Verdict(_Labelling(scheme))
    return _Labelling(scheme, multiple_choice=kind == "exam")


class _Labelling(Form):
    """A value for each of the scheme's fields."""

    def __init__(self, scheme: Scheme, *, multiple_choice: bool = False) -> None:
        self._controls = controls_for(scheme, multiple_choice=multiple_choice)

    def markup(self, definitions: Definitions) -> list[Element]:
        return [control.markup(definitions[name]) for name, control in self._controls.items()]

    def data(self, shown: Shown, turn: int) -> dict[str, Any]:
        return {k: v for c in self._controls.values() for k, v in c.data(shown, turn).items()}

    def write(self, value: Mapping[str, Any], shown: Shown) -> State:
        state: State = {}
        for name, control in self._controls.items():
            if value.get(name) is not None:
                state |= control.write(value[name], shown)
        return state

    def read(self, state: State, shown: Shown, turn: int) -> dict[str, Any]:
        values = {}
        for name, control in self._controls.items():
            try:
                values[name] = control.read(state, shown, turn)
            except ValueError as error:
                cause = str(error)
                raise ValueError(cause if cause.startswith(name) else f"{name}: {cause}") from None
        return values


class _Rating(Form):
    """A score from 1 up on each criterion, below the field that it is about."""

    def __init__(self, criteria: Sequence[Criterion]) -> None:
        self._criteria = criteria
        self._fields = list(dict.fromkeys(criterion.field for criterion in criteria))

    def markup(self, definitions: Definitions) -> list[Element]:
        def row(criterion: Criterion) -> Element:
            levels = [choice(str(n), hint=text) for n, text in enumerate(criterion.levels, 1)]
            needed = f"Rate {criterion.title}."
            control = choices(criterion.key, *levels, needed=needed, showInline="true")
            return view("tk-score tk-criterion", header(criterion.question), control)

        return [
            view(
                "tk-card",
                html(f"rated_{field}", f"$rated_{field}"),
                *(row(criterion) for criterion in self._criteria if criterion.field == field),
            )
            for field in self._fields
        ]

    def data(self, shown: Shown, turn: int) -> dict[str, Any]:
        (card,) = shown["cards"]
        return {f"rated_{field}": _entry(field, card[field]) for field in self._fields}

    def write(self, value: Mapping[str, Any], shown: Shown) -> State:
        return {("choices", key): [str(score)] for key, score in value.items()}

    def read(self, state: State, shown: Shown, turn: int) -> dict[str, Any]:
        scores = {}
        for criterion in self._criteria:
            given = one(state, criterion.key)
            if given not in map(str, range(1, len(criterion.levels) + 1)):
                raise ValueError(f"{criterion.key} has no rating {given!r:.80}")
            scores[criterion.key] = int(given)
        return scores


class _Verdict(Form):
    """One of the competing answers, another answer, or an end to the dialogue."""

    def __init__(self, other: Form) -> None:
        self._other = other

    def markup(self, definitions: Definitions) -> list[Element]:
        verdict = choices("verdict", needed="Give a verdict.", value="$verdicts", showInline="true")
        return [
            html("candidates", "$candidates"),
            view("tk-card tk-line", header("Verdict"), verdict),
            view(
                "tk-other",
                *self._other.markup(definitions),
                visibleWhen="choice-selected",
                whenTagName="verdict",
                whenChoiceValue="other",
            ),
        ]

    def data(self, shown: Shown, turn: int) -> dict[str, Any]:
        cards = shown["cards"]
        names = [f"Answer {ascii_uppercase[at % 26]}" for at in range(len(cards))]
        head = "".join(f"<th>{name}</th>" for name in names)
        rows = []
        for field in dict.fromkeys(field for card in cards for field in card):
            cells = [card.get(field, []) for card in cards]
            style = "tk-same" if all(cell == cells[0] for cell in cells) else "tk-differs"
            joined = "".join(f"<td>{'<br>'.join(map(escape, cell))}</td>" for cell in cells)
            rows.append(f'<tr class="{style}"><th>{escape(field.capitalize())}</th>{joined}</tr>')
        verdicts = [
            *listed(names, "vbnm"),
            {"value": "Write another", "alias": "other", "hotkey": "o"},
            {"value": "Discard the dialogue", "alias": "discard", "hotkey": "shift+d"},
        ]
        table = f'<table class="tk-candidates"><tr><th></th>{head}</tr>{"".join(rows)}</table>'
        return {"candidates": table, "verdicts": verdicts} | self._other.data(shown, turn)

    def write(self, value: Mapping[str, Any], shown: Shown) -> State:
        if value["choice"] == "candidate":
            return {("choices", "verdict"): [str(shown["candidates"].index(value["label"]))]}
        other = self._other.write(value.get("values", {}), shown)
        return {("choices", "verdict"): [value["choice"]]} | other

    def read(self, state: State, shown: Shown, turn: int) -> dict[str, Any]:
        verdict = one(state, "verdict")
        if verdict == "other":
            return {"choice": "other", "values": self._other.read(state, shown, turn)}
        state.clear()  # Whatever was begun under "Write another" is hidden, and is no answer.
        if verdict == "discard":
            return {"choice": "discard"}
        return {"choice": "candidate", "label": at_position(shown["candidates"], verdict)}


def _entry(field: str, lines: Sequence[str]) -> str:
    text = "<br>".join(map(escape, lines))
    return f'<p class="tk-rated"><b>{escape(field.capitalize())}:</b> {text}</p>'
