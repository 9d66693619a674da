"""What a study lead can ask of a round."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from annotate.studio.transcripts.reading import Transcripts, read_transcripts
from schemas.errors import InputError

_FIXED: dict[str, dict[str, Any]] = {
    "exam": {"form": None},
    "correction": {
        "overlap": None,
        "overlap_share": None,
        "blind": 0.0,
        "checks": 0.0,
        "uncertain_first": False,
        "rated_below": None,
        "again": False,
    },
    "rating": {},
    "adjudication": {"overlap": 1},
    "comparison": {"overlap": None},
}
"""For each kind, the options that hold for a round's whole life, with their defaults."""
_FREE = {
    "exam": (),
    "correction": ("pretags", "limit"),
    "rating": ("pretags", "limit"),
    "adjudication": ("limit",),
    "comparison": ("limit",),
}


@dataclass(frozen=True, kw_only=True)
class RoundOptions:
    """An option left at None takes the round's recorded value, or else its default."""

    round_name: str | None = None
    """By default the kind. Pushing to an existing round adds what it lacks."""
    scheme: str | None = None
    guidelines: str | Path | None = None
    skip_exam: bool = False
    seed: int | None = None
    limit: int | None = None
    """How many dialogues the round may hold, those already in it included."""
    pretags: str | None = None
    """The run whose pre-tags are shown. By default each dialogue's newest."""
    overlap: int | None = None
    """How many annotators get a dialogue: every dialogue, or `overlap_share` of them."""
    overlap_share: float | None = None
    blind: float | None = None
    """The share of dialogues that are labelled without pre-tags."""
    checks: float | None = None
    """Dialogues with known answers, as a share of each annotator's own."""
    uncertain_first: bool | None = None
    rated_below: float | None = None
    """Only dialogues with a turn whose mean rating is below this."""
    again: bool | None = None
    """Also dialogues that are accepted or in another correction round."""
    form: str | None = None
    """The exam: a, b or accepted. By default the first that the candidate has not had."""
    files: Sequence[str | Path] | str | Path = ()
    """A comparison's transcripts, which together hold two systems."""

    @cached_property
    def transcripts(self) -> Transcripts | None:
        files = [self.files] if isinstance(self.files, str | Path) else self.files
        return read_transcripts(files, self.scheme) if files else None

    def check(self, kind: str) -> None:
        if kind not in _FIXED:
            raise InputError(f"There is no kind of round {kind!r}. Choose {', '.join(_FIXED)}.")
        if self.files and kind != "comparison":
            raise InputError(
                f"Only a comparison takes files, and {kind} rounds do not. Join annotators with "
                "commas, and bring in dialogues with `annotate import`."
            )
        particular = {name for names in (*_FIXED.values(), *_FREE.values()) for name in names}
        for name in sorted(particular - {*_FIXED[kind], *_FREE[kind]}):
            if getattr(self, name) is not None:
                raise InputError(f"{_flag(name)} does not apply to {kind} rounds. Leave it out.")
        for name in ("overlap_share", "blind", "checks"):
            if (share := getattr(self, name)) is not None and not 0 <= share <= 1:
                raise InputError(f"{_flag(name)} is {share}. Give a share from 0 to 1, like 0.2.")
        for name in ("overlap", "limit", "rated_below"):
            if (number := getattr(self, name)) is not None and not 1 <= number < float("inf"):
                raise InputError(f"{_flag(name)} is {number}. Give 1 or more.")
        if self.round_name is not None and not re.fullmatch(r"\w[\w .-]{0,39}", self.round_name):
            raise InputError(
                f"{self.round_name!r:.60} cannot name a round. Use up to 40 letters, digits, "
                "spaces, dots and hyphens."
            )

    def settings(self, kind: str) -> dict[str, Any]:
        """What a new round records."""
        defaults = _FIXED[kind] | {"seed": 0}
        given = {name: getattr(self, name) for name in defaults}
        settings = defaults | {name: value for name, value in given.items() if value is not None}
        if kind == "correction":
            settings["overlap"] = self.overlap or 2
            if self.overlap_share is None:
                settings["overlap_share"] = 1.0 if self.overlap else 0.2
        return settings

    def check_against(self, kind: str, name: str, recorded: dict[str, Any]) -> None:
        """Refuse to change the design of a round that is under way."""
        for option, value in self.settings(kind).items():
            implied = option == "overlap_share" and self.overlap
            if (implied or getattr(self, option) is not None) and value != recorded[option]:
                was = recorded[option]
                made = f"with {_flag(option)} {was}" if was else f"without {_flag(option)}"
                raise InputError(
                    f"The round {name!r} was made {made}. Push it with the options that it had, "
                    "or start another round with --round NAME."
                )


def read_addresses(annotators: str | Iterable[str]) -> list[str]:
    """E-mail addresses in lower case and without repeats, however they were separated."""
    joined = annotators if isinstance(annotators, str) else ",".join(annotators)
    addresses = list(dict.fromkeys(filter(None, re.split(r"[,;\s]+", joined.lower()))))
    for address in addresses:
        if not re.fullmatch(r"[\w.+'-]{1,64}@[\w-]+(\.[\w-]+)+", address):
            raise InputError(
                f"{address!r:.80} is not an e-mail address. Name annotators like "
                "ana@example.org,ben@example.org."
            )
    if not addresses:
        raise InputError("Name at least one annotator, like --annotators ana@example.org.")
    return addresses


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
