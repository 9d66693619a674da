"""The control for beliefs on a screen that shows one turn, such as an exam question."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

from annotate.rounds.format_1_answers import UNLISTED
from annotate.rounds.task_contents import capital
from annotate.studio.screens.controls import Control, Place
from annotate.studio.screens.markup import (
    State,
    at_position,
    choices,
    header,
    literal,
    tab_stop,
    tag,
    take_lines,
    task_choices,
    text_box,
    view,
)
from annotate.workspace.questions import TurnQuestion
from guidelines.definitions import Definition
from schemas.beliefs import BeliefChange, Polarity, Stated, raise_concern
from schemas.fields import BeliefList


@dataclass
class ChangesControl(Control[TurnQuestion]):
    """The boxes and ticks for the beliefs that one turn adds and the concerns that it resolves.

    If the question asks for a snapshot, the boxes take all beliefs that hold after the turn.
    """

    field: BeliefList
    place: Place
    entry_for_each_line: bool
    """Whether each line of a box is written as an entry of its own, and not joined into one text.
    """

    def markup(self, definition: Definition) -> Element:
        name, word = self.place.name, self.field.positive
        boxes = [tag("View", tag("Header", value=f"${name}_asked"), text_box(f"{name}_concerns"))]
        if word:
            title = header(f"{capital(word)}s, one a line")
            boxes.insert(0, tag("View", title, text_box(f"{name}_positive")))
        return self.place.card(
            "",
            tag("Header", value=f"${name}_title"),
            choices(f"{name}_resolved", many=True, value=f"${name}_earlier"),
            view("tk-pair", *boxes),
            tab_stop(name),
        )

    def data(self, question: TurnQuestion) -> dict[str, Any]:
        earlier = task_choices(
            (concern.text for concern in question.open_concerns), self.place.keys
        )
        if question.unlisted:
            text = "Any that I added or kept open earlier, and that are not listed here"
            earlier.append({"value": text, "alias": UNLISTED, "hotkey": "0"})
        field, name = self.field, self.place.name
        title, asked = f"no earlier {field.concern} is open", f"New {field.concern}s"
        if question.snapshot:
            title, asked = "write all that hold after this turn", f"{field.concern}s, old and new"
        elif earlier:
            title = f"tick each earlier {field.concern} that is {field.resolved} at this turn"
        return {
            f"{name}_title": literal(f"{capital(field.name)}: {title}"),
            f"{name}_asked": literal(f"{capital(asked)}, one a line"),
            f"{name}_earlier": earlier,
        }

    def boxes(self) -> list[str]:
        kinds = ("positive", "concerns") if self.field.positive else ("concerns",)
        return [f"{self.place.name}_{kind}" for kind in kinds]

    def write(self, value: Mapping[str, Any], question: TurnQuestion) -> State:
        change, name = BeliefChange.model_validate(value), self.place.name
        stated = change.snapshot or ()
        lines = {
            "positive": [*change.positive, *(b.text for b in stated if b.polarity == "positive")],
            "concerns": [
                *(concern.text for concern in change.raised),
                *(b.text for b in stated if b.polarity == "negative"),
            ],
        }
        aliases = {concern.id: str(at) for at, concern in enumerate(question.open_concerns)}
        state = {("choices", f"{name}_resolved"): [aliases.get(i, i) for i in change.resolved]}
        for kind, texts in lines.items():
            entries = texts if self.entry_for_each_line or not texts else ["\n".join(texts)]
            state["text", f"{name}_{kind}"] = entries
        return state

    def read(self, state: State, question: TurnQuestion, turn: int) -> dict[str, Any]:
        name = self.place.name
        positive, concerns = (take_lines(state, f"{name}_{k}") for k in ("positive", "concerns"))
        ids = [concern.id for concern in question.open_concerns]
        resolved = [
            UNLISTED if alias == UNLISTED and question.unlisted else at_position(ids, alias)
            for alias in dict.fromkeys(state.pop(("choices", f"{name}_resolved"), []))
        ]
        if question.snapshot:
            boxes: dict[Polarity, list[str]] = {"positive": positive, "negative": concerns}
            stated = (Stated(text=text, polarity=p) for p, texts in boxes.items() for text in texts)
            return BeliefChange(snapshot=tuple(stated)).value()
        raised = tuple(raise_concern(turn, text) for text in concerns)
        return BeliefChange(positive=(*positive,), raised=raised, resolved=(*resolved,)).value()
