"""`qc disputes`: the open disputes with their competing answers, as a list or a judge's sheet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from annotate.corpora.column_names import CHOSEN_ANSWER, ROW_MARK
from annotate.output.files import replacing
from annotate.rounds.task_contents import card
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import get_dialogue, schemes_present
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.outcomes import discarded_dialogues, disputed_turns
from schemas.consensus.evidence import WHOLE
from schemas.consensus.verdicts import answers_mark, lettered_answers, weigh_verdicts
from schemas.dialogue import Dialogue
from schemas.errors import InputError, Notice
from schemas.results import short_repr
from schemas.scheme import Scheme
from schemas.tracks import Track


@dataclass(frozen=True)
class DisputedTurn:
    dialogue_id: str
    turn: int
    reason: str
    state: str
    """`open`, or `sent` to a judge. `answered` by a judge and `changed` wait for `qc accept`."""
    answers: dict[str, dict[str, list[str]]]
    """Annotator to field to lines. `comment` holds what they wrote with a flag."""


@dataclass(frozen=True)
class Disputes:
    disputes: list[DisputedTurn]
    discarded: list[Notice]
    sheet: Path | None = None

    __repr__ = short_repr


def disputes(
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    sheet: str | Path | None = None,
) -> Disputes:
    """List the disputes that `accept` found, and the discarded dialogues.

    Args:
        workspace: The workspace's folder.
        scheme: List only this scheme's.
        sheet: A new xlsx file to write for a judge, with the answers unnamed. Once it is filled
            in, `annotate.import_files(..., judge=True)` takes it as their verdicts.
    """
    with open_workspace(workspace) as opened, opened.transaction(write=False):
        schemes = schemes_present(opened, scheme)
        turns = [turn for each in schemes for turn in _disputed(opened, each)]
        discarded = [
            Notice(name, reason)
            for name, reason in discarded_dialogues(opened).items()
            if get_dialogue(opened, name).scheme in {each.name for each in schemes}
        ]
        if sheet:
            _write_sheet(opened, schemes, Path(sheet))
        return Disputes(turns, discarded, Path(sheet) if sheet else None)


def _disputed(workspace: Workspace, scheme: Scheme) -> Iterator[DisputedTurn]:
    reader = EvidenceReader(workspace, scheme.name)
    for changed in (False, True):
        for name, reasons in disputed_turns(workspace, scheme.name, changed=changed).items():
            evidence = reader.read(get_dialogue(workspace, name))
            tracks = evidence.tracks(reader.policy)
            verdicts = weigh_verdicts(evidence, reader.policy, tracks)
            judged = {turn for verdict in verdicts for turn, _ in verdict.places}
            for turn, reason in reasons.items():
                state = "open"
                if evidence.still_judging.keys() & {turn, WHOLE}:
                    state = "sent"
                elif changed:
                    state = "answered" if turn in judged else "changed"
                answers = {
                    reader.authors[author].name: _lines(track, turn)
                    for author, track in tracks.items()
                    if turn in track.values
                }
                yield DisputedTurn(name, turn, reason, state, answers)


def _lines(track: Track, turn: int) -> dict[str, list[str]]:
    scheme, label = track.versions.newest, track.newest_at(turn)
    fields = scheme.fields_at(track.dialogue.turn(turn))
    lines = card(scheme, track.values[turn], track.states_at(turn), fields)
    said = (
        [text for text in (label.answered.comment, label.answered.unclear) if text] if label else []
    )
    return lines | ({"comment": said} if said else {})


def _write_sheet(workspace: Workspace, schemes: Sequence[Scheme], path: Path) -> None:
    """Write each disputed dialogue whole, so that the judge can read up to its disputed turns."""
    from annotate.output.spreadsheets import add_row, new_sheet, new_workbook

    book = new_workbook(path)
    for scheme in schemes:
        if not (found := disputed_turns(workspace, scheme.name)):
            continue
        names = [field.name for field in scheme.fields]
        about = [
            f"({title})" if title in names else title for title in ("said", "disputed", "answers")
        ]
        columns = ["dialogue_id", "turn", *about, CHOSEN_ANSWER, *names, ROW_MARK]
        sheet = new_sheet(
            book,
            scheme.name,
            columns,
            {"disputed": 22, CHOSEN_ANSWER: 16} | dict.fromkeys(names, 28),
        )
        reader = EvidenceReader(workspace, scheme.name)
        for name, reasons in found.items():
            dialogue = get_dialogue(workspace, name)
            for row in _sheet_rows(scheme, dialogue, reader.tracks(dialogue), reasons):
                add_row(sheet, row)
    if not book.worksheets:
        raise InputError(
            "No dispute is open, so there is no sheet to write. Run `qc accept` first."
        )
    with replacing(path) as partial:
        book.save(partial)


def _sheet_rows(
    scheme: Scheme, dialogue: Dialogue, tracks: Mapping[int, Track], reasons: Mapping[int, str]
) -> Iterator[list[object]]:
    lettered = lettered_answers(tracks.values())
    for turn in dialogue.turns:
        number, answers = turn.number, []
        for letter, track in lettered.items():
            if number in track.values and (number in reasons or scheme.belief_fields):
                answers += [f"Answer {letter}", *_as_cells(track, number)]
        yield [
            dialogue.id,
            number,
            "\n".join(f"{one.name or one.speaker}: {one.text}" for one in turn.said),
            reasons.get(number),
            "\n".join(answers) or None,
            None,
            *(None for _ in scheme.fields),
            answers_mark(tracks.values(), number),
        ]


def _as_cells(track: Track, turn: int) -> Iterator[str]:
    """Give one answer's lines for the sheet, with each value spelt as a cell takes it."""
    scheme = track.versions.newest
    for declared in scheme.fields_at(track.dialogue.turn(turn)):
        if (value := track.value(turn, declared.name)) is None:
            continue
        if declared not in scheme.belief_fields:
            yield f"[{declared.name}] {declared.describe(value)}"
            continue
        marks = {"positive": "positive: ", "negative": "concern: ", None: ""}
        in_force = track.states_at(turn)[declared.name].in_force
        beliefs = [marks[belief.polarity] + belief.text for belief in in_force]
        yield f"[{declared.name}]"
        yield from beliefs or ["none"]
    for comment in _lines(track, turn).get("comment", []):
        yield f"(comment) {comment}"
