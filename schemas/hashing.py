"""Hashes that are the same on every machine and in every release: stored ids depend on them."""

import hashlib
import json
import unicodedata


def normalise(text: str) -> str:
    """The text without differences of letter case, spacing or Unicode composition."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def digest(value: object, length: int = 12) -> str:
    """The first `length` hex digits of the SHA-256 of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def draw(*seed: object) -> float:
    """A number in [0, 1) that looks random and depends on the JSON values in `seed` alone."""
    return int(digest(seed), 16) / 2**48
