"""What a reader fills: a file's dialogues and labels, and an account of all it left out."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal

from annotate.corpora.files import as_text
from schemas.dialogue import Dialogue, Example, Track, Utterance
from schemas.errors import Notice
from schemas.fields import Field, is_placeholder
from schemas.hashing import digest, normalise
from schemas.identity import SPLIT_SPELLINGS
from schemas.scheme import Scheme

EXTRA_KEY = "tomkit"
"""Where an export in a paper's layout holds what that layout has no place for."""
MAX_MESSAGES = 10_000
MAX_CHARACTERS = 1_000_000

Records = Sequence[tuple[str, Any]]
"""JSON values, each with its place in the file."""


class UnusableError(Exception):
    """This dialogue cannot be read. The others in its file still can."""


@dataclass(frozen=True)
class Message:
    """One message as the source has it, before consecutive ones are merged."""

    speaker: str
    text: str
    strategy: tuple[str, ...] = ()


@dataclass
class Corpus:
    """The content of one file."""

    name: str
    layout: str
    file: str
    sha256: str
    origin: Literal["people", "model", "unknown"] = "unknown"
    """Who or what made the labels."""
    keeps_ids: bool = False
    """Whether dialogues that tomkit exported keep the ids that they had."""
    dialogues: list[Dialogue] = field(default_factory=list)
    tracks: dict[str, Track] = field(default_factory=dict)
    skipped: list[Notice] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    _records: dict[str, str] = field(default_factory=dict)
    _tallies: Counter[str] = field(default_factory=Counter)

    @property
    def examples(self) -> list[Example]:
        """The dialogues that came with labels."""
        return [Example(d, self.tracks[d.id]) for d in self.dialogues if self.tracks.get(d.id)]

    def warn(self, record: str, reason: str) -> None:
        self.warnings.append(Notice(record, reason))

    def tally(self, repair: str) -> None:
        """Count a routine repair, to be reported once for the file."""
        self._tallies[repair] += 1

    def finish(self) -> None:
        for repair, count in self._tallies.items():
            self.warn(self.file, f"{repair} ({count:,} in all)")

    def each(self, records: Iterable[tuple[str, Any]], read: Callable[[str, Any], None]) -> None:
        """Read every record. One that is unusable is skipped with the reason."""
        for record, value in records:
            try:
                read(record, value)
            except UnusableError as error:
                self.skipped.append(Notice(record, str(error)))

    def add(
        self,
        record: str,
        scheme: Scheme,
        messages: Sequence[Message],
        *,
        source_id: str = "",
        background: str = "",
        meta: Mapping[str, str] | None = None,
        split: str | None = None,
        exported: Mapping[str, Any] | None = None,
    ) -> Dialogue:
        """Add a dialogue whose speakers are the scheme's roles, or raise UnusableError.

        `exported` is what `exports native` wrote under the extra key: id, split and background.
        """
        exported = exported or {}
        background = background or as_text(exported.get("background"))
        earlier_id = as_text(exported.get("id"))
        utterances = self._merge(record, scheme, messages)
        content = [normalise(background), [(u.speaker, normalise(u.text)) for u in utterances]]
        dialogue = Dialogue(
            id=earlier_id
            if self.keeps_ids and "/" in earlier_id
            else f"{self.name}/{source_id or digest(content)}",
            scheme=scheme.name,
            opener=scheme.roles[0],
            utterances=utterances,
            background=background,
            meta={key: value for key, value in (meta or {}).items() if value},
            split=SPLIT_SPELLINGS.get(as_text(exported.get("split")), split),
        )
        if dialogue.id in self._records:
            raise UnusableError(f"it repeats {self._records[dialogue.id]}")
        self._records[dialogue.id] = record
        self.dialogues.append(dialogue)
        if not scheme.turns(dialogue):
            self.warn(record, "too short to have a turn to label")
        elif utterances[-1].speaker == dialogue.opener:
            self.tally("a last message that nobody answered is kept, but is not a turn")
        return dialogue

    def usable(self, record: str, declared: Field, raw: object) -> Any:
        """A field's value, or None with a warning: it costs that value and nothing more."""
        try:
            if raw is None:
                raise ValueError("it is missing")
            if isinstance(raw, str) and is_placeholder(raw):
                raise ValueError(f"{raw!r} is a placeholder")
            return declared.parse(as_text(raw) if isinstance(raw, str) else raw)
        except ValueError as error:
            self.warn(record, f"{declared.name} is left empty: {error}")
            return None

    def _merge(
        self, record: str, scheme: Scheme, messages: Sequence[Message]
    ) -> tuple[Utterance, ...]:
        speakers = list(dict.fromkeys(message.speaker for message in messages))
        if "" in speakers:
            raise UnusableError("one of its messages has no speaker")
        if len(speakers) > 2:
            raise UnusableError(f"it has more than two speakers: {', '.join(speakers[:5])}")
        if strangers := [name for name in speakers if name not in scheme.roles]:
            raise UnusableError(f"the speaker {strangers[0]!r} is not {' or '.join(scheme.roles)}")
        if len(messages) > MAX_MESSAGES or sum(len(m.text) for m in messages) > MAX_CHARACTERS:
            raise UnusableError(
                f"it is over the limit of {MAX_MESSAGES:,} messages or "
                f"{MAX_CHARACTERS:,} characters; split it"
            )
        spoken = [message for message in messages if message.text]
        if not spoken:
            raise UnusableError("it has no text")
        if empty := len(messages) - len(spoken):
            self.warn(record, f"{empty} of its messages had no text and were left out")
        utterances = []
        for speaker, group in groupby(spoken, lambda message: message.speaker):
            run = list(group)
            if len(run) > 1:
                self.tally("consecutive messages of one speaker were merged")
            names = [self._spell(scheme, name) for m in run for name in m.strategy if name]
            text = " ".join(message.text for message in run)
            strategy = tuple(dict.fromkeys(names))
            utterances.append(Utterance(speaker=speaker, text=text, strategy=strategy))
        return tuple(utterances)

    def _spell(self, scheme: Scheme, name: str) -> str:
        spelled = scheme.context_strategy(name) if scheme.context_strategy else name
        if normalise(spelled) != normalise(name):
            self.tally(f"the strategy {name!r} was read as {spelled!r}")
        return spelled


def speaker_name(value: object) -> str:
    """`Persuader:` and `persuader` are one speaker."""
    return normalise(unicodedata.normalize("NFKC", as_text(value))).strip(" .:")


def objects(value: object, key: str) -> list[dict[str, Any]]:
    """The list of objects under `key`, which a dialogue cannot do without."""
    items = value.get(key) if isinstance(value, dict) else None
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise UnusableError(f"{key!r} is not a list of objects")
    return items


def inner(value: Mapping[str, Any], key: str) -> dict[str, Any]:
    """The optional object under `key`."""
    found = value.get(key)
    return found if isinstance(found, dict) else {}


def names(value: object) -> tuple[str, ...]:
    """A name or a list of names, without the blank ones."""
    return tuple(filter(None, map(as_text, value if isinstance(value, list) else [value])))
