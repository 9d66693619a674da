"""The form for a whole dialogue: each turn's controls, and beside them the ledger of concerns.

Controls count from 0, so `desire_0` belongs to the first turn. Slot k is `on_k`, `concern_k`,
`raised_k` and `resolved_k`; the last two answer with real turn numbers. A slot is a concern's
identity.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, assert_never
from xml.etree.ElementTree import Element

from annotate.rounds.task_contents import capital
from annotate.studio.screens.controls import (
    Control,
    OneOf,
    Place,
    Scores,
    Ticks,
    Written,
    control_name,
)
from annotate.studio.screens.forms import Definitions, Form, asking, read_values, write_values
from annotate.studio.screens.markup import (
    FLAGS,
    TARGET,
    State,
    UnfinishedError,
    choice,
    choices,
    header,
    html,
    literal,
    no_key,
    paragraph,
    repeat,
    speech,
    tag,
    take_flags,
    take_lines,
    text_box,
    view,
)
from annotate.workspace.questions import DialogueQuestion
from guidelines.definitions import Definition
from schemas.beliefs import BeliefChange, raise_concern
from schemas.dialogue import Dialogue, ValuesByTurn
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.ledger import Entry, Ledger
from schemas.scheme import Scheme

MORE = "more_slots"
"""The name of the tick with which an annotator asks for room for more concerns."""
OPEN = "open"
"""What a slot's second turn is read as while its concern is still open. It is typed as 0."""
SLOT_TURN = re.compile(r"(raised|resolved)_[0-9]+")
"""The names of the controls that hold a concern's two turns."""


@dataclass
class _Positive(Control[DialogueQuestion]):
    """The text box in which a turn's positive beliefs are typed, one to a line."""

    field: BeliefList
    name: str

    def markup(self, definition: Definition) -> Element:
        if not self.field.positive:
            return tag("View")
        title = header(f"{capital(self.field.positive)}s, one a line")
        return view("tk-card tk-line", title, text_box(self.name))

    def boxes(self) -> list[str]:
        return [self.name] if self.field.positive else []

    def write(self, value: Mapping[str, Any], question: DialogueQuestion) -> State:
        lines = (" ".join(text.split()) for text in BeliefChange.model_validate(value).positive)
        return {("text", box): ["\n".join(lines)] for box in self.boxes()}

    def read(self, state: State, question: DialogueQuestion, turn: int) -> tuple[str, ...]:
        return tuple(line for box in self.boxes() for line in take_lines(state, box))


class WholeDialogue(Form[DialogueQuestion]):
    """The form on which an annotator labels all turns of a dialogue, and lists its concerns.

    Its answer is {turns: turn to values, flags: turn to flags}. With `copy` it is the form that a
    judge edits, which has no flags and never blocks Submit, since it may be hidden.
    """

    def __init__(self, scheme: Scheme, *, copy: bool = False) -> None:
        (self._field,) = scheme.belief_fields
        self._scheme, self._copy = scheme, copy
        self._by_speaker = [f.name for f in scheme.fields if scheme.unit == "message" and f.speaker]

    def markup(self, definitions: Definitions) -> list[Element]:
        """Return the XML of the form's two parts: the rows of turns, and the ledger of concerns."""
        cards = []
        for name, control in self._controls("{{i}}").items():
            card = control.markup(definitions[name])
            if name in self._by_speaker:
                card = repeat("$turns[{{i}}].ask." + name, "ask", card)
            cards.append(card)
        parts = [html("said_{{i}}", "$turns[{{i}}].html")]
        if not self._copy:
            ticks = (choice(capital(f), no_key(f, "{{i}}"), alias=f) for f in FLAGS)
            flags = choices("flags_{{i}}", *ticks, many=True, showInline="true")
            parts.append(view("tk-turn-flags tk-keyless", flags))
        form = view("tk-copy" if self._copy else "tk-fields", *cards)
        turn = view("tk-turn", view("tk-said", *parts), form)
        return [repeat("$turns", "i", turn), self._ledger()]

    def _ledger(self) -> Element:
        field = self._field

        def when(name: str, title: str, least: int) -> Element:
            control = tag("Number", name=name + "_{{k}}", toName=TARGET, min=str(least))
            if not self._copy:
                needed = f"Give both turns of the {field.concern} that is marked red."
                control.attrib |= {"required": "true", "requiredMessage": literal(needed)}
            return view(f"tk-when tk-{name}", header(capital(title)), control)

        tick = tag("Choice", value="$slots[{{k}}].name", alias="on", hotkey=no_key("on", "{{k}}"))
        # The box is outside visibleWhen, which would drop it from drafts; the style hides it.
        slot = view(
            "tk-slot",
            view("tk-on", choices("on_{{k}}", tick, many=True)),
            text_box("concern_{{k}}"),
            view(
                "tk-whens",
                when("raised", f"{field.raised} at turn", 1),
                when("resolved", f"{field.resolved} at turn (0: still open)", 0),
                visibleWhen="choice-selected",
                whenTagName="on_{{k}}",
            ),
        )
        more = choice("I need more slots: send this back to me", no_key(MORE), alias=MORE)
        return view(
            "tk-ledger tk-keyless tk-copy" if self._copy else "tk-ledger tk-keyless",
            header(f"{capital(field.concern)}s: tick to add, untick to delete"),
            view("tk-slots", repeat("$slots", "k", slot)),
            view("tk-more", choices(MORE, more, many=True)),
        )

    def data(self, question: DialogueQuestion, turn: int) -> dict[str, Any]:
        word, able = literal(capital(self._field.concern)), self._belief_turns(question)
        return {
            "slots": [{"name": f"{word} {at + 1}"} for at in range(question.slots)],
            # For the lists of turns on the screens of rounds from format 2.
            "numbers": [
                [1] if number in able else [] for number in range(max(able, default=0) + 1)
            ],
        }

    def rows(self, question: DialogueQuestion, dialogue: Dialogue) -> Iterator[dict[str, Any]]:
        """Yield each labelled turn's data for the screen, with all that was said since the last
        one.
        """
        told, last = 0, max(question.asked)
        for number, asked in question.asked.items():
            turn = dialogue.turn(number)
            start = dialogue.lead_in + (number - 1) * len(turn.said)
            end = len(dialogue.utterances) if number == last else start + len(turn.said)
            before, after = dialogue.utterances[told:start], dialogue.utterances[start:end]
            drafted = question.unsorted_beliefs.get(number, "")
            text = (
                f'{speech(self._scheme, dialogue, before)}<h6 class="tk-number">Turn {number}</h6>'
                + speech(self._scheme, dialogue, after)
                + paragraph("tk-background", f"Drafted {self._field.name}", drafted)
            )
            yield {"html": f"<div>{text}</div>", "ask": asking(self._by_speaker, asked)}
            told = end

    def boxes(self, question: DialogueQuestion, turn: int) -> list[str]:
        own = (
            box
            for _, _, controls in self._turns(question)
            for c in controls.values()
            for box in c.boxes()
        )
        return [*own, *(f"concern_{at}" for at in range(question.slots))]

    def write(self, value: Mapping[Any, Any], question: DialogueQuestion, turn: int) -> State:
        track = {int(number): values for number, values in value["turns"].items()}
        flags = {int(number): given for number, given in value.get("flags", {}).items()}
        state: State = {}
        for at, number, controls in self._turns(question):
            state |= write_values(controls, track.get(number, {}), question)
            state["choices", f"flags_{at}"] = list(flags.get(number, ()))
        entries, drafted = (
            self._ledger_of(track, question),
            self._ledger_of(question.track, question),
        )
        slots = {entry.id: at for at, entry in reversed(list(enumerate(drafted)))}
        spare = iter(range(len(drafted), len(drafted) + len(entries)))
        for entry in entries:
            at = slots.pop(entry.id) if entry.id in slots else next(spare)
            state["choices", f"on_{at}"] = ["on"]
            state["text", f"concern_{at}"] = [entry.text]
            state["choices", f"raised_{at}"] = [str(entry.raised)]
            state["choices", f"resolved_{at}"] = [str(entry.resolved or OPEN)]
        return state

    def read(self, state: State, question: DialogueQuestion, turn: int) -> dict[str, Any]:
        if state.pop(("choices", MORE), None):
            raise UnfinishedError("its ledger needs more slots")
        track, flags, faults, name = {}, {}, [], self._field.name
        for at, number, controls in self._turns(question):
            if not self._copy and (ticked := take_flags(state, f"flags_{at}")):
                flags[str(number)] = ticked
            try:
                track[number] = read_values(controls, state, question, number)
            except ValueError as error:
                if not isinstance(error, UnfinishedError):
                    raise ValueError(f"turn {number}: {error}") from None
                faults.append(f"at turn {number}, {error}")
        entries = self._read_slots(state, question, faults)
        if faults:
            raise UnfinishedError("; ".join(faults))
        positive = {number: values[name] for number, values in track.items() if name in values}
        for number, change in Ledger(entries, positive).track(positive).items():
            track[number][name] = change
        return {"turns": {str(number): values for number, values in track.items()}, "flags": flags}

    def _read_slots(
        self, state: State, question: DialogueQuestion, faults: list[str]
    ) -> tuple[Entry, ...]:
        """Take the ticked concerns out of `state`, and add to `faults` what any of them lacks."""
        drafted, able = self._ledger_of(question.track, question), self._belief_turns(question)
        taken = {entry.id for entry in drafted}
        entries: list[Entry] = []
        turns = {str(number): number for number in able}
        for at in range(question.slots):
            text = " ".join(" ".join(state.pop(("text", f"concern_{at}"), [])).split())
            raised, resolved = (
                state.pop(("choices", f"{p}_{at}"), []) for p in ("raised", "resolved")
            )
            title = f"{self._field.concern} {at + 1}"
            if not state.pop(("choices", f"on_{at}"), None):
                continue
            if len(raised) > 1 or len(resolved) > 1:
                raise ValueError(f"{title} has a turn that was not on the screen")
            if not raised or not resolved:
                faults.append(f"{title} lacks a turn")
                continue
            if raised[0] not in turns or resolved[0] not in (*turns, OPEN):
                faults.append(f"{title} names a turn at which no {self._field.concern} can change")
                continue
            entry = Entry(raise_concern(turns[raised[0]], text).id, text, turns[raised[0]])
            entry = replace(entry, resolved=turns.get(resolved[0]))
            if at < len(drafted) and all(drafted[at].id != other.id for other in entries):
                entry = replace(entry, id=drafted[at].id)
            elif entry.id in taken:
                entry = replace(entry, id=f"{entry.id}_{at}")
            taken.add(entry.id)
            entries.append(entry)
            if entry.fault:
                faults.append(f"{title} {entry.fault}")
        return tuple(entries)

    def _ledger_of(self, track: ValuesByTurn, question: DialogueQuestion) -> tuple[Entry, ...]:
        changes = {number: values.get(self._field.name) for number, values in track.items()}
        return Ledger.of_track(changes, max(question.asked)).entries

    def _belief_turns(self, question: DialogueQuestion) -> set[int]:
        return {number for number, asked in question.asked.items() if self._field.name in asked}

    def _turns(
        self, question: DialogueQuestion
    ) -> Iterator[tuple[int, int, dict[str, Control[DialogueQuestion]]]]:
        """Yield each asked turn's index on the screen, its number, and its controls by field."""
        for at, (number, asked) in enumerate(question.asked.items()):
            controls = self._controls(at)
            yield at, number, {name: controls[name] for name in asked}

    def _controls(self, at: int | str) -> dict[str, Control[DialogueQuestion]]:
        def control(field: Field) -> Control[DialogueQuestion]:
            name = f"{control_name(self._scheme, field)}_{at}"
            place = Place(name, required=not self._copy, alone=False)
            match field:
                case Choice():
                    return OneOf(field, place)
                case Choices():
                    return Ticks(field, place)
                case Scale():
                    return Scores(field, place)
                case Sentence():
                    return Written(field, place)
                case BeliefList():
                    return _Positive(field, f"positive_{at}")
                case Link():
                    raise ValueError("only the panel shows links")  # See `beyond_controls`.
                case _:
                    assert_never(field)

        return {field.name: control(field) for field in self._scheme.fields}
