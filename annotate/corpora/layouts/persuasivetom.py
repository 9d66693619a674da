"""Reading PersuasiveToM's question files, in which each row holds a dialogue up to some turn.

Each dialogue is rebuilt from its longest row. The public dialogues, known by their words, get the
split of the TTBYS paper, so that nothing learns from its test dialogues.
"""

import re
from typing import Any

from annotate.corpora.corpus import Corpus, Message, Records, UnusableError
from annotate.corpora.public_content import published_split
from annotate.input.files import as_text
from guidelines.builtin import PERSUASION
from schemas.hashing import normalise

_SAYS = re.compile(r"^(\S.{0,99}?) says:", re.MULTILINE)


def recognises(record: dict[str, Any]) -> bool:
    return "dialogue_id" in record and isinstance(record.get("dialogue"), str)


def read(corpus: Corpus, records: Records) -> None:
    prefixes: dict[str, list[tuple[str, dict[str, Any]]]] = {}

    def collect(record: str, row: Any) -> None:
        if not isinstance(row, dict) or not recognises(row) or not as_text(row["dialogue_id"]):
            raise UnusableError("it lacks 'dialogue_id' or 'dialogue'")
        number = re.sub(r"(?<=.)-\d+$", "", as_text(row["dialogue_id"]))
        prefixes.setdefault(number, []).append((record, row))

    def rebuild(record: str, number: str) -> None:
        texts = [normalise(row["dialogue"]) for _, row in prefixes[number]]
        whole = max(texts, key=len)
        for (place, _), text in zip(prefixes[number], texts, strict=True):
            if not whole.startswith(text):
                corpus.warn(
                    place, f"not a prefix of dialogue {number}'s longest row; left out", "text"
                )
        _, longest = prefixes[number][texts.index(whole)]
        before, *parts = _SAYS.split(as_text(longest["dialogue"]))
        if before:
            raise UnusableError("its first line is not of the form 'Name says: text'")
        speakers = list(dict.fromkeys(parts[::2]))
        roles = dict(zip(speakers, PERSUASION.roles, strict=False)) if len(speakers) < 3 else {}
        dialogue = corpus.build(
            record,
            PERSUASION,
            [
                Message(roles.get(name, name), text.strip())
                for name, text in zip(parts[::2], parts[1::2], strict=True)
            ],
            source_id=number,
            background=as_text(longest.get("background")),
            meta={role: name for name, role in roles.items()},
        )
        corpus.dialogues.append(dialogue.replace(split=published_split(dialogue)))

    corpus.each(records, collect)
    corpus.each(((f"{corpus.file}, dialogue {number}", number) for number in prefixes), rebuild)
