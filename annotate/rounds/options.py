"""What a study lead can ask of a round."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annotate.workspace.named_ids import Ids
from annotate.workspace.task_records import RoundSettings
from schemas.errors import InputError

FIXED = {
    "exam": ("form",),
    "correction": (
        "overlap",
        "overlap_share",
        "blind",
        "checks",
        "uncertain_first",
        "rated_below",
        "again",
        "outdated",
    ),
    "rating": (),
    "adjudication": ("overlap",),
    "comparison": ("overlap",),
}
"""For each kind of round, the options that cannot change once the round has been made."""
_FREE = {
    "exam": (),
    "correction": ("pretags", "limit", "ids", "sample"),
    "rating": ("pretags", "limit", "ids"),
    "adjudication": ("limit", "ids"),
    "comparison": ("limit",),
}
"""For each kind of round, the options that may differ from one push to the next."""
_CHOOSING = ("uncertain_first", "rated_below", "blind", "again")
_NOT_WITH = {
    "sample": (*_CHOOSING, "limit", "ids", "outdated", "checks"),
    "outdated": (*_CHOOSING, "pretags", "checks"),
}
"""For `sample` and `outdated`, the other options that cannot be combined with each."""
_NAME = re.compile(r"[\w.+'-]{1,64}(@[\w-]+(\.[\w-]+)+)?")


@dataclass(frozen=True, kw_only=True)
class RoundOptions:
    """The options of `annotate push`, which say what a round holds and how it is shared out.

    An option left at None takes the value recorded for the round, or else its default.
    """

    round_name: str | None = None
    """The round's name. By default it is the round's kind, `sample` or `outdated-vN`."""
    scheme: str | None = None
    guidelines: str | Path | None = None
    skip_exam: bool = False
    seed: int | None = None
    limit: int | None = None
    """The most dialogues that the round may hold, including those already in it."""
    ids: Ids | None = None
    """The only dialogues to send, as a list of ids or a file of them."""
    sample: int | None = None
    """The number of pre-tagged dialogues to draw at random and have labelled blind."""
    pretags: str | None = None
    """The name of the run whose pre-tags are shown. By default it is each dialogue's newest."""
    overlap: int | None = None
    """The number of annotators who get each shared dialogue."""
    overlap_share: float | None = None
    """The share of dialogues that go to several annotators. With `overlap`, the default is all."""
    blind: float | None = None
    """The share of dialogues that are labelled without pre-tags."""
    checks: float | None = None
    """How many hidden checks with known answers to add, as a share of each person's dialogues."""
    uncertain_first: bool | None = None
    """Whether the dialogues whose pre-tags have the lowest confidence go out first."""
    rated_below: float | None = None
    """If given, only dialogues with a turn whose mean rating is below this number are sent."""
    again: bool | None = None
    """Whether to send also the dialogues that are accepted or in another correction round."""
    outdated: bool | None = None
    """Whether to send only the turns that need a new answer after a change of the scheme."""
    form: str | None = None
    """The version of the exam: a, b or accepted. By default, the first new to the candidate."""
    files: Sequence[str | Path] | str | Path = ()
    """The transcript files of a comparison, which together hold the responses of two systems."""

    def check(self, kind: str) -> None:
        """Raise InputError if an option is out of range, clashes, or does not fit the kind of
        round.
        """
        if kind not in FIXED:
            raise InputError(f"There is no kind of round {kind!r}. Choose {', '.join(FIXED)}.")
        if self.files and kind != "comparison":
            raise InputError(
                f"Only a comparison takes files, and {kind} rounds do not. Join annotators with "
                "commas, and bring in dialogues with `annotate import`."
            )
        particular = {name for names in (*FIXED.values(), *_FREE.values()) for name in names}
        for name in sorted(particular - {*FIXED[kind], *_FREE[kind]}):
            if getattr(self, name) is not None:
                raise InputError(f"{_flag(name)} does not apply to {kind} rounds. Leave it out.")
        for name, others in _NOT_WITH.items():
            if getattr(self, name) and (clash := [o for o in others if getattr(self, o)]):
                raise InputError(f"{_flag(name)} cannot go with {_flag(clash[0])}. Leave one out.")
        for name in ("overlap_share", "blind", "checks"):
            if (share := getattr(self, name)) is not None and not 0 <= share <= 1:
                raise InputError(f"{_flag(name)} is {share}. Give a share from 0 to 1, like 0.2.")
        for name in ("overlap", "limit", "rated_below", "sample"):
            if (number := getattr(self, name)) is not None and not 1 <= number < float("inf"):
                raise InputError(f"{_flag(name)} is {number}. Give 1 or more.")
        if self.round_name is not None and not re.fullmatch(r"\w[\w .-]{0,39}", self.round_name):
            raise InputError(
                f"{self.round_name!r:.60} cannot name a round. Use up to 40 letters, digits, "
                "spaces, dots and hyphens."
            )

    def name_for(self, kind: str, version: int) -> str:
        """Return the round's name: the one given, or the default for its kind and
        scheme version.
        """
        special = f"outdated-v{version}" if self.outdated else "sample" if self.sample else kind
        return self.round_name or special

    def design(self, kind: str) -> dict[str, Any]:
        """Return the settings to record for a new round, with the defaults of its kind
        filled in.
        """
        given = {name: getattr(self, name) for name in (*FIXED[kind], "seed")}
        design = {name: value for name, value in given.items() if value is not None}
        if kind == "adjudication":
            design["overlap"] = self.overlap or 1
        if kind == "correction":
            design["overlap"] = self.overlap or 2
            design.setdefault(
                "overlap_share", 1.0 if self.overlap else 0.0 if self.outdated else 0.2
            )
        return design | ({"blind": 1.0, "sample": self.sample} if self.sample else {})

    def check_against(self, kind: str, name: str, recorded: RoundSettings) -> None:
        """Raise InputError if these options would change the design of an existing round."""
        for option, value in self.design(kind).items():
            was, implied = getattr(recorded, option), option == "overlap_share" and self.overlap
            changed = not was if option == "sample" else value != was
            if changed and (implied or getattr(self, option) is not None):
                made = f"with {_flag(option)} {was}" if was else f"without {_flag(option)}"
                raise InputError(
                    f"The round {name!r} was made {made}. Push it with the options that it had, "
                    "or start another round with --round NAME."
                )
        if recorded.sample and (self.limit or self.ids):
            raise InputError(f"The round {name!r} is a random sample. Enlarge it with --sample N.")


def read_names(annotators: str | Iterable[str]) -> list[str]:
    """Split the text that names annotators into lower-case names or addresses, without repeats."""
    joined = annotators if isinstance(annotators, str) else ",".join(annotators)
    parts = [part.split() for part in re.split("[,;\n]", joined.lower())]
    for words in parts:
        if len(words) > 1 and not all("@" in word for word in words):
            raise InputError(
                f"{' '.join(words)!r:.80} may be one annotator or several. Join the words of a "
                "name with hyphens, and put commas between annotators."
            )
    names = list(dict.fromkeys(word for words in parts for word in words))
    for name in names:
        if not _NAME.fullmatch(name):
            raise InputError(
                f"{name!r:.80} is neither a name nor an e-mail address. Name annotators like "
                "ana,ben or ana@example.org,ben@example.org."
            )
    if not names:
        raise InputError("Name at least one annotator, like --annotators ana,ben.")
    return names


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
