"""Hashes that are the same on every machine and in every release: stored ids depend on them."""

import hashlib
import json
import unicodedata


def normalise(text: str) -> str:
    """Return a text in lower case with single spaces and composed Unicode, for comparing."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def digest(value: object, length: int = 12) -> str:
    """Return the first `length` hex digits of the SHA-256 of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def draw(*seed: object) -> float:
    """Return a pseudo-random number in [0, 1) that is always the same for the same arguments."""
    return int(digest(seed), 16) / 2**48
