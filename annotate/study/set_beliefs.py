"""The edits that `annotate set` makes to a ledger: raising, resolving or rewording a concern."""

from dataclasses import replace

from schemas.beliefs import raise_concern
from schemas.dialogue import Dialogue, Values
from schemas.fields import BeliefList
from schemas.ledger import Entry, Ledger, wording
from schemas.scheme import Scheme

EDITS = ("raise", "resolve", "reopen", "reword", "drop", "positive")


def edit_ledger(
    scheme: Scheme,
    dialogue: Dialogue,
    track: dict[int, Values],
    turn: int,
    declared: BeliefList,
    edit: str,
    text: str,
) -> None:
    """Make one of `EDITS` to a field's beliefs in `track`, or raise ValueError with the remedy."""
    states = declared.states(dialogue, track)
    if any(belief.polarity is None for state in states.values() for belief in state.in_force):
        raise ValueError(f"these beliefs are plain text. Write {declared.name}=TEXT")
    ledger = Ledger.of_states(states)
    entries, positive = list(ledger.entries), dict(ledger.positive)
    if edit == "positive" and declared.positive:
        positive[turn] = tuple(one.strip() for one in text.split(";") if one.strip())
    elif edit == "raise":
        concern = raise_concern(turn, text.strip())
        if any(entry.id == concern.id for entry in entries):
            raise ValueError("it is raised at this turn already")
        entries.append(Entry(concern.id, concern.text, turn))
    elif edit in EDITS[1:5]:
        old, _, new = text.partition("=>") if edit == "reword" else (text, "", "")
        position = _entry_named(entries, old, turn, declared)
        edited = {
            "resolve": [replace(entries[position], resolved=turn)],
            "reopen": [replace(entries[position], resolved=None)],
            "reword": [replace(entries[position], text=new.strip())],
            "drop": [],
        }
        entries[position : position + 1] = edited[edit]
    else:
        raise ValueError(f"choose from {', '.join(EDITS[: 6 if declared.positive else 5])}")
    if faults := [entry.fault for entry in entries if entry.fault]:
        raise ValueError(f"the {declared.concern} {faults[0]}")
    before, after = ledger.track(track), Ledger(tuple(entries), positive).track(track)
    # A snapshot restates every belief, so a later one would undo the edit.
    restates = any((values.get(declared.name) or {}).get("snapshot") for values in track.values())
    for number, values in track.items():
        described = declared in scheme.fields_at(dialogue.turn(number))
        if described and (restates or number == turn or before[number] != after[number]):
            values[declared.name] = after[number]


def _entry_named(entries: list[Entry], text: str, turn: int, declared: BeliefList) -> int:
    raised = [position for position, entry in enumerate(entries) if entry.raised <= turn]
    same = [position for position in raised if wording(entries[position].text) == wording(text)]
    found = [position for position in same if (entries[position].resolved or turn) >= turn] or same
    if len(found) != 1:
        known = "; ".join(repr(entries[position].text) for position in raised) or "none"
        raise ValueError(
            f"give the whole text of one {declared.concern}. So far there are: {known}"
        )
    return found[0]
