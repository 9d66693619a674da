"""`annotate set`: the lead changes one label, and the reason goes on record."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, assert_never

from annotate.corpora.cells import is_same
from annotate.study.set_beliefs import EDITS, edit_ledger
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.decisions import add_decision, add_edits
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.labels import LEAD, ensure_author
from annotate.workspace.named_ids import chosen_ids
from annotate.workspace.outcomes import decide_now, discarded_dialogues
from annotate.workspace.twin_choice import chosen_dialogues
from annotate.workspace.twins import find_twins
from schemas.beliefs import BeliefChange, Stated
from schemas.carrying import reached_by
from schemas.consensus.edits import entered_parts
from schemas.consensus.outcome import SET, Outcome
from schemas.dialogue import Dialogue, Values, ValuesByTurn
from schemas.errors import InputError
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.hashing import normalise
from schemas.origins import Edited
from schemas.rankings import tied_items
from schemas.results import short_repr
from schemas.scheme import Scheme


@dataclass(frozen=True)
class SetLabel:
    dialogue_id: str
    turn: int
    decision: int | None
    """The edit's number, for `qc accept --undo`, or None if the lead had set this already."""
    before: Values
    after: Values
    turns: list[int]
    """The numbers of the turns that got a new label. Editing a concern may change several."""
    warnings: list[str] = field(default_factory=list)

    __repr__ = short_repr


def set_label(
    dialogue: str,
    turn: int,
    values: Mapping[str, Any],
    *,
    why: str,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
) -> SetLabel:
    """Set fields of one turn. The lead's value comes before anyone else's, until it is undone.

    Only what is entered here is the lead's. The rest of the turn goes on following its annotators.
    The dialogue is decided at once, and `qc.undo_accept` takes the edit back.

    Args:
        dialogue: The dialogue's id, or the part of it after the corpus.
        turn: The turn's number, from 1.
        values: New values by field name, or by `FIELD.ITEM` for one item. Several choices or
            links are a list, or a text with `;` between them. A value that carries may be
            "same". Carried beliefs take
            `FIELD.raise`, `.resolve`, `.reopen` and `.drop` with a concern's text, `.reword` with
            "old => new", and `.positive`.
        why: The reason, which is kept with the edit.
        workspace: The workspace's folder.
        scheme: The scheme, if dialogues of two have that id.
    """
    if not why.strip() or not values:
        raise InputError("Give FIELD=VALUE, and the reason with --why.")
    with open_workspace(workspace) as opened, opened.transaction():
        found = get_dialogue(opened, (chosen_ids(opened, [dialogue], scheme) or [""])[0])
        declared = opened.scheme(found.scheme)
        if turn not in (numbers := [one.number for one in declared.turns(found)]):
            span = f"Its turns run from {numbers[0]} to {numbers[-1]}." if numbers else ""
            raise InputError(f"{found.id} has no turn {turn} to label. {span}")
        if found.id in discarded_dialogues(opened):
            raise InputError(f"{found.id} was discarded. Undo that first: `qc accept --undo`.")
        before = decide_now(opened, found)
        edits = _edits(opened, found, before, turn, values)
        old, after = before.values().get(turn, {}), before
        decision: int | None = None
        with opened.attempt() as take_back:
            lead = ensure_author(opened, LEAD, "lead", "people")
            number = add_decision(opened, SET, {"scheme": declared.name, "why": why})
            add_edits(opened, number, found.id, lead.id, edits, Edited(why=why))
            outcome = decide_now(opened, found)
            if not edits or _is_repeat(before, outcome, edits):
                take_back()
            else:
                decision, after = number, outcome
        _refuse_unexported_twin(opened, found, turn)
    track = after.values()
    warnings = [
        f"turn {finding.turn}: {finding.detail}"
        for finding in declared.findings(found, track)
        if finding.turn in edits and not finding.rule.startswith("missing_")
    ]
    warnings += _undecided_warnings(declared, found, after, turn)
    changed = sorted(edits) if decision else []
    return SetLabel(found.id, turn, decision, old, track.get(turn, {}), changed, warnings)


def _edits(
    workspace: Workspace, dialogue: Dialogue, now: Outcome, turn: int, values: Mapping[str, Any]
) -> dict[int, Values]:
    """Parse the lead's FIELD=VALUE entries into the values to store, by turn number.

    A concern is looked for in the accepted ledger. If none is accepted, each annotator's is tried.
    """
    scheme, accepted = workspace.scheme(dialogue.scheme), now.values()
    values = {key: _or_held(scheme, dialogue, accepted, turn, key, v) for key, v in values.items()}
    errors, readings = [], []
    for before in _ledgers_to_edit(workspace, dialogue, accepted, turn, values):
        # With the beliefs alone to start from, every other value that is given counts as entered.
        after = {number: dict(before.get(number, {})) for number in sorted({turn, *before})}
        try:
            for key, raw in values.items():
                _apply(scheme, dialogue, after, turn, key, raw)
        except ValueError as error:
            errors.append(InputError(f"{dialogue.id}, turn {turn}, {key}: {error}."))
            continue
        _check_possible(scheme, dialogue, turn, accepted.get(turn, {}), after[turn])
        _carry_on(scheme, dialogue, accepted, after, turn)
        restated = [(turn, f.name) for f in scheme.belief_fields if _restates(f, values)]
        readings.append(entered_parts(scheme, dialogue, before, after, restated))
    if not readings:
        raise errors[0]
    # A ledger that already says what the lead entered shows no edit, but the others need one.
    return max(readings, key=lambda edits: sum(map(len, edits.values())))


def _or_held(
    scheme: Scheme, dialogue: Dialogue, accepted: ValuesByTurn, turn: int, key: str, raw: Any
) -> Any:
    """Return an entered value or, for SAME, the accepted value of the speaker's turn before."""
    carrying = {normalise(f.name): f for f in scheme.fields_at(dialogue.turn(turn)) if f.carries}
    if (declared := carrying.get(normalise(key))) is None or not is_same(declared, raw):
        return raw
    before = scheme.previous_turns(dialogue, declared)[turn]
    if (held := accepted.get(before, {}).get(declared.name)) is None:
        raise InputError(
            f"{dialogue.id}, turn {turn}, {key}: this speaker's turn before has no accepted value. "
            "Give the value in full."
        )
    return held


def _ledgers_to_edit(
    workspace: Workspace, dialogue: Dialogue, accepted: ValuesByTurn, turn: int, keys: Iterable[str]
) -> Iterator[dict[int, Values]]:
    """Yield the beliefs, by turn, that the lead's entries may be about, the likeliest first."""
    scheme, named = workspace.scheme(dialogue.scheme), set(map(_field_name, keys))
    choices: dict[str, list[ValuesByTurn]] = {}
    for name in (declared.name for declared in scheme.belief_fields if declared.name in named):
        choices[name] = [accepted]
        if name not in accepted.get(turn, {}):
            tracks = EvidenceReader(workspace, scheme.name).tracks(dialogue).values()
            choices[name] = [one.values for one in tracks if one.answers(turn, name)] or [accepted]
    for ledgers in product(*choices.values()):
        beliefs: dict[int, Values] = {}
        for name, ledger in zip(choices, ledgers, strict=True):
            for number in (number for number, own in ledger.items() if own.get(name) is not None):
                beliefs.setdefault(number, {})[name] = ledger[number][name]
        yield beliefs


def _restates(declared: BeliefList, keys: Iterable[str]) -> bool:
    """Tell whether the lead's entries give the field's beliefs that hold for this turn only."""
    parts = {normalise(key.partition(".")[2]) for key in keys if _field_name(key) == declared.name}
    return bool(parts & {"", "positive", normalise(declared.positive or "")})


def _check_possible(
    scheme: Scheme, dialogue: Dialogue, turn: int, accepted: Values, entered: Values
) -> None:
    """Refuse an entered value that is impossible, alone or beside the accepted ones."""
    for name, fault in scheme.faults(dialogue, turn, accepted | entered).items():
        if name in entered:
            raise InputError(f"{dialogue.id}, turn {turn}, {name}: {fault}. Nothing was changed.")


def _carry_on(
    scheme: Scheme, dialogue: Dialogue, accepted: ValuesByTurn, edited: dict[int, Values], turn: int
) -> None:
    """Add to `edited` the later turns that only repeated a carried value which is now corrected.

    A ranking's correction goes on until any of its items changes.
    """
    carrying = [f for f in scheme.fields if f.carries and f.name in edited[turn]]
    for declared in carrying:
        previous = scheme.previous_turns(dialogue, declared)
        reached = [
            set(reached_by(f, previous, accepted, turn))
            for f in tied_items(scheme.fields, declared)
        ]
        for later in set.intersection(*reached):
            edited.setdefault(later, {})[declared.name] = edited[turn][declared.name]


def _field_name(key: str) -> str:
    return normalise(key.partition(".")[0])


def _is_repeat(before: Outcome, after: Outcome, edits: Mapping[int, Values]) -> bool:
    """Tell whether an edit changes nothing, because the lead had already set the same values."""
    accepted = before.fields("accepted")
    return before.values() == after.values() and all(
        name in accepted.get(turn, {}) and accepted[turn][name].reason == SET
        for turn, values in edits.items()
        for name in values
    )


def _refuse_unexported_twin(workspace: Workspace, dialogue: Dialogue, turn: int) -> None:
    """Raise InputError if a duplicate of the dialogue is exported in its place.

    An edit of this copy would never reach an export.
    """
    chosen = chosen_dialogues(workspace, dialogue.scheme)
    if dialogue.id in chosen:
        return
    twins = find_twins(workspace.db, dialogue.scheme)
    related = {dialogue.group, *twins.related(dialogue.id)}
    copies = sorted(name for name in chosen if twins.groups[name] in related)
    raise InputError(
        f"{dialogue.id} is a copy of {' and '.join(copies[:3])}, which is exported in its place. "
        f"Nothing was changed. Set the label there: `annotate set {copies[0]} --turn {turn} ...`."
    )


def _undecided_warnings(
    scheme: Scheme, dialogue: Dialogue, outcome: Outcome, turn: int
) -> Iterator[str]:
    """Yield a warning for each field of the turn that still has no accepted value."""
    for declared in scheme.fields_at(dialogue.turn(turn)):
        found = outcome.turns.get(turn, {}).get(declared.name)
        if found is None:
            yield f"{declared.name} has no label at this turn."
        elif found.state == "disputed":
            yield f"{declared.name} is still disputed: {found.reason}."
        elif found.state == "waiting":
            yield f"{declared.name} is not accepted yet. `qc accept` says what it waits for."


def _apply(
    scheme: Scheme, dialogue: Dialogue, track: dict[int, Values], turn: int, key: str, raw: Any
) -> None:
    name, _, part = key.partition(".")
    fields = {one.name: one for one in scheme.fields_at(dialogue.turn(turn))}
    by_key = {normalise(one): declared for one, declared in fields.items()}
    if normalise(key) in by_key:  # An item of a choice has a full stop in its name.
        name, part = key, ""
    if (declared := by_key.get(normalise(name))) is None:
        last = {f.per for f in scheme.fields if f.per != "turn" and f.name.startswith(name)}
        hint = f". Set a {last.pop()}'s field at their last turn" if last else ""
        raise ValueError(f"this turn has the fields {', '.join(fields)}{hint}")
    if isinstance(declared, BeliefList) and part:
        words = {declared.raised: "raise", declared.resolved: "resolve"}
        words[declared.positive or "positive"] = "positive"
        edit = {normalise(word): edit for word, edit in words.items()}.get(normalise(part), part)
        edit_ledger(scheme, dialogue, track, turn, declared, normalise(edit), str(raw))
    else:
        track[turn][declared.name] = _value(declared, part, raw, track[turn].get(declared.name))


def _value(declared: Field, item: str, raw: Any, old: Any) -> Any:
    if item and not isinstance(declared, Scale):
        raise ValueError(f"{declared.name} has no parts. Write {declared.name}=VALUE")
    match declared:
        case Choice() | Sentence() | Link():
            return declared.parse(raw)
        case Choices():
            return declared.parse(_names(declared, raw) if isinstance(raw, str) else raw)
        case Scale():
            given = {item: raw} if item else raw
            if not isinstance(given, Mapping) or None in map(declared.spell, given):
                raise ValueError(
                    f"write {declared.name}.ITEM=SCORE for {', '.join(declared.items)}"
                )
            return declared.parse(
                {**(old or {}), **{declared.spell(i): s for i, s in given.items()}}
            )
        case BeliefList():
            stated = BeliefChange.model_validate(old or {}).snapshot
            if stated is None or any(belief.polarity for belief in stated):
                edits = ", ".join(f"{declared.name}.{edit}" for edit in EDITS)
                raise ValueError(f"say what changes, with one of {edits}")
            return BeliefChange(snapshot=(Stated(text=Sentence(name="").parse(raw)),)).value()
        case _:
            assert_never(declared)


def _names(declared: Choices, text: str) -> list[str]:
    if declared.spell(text) is not None:
        return [text]
    if normalise(text) in ("", "none"):
        return []
    return [name for name in text.split(";" if ";" in text else ",") if name.strip()]
