"""The Scheme class, which says what is labelled and turns labels into rows and rule findings."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, assert_never

from schemas.beliefs import BeliefChange, BeliefState, BeliefStates
from schemas.carrying import held_since, previous_turns
from schemas.dialogue import Dialogue, Turn, Unit, Utterance, Values, ValuesByTurn
from schemas.fields import (
    BeliefList,
    Choice,
    Choices,
    Field,
    Link,
    Option,
    Scale,
    Sentence,
    is_placeholder,
)
from schemas.links import fault_of, without_lost_quotes
from schemas.rankings import ranking_faults
from schemas.row_cells import cells_of


@dataclass(frozen=True)
class Finding:
    """A guideline rule that one turn's label breaks.

    It is reported, and never changes the label.
    """

    dialogue_id: str
    turn: int
    rule: str
    detail: str


@dataclass(frozen=True)
class Rules:
    """The checks and computed fields that are particular to one scheme, written as code."""

    check: Callable[[Values, BeliefState], Iterable[tuple[str, str]]]
    """A function that yields (rule name, explanation) for each rule that a turn's values break."""
    needs: Mapping[str, tuple[Option, ...]]
    """The fields that a scheme must have to use these rules, each with its required options."""
    derives: Mapping[str, Callable[[BeliefState], Option]] = dataclasses.field(default_factory=dict)
    """For each field that no model is asked for, the function that computes it from the beliefs."""
    always_chooses: bool = False
    """Whether a model must choose at least one option, even where people may choose none."""


@dataclass(frozen=True)
class Scheme:
    """An annotation scheme: the speakers' roles, what counts as a turn, and the fields to label.

    `schemas.declaration` makes one from a scheme.toml.
    """

    name: str
    roles: tuple[str, ...]
    """The speakers' roles.

    Where turns are exchanges, the opener is first and the replier second.
    """
    fields: tuple[Field, ...]
    """The fields to label, in drafting order: each comes after those that it depends on."""
    unit: Unit = "exchange"
    text_columns: tuple[str, ...] = ()
    """The names of the two columns that hold an exchange's messages in an exported row."""
    either_opens: bool = False
    """Whether each dialogue's exchanges are opened by whoever speaks first in it."""
    first_turn: int = 1
    later_turns_shown: bool = False
    """Whether the panel shows a whole dialogue at once, and not each turn when it is reached."""
    rules: Rules | None = None
    rulebook: str | None = None
    """The name of the keyword rules with which the built-in tagger labels this scheme, if any."""
    context_strategy: Callable[[str], str] | None = None
    """The function that standardises the strategy names which come with a source's replies.

    It is None if the scheme's replies come with no strategy.
    """
    version: int = 1
    """The number of this version of the scheme in its workspace, from 1."""

    def field(self, name: str) -> Field:
        return next(field for field in self.fields if field.name == name)

    @property
    def fields_text(self) -> str:
        """A text that differs whenever the fields do, for the hash in a run's name."""
        return repr(self.fields) + "".join(field.later_keys for field in self.fields)

    @cached_property
    def belief_fields(self) -> tuple[BeliefList, ...]:
        """The scheme's fields of beliefs. Each has a ledger of its own."""
        return tuple(field for field in self.fields if isinstance(field, BeliefList))

    @property
    def carried(self) -> BeliefList | None:
        """The first field of beliefs, whose `beliefs_in_force` a prompt's template is given.

        This is for templates. Code goes through all of `belief_fields`.
        """
        return next(iter(self.belief_fields), None)

    @property
    def ruled_beliefs(self) -> BeliefList | None:
        """The field of beliefs that the scheme's `rules` read, if they read one."""
        needed = self.rules.needs if self.rules else {}
        return next((field for field in self.belief_fields if field.name in needed), None)

    def resolved_column(self, field: BeliefList) -> str:
        """Return the name of the column that holds the concerns which a turn resolves."""
        return f"{field.name}_resolved" if len(self.belief_fields) > 1 else "resolved"

    def fields_about(self, turn: Turn) -> tuple[Field, ...]:
        """Return the fields that describe a turn, or its speaker or dialogue as a whole."""
        if self.unit == "exchange":
            return self.fields
        return tuple(f for f in self.fields if f.speaker in (None, turn.reply.speaker))

    def fields_at(self, turn: Turn) -> tuple[Field, ...]:
        """Return the fields to label at a turn.

        A field of a whole dialogue or speaker is labelled once, at their last turn.
        """
        here = {"turn": True, "speaker": turn.ends_speaker, "dialogue": turn.ends_dialogue}
        return tuple(f for f in self.fields_about(turn) if here[f.per])

    def turns_with(self, dialogue: Dialogue, field: Field) -> list[Turn]:
        """Return the turns of a dialogue at which that field is labelled."""
        return [turn for turn in self.turns(dialogue) if field in self.fields_at(turn)]

    def previous_turns(self, dialogue: Dialogue, field: Field) -> dict[int, int]:
        """Return, for each turn that has the field, its speaker's turn before it, or 0."""
        return previous_turns(self.turns_with(dialogue, field))

    def carried_from(self, dialogue: Dialogue) -> dict[str, dict[int, int]]:
        """Return `previous_turns` for each field that carries, by the field's name."""
        return {f.name: self.previous_turns(dialogue, f) for f in self.fields if f.carries}

    def with_found_quotes(self, dialogue: Dialogue, values: Values) -> Values:
        """Return a turn's values without any quotation that its target no longer has."""
        links = (f.name for f in self.fields if isinstance(f, Link) and values.get(f.name))
        return values | {name: without_lost_quotes(values[name], dialogue) for name in links}

    def faults(self, dialogue: Dialogue, turn: int, values: Values) -> dict[str, str]:
        """Return why values are impossible, by field: a ranking's clash, or a link to nowhere.

        Whatever takes in labels refuses those that have such a fault.
        """
        faults = ranking_faults(self.fields, values)
        for field in (f for f in self.fields if isinstance(f, Link)):
            for pointer in values.get(field.name) or ():
                if fault := fault_of(pointer, dialogue, turn, field.forward):
                    faults[field.name] = fault
        return faults

    def turns(self, dialogue: Dialogue) -> tuple[Turn, ...]:
        """Return the turns of a dialogue that need a label, skipping any that no field covers."""
        return tuple(filter(self.fields_at, dialogue.turns[self.first_turn - 1 :]))

    def described_turns(self, dialogue: Dialogue) -> tuple[Turn, ...]:
        """Return the turns in whose rows a table may have labels. See `fields_about`."""
        return tuple(filter(self.fields_about, dialogue.turns[self.first_turn - 1 :]))

    def texts_of(self, turn: Turn) -> dict[str, str]:
        """Return what was said in a turn, by the column that holds it in a row."""
        if self.unit == "message":
            return {"text": turn.reply.text}
        said = sorted(turn.said, key=lambda utterance: utterance.speaker != self.roles[0])
        return {column: one.text for column, one in zip(self.text_columns, said, strict=True)}

    def states(self, dialogue: Dialogue, track: ValuesByTurn) -> dict[int, BeliefStates]:
        """Return each field's beliefs after each turn from 0, given one author's values by turn."""
        by_field = {field.name: field.states(dialogue, track) for field in self.belief_fields}
        return {
            turn: {name: states[turn] for name, states in by_field.items()}
            for turn in range(len(dialogue.turns) + 1)
        }

    def rows(
        self, dialogue: Dialogue, track: ValuesByTurn, sources: Mapping[int, str]
    ) -> Iterator[dict[str, Any]]:
        """Yield a dataset row for each turn in `sources`, with its text, history and labels.

        `sources` says who or what made each turn's label. Messages that no field describes get rows
        too, with null labels and source.
        """
        if not sources:
            return
        states = self.states(dialogue, track)
        since = {
            field.name: held_since(field, self.previous_turns(dialogue, field), track)
            for field in self.fields
            if field.carries
        }
        said = [_line(utterance) for utterance in dialogue.utterances]
        for turn in dialogue.turns:
            number, described = turn.number, self.fields_at(turn)
            if described and number not in sources:
                continue
            row: dict[str, Any] = {
                "dialogue_id": dialogue.id,
                "turn": number,
                "background": dialogue.background,
                "history": said[: len(turn.history)],
            }
            if self.unit == "message":
                row |= _line(turn.reply) | {"role": turn.reply.speaker}
            else:
                row |= self.texts_of(turn)
                row |= {"opener": dialogue.opener} if self.either_opens else {}
            if self.context_strategy:
                row["strategy"] = list(turn.reply.strategy)
            for field in self.fields:
                values = track.get(number, {})
                # Earlier turns' concerns are not shown at a turn whose beliefs nobody gave.
                held = states[number] if values.get(field.name) is not None else {}
                state = held.get(field.name, BeliefState())
                began = since.get(field.name, {}).get(number)
                cells = cells_of(field, values.get(field.name), dialogue, state, began)
                if isinstance(field, BeliefList):
                    cells[self.resolved_column(field)] = [one.text for one in state.resolved]
                undecided = isinstance(field, Scale) and field.name not in values
                row |= cells if field in described and not undecided else dict.fromkeys(cells)
            yield row | {"source": sources.get(number)}

    def findings(self, dialogue: Dialogue, track: ValuesByTurn) -> Iterator[Finding]:
        """Yield a Finding for each guideline rule that a dialogue's labels break, once for each
        turn.
        """
        states = self.ruled_beliefs.states(dialogue, track) if self.ruled_beliefs else {}
        for number, values in sorted(track.items()):
            described = self.fields_at(dialogue.turn(number))
            broken = [rule for field in described for rule in _field_rules(field, values)]
            if self.rules:
                broken += self.rules.check(values, states.get(number, BeliefState()))
            broken += [
                ("impossible", f"{name}: {fault}")
                for name, fault in self.faults(dialogue, number, values).items()
            ]
            details: dict[str, list[str]] = {}
            for rule, detail in broken:
                details.setdefault(rule, []).append(detail)
            for rule, found in details.items():
                yield Finding(dialogue.id, number, rule, "; ".join(found))


def _line(utterance: Utterance) -> dict[str, str]:
    return {"speaker": utterance.name or utterance.speaker, "text": utterance.text}


def count_words(text: str) -> int:
    """Return the number of words in a text, counting each Chinese or Japanese character as one.

    Those scripts have no spaces between words, and word processors count them in this way.
    """
    characters = r"\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
    punctuation = r"\u3000-\u303f\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f"
    return len(re.findall(rf"[{characters}]|[^\s{characters}{punctuation}]+", text))


def _field_rules(field: Field, values: Values) -> Iterator[tuple[str, str]]:
    if (value := values.get(field.name)) is None:
        yield f"missing_{field.name}", f"no usable {field.name}"
        return
    match field:
        case Scale():
            if missing := [item for item in field.items if value.get(item) is None]:
                yield f"missing_{field.name}", f"no score for {', '.join(missing)}"
        case Sentence():
            if (words := count_words(value)) > field.max_words:
                yield "too_long", f"{field.name} has {words} words, over {field.max_words}"
            if field.is_filler(value):
                yield "placeholder", f"{field.name} is {value!r}"
        case BeliefList():
            for text in filter(is_placeholder, BeliefChange.model_validate(value).texts):
                yield "placeholder", f"a belief is {text!r}"
        case Choice() | Choices() | Link():
            pass
        case _:
            assert_never(field)
