"""Checking the beliefs in the panel's answer, and giving new concerns their lasting ids."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from annotate.studio.screens.markup import UnfinishedError
from annotate.workspace.questions import LabelQuestion, TurnQuestion
from schemas.beliefs import BeliefChange, raise_concern
from schemas.ledger import Entry, Ledger

_NEW = "new_"
"""How the id starts that the panel gives to a concern which the annotator raises."""


def checked_beliefs(
    field: str, changes: Mapping[int, Mapping[str, Any]], question: LabelQuestion
) -> dict[int, dict[str, Any]]:
    """Return each turn's change of one field's beliefs as it is stored, or raise ValueError."""
    earlier = question.concerns_in(field) if isinstance(question, TurnQuestion) else []
    entries = [Entry(concern.id, concern.text, 0) for concern in earlier]
    open_at = {entry.id: place for place, entry in enumerate(entries)}
    positive = {}
    for turn in sorted(changes):
        change = BeliefChange.model_validate(changes[turn])
        positive[turn] = tuple(dict.fromkeys(filter(None, map(_one_line, change.positive))))
        for name in change.resolved:
            if name not in open_at:
                raise ValueError(f"turn {turn} resolves a concern that is not open")
            place = open_at.pop(name)
            entries[place] = replace(entries[place], resolved=turn)
        for concern in change.raised:
            text, name = _one_line(concern.text), concern.id
            if not text:
                raise UnfinishedError(f"at turn {turn}, {field} has a concern without text")
            if name in open_at:
                raise ValueError(f"turn {turn} raises a concern that is open already")
            open_at[name] = len(entries)
            entries.append(Entry(name, text, turn))
    taken = {entry.id for entry in entries}
    for place, entry in enumerate(entries):
        if entry.id.startswith(_NEW):
            name = raise_concern(entry.raised, entry.text).id
            entries[place] = replace(entry, id=f"{name}_{place}" if name in taken else name)
            taken.add(name)
    return Ledger(tuple(entries), positive).track(changes)


def _one_line(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())
