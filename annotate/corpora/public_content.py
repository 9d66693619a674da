"""Recognising a public corpus by checksums of its content, since any file can share its layout.

checksums.json has a checksum of each public dialogue's first messages, and one of its labels. So a
part of a corpus is recognised too, as are its dialogues in another layout. The file also has a
checksum of each public text that may hold a personal detail. `python -m tests.checksums` writes it.
"""

import hashlib
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import BinaryIO

from annotate.corpora.catalogue import CATALOGUE
from schemas.dialogue import Dialogue, Example
from schemas.hashing import digest, normalise

CHECKSUMS = Path(__file__).with_name("checksums.json")
_UTTERANCES, _CHARACTERS = 4, 200
"""The least numbers of messages and characters by which a public dialogue is recognised.

They are enough that no two people would write the same by chance.
"""


def blob_id(file: BinaryIO) -> str:
    """Return the git blob id of a file, which is the SHA-1 checksum that git gives its content."""
    content = hashlib.sha1(b"blob %d\0" % file.seek(0, 2), usedforsecurity=False)
    file.seek(0)
    while chunk := file.read(2**20):
        content.update(chunk)
    file.seek(0)
    return content.hexdigest()


def corpus_of_blob(blob: str) -> str | None:
    """Return the catalogue key of the public corpus with a file of this git blob id, or None."""
    return next((key for key, public in CATALOGUE.items() if blob in public.files.values()), None)


def corpus_of_words(dialogue: Dialogue) -> str | None:
    """Return the catalogue key of the public corpus with a dialogue that begins alike, or None."""
    return _known("dialogues").get(opening_checksum(dialogue) or "")


def published_split(dialogue: Dialogue) -> str | None:
    """Return the split in which the TTBYS paper has a dialogue of PersuasiveToM, or None for any
    other dialogue.
    """
    if corpus_of_words(dialogue) != "persuasivetom":
        return None
    return _known("splits").get(opening_checksum(dialogue) or "", "train")


def is_public_text(dialogue: Dialogue, text: str) -> bool:
    """Tell whether a public corpus has this very message or background in this dialogue.

    Only texts that may hold a personal detail are known.
    """
    return text_checksum(dialogue, text) in _known("texts")


def corpus_of_labels(examples: Sequence[Example], share: float = 1) -> str | None:
    """Return the catalogue key of the public corpus whose labels these are, or None.

    At least `share` of the dialogues must have exactly that corpus's labels.
    """
    found = [_known("labels").get(labels_checksum(example)) for example in examples]
    key = next(filter(None, found), None)
    return key if found.count(key) >= share * len(found) else None


def opening_checksum(dialogue: Dialogue) -> str | None:
    """Return a checksum of a dialogue's first messages, or None if it is too short to be unique."""
    texts: list[str] = []
    for utterance in dialogue.utterances[dialogue.lead_in :]:
        texts.append(normalise(utterance.text))
        if len(texts) >= _UTTERANCES and sum(map(len, texts)) >= _CHARACTERS:
            break
    return digest(texts) if sum(map(len, texts)) >= _CHARACTERS else None


def text_checksum(dialogue: Dialogue, text: str) -> str:
    return digest([opening_checksum(dialogue), normalise(text)])


def labels_checksum(example: Example) -> str:
    return digest([opening_checksum(example.dialogue), sorted(example.track.items())])


@cache
def _known(part: str) -> dict[str, str]:
    """Return the corpus key of each checksum in one section of checksums.json."""
    listed = json.loads(CHECKSUMS.read_text(encoding="utf-8"))[part]
    return {checksum: key for key, checksums in listed.items() for checksum in checksums.split()}
