"""Reading the MENTOS corpus, which has a row for each labelled turn, with the conversation so far.

A missing emotion score stays null, and prose after the scores is left out. Labels that break a rule
of the guideline, such as the limit of 40 words, are kept and counted in the import's findings.
"""

import re
from itertools import groupby
from typing import Any

from annotate.corpora.corpus import (
    EXTRA_KEY,
    Corpus,
    Message,
    Records,
    UnusableError,
    inner,
    objects,
)
from annotate.corpora.layouts.esconv import message
from annotate.input.files import as_text
from guidelines.builtin import BELIEF, INTENT, SUPPORT
from schemas.dialogue import Values
from schemas.emotion_text import parse_emotions
from schemas.identity import SPLIT_SPELLINGS


def recognises(record: dict[str, Any]) -> bool:
    return "data_idx" in record and "conversation" in record


def read(corpus: Corpus, records: Records) -> None:
    rows: dict[str, list[tuple[str, dict[str, Any]]]] = {}

    def collect(record: str, row: Any) -> None:
        objects(row, "conversation")
        index = re.fullmatch(r"(.+)_\d+", as_text(row.get("data_idx")))
        if not index:
            raise UnusableError("'data_idx' is not of the form split_dialogue_turn")
        rows.setdefault(index[1], []).append((record, row))

    def rebuild(record: str, name: str) -> None:
        longest = max((row["conversation"] for _, row in rows[name]), key=len)
        whole = [message(item) for item in longest]
        split = SPLIT_SPELLINGS.get(name.partition("_")[0].casefold())
        exported = inner(rows[name][0][1], EXTRA_KEY)
        dialogue = corpus.add(
            record, SUPPORT, whole, source_id=name, split=split, exported=exported
        )
        track: dict[int, Values] = {}
        for place, row in rows[name]:
            said = row["conversation"]
            same = said == longest[: len(said)]  # Nearly always, and it saves reading them again.
            messages = whole[: len(said)] if same else [message(item) for item in said]
            turn, odd = divmod(_utterances(messages) - dialogue.lead_in, 2)
            if [m.text for m in messages] != [m.text for m in whole[: len(messages)]]:
                corpus.warn(
                    place, f"not a prefix of {name}'s longest row; its label is left out", "labels"
                )
            elif odd or turn < SUPPORT.first_turn:
                corpus.warn(
                    place, "it does not end with a reply to label; its label is left out", "labels"
                )
            elif turn in track:
                corpus.warn(
                    place, f"turn {turn} of {name} comes twice; the first label counts", "labels"
                )
            elif states := inner(row, "mental_state"):
                track[turn] = _label(corpus, f"{place} ({name}, turn {turn})", states)
        corpus.tracks[dialogue.id] = track

    corpus.each(records, collect)
    corpus.each(((f"{corpus.file}, dialogue {name}", name) for name in rows), rebuild)


def _utterances(messages: list[Message]) -> int:
    return sum(1 for _ in groupby(m.speaker for m in messages if m.text))


def _label(corpus: Corpus, record: str, states: dict[str, Any]) -> Values:
    emotions = parse_emotions(as_text(states.get("Emotion")))
    if missing := [name for name, score in emotions.scores.items() if score is None]:
        corpus.warn(record, f"no usable score for {', '.join(missing)}")
    if emotions.prose:
        corpus.warn(record, "the prose after the emotion scores was left out")
    return {
        "belief": corpus.usable(record, BELIEF, states.get("Belief")),
        "emotion": emotions.scores,
        "intent": corpus.usable(record, INTENT, states.get("Intent")),
    }
