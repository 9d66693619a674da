"""Reading two systems' transcripts from `infer`, and pairing their turns for a comparison."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from annotate.input.files import as_text, decode, is_json, is_zip, json_records, read_bytes
from annotate.workspace.questions import Side
from guidelines.builtin import SCHEMES
from schemas.errors import InputError, Notice
from schemas.hashing import normalise
from schemas.scheme import Scheme

Said = tuple[tuple[str, str], ...]
"""The messages of a conversation, each as its speaker and its text."""
_NAMED = 6
"""The most systems or speakers that an error message lists."""


@dataclass(frozen=True)
class Row:
    """One system's response at one turn."""

    place: str = field(compare=False)
    system: str
    dialogue: str
    turn: int
    history: Said
    response: str
    scenario: str
    background: str
    goal: str
    from_corpus: bool
    """Whether the row replays a corpus dialogue, as its `reference` shows, and is no live chat."""


@dataclass(frozen=True)
class Transcripts:
    """The responses of two systems as read from their files, and the rows that were unusable."""

    systems: tuple[str, str]
    """The names of the two systems, in the order in which they first occur in the files."""
    scheme: Scheme
    rows: list[Row]
    skipped: list[Notice]
    """A notice for each unusable row. The reasons are worded alike, so they can be counted."""


class _UnusableError(Exception):
    """Raised for a transcript's row that must be skipped. The message is the reason."""


def read_transcripts(
    files: Sequence[str | Path], scheme: str | None = None, schemes: Mapping[str, Scheme] = SCHEMES
) -> Transcripts:
    """Read transcript files that together hold the responses of exactly two systems.

    Without `scheme`, the scheme is the one whose roles match the transcripts' speakers.
    """
    paths = [Path(file) for file in files]
    stems = Counter(path.stem for path in set(paths))
    found: dict[str, Counter[str]] = {}
    rows, skipped = [], []
    for path in paths:
        name = as_text(path.stem if stems[path.stem] == 1 else path)
        for place, value in _records(path):
            if not isinstance(value, dict) or "response" not in value:
                skipped.append(Notice(place, "it is no object with a response"))
                continue
            system = as_text(value.get("system")) or name
            found.setdefault(system, Counter())[str(path)] += 1
            try:
                rows.append(_row(place, system, value))
            except _UnusableError as fault:
                skipped.append(Notice(place, str(fault)))
    if len(found) != 2:
        raise InputError(_not_two(found))
    first, second = found
    if scheme and scheme not in schemes:
        raise InputError(f"There is no scheme {scheme!r}. Choose {' or '.join(schemes)}.")
    chosen = schemes[scheme] if scheme else _scheme_of(rows, list(schemes.values()))
    kept: dict[tuple[str, str, int], Row] = {}
    for row in rows:
        if any(speaker not in chosen.roles for speaker, _ in row.history):
            reason = f"its history has a speaker other than {' and '.join(chosen.roles)}"
            skipped.append(Notice(row.place, reason))
        elif (earlier := kept.setdefault((row.system, row.dialogue, row.turn), row)) != row:
            raise InputError(
                f"{earlier.place} and {row.place} differ, and both are turn {row.turn} of "
                f"{row.dialogue!r:.80} by {row.system!r:.80}. Remove one, or give it another "
                "dialogue_id."
            )
        elif earlier is not row:
            skipped.append(Notice(row.place, "it repeats an earlier row"))
    return Transcripts((first, second), chosen, list(kept.values()), skipped)


def _records(path: Path) -> list[tuple[str, Any]]:
    data = read_bytes(path)
    text = "" if is_zip(data) else decode(data, str(path))
    records = json_records(text, str(path)) if is_json(text) else []
    if not any(isinstance(value, dict) and "response" in value for _, value in records):
        cause = "no row has a response" if records else "it does not start with a JSON object"
        raise InputError(
            f"{path} is no transcript: {cause}. Give JSON Lines with dialogue_id, turn, history "
            "and response, as `infer chat` and `infer respond` write them."
        )
    return records


def _row(place: str, system: str, value: Mapping[str, Any]) -> Row:
    if not (response := as_text(value["response"])):
        raise _UnusableError(f"{system} gave no response")
    if not (dialogue := as_text(value.get("dialogue_id"))):
        raise _UnusableError("it has no dialogue_id")
    if not re.fullmatch(r"[0-9]{1,9}", turn := as_text(value.get("turn"))):
        raise _UnusableError("its turn is no whole number")
    history = value.get("history")
    if history is None and int(turn) <= 1:
        history = []
    if not isinstance(history, list) or not all(
        isinstance(said, dict) and {"speaker", "text"} <= said.keys() for said in history
    ):
        raise _UnusableError("its history is no list of speaker and text")
    return Row(
        place=place,
        system=system,
        dialogue=dialogue,
        turn=int(turn),
        history=tuple((as_text(u["speaker"]).lower(), as_text(u["text"])) for u in history),
        response=response,
        scenario=as_text(value.get("scenario")),
        background=as_text(value.get("background")),
        goal=as_text(value.get("goal")),
        from_corpus=bool(as_text(value.get("reference"))),
    )


def _scheme_of(rows: Sequence[Row], schemes: Sequence[Scheme]) -> Scheme:
    speakers = {speaker for row in rows for speaker, _ in row.history}
    fitting = [scheme for scheme in schemes if speakers & {*scheme.roles}]
    if len(fitting) > 1:
        names = " and ".join(scheme.name for scheme in fitting)
        raise InputError(
            f"The transcripts' speakers fit the schemes {names}. Choose with --scheme."
        )
    if speakers and not fitting:
        given = ", ".join(f"{speaker!r:.40}" for speaker in sorted(speakers)[:_NAMED])
        known = ", or ".join(" and ".join(scheme.roles) for scheme in schemes)
        raise InputError(f"The transcripts' speakers are {given}. Call them {known}.")
    # Without any history the systems spoke first, as they do in the first built-in scheme.
    return (fitting or schemes)[0]


def _not_two(found: Mapping[str, Counter[str]]) -> str:
    """Return the error message for transcripts that hold fewer or more than two systems."""
    named = [
        f"{system!r:.120} ({files.total():,} of the rows, in {', '.join(files)})"
        for system, files in list(found.items())[:_NAMED]
    ]
    more = f"; and {len(found) - _NAMED:,} more" if len(found) > _NAMED else ""
    remedy = (
        "Compare two at a time, each pair in a --round of its own."
        if len(found) > 2
        else "Add the other system's file, or give its rows another `system`."
    )
    return (
        f"A comparison needs exactly two systems, and the files hold {len(found):,}: "
        f"{'; '.join(named)}{more}. {remedy}"
    )


_Chat = dict[int, Row]
_TELLING = 4
"""The fewest words that an opening message needs to identify a chat's topic, unlike a greeting."""


@dataclass(frozen=True)
class ResponsePair:
    """The two systems' responses at the same turn of a dialogue, which a judge will compare."""

    dialogue: str
    turn: int
    scenario: str
    background: str
    goal: str
    sides: dict[str, Side]
    """Each system's response and the history before it, by the system's name."""

    @property
    def separate(self) -> bool:
        """Whether the responses follow different histories."""
        return len({side.history for side in self.sides.values()}) > 1


@dataclass(frozen=True)
class Paired:
    """The pairs of responses found in two systems' transcripts, and the rows left
    without a pair.
    """

    pairs: list[ResponsePair]
    skipped: list[Notice]
    by_topic: int
    """The number of pairs of chats that were matched by their topic, since their ids differ."""


def pair_turns(transcripts: Transcripts) -> Paired:
    """Match the two systems' responses turn by turn, into pairs for judges to compare.

    Dialogues are matched by their id. Live chats have ids of their own, and are matched by their
    topic. The nth turn of one then meets the nth of the other, each after its own history, as in
    the interactive evaluation of TTBYS.
    """
    chats: dict[str, dict[str, _Chat]] = {s: defaultdict(dict) for s in transcripts.systems}
    for row in transcripts.rows:
        chats[row.system][row.dialogue][row.turn] = row
    ours, theirs = chats.values()
    couples = list(_couples(ours, theirs))
    pairs, used, reasons = [], set(), {}
    for one, other in couples:
        for turn in sorted(one.keys() | other.keys()):
            both = [chat[turn] for chat in (one, other) if turn in chat]
            if len(both) == 1:
                reasons[both[0]] = f"only {both[0].system} has a response at this turn"
            elif clash := _clash(*both):
                reasons |= dict.fromkeys(both, f"the two systems were given a different {clash}")
            else:
                pairs.append(_pair(*both))
                used.update(both)
    alone = "only {} has a dialogue with this id, or a chat with this goal and background"
    skipped = transcripts.skipped + [
        Notice(row.place, reasons.get(row) or alone.format(row.system))
        for row in transcripts.rows
        if row not in used
    ]
    if not pairs:
        causes = "; ".join(f"{why} ({n:,})" for why, n in count_reasons(skipped).items())
        raise InputError(
            f"No turn has a response from both systems. Rows left out: {causes}. Have both answer "
            "the same dialogues, or give two chats on one topic the same dialogue_id."
        )
    return Paired(pairs, skipped, len(couples) - len(ours.keys() & theirs.keys()))


def count_reasons(skipped: Iterable[Notice]) -> dict[str, int]:
    """Count the skipped rows by their reason, the commonest reason first."""
    return dict(Counter(notice.reason for notice in skipped).most_common())


def _couples(ours: dict[str, _Chat], theirs: dict[str, _Chat]) -> Iterator[tuple[_Chat, _Chat]]:
    """Yield each of one system's chats with the other system's chat of the same id or topic.

    Several chats on one topic pair in file order, so a file that grows keeps its pairs.
    """
    waiting: dict[tuple[str, ...], deque[_Chat]] = defaultdict(deque)
    for name, chat in theirs.items():
        if name not in ours and (topic := _topic(chat)):
            waiting[topic].append(chat)
    for name, chat in ours.items():
        if name in theirs:
            yield chat, theirs[name]
        elif others := waiting.get(_topic(chat)):
            yield chat, others.popleft()


def _topic(chat: _Chat) -> tuple[str, ...]:
    """Return a key that is equal for live chats on the same topic, or an empty one if unknown."""
    row = chat[min(chat)]
    if row.from_corpus:
        return ()
    if row.goal or row.background:
        return tuple(map(normalise, (row.scenario, row.goal, row.background)))
    opening = normalise(row.history[0][1]) if row.history else ""
    return (normalise(row.scenario), opening) if len(opening.split()) >= _TELLING else ()


def _clash(one: Row, other: Row) -> str:
    """Return which of scenario, goal and background differs between two rows, or an
    empty string.
    """
    for name in ("scenario", "goal", "background"):
        if len({normalise(getattr(row, name)) for row in (one, other)} - {""}) > 1:
            return name
    return ""


def _pair(*rows: Row) -> ResponsePair:
    """Build a pair from two systems' rows. The result does not depend on their order."""
    one, other = sorted(rows, key=lambda row: row.system)
    return ResponsePair(
        dialogue=" + ".join(dict.fromkeys((one.dialogue, other.dialogue))),
        turn=one.turn,
        scenario=one.scenario or other.scenario,
        background=one.background or other.background,
        goal=one.goal or other.goal,
        sides={
            row.system: Side(history=row.history, response=row.response) for row in (one, other)
        },
    )
