"""The hashes of people's links, the consent text and the answers to it, in one JSON file."""

import hashlib
import json
import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from datetime import UTC, datetime
from pathlib import Path
from typing import TypedDict

from django.conf import settings

from .names import ROSTER


class Link(TypedDict):
    hash: str | None
    """The hash of the secret in an annotator's personal link, or None once it is revoked."""
    opened_at: str | None


class Wording(TypedDict):
    text: str
    html: str


class ConsentAnswer(TypedDict):
    annotator: str
    version: str
    agreed: bool
    answered_at: str


class Roster(TypedDict):
    """All that the server records about annotators' personal links and their consent."""

    links: dict[str, Link]
    """Each annotator's personal link, by the annotator's name."""
    wordings: dict[str, Wording]
    """Every consent text that has been put to annotators, by its version."""
    asking: str | None
    """The version of the consent text that people must agree to, or None if there is none."""
    consents: list[ConsentAnswer]
    """Every answer that annotators have given to a consent text, oldest first."""


PATH = Path(settings.BASE_DATA_DIR) / ROSTER
_lock = threading.Lock()
_roster: Roster = (
    json.loads(PATH.read_bytes())
    if PATH.exists()
    else Roster(links={}, wordings={}, asking=None, consents=[])
)


def current() -> Roster:
    """Return the record of links and consent, for reading only. Use `changing` to edit it."""
    return _roster


@contextmanager
def changing() -> Iterator[Roster]:
    """Yield a copy of the record of links and consent to edit, then save it and make it current."""
    global _roster
    with _lock:
        changed = deepcopy(_roster)
        yield changed
        partial = PATH.with_suffix(".partial")
        with partial.open("w", encoding="utf-8") as file:
            json.dump(changed, file, indent=1)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(PATH)
        _roster = changed


def hash_of(secret: str) -> str:
    """Return the SHA-256 of a link's secret. It needs no salt, as a secret is 128 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()


def new_link(annotator: str, *, renew: bool) -> str | None:
    """Give an annotator a new personal link, and return its secret.

    Without `renew`, someone who has had a link gets none, and the result is None.
    """
    secret = secrets.token_hex(16)
    with changing() as roster:
        if annotator in roster["links"] and not renew:
            return None
        roster["links"][annotator] = Link(hash=hash_of(secret), opened_at=None)
    return secret


def holder_of(hashed: str) -> str | None:
    return next((name for name, link in _roster["links"].items() if link["hash"] == hashed), None)


def link_states() -> dict[str, str]:
    """Return the state of each annotator's personal link: `not opened`, `opened` or `revoked`."""
    return {
        name: "revoked" if not link["hash"] else "opened" if link["opened_at"] else "not opened"
        for name, link in _roster["links"].items()
    }


def note_opened(annotator: str) -> None:
    if not _roster["links"][annotator]["opened_at"]:
        with changing() as roster:
            roster["links"][annotator]["opened_at"] = _now()


def may_enter(annotator: str, hashed: str | None) -> bool:
    """Tell whether an annotator's session is still allowed, given that links can be revoked.

    `hashed` is the hash of the link that began the session, or None if a password did.
    """
    link = _roster["links"].get(annotator)
    if link is None:
        return hashed is None
    return link["hash"] is not None and hashed in (None, link["hash"])


def answer_of(annotator: str) -> bool | None:
    """Return whether an annotator agreed to the present consent text, or None if yet to answer.

    It is True if no consent is asked for.
    """
    roster = _roster
    if roster["asking"] is None:
        return True
    asked = (annotator, roster["asking"])
    given = (c for c in reversed(roster["consents"]) if (c["annotator"], c["version"]) == asked)
    return next((consent["agreed"] for consent in given), None)


def record_answer(annotator: str, version: str, agreed: bool) -> None:
    if answer_of(annotator) is not agreed:
        with changing() as roster:
            roster["consents"].append(
                ConsentAnswer(
                    annotator=annotator, version=version, agreed=agreed, answered_at=_now()
                )
            )


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
