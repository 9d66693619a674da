"""`python -m tests.checksums CORPORA` writes the checksums by which public corpora are known."""

import json
import sys
from pathlib import Path

from annotate.corpora.public_content import (
    CHECKSUMS,
    labels_checksum,
    opening_checksum,
    text_checksum,
)
from annotate.corpora.reading import read_corpus
from annotate.privacy.detect import may_hold_details, spoken_texts

WORDS = {
    "persuasivetom": ["behavior_qa.json", "desire_ee.json", "ToM_BPD.json"],
    "esconv": [
        *("MENTOS.zip", "FailedESConv.json"),
        *(f"esconv/{split}.txt" for split in ("train", "valid", "test")),
    ],
}
LABELS = {"tom-bpd": "ToM_BPD.json", "mentos": "MENTOS.zip"}


def joined(checksums):
    return " ".join(sorted(set(filter(None, checksums))))


if __name__ == "__main__":
    read = {
        name: read_corpus(Path(sys.argv[1]) / name) for names in WORDS.values() for name in names
    }
    table = {
        "dialogues": {
            key: joined(opening_checksum(d) for name in names for d in read[name].dialogues)
            for key, names in WORDS.items()
        },
        "texts": {
            key: joined(
                text_checksum(d, text)
                for name in names
                for d in read[name].dialogues
                for text in spoken_texts(d)
                if may_hold_details(text)
            )
            for key, names in WORDS.items()
        },
        "labels": {
            key: joined(map(labels_checksum, read[name].examples)) for key, name in LABELS.items()
        },
        "splits": {
            "test": joined(
                opening_checksum(d) for d in read["ToM_BPD.json"].dialogues if d.split == "test"
            )
        },
    }
    CHECKSUMS.write_text(json.dumps(table, indent=1) + "\n")
