"""`qc disputes`: the open disputes with their competing answers, as a list or a judge's sheet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from annotate.corpora.column_names import CHOSEN_ANSWER, ROW_MARK
from annotate.output.files import replacing
from annotate.rounds.task_contents import card
from annotate.workspace.counts import Counts
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import get_dialogue, schemes_present
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.outcomes import (
    discarded_dialogues,
    disputed_turns,
    last_outcome,
    outcome_of,
)
from schemas.consensus.evidence import WHOLE
from schemas.consensus.outcome import HELD_BACK
from schemas.consensus.verdicts import (
    answers_mark,
    judges_to_hear,
    lettered_answers,
    weigh_verdicts,
)
from schemas.errors import InputError, Notice
from schemas.fields import BeliefList
from schemas.results import short_repr
from schemas.scheme import Scheme
from schemas.tracks import Track

_STEPS = (
    "Each dialogue is shown whole. Settle every row that has a yellow cell, which marks a field in "
    "dispute. The column answers has what the annotators gave.",
    f"If one answer is right, write its letter under {CHOSEN_ANSWER}.",
    "If none is right, fill in the yellow cells yourself.",
    "You may do both. The cells that you fill in then replace those of the chosen answer.",
)
_BELIEF_STEPS = (
    "Beliefs run through a dialogue, so a letter in a row that disputes them takes that answer's "
    "beliefs at every turn. If you write just one letter in a dialogue, or always the same, and "
    "fill in no cell, that answer is taken for every field and row of the dialogue, even where "
    "nothing is in dispute.",
    "If you fill in a cell of beliefs, also fill in that column in the dialogue's later rows.",
)


@dataclass(frozen=True)
class DisputedTurn:
    dialogue_id: str
    turn: int
    reason: str
    state: str
    """`open`, or `sent` to a judge. `answered` by a judge and `changed` wait for `qc accept`."""
    answers: dict[str, dict[str, list[str]]]
    """Annotator to field to lines. `comment` holds what they wrote with a flag."""
    waits_for: list[str] = field(default_factory=list)
    """If a judge has given a verdict, the other judges whose open tasks keep it from counting."""
    fields: list[str] = field(default_factory=list)
    """The fields in dispute. It may be empty if the answers have changed since `qc accept`."""
    held_back: list[str] = field(default_factory=list)
    """The fields that wait here for a dispute about beliefs, which is listed at another turn."""
    about_beliefs: bool = False
    """Whether a field of beliefs is among `fields`."""


@dataclass(frozen=True)
class Disputes:
    disputes: list[DisputedTurn]
    discarded: list[Notice]
    sheet: Path | None = None
    has_rounds: bool = True
    """Whether any work was ever sent to Label Studio. If not, the study is one in spreadsheets."""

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
        has_rounds = bool(Counts(opened, scheme).round_kinds())
        if sheet:
            _write_sheet(opened, schemes, Path(sheet))
        return Disputes(turns, discarded, Path(sheet) if sheet else None, has_rounds)


def _disputed(workspace: Workspace, scheme: Scheme) -> Iterator[DisputedTurn]:
    reader = EvidenceReader(workspace, scheme.name)
    for changed in (False, True):
        for name, reasons in disputed_turns(workspace, scheme.name, changed=changed).items():
            evidence = reader.read(get_dialogue(workspace, name))
            tracks = evidence.tracks(reader.policy)
            verdicts = weigh_verdicts(evidence, reader.policy, tracks)
            judged = {turn for verdict in verdicts for turn, _ in verdict.places}
            disputed = last_outcome(workspace, name).fields("disputed")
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
                awaited = judges_to_hear(evidence, reader.policy, verdicts, turn)
                waits_for = sorted(reader.authors[judge].name for judge in awaited)
                own = disputed.get(turn, {})
                held = [key for key, one in own.items() if one.reason == HELD_BACK]
                fields = [key for key in own if key not in held]
                about_beliefs = any(one.name in fields for one in scheme.belief_fields)
                yield DisputedTurn(
                    name, turn, reason, state, answers, waits_for, fields, held, about_beliefs
                )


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
    from annotate.output.label_sheets import Guide, LabelSheet
    from annotate.output.spreadsheets import new_workbook

    book = new_workbook(path)
    disputed = {scheme.name: disputed_turns(workspace, scheme.name) for scheme in schemes}
    schemes = [scheme for scheme in schemes if disputed[scheme.name]]
    if not schemes:
        raise InputError(
            "No dispute is open, so there is no sheet to write. Run `qc accept` first."
        )
    guide = Guide([*_STEPS, *(_BELIEF_STEPS if any(s.belief_fields for s in schemes) else ())])
    for scheme in schemes:
        names = [declared.name for declared in scheme.fields]
        about = [
            f"({title})" if title in names else title for title in ("said", "disputed", "answers")
        ]
        sheet = LabelSheet(
            book,
            scheme,
            workspace.guidelines().definitions(scheme),
            ["dialogue_id", "turn", *about, CHOSEN_ANSWER, *names, ROW_MARK],
            notes={CHOSEN_ANSWER: "\n".join(_STEPS[1:])},
            widths={about[1]: 22, CHOSEN_ANSWER: 16} | dict.fromkeys(names, 28),
            guide=guide,
        )
        reader = EvidenceReader(workspace, scheme.name)
        for name, reasons in disputed[scheme.name].items():
            dialogue = get_dialogue(workspace, name)
            tracks, fields = reader.tracks(dialogue), outcome_of(workspace, name).fields("disputed")
            asked = {turn.number: scheme.fields_at(turn) for turn in scheme.turns(dialogue)}
            for turn in dialogue.turns:
                number = turn.number
                said = "\n".join(f"{one.name or one.speaker}: {one.text}" for one in turn.said)
                shown = number in reasons or bool(scheme.belief_fields)
                texts = [said, reasons.get(number), _answers(tracks, number) if shown else None]
                row = {"dialogue_id": name, "turn": number, **dict(zip(about, texts, strict=True))}
                sheet.add(
                    row | {ROW_MARK: answers_mark(tracks.values(), number)},
                    asked.get(number, ()),
                    [n for n, one in fields.get(number, {}).items() if one.reason != HELD_BACK],
                )
    guide.write(book)
    with replacing(path) as partial:
        book.save(partial)


def _answers(tracks: Mapping[int, Track], turn: int) -> str | None:
    """Return the annotators' answers at a turn as one cell, each under its letter."""
    lines = []
    for letter, track in lettered_answers(tracks.values()).items():
        if turn in track.values:
            lines += [f"Answer {letter}", *_as_cells(track, turn)]
    return "\n".join(lines) or None


def _as_cells(track: Track, turn: int) -> Iterator[str]:
    """Give one answer's lines for the sheet, with each value spelt as a cell takes it."""
    from annotate.output.label_sheets import belief_line

    scheme = track.versions.newest
    for declared in scheme.fields_at(track.dialogue.turn(turn)):
        if (value := track.value(turn, declared.name)) is None:
            continue
        if not isinstance(declared, BeliefList):
            yield f"[{declared.name}] {declared.describe(value)}"
            continue
        in_force = track.states_at(turn)[declared.name].in_force
        beliefs = [belief_line(declared, belief.polarity, belief.text) for belief in in_force]
        yield f"[{declared.name}]"
        yield from beliefs or ["none"]
    for comment in _lines(track, turn).get("comment", []):
        yield f"(comment) {comment}"
