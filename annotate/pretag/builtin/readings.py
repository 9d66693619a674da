"""Each turn's rule-drafted values and features, for a dialogue of any scheme."""

from collections.abc import Iterator
from math import log1p
from typing import Any, assert_never

from annotate.pretag.builtin import persuasion, support
from annotate.pretag.builtin.english import is_english, plain
from annotate.pretag.builtin.rulebook import Clues, Fittable, Passage, Reading
from schemas.dialogue import Dialogue, Turn
from schemas.errors import InputError
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.scheme import Scheme

RULEBOOKS = {
    "persuasion": persuasion.RULEBOOK,
    "persuasion-1": persuasion.RULEBOOK_1,
    "support": support.RULEBOOK,
    "support-released": support.RELEASED_RULEBOOK,
}
"""The built-in sets of rules, by the name that `rulebook` in a scheme.toml gives."""


def ruled_fields(scheme: Scheme) -> dict[str, Field]:
    """Return the fields that the scheme's rules can draft, each with its built-in counterpart."""
    if scheme.rulebook is None:
        return {}
    if scheme.rulebook not in RULEBOOKS:
        raise InputError(
            f"The scheme {scheme.name} names the rulebook {scheme.rulebook!r}. Choose "
            f"{' or '.join(RULEBOOKS)}, or take the key `rulebook` out of its scheme.toml."
        )
    own = RULEBOOKS[scheme.rulebook].scheme
    return {
        field.name: source
        for field in scheme.fields
        for source in own.fields
        if scheme.unit == own.unit
        and source.name == (field.was or field.name)
        and (type(source), source.about) == (type(field), field.about)
        and (not source.names or any(field.spell(name) is not None for name in source.names))
    }


def drafted_beliefs(scheme: Scheme) -> BeliefList | None:
    """Return the field of beliefs that the scheme's rulebook drafts, if it drafts one."""
    ruled = ruled_fields(scheme)
    return next((field for field in scheme.belief_fields if field.name in ruled), None)


def read(scheme: Scheme, dialogue: Dialogue) -> Iterator[Reading]:
    """Yield the rules' values and the features of each turn to label. A value with no rule is
    None.
    """
    sources, english = ruled_fields(scheme), is_english(dialogue)
    rulebook = RULEBOOKS[scheme.rulebook] if scheme.rulebook and sources else None
    ruled = {reading.turn: reading for reading in rulebook.read(dialogue)} if rulebook else {}
    fields = [f for f in scheme.fields if isinstance(f, Fittable) and f.name not in sources]
    said = [plain(utterance.text) for utterance in dialogue.utterances] if fields else []
    index = dialogue.lead_in
    wanted = {turn.number for turn in scheme.turns(dialogue)}
    for turn in dialogue.turns:
        first, index = index, index + len(turn.said)
        if turn.number not in wanted:
            continue
        values: dict[str, Any] = {}
        clues = {}
        for field in scheme.fields_at(turn):
            values[field.name] = None
            if source := sources.get(field.name):
                reading = ruled[turn.number]
                if english:
                    values[field.name] = _translated(field, source, reading.values[source.name])
                if source.name in reading.evidence:
                    clues[field.name] = reading.evidence[source.name]
            elif isinstance(field, Fittable) and field.per != "turn":
                clues[field.name] = _whole_clues(dialogue, turn, said, field)
            elif isinstance(field, Fittable):
                last = first if field.about == "opening" else index - 1
                clues[field.name] = _word_clues(dialogue, turn, said, last)
        yield Reading(turn.number, values, clues, english)


def _translated(field: Field, source: Field, value: Any) -> Any:
    """Translate a value that the rules drafted into the options of a user's copy of the scheme.

    Options may have been renamed or dropped there. Return None if the value cannot be expressed.
    """
    match field:
        case Choice():
            return field.spell(value)
        case Choices():
            names = [name for name in dict.fromkeys(map(field.spell, value)) if name is not None]
            return names if names or (field.allow_none and not value) else None
        case Scale():
            same = isinstance(source, Scale) and source.levels == field.levels
            return field.parse(value) if same else None
        case Sentence() | Link():
            return value
        case BeliefList():
            return value if field.positive else value | {"positive": []}
        case _:
            assert_never(field)


def _word_clues(dialogue: Dialogue, turn: Turn, said: list[str], index: int) -> Clues:
    """Return the features of the utterance at `index` and the two before it, for a field with no
    rules.

    `said` holds the text of each of the dialogue's utterances, normalised by `plain`.
    """
    words, speaker = said[index], dialogue.utterances[index]
    before, earlier = (said[index - back] if index >= back else "" for back in (1, 2))
    last = dialogue.utterances[index - 1] if index else None
    goes_on = last is not None and (last.speaker, last.name) == (speaker.speaker, speaker.name)
    tokens = words.split()
    # Parts of words join the forms of one word, and survive typing errors.
    parts = " ".join(f"<{w}>"[n : n + 4] for w in tokens for n in range(max(len(w) - 1, 1)))
    signs = [
        f"role {speaker.speaker}",
        f"goes on {goes_on}",
        f"stage {int(2 * log1p(turn.number))}",
        f"size {int(2 * log1p(len(tokens)))}",
        f"asks {'?' in words}",
        f"was asked {'?' in before and not goes_on}",
        f"has a number {any(map(str.isdigit, words))}",
        *speaker.strategy,
    ]
    passages = (
        Passage(words, 0.9, 2),
        Passage(parts, 0.8, 1),
        Passage(" ".join(tokens[:3]), 0.3),
        Passage("" if goes_on else before, 0.45, 2),
        Passage(before if goes_on else earlier, 0.35, 1),
    )
    return Clues(passages, dict.fromkeys(signs, 0.25))


def _whole_clues(dialogue: Dialogue, turn: Turn, said: list[str], field: Field) -> Clues:
    """Return the features of a whole dialogue, with the words of the field's speaker set apart."""
    own: list[str] = []
    others: list[str] = []
    for words, one in zip(said, dialogue.utterances, strict=True):
        is_own = (
            one.speaker == field.speaker
            if dialogue.unit == "exchange"
            else (one.speaker, one.name) == turn.person
        )
        (own if is_own or field.per == "dialogue" else others).append(words)
    passages = (
        Passage(" ".join(own), 1, 2),
        Passage(" ".join(others), 0.5, 1),
        Passage(said[-1], 0.3, 2),
    )
    return Clues(passages, {f"length {int(2 * log1p(len(said)))}": 0.25})
