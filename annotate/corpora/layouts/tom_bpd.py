"""Reading the ToM-BPD corpus: persuasion dialogues with strategies, a desire and a belief by turn.

The source's faults are repaired, each with a warning: a desire of "0" is read as 0, and a belief
that stands under `desire` is moved. Repeated and unknown strategies, placeholder beliefs and
desires off the scale are dropped. A belief is one text that is neither positive nor negative, so it
does not carry over to the next turn.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from annotate.corpora.corpus import (
    EXTRA_KEY,
    Corpus,
    Message,
    Records,
    inner,
    names,
    objects,
    speaker_name,
)
from annotate.input.files import as_text
from guidelines.builtin import BELIEFS, DESIRE, PERSUASION, STRATEGY
from schemas.beliefs import BeliefChange, Stated
from schemas.dialogue import Values
from schemas.fields import Sentence

RELEASED = 519
TEST = 100
_BELIEF_TEXT = Sentence(name="belief", max_words=40)


def recognises(record: dict[str, Any]) -> bool:
    said = record.get("dialog")
    return isinstance(said, list) and any(
        isinstance(item, dict) and _speaker(item) in PERSUASION.roles for item in said
    )


def read(corpus: Corpus, records: Records) -> None:
    splits = {}
    if len(records) == RELEASED:
        splits = {place: "test" if n < TEST else "train" for n, (place, _) in enumerate(records)}

    def read_dialogue(record: str, entry: Any) -> None:
        items = objects(entry, "dialog")
        messages = [Message(_speaker(item), as_text(item.get("content"))) for item in items]
        dialogue = corpus.add(
            record,
            PERSUASION,
            messages,
            background=as_text(entry.get("background")),
            split=splits.get(record),
            exported=inner(entry, EXTRA_KEY),
        )
        if "error" in entry:
            corpus.warn(record, f"the source marks it with an error: {entry['error']!r:.120}")
        spoken = [item for item, message in zip(items, messages, strict=True) if message.text]
        notes = [[inner(i, "annotation") for i in run] for _, run in groupby(spoken, _speaker)]
        notes = notes[dialogue.lead_in :]
        corpus.tracks[dialogue.id] = {
            turn: _label(corpus, f"{record}, turn {turn}", opening, reply)
            for turn, (opening, reply) in enumerate(zip(notes[::2], notes[1::2], strict=False), 1)
            if any(value not in (None, "", []) for n in (*opening, *reply) for value in n.values())
        }

    corpus.each(records, read_dialogue)


def _speaker(item: dict[str, Any]) -> str:
    return speaker_name(item.get("speaker"))


def _label(
    corpus: Corpus, record: str, opening: Sequence[dict[str, Any]], reply: Sequence[dict[str, Any]]
) -> Values:
    note: dict[str, Any] = {}
    for key in dict.fromkeys(key for said in reply for key in said):
        first, *others = (said[key] for said in reply if key in said)
        if all(other == first for other in others):
            note[key] = first
        else:
            corpus.warn(record, f"the persuadee's consecutive messages differ in {key}")
    desire, belief = note.get("desire"), note.get("belief")
    if isinstance(desire, str) and len(desire.split()) > 2 and not belief:
        corpus.warn(record, "desire held the belief, which was moved to its place")
        desire, belief = None, desire
    level = corpus.usable(record, DESIRE, desire)
    if isinstance(desire, str) and level is not None:
        corpus.warn(record, f"the desire {desire!r} was read as the number {level}")
    if isinstance(belief, list):
        belief = "; ".join(names(belief))
    given = [name for said in opening for name in names(said.get("strategy"))]
    return {
        "strategy": _strategies(corpus, record, given),
        "beliefs": _beliefs(corpus, record, belief, inner(note, EXTRA_KEY)),
        "desire": level,
    }


def _beliefs(corpus: Corpus, record: str, belief: object, exported: dict[str, Any]) -> Any:
    if exported and exported.get("belief") == belief:
        return corpus.usable(record, BELIEFS, exported.get("beliefs"))
    if exported:
        corpus.warn(record, "the belief was edited after the export, and replaces the belief list")
    text = corpus.usable(record, _BELIEF_TEXT, belief)
    return BeliefChange(snapshot=(Stated(text=text),)).value() if text else None


def _strategies(corpus: Corpus, record: str, given: list[str]) -> Any:
    known = []
    for name in given:
        if (spelled := STRATEGY.spell(name)) is None:
            corpus.warn(record, f"the unknown strategy {name!r} was left out")
        elif spelled in known:
            corpus.warn(record, f"the strategy {spelled!r} was repeated and counts once")
        else:
            known.append(spelled)
    return corpus.usable(record, STRATEGY, known or None)
