"""The controls for each kind of field: their markup, and their state for a value and back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol
from xml.etree.ElementTree import Element

from annotate.studio.screens.markup import (
    NO_KEY,
    choice,
    choices,
    header,
    listed,
    tag,
    text_box,
    view,
)
from annotate.studio.screens.matching import match_concerns
from guidelines.definitions import Definition
from schemas.beliefs import BeliefChange, Polarity, Stated
from schemas.fields import BeliefList, Choice, Choices, Field, Scale, Sentence
from schemas.hashing import normalise
from schemas.scheme import Scheme

Shown = Mapping[str, Any]
State = dict[tuple[str, str], list[str]]
"""What is ticked or typed, by ("choices" or "text", control name). Empty controls may be absent."""

UNLISTED = "unlisted"
"""Among resolved concerns: all that the annotator holds open and that the screen did not list."""


class Control(Protocol):
    def markup(self, definition: Definition) -> Element: ...

    def data(self, shown: Shown, turn: int) -> dict[str, Any]:
        """What the markup needs from each task."""
        return {}

    def write(self, value: Any, shown: Shown) -> State: ...

    def read(self, state: State, shown: Shown, turn: int) -> Any:
        """Take the control's entries out of `state`. Raises ValueError if they make no value."""


def controls_for(scheme: Scheme, *, multiple_choice: bool = False) -> dict[str, Control]:
    """By field name. With `multiple_choice`, sentences are picked and not written."""
    keys = iter(("1234", "5678"))

    def control(field: Field) -> Control:
        match field:
            case Choice():
                return _Level(field)
            case Choices():
                return _Ticks(field)
            case Scale():
                return _Scores(field)
            case Sentence():
                return _Pick(field, next(keys, "")) if multiple_choice else _Written(field)
            case BeliefList():
                return _Beliefs(field)

    return {field.name: control(field) for field in scheme.fields}


def one(state: State, name: str, kind: str = "choices") -> str:
    given = state.pop((kind, name), [])
    if len(given) != 1:
        raise ValueError(f"{name} needs one answer and has {len(given)}")
    return given[0]


def at_position(options: list[Any], alias: str) -> Any:
    by_alias = {str(at): option for at, option in enumerate(options)}
    if alias not in by_alias:
        raise ValueError(f"{alias!r:.80} was not on the screen")
    return by_alias[alias]


def _key(keys: str, at: int) -> str:
    return keys[at : at + 1] or NO_KEY


@dataclass
class _Level(Control):
    field: Choice

    def markup(self, definition: Definition) -> Element:
        name = self.field.name
        options = [
            choice(f"{level} {title}", _key("qwert", at), definition.of(level).text, str(level))
            for at, (level, title) in enumerate(self.field.titles.items())
        ]
        control = choices(name, *options, needed=f"Choose the {name}.", showInline="true")
        return view("tk-card tk-line", header(name.capitalize()), control)

    def write(self, value: int, shown: Shown) -> State:
        return {("choices", self.field.name): [str(value)]}

    def read(self, state: State, shown: Shown, turn: int) -> int:
        return self.field.parse(one(state, self.field.name))


@dataclass
class _Ticks(Control):
    field: Choices

    def markup(self, definition: Definition) -> Element:
        name = self.field.name
        options = [
            choice(option, _key("123456789", at), definition.of(option).text)
            for at, option in enumerate(self.field.options)
        ]
        control = choices(name, *options, many=True, needed=f"Tick at least one {name}.")
        return view("tk-card tk-ticks", header(f"{name.capitalize()}: one or more"), control)

    def write(self, value: list[str], shown: Shown) -> State:
        return {("choices", self.field.name): list(value)}

    def read(self, state: State, shown: Shown, turn: int) -> list[str]:
        ticked = self.field.parse(state.pop(("choices", self.field.name), []))
        # The screen gives them in its own order. A draft's order stands unless a tick changed.
        drafted = shown.get("prefill", {}).get(self.field.name) or []
        return list(drafted) if set(drafted) == set(ticked) else ticked


@dataclass
class _Scores(Control):
    """A row left blank has the lowest score, so that nobody clicks 0 twenty times a turn."""

    field: Scale

    def markup(self, definition: Definition) -> Element:
        def row(item: str) -> Element:
            levels = [choice(str(n), hint=definition.of(item).text) for n in self.field.levels]
            control = choices(f"{self.field.name}_{item}", *levels, showInline="true")
            return view("tk-score", header(item.capitalize()), control)

        title = f"{self.field.name.capitalize()}: a blank row counts as {self.field.levels[0]}"
        groups = [view("tk-scores", *map(row, items)) for items in self.field.groups.values()]
        return view("tk-card", header(title), *groups)

    def write(self, value: Mapping[str, int | None], shown: Shown) -> State:
        scored = {item: score for item, score in value.items() if score is not None}
        return {("choices", f"{self.field.name}_{i}"): [str(s)] for i, s in scored.items()}

    def read(self, state: State, shown: Shown, turn: int) -> dict[str, int | None]:
        names = {item: f"{self.field.name}_{item}" for item in self.field.items}
        given = {i: one(state, name) for i, name in names.items() if ("choices", name) in state}
        return self.field.parse(dict.fromkeys(names, self.field.levels[0]) | given)


@dataclass
class _Written(Control):
    field: Sentence

    def markup(self, definition: Definition) -> Element:
        name = self.field.name
        hint = f"One sentence of at most {self.field.max_words} words"
        box = text_box(name, hint, f"Write the {name}.", rows="2", maxSubmissions="1")
        return view("tk-card", header(name.capitalize()), box)

    def write(self, value: str, shown: Shown) -> State:
        return {("text", self.field.name): [value]}

    def read(self, state: State, shown: Shown, turn: int) -> str:
        return self.field.parse(one(state, self.field.name, "text"))


@dataclass
class _Pick(Control):
    field: Sentence
    keys: str

    def markup(self, definition: Definition) -> Element:
        name = self.field.name
        control = choices(name, needed=f"Choose the {name}.", value=f"${name}_options")
        return view("tk-card", header(f"{name.capitalize()}: choose the best"), control)

    def data(self, shown: Shown, turn: int) -> dict[str, Any]:
        return {f"{self.field.name}_options": listed(shown["options"][self.field.name], self.keys)}

    def write(self, value: str, shown: Shown) -> State:
        return {("choices", self.field.name): [str(shown["options"][self.field.name].index(value))]}

    def read(self, state: State, shown: Shown, turn: int) -> Any:
        return at_position(shown["options"][self.field.name], one(state, self.field.name))


@dataclass
class _Beliefs(Control):
    """What changed at this turn or, where `shown` asks for a snapshot, all that is in force."""

    field: BeliefList

    def markup(self, definition: Definition) -> Element:
        name, hint = self.field.name, "Type one, then Enter"
        return view(
            "tk-card",
            tag("Header", value=f"${name}_title"),
            choices(f"{name}_resolved", many=True, value=f"${name}_earlier"),
            view(
                "tk-pair",
                tag("View", header("Positive beliefs"), text_box(f"{name}_positive", hint)),
                tag(
                    "View",
                    tag("Header", value=f"${name}_asked"),
                    text_box(f"{name}_concerns", hint),
                ),
            ),
        )

    def data(self, shown: Shown, turn: int) -> dict[str, Any]:
        earlier = listed((c["text"] for c in shown.get("open_concerns", ())), "asdfghjkl")
        if shown.get(UNLISTED):
            text = "Any that I added or kept open earlier, and that are not listed here"
            earlier.append({"value": text, "alias": UNLISTED, "hotkey": "0"})
        title, asked = "Beliefs: no earlier concern is open", "New concerns"
        if shown.get("snapshot"):
            title, asked = "Beliefs: write all that hold after this turn", "Concerns, old and new"
        elif earlier:
            title = "Beliefs: tick each earlier concern that this reply resolves"
        name = self.field.name
        return {f"{name}_title": title, f"{name}_asked": asked, f"{name}_earlier": earlier}

    def write(self, value: Mapping[str, Any], shown: Shown) -> State:
        change, name = BeliefChange.model_validate(value), self.field.name
        stated = change.snapshot or ()
        positive = [*change.positive, *(b.text for b in stated if b.polarity == "positive")]
        concerns = [c.text for c in change.raised]
        concerns += [b.text for b in stated if b.polarity == "negative"]
        aliases = {c["id"]: str(at) for at, c in enumerate(shown.get("open_concerns", ()))}
        return {
            ("choices", f"{name}_resolved"): [aliases.get(i, i) for i in change.resolved],
            ("text", f"{name}_positive"): positive,
            ("text", f"{name}_concerns"): concerns,
        }

    def read(self, state: State, shown: Shown, turn: int) -> dict[str, Any]:
        name = self.field.name
        positive = _lines(state.pop(("text", f"{name}_positive"), []))
        concerns = _lines(state.pop(("text", f"{name}_concerns"), []))
        ids = [concern["id"] for concern in shown.get("open_concerns", ())]
        resolved = [
            UNLISTED if alias == UNLISTED and shown.get(UNLISTED) else at_position(ids, alias)
            for alias in dict.fromkeys(state.pop(("choices", f"{name}_resolved"), []))
        ]
        if shown.get("snapshot"):
            boxes: dict[Polarity, list[str]] = {"positive": positive, "negative": concerns}
            stated = (Stated(text=text, polarity=p) for p, texts in boxes.items() for text in texts)
            return BeliefChange(snapshot=tuple(stated)).value()
        drafted = BeliefChange.model_validate(shown.get("prefill", {}).get(name) or {})
        raised = match_concerns(concerns, drafted.raised, turn)
        return BeliefChange(
            positive=tuple(positive), raised=tuple(raised), resolved=tuple(resolved)
        ).value()


def _lines(texts: list[str]) -> list[str]:
    return list({normalise(text): " ".join(text.split()) for text in texts}.values())
