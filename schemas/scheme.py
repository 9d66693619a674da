"""What a scheme declares, and what follows from that for any scheme."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from schemas.beliefs import BeliefChange, BeliefState, fold
from schemas.dialogue import Dialogue, Track, Turn, Values
from schemas.fields import BeliefList, Field, Scale, Sentence, is_placeholder


@dataclass(frozen=True)
class Finding:
    """A broken guideline rule. It is reported, and never changes or rejects a label."""

    dialogue_id: str
    turn: int
    rule: str
    detail: str


Rules = Callable[[Values, BeliefState], Iterable[tuple[str, str]]]


@dataclass(frozen=True)
class Scheme:
    """What is labelled and how."""

    name: str
    roles: tuple[str, str]
    """Who opens an exchange, and who replies."""
    text_columns: tuple[str, str]
    """The names of the two utterances in a row."""
    first_turn: int
    fields: tuple[Field, ...]
    """In drafting order: a field comes after those that it depends on."""
    rules: Rules
    """The scheme's own rules: (rule, detail) for each one that a turn's values break."""
    context_strategy: Callable[[str], str] | None = None
    """Set where replies come with a strategy as context; it gives our spelling of a name."""

    def field(self, name: str) -> Field:
        return next(field for field in self.fields if field.name == name)

    @property
    def carried(self) -> BeliefList | None:
        """The field that carries over from turn to turn, if there is one."""
        return next((field for field in self.fields if isinstance(field, BeliefList)), None)

    def turns(self, dialogue: Dialogue) -> tuple[Turn, ...]:
        """The turns to label."""
        return dialogue.turns[self.first_turn - 1 :]

    def states(self, dialogue: Dialogue, track: Track) -> dict[int, BeliefState]:
        """The beliefs in force after each turn, from turn 0. Empty if nothing carries over."""
        carried = self.carried
        changes = {n: values.get(carried.name) for n, values in track.items()} if carried else {}
        return fold(changes, len(dialogue.turns))

    def rows(
        self, dialogue: Dialogue, track: Track, sources: Mapping[int, str]
    ) -> Iterator[dict[str, Any]]:
        """One row for each turn in `sources`, which says who or what made that turn's label."""
        states = self.states(dialogue, track)
        for number in sorted(sources):
            turn, values = dialogue.turn(number), track[number]
            row: dict[str, Any] = {
                "dialogue_id": dialogue.id,
                "turn": number,
                "background": dialogue.background,
                "history": [{"speaker": u.speaker, "text": u.text} for u in turn.history],
                self.text_columns[0]: turn.opening.text,
                self.text_columns[1]: turn.reply.text,
            }
            if self.context_strategy:
                row["strategy"] = list(turn.reply.strategy)
            for field in self.fields:
                if isinstance(field, BeliefList):
                    in_force = [
                        {"text": b.text, "polarity": b.polarity, "since_turn": b.since_turn}
                        for b in states[number].in_force
                    ]
                    # Null where the label lacks them, since an empty list says "no beliefs".
                    known = in_force or values.get(field.name) is not None
                    row[field.name] = in_force if known else None
                    row["resolved"] = [belief.text for belief in states[number].resolved]
                elif isinstance(field, Scale):
                    row[field.name] = field.parse(values.get(field.name) or {})
                else:
                    row[field.name] = values.get(field.name)
            yield row | {"source": sources[number]}

    def findings(self, dialogue: Dialogue, track: Track) -> Iterator[Finding]:
        """The guideline rules that a track breaks, at most once for each turn and rule."""
        states = self.states(dialogue, track)
        for number, values in sorted(track.items()):
            broken = [rule for field in self.fields for rule in _field_rules(field, values)]
            details: dict[str, list[str]] = {}
            for rule, detail in (*broken, *self.rules(values, states[number])):
                details.setdefault(rule, []).append(detail)
            for rule, found in details.items():
                yield Finding(dialogue.id, number, rule, "; ".join(found))


def _field_rules(field: Field, values: Values) -> Iterator[tuple[str, str]]:
    value = values.get(field.name)
    if value is None:
        yield f"missing_{field.name}", f"no usable {field.name}"
    elif isinstance(field, Scale):
        if missing := [item for item in field.items if value.get(item) is None]:
            yield f"missing_{field.name}", f"no score for {', '.join(missing)}"
    elif isinstance(field, Sentence):
        if (words := len(value.split())) > field.max_words:
            yield "too_long", f"{field.name} has {words} words, over {field.max_words}"
        if is_placeholder(value):
            yield "placeholder", f"{field.name} is {value!r}"
    elif isinstance(field, BeliefList):
        for text in filter(is_placeholder, BeliefChange.model_validate(value).texts):
            yield "placeholder", f"a belief is {text!r}"
