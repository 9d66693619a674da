"""What readers produce: a file's dialogues and labels, with notices of all that was left out."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import Any, Literal

from annotate.corpora.notices import ImportNotice, Kind
from annotate.input.files import as_text
from schemas.dialogue import Dialogue, Example, Utterance, Values, ValuesByTurn
from schemas.fields import Field, is_placeholder
from schemas.hashing import digest, normalise
from schemas.identity import SPLIT_SPELLINGS
from schemas.scheme import Scheme

EXTRA_KEY = "tomkit"
"""The JSON key under which an export in a paper's layout holds tomkit's own data, such as ids."""
MAX_MESSAGES = 10_000
MAX_CHARACTERS = 1_000_000
_MOST_WARNINGS = 20_000

Origin = Literal["people", "model", "unknown"]
Records = Sequence[tuple[str, Any]]
"""The JSON values of a file, each paired with its place for messages, such as "a.json, line 3"."""


class UnusableError(Exception):
    """Raised when one dialogue cannot be read, to skip it and read the rest of the file."""

    def __init__(self, reason: str, kind: Kind = "dialogue") -> None:
        super().__init__(reason)
        self.kind = kind


@dataclass(frozen=True)
class Message:
    """One message as the file has it, before a speaker's consecutive messages are merged."""

    speaker: str
    """The role of the person who speaks, such as `persuader`."""
    text: str
    strategy: tuple[str, ...] = ()
    name: str = ""
    time: str = ""


@dataclass
class ReadLabels:
    """One author's labels for one dialogue, as read from a file and not yet stored."""

    track: dict[int, Values]
    """The label values by turn number, and then by field. Only the file's fields are present."""
    annotator: str = ""
    """The name of the person who gave the labels, or "" if the file names nobody."""
    source: str = ""
    """The `source` cell of tomkit's exports, saying who made the labels: `pretag:RUN`, say. """
    round: str | None = None
    contexts: dict[int, dict[str, Any]] = field(default_factory=dict)
    """What the file says of each turn's labelling (its mode, flags and comment), by turn number."""
    version: int | None = None
    """The version of the scheme that the labels follow, or None for the newest."""
    accepted: set[int] | None = None
    """The numbers of the turns that the file marks as accepted, or None if it does not say."""
    marks: dict[int, str] = field(default_factory=dict)
    """Each turn's hidden `row_mark` cell, which records what a sheet of tomkit's showed there."""
    chosen: dict[int, str] = field(default_factory=dict)
    """The letter of the answer that a judge chose in a sheet of disputes, by turn number."""
    places: dict[int, str] = field(default_factory=dict)
    """Where each turn's row is in the file, as a message names it, by turn number."""
    unparsed: set[tuple[int, str]] = field(default_factory=set)
    """The turn and field of each filled cell that could not be parsed."""
    unusable: set[int] = field(default_factory=set)
    """The numbers of the turns in whose rows a filled cell could not be used."""
    disputed: set[tuple[int, str]] = field(default_factory=set)
    """The turn and field of each cell that an exported row leaves empty because of a dispute."""


@dataclass
class ReadDialogue:
    """A dialogue that was read from a file, with each author's labels for it."""

    dialogue: Dialogue
    labels: list[ReadLabels] = field(default_factory=list)


@dataclass(repr=False)
class Corpus:
    """What was read from one file: its dialogues and labels, and notices of what was left out."""

    name: str
    layout: str
    file: str
    sha256: str
    origin: Origin = "unknown"
    """Whether people or a model made the file's labels, as far as that is known."""
    public: str | None = None
    """The catalogue key of the public corpus that the file holds, in whole or in part, or None."""
    keeps_ids: bool = False
    """Whether dialogues keep the ids of an earlier export.

    Naming the corpus gives them new ones.
    """
    personal: bool = False
    """Whether the file holds named annotators' labels.

    The file's name is then not stored, since it may identify them.
    """
    went_out_blank: bool = False
    """Whether the file is a sheet that tomkit wrote with no label in it, for blind work."""
    named_by_folder: bool = False
    """Whether the corpus has the name of a folder on the user's disk, which is not published."""
    dialogues: list[Dialogue] = field(default_factory=list)
    tracks: dict[str, ValuesByTurn] = field(default_factory=dict)
    skipped: list[ImportNotice] = field(default_factory=list)
    warnings: list[ImportNotice] = field(default_factory=list)
    _records: dict[str, str] = field(default_factory=dict)
    _warned: Counter[Kind] = field(default_factory=Counter)
    _tallies: Counter[tuple[Kind, str]] = field(default_factory=Counter)
    _first_places: dict[tuple[Kind, str], str] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Corpus {self.name}: {len(self.dialogues):,} dialogues from {self.file}>"

    @property
    def examples(self) -> list[Example]:
        """The labelled dialogues, each with its labels. Labels of named annotators are left out."""
        return [Example(d, self.tracks[d.id]) for d in self.dialogues if self.tracks.get(d.id)]

    def warn(self, record: str, reason: str, kind: Kind = "value") -> None:
        """Record a warning about something that was read.

        Past 20,000 of a kind they are only counted.
        """
        self._warned[kind] += 1
        if self._warned[kind] > _MOST_WARNINGS:
            self.tally("further warnings of this kind are not listed", kind)
        else:
            self.warnings.append(ImportNotice(record, reason, kind))

    def skip(self, record: str, reason: str, kind: Kind = "dialogue") -> None:
        """Record that a dialogue or row was left out, and why."""
        self.skipped.append(ImportNotice(record, reason, kind))

    def tally(self, repair: str, kind: Kind = "repair", place: str = "") -> None:
        """Count one occurrence of a routine repair, to report as one warning with its total.

        The warning names the first occurrence's `place`, or else the file.
        """
        self._tallies[kind, repair] += 1
        self._first_places.setdefault((kind, repair), place or self.file)

    def finish(self) -> None:
        """Turn the counted repairs into warnings, once the whole file has been read."""
        for (kind, repair), count in self._tallies.items():
            place = self._first_places[kind, repair]
            self.warnings.append(ImportNotice(place, f"{repair} ({count:,} in all)", kind))
        self._tallies.clear()
        self._first_places.clear()
        self._records.clear()

    def each(self, records: Iterable[tuple[str, Any]], read: Callable[[str, Any], None]) -> None:
        """Call `read` on every record. If it raises UnusableError, note the record as skipped."""
        for record, value in records:
            with self.skipping(record):
                read(record, value)

    @contextmanager
    def skipping(self, record: str) -> Iterator[None]:
        """Catch an UnusableError in a `with` block, and note the record as skipped."""
        try:
            yield
        except UnusableError as error:
            self.skip(record, str(error), error.kind)

    def add(
        self, record: str, scheme: Scheme, messages: Sequence[Message], **facts: Any
    ) -> Dialogue:
        """Make a dialogue of the messages with `build`, add it to the corpus, and return it."""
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
        """Make a dialogue of the messages, and give it an id, without adding it to the corpus.

        `exported` holds the id, split and background from an earlier export by tomkit. Raise
        UnusableError if the messages do not fit the scheme, or if the file has had this dialogue
        already.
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
            opener=utterances[0].speaker if scheme.either_opens else scheme.roles[0],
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
        """Return `raw` parsed as a value of the field.

        If it is missing or bad, warn and return None.
        """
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
        """Check messages, drop empty ones, and merge a speaker's runs if turns are exchanges."""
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
        if scheme.unit == "exchange":
            runs = [list(run) for _, run in groupby(spoken, lambda message: message.speaker)]
        else:
            runs = [[message] for message in spoken]
        utterances = []
        for run in runs:
            if len(run) > 1:
                self.tally("consecutive messages of one speaker were merged")
            names = [self._spell(scheme, name) for m in run for name in m.strategy if name]
            text = " ".join(message.text for message in run)
            strategy = tuple(dict.fromkeys(names))
            utterances.append(
                Utterance(
                    speaker=run[0].speaker,
                    text=text,
                    name=run[0].name,
                    strategy=strategy,
                    time=run[0].time,
                )
            )
        return tuple(utterances)

    def _spell(self, scheme: Scheme, name: str) -> str:
        """Return a strategy's name as the scheme spells it."""
        spelled = scheme.context_strategy(name) if scheme.context_strategy else name
        if normalise(spelled) != normalise(name):
            self.tally(f"the strategy {name!r} was read as {spelled!r}")
        return spelled


def unnamed(corpus: str) -> str:
    """Return the code that stands for a corpus whose name may be a person's."""
    return f"corpus-{digest(corpus, 6)}"


def speaker_name(value: object) -> str:
    """Return a name in the form in which names are compared: `Persuader:` becomes `persuader`."""
    return _speaker_key(as_text(value))


@lru_cache(maxsize=1024)
def _speaker_key(text: str) -> str:
    return normalise(unicodedata.normalize("NFKC", text)).strip(" .:")


def objects(value: object, key: str) -> list[dict[str, Any]]:
    """Return the list of dicts under a record's `key`, or raise UnusableError if it is not one."""
    items = value.get(key) if isinstance(value, dict) else None
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise UnusableError(f"{key!r} is not a list of objects")
    return items


def inner(value: Mapping[str, Any], key: str) -> dict[str, Any]:
    """Return the dict under a record's `key`, or an empty dict if there is none."""
    found = value.get(key)
    return found if isinstance(found, dict) else {}


def names(value: object) -> tuple[str, ...]:
    """Return one name or a list of names as a tuple of texts, without blank ones."""
    return tuple(filter(None, map(as_text, value if isinstance(value, list) else [value])))
