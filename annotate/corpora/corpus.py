"""What a reader fills: a file's dialogues and labels, and an account of all it left out."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import Any, Literal

from annotate.corpora.files import as_text
from annotate.corpora.notices import ImportNotice, Kind
from schemas.dialogue import Dialogue, Example, Utterance, Values, ValuesByTurn
from schemas.fields import Field, is_placeholder
from schemas.hashing import digest, normalise
from schemas.identity import SPLIT_SPELLINGS
from schemas.scheme import Scheme

EXTRA_KEY = "tomkit"
"""Where an export in a paper's layout holds what that layout has no place for."""
MAX_MESSAGES = 10_000
MAX_CHARACTERS = 1_000_000
_MOST_WARNINGS = 20_000

Origin = Literal["people", "model", "unknown"]
Records = Sequence[tuple[str, Any]]
"""JSON values, each with its place in the file."""


class UnusableError(Exception):
    """This dialogue cannot be read. The others in its file still can."""

    def __init__(self, reason: str, kind: Kind = "dialogue") -> None:
        super().__init__(reason)
        self.kind = kind


@dataclass(frozen=True)
class Message:
    """One message as the source has it, before consecutive ones are merged."""

    speaker: str
    """The role."""
    text: str
    strategy: tuple[str, ...] = ()
    name: str = ""


@dataclass
class ReadLabels:
    """One author's labels for one dialogue. They hold only the fields that the file has."""

    track: dict[int, Values]
    annotator: str = ""
    """The person whose own they are, where the file names one."""
    source: str = ""
    """Who or what made them, as rows that tomkit wrote say it, such as `pretag:RUN`."""
    round: str | None = None
    contexts: dict[int, dict[str, Any]] = field(default_factory=dict)
    """By turn, what the file says of how they were made."""
    version: int | None = None
    """That of the scheme whose words they use, unless it is the newest."""
    accepted: set[int] | None = None
    """The turns whose labels were accepted, where the file says which."""
    marks: dict[int, str] = field(default_factory=dict)
    """By turn, the `row_mark` of a sheet that tomkit wrote."""


@dataclass
class ReadDialogue:
    """A dialogue with the labels that came with it."""

    dialogue: Dialogue
    labels: list[ReadLabels] = field(default_factory=list)


@dataclass(repr=False)
class Corpus:
    """The content of one file."""

    name: str
    layout: str
    file: str
    sha256: str
    origin: Origin = "unknown"
    """Who or what made the labels."""
    public: str | None = None
    """The catalogue's key of the corpus that the file is, or is a part of, labels and all."""
    keeps_ids: bool = False
    """Whether dialogues that tomkit exported keep the ids that they had."""
    personal: bool = False
    """It holds annotators' own work, so its name may tell who they are, and is not kept."""
    dialogues: list[Dialogue] = field(default_factory=list)
    tracks: dict[str, ValuesByTurn] = field(default_factory=dict)
    skipped: list[ImportNotice] = field(default_factory=list)
    warnings: list[ImportNotice] = field(default_factory=list)
    _records: dict[str, str] = field(default_factory=dict)
    _warned: Counter[Kind] = field(default_factory=Counter)
    _tallies: Counter[tuple[Kind, str]] = field(default_factory=Counter)

    def __repr__(self) -> str:
        return f"<Corpus {self.name}: {len(self.dialogues):,} dialogues from {self.file}>"

    @property
    def examples(self) -> list[Example]:
        """The dialogues that came with labels, other than single annotators' own."""
        return [Example(d, self.tracks[d.id]) for d in self.dialogues if self.tracks.get(d.id)]

    def warn(self, record: str, reason: str, kind: Kind = "value") -> None:
        self._warned[kind] += 1
        if self._warned[kind] > _MOST_WARNINGS:
            self.tally("further warnings of this kind are not listed", kind)
        else:
            self.warnings.append(ImportNotice(record, reason, kind))

    def skip(self, record: str, reason: str, kind: Kind = "dialogue") -> None:
        self.skipped.append(ImportNotice(record, reason, kind))

    def tally(self, repair: str, kind: Kind = "repair") -> None:
        """Count a routine repair, to be reported once for the file."""
        self._tallies[kind, repair] += 1

    def finish(self) -> None:
        for (kind, repair), count in self._tallies.items():
            self.warnings.append(ImportNotice(self.file, f"{repair} ({count:,} in all)", kind))
        self._tallies.clear()
        self._records.clear()

    def each(self, records: Iterable[tuple[str, Any]], read: Callable[[str, Any], None]) -> None:
        """Read every record. One that is unusable is skipped with the reason."""
        for record, value in records:
            with self.skipping(record):
                read(record, value)

    @contextmanager
    def skipping(self, record: str) -> Iterator[None]:
        try:
            yield
        except UnusableError as error:
            self.skip(record, str(error), error.kind)

    def add(
        self, record: str, scheme: Scheme, messages: Sequence[Message], **facts: Any
    ) -> Dialogue:
        """As `build`, and the dialogue is kept."""
        self.dialogues.append(self.build(record, scheme, messages, **facts))
        return self.dialogues[-1]

    def build(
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
        """A dialogue whose speakers are the scheme's roles, or UnusableError.

        `exported` is what tomkit wrote of it: id, split and background.
        """
        exported = exported or {}
        background = background or as_text(exported.get("background"))
        earlier_id = as_text(exported.get("id"))
        utterances = self._utterances(record, scheme, messages)
        if self.keeps_ids and "/" in earlier_id:
            name = earlier_id
        else:
            said = [] if source_id else [(u.speaker, normalise(u.text)) for u in utterances]
            name = f"{self.name}/{source_id or digest([normalise(background), said])}"
        dialogue = Dialogue(
            id=name,
            scheme=scheme.name,
            opener=scheme.roles[0],
            utterances=utterances,
            unit=scheme.unit,
            background=background,
            meta={key: value for key, value in (meta or {}).items() if value},
            split=SPLIT_SPELLINGS.get(as_text(exported.get("split")), split),
        )
        if dialogue.id in self._records:
            raise UnusableError(f"it repeats {self._records[dialogue.id]}")
        self._records[dialogue.id] = record
        if not scheme.turns(dialogue):
            self.warn(record, "too short to have a turn to label", "short")
        elif scheme.unit == "exchange" and utterances[-1].speaker == dialogue.opener:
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

    def _utterances(
        self, record: str, scheme: Scheme, messages: Sequence[Message]
    ) -> tuple[Utterance, ...]:
        speakers = list(dict.fromkeys(message.speaker for message in messages))
        if "" in speakers:
            raise UnusableError("one of its messages has no speaker")
        if len(speakers) > 2 and scheme.unit == "exchange":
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
            self.warn(record, f"{empty} of its messages had no text and were left out", "text")
        runs = [list(run) for _, run in groupby(spoken, lambda message: message.speaker)]
        utterances = []
        for run in runs if scheme.unit == "exchange" else [[message] for message in spoken]:
            if len(run) > 1:
                self.tally("consecutive messages of one speaker were merged")
            names = [self._spell(scheme, name) for m in run for name in m.strategy if name]
            text = " ".join(message.text for message in run)
            strategy = tuple(dict.fromkeys(names))
            utterances.append(
                Utterance(speaker=run[0].speaker, text=text, name=run[0].name, strategy=strategy)
            )
        return tuple(utterances)

    def _spell(self, scheme: Scheme, name: str) -> str:
        spelled = scheme.context_strategy(name) if scheme.context_strategy else name
        if normalise(spelled) != normalise(name):
            self.tally(f"the strategy {name!r} was read as {spelled!r}")
        return spelled


def unnamed(corpus: str) -> str:
    """Return the code that stands for a corpus whose name may be a person's."""
    return f"corpus-{digest(corpus, 6)}"


def speaker_name(value: object) -> str:
    """`Persuader:` and `persuader` are one speaker."""
    return _speaker_key(as_text(value))


@lru_cache(maxsize=1024)
def _speaker_key(text: str) -> str:
    return normalise(unicodedata.normalize("NFKC", text)).strip(" .:")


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
