"""The check that stops an export or a remote model's run if it would reveal personal details.

Show a gate all that is about to go out, and check it before anything is written or sent:

    gate = Gate(privacy_choices(workspace))
    for dialogue in dialogues:
        gate.add(dialogue, more=label_sentences)
    gate.check("Nothing was exported", redact_commands(workspace.folder))
    notes += gate.notes()
"""

import shlex
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from annotate.corpora.public_content import is_public_text
from annotate.output.phrases import counted
from annotate.privacy.detect import REGIONS, STOPPING_KINDS, Detail, details_in, spoken_texts
from schemas.dialogue import Dialogue
from schemas.errors import InputError

KEEP_ALL = "all"
"""The value of `annotate redact --keep` that keeps every personal detail found so far."""
_LISTED = 10


class PersonalDetailsError(InputError):
    """Raised when data to be exported or sent holds personal details that the lead has not kept."""


@dataclass(frozen=True)
class PrivacyChoices:
    """The lead's settings for personal details: which countries to check, and what may stay."""

    regions: tuple[str, ...] = REGIONS
    """The countries whose local telephone numbers are looked for."""
    kept: frozenset[str] = frozenset()
    """The hashes (`Detail.mark`) of the personal details that the lead allows to be published."""


@dataclass(frozen=True)
class Sighting:
    detail: Detail
    dialogue: str
    """The id of the first dialogue in whose text or labels the detail was found."""


class Gate:
    """A check that collects the personal details in outgoing texts, and refuses if it finds any."""

    def __init__(self, choices: PrivacyChoices) -> None:
        self._regions = choices.regions
        self._allowed = set(choices.kept)
        self._seen: dict[str, Sighting] = {}

    def add(self, dialogue: Dialogue, more: Iterable[str] = ()) -> None:
        """Search a dialogue, and the texts in `more`, for personal details, and remember them.

        `more` is whatever goes out with it, such as label sentences and published columns. The
        details in a message of a public corpus are public already and stop nothing, even where a
        label quotes them. A message that was changed or added is not the corpus's.
        """
        for text in spoken_texts(dialogue):
            details = details_in(text, self._regions)
            if details and is_public_text(dialogue, text):
                self._allowed.update(detail.mark for detail in details)
            self._note(dialogue.id, details)
        self.add_texts(dialogue.id, more)

    def add_texts(self, dialogue_id: str, texts: Iterable[str]) -> None:
        """Search texts for personal details, and remember those under a dialogue's id."""
        self._note(dialogue_id, (d for text in texts for d in details_in(text, self._regions)))

    @property
    def stopping(self) -> list[Sighting]:
        """The personal details found so far that would make `check` raise, in the order found."""
        return [one for one in self._undecided() if one.detail.kind in STOPPING_KINDS]

    def check(self, outcome: str, remedy: str) -> None:
        """Raise PersonalDetailsError, with a list of the details, if any must not go out.

        `outcome` says what did not happen, such as "Nothing was exported". `remedy` says how to
        go on; for a workspace it is `redact_commands`.
        """
        if not (found := self.stopping):
            return
        lines = [f"{outcome}, because of {counted(len(found), 'personal detail')}:"]
        lines += [
            f"  {one.detail.kind} {one.detail.text}, in {one.dialogue}" for one in found[:_LISTED]
        ]
        if len(found) > _LISTED:
            lines.append(f"  and {len(found) - _LISTED:,} more")
        raise PersonalDetailsError("\n".join([*lines, remedy]))

    def notes(self) -> list[str]:
        """Return a note that counts the minor details found, such as web addresses, or an empty
        list.
        """
        found = [one for one in self._undecided() if one.detail.kind not in STOPPING_KINDS]
        if not found:
            return []
        kinds = Counter(one.detail.kind for one in found)
        listed = ", ".join(f"{kind} ({count:,})" for kind, count in sorted(kinds.items()))
        return [
            f"These go out as they are, for example in {found[0].dialogue}: {listed}. "
            "`annotate redact` shows and replaces them."
        ]

    def _note(self, dialogue_id: str, details: Iterable[Detail]) -> None:
        for detail in details:
            self._seen.setdefault(detail.mark, Sighting(detail, dialogue_id))

    def _undecided(self) -> list[Sighting]:
        return [one for mark, one in self._seen.items() if mark not in self._allowed]


def redact_commands(workspace: Path) -> str:
    """Return the two `annotate redact` commands that replace or keep details, as text to print."""
    where = "" if workspace == Path("workspace") else f" -w {shlex.quote(str(workspace))}"
    return (
        f"To replace them: annotate redact{where}\n"
        f"To keep them: annotate redact --keep {KEEP_ALL}{where}"
    )
