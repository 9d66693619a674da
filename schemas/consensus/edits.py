"""The lead's edits. An edit holds only what the lead entered.

So the rest of a turn goes on following its annotators, and goes when they take it back. An edit of
a choice or a sentence is that value. An edit of a scale has a score for some items, and None for
the others. An edit of beliefs is a `BeliefEdit`.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from schemas.beliefs import Belief, fold, raise_concern, snapshot_of
from schemas.dialogue import Dialogue, Values, ValuesByTurn
from schemas.fields import BeliefList, Scale
from schemas.labels import Label
from schemas.ledger import Entry, Ledger
from schemas.scheme import Scheme
from schemas.tracks import Place, Track


class ConcernEdit(BaseModel):
    """What the lead did to one concern."""

    ids: list[str]
    """The concern's id, and the one that it has for anyone else who raised the same words."""
    raised: bool = False
    dropped: bool = False
    text: str | None = None
    """Its words, if the lead raised or reworded it."""
    resolved: int | None = None
    """The turn at which the lead resolved it, or 0 if they reopened it."""


class BeliefEdit(BaseModel):
    """What the lead did to the beliefs at one turn."""

    concerns: list[ConcernEdit] = []
    positive: list[str] | None = None
    plain: list[str] | None = None
    """Beliefs without polarity. Like `positive`, the list replaces that of the turn."""


def entered_parts(
    scheme: Scheme,
    dialogue: Dialogue,
    before: ValuesByTurn,
    after: ValuesByTurn,
    confirmed: Collection[Place] = (),
) -> dict[int, Values]:
    """Return the edits, by turn, that turn the values `before` into those `after`.

    The values at the `confirmed` places count as entered even where they did not change.
    """
    edits: dict[int, Values] = {}
    for turn, values in after.items():
        for declared in scheme.fields:
            new, old = values.get(declared.name), before.get(turn, {}).get(declared.name)
            if (turn, declared.name) in confirmed:
                old = None
            if new is None or new == old or isinstance(declared, BeliefList):
                continue
            if isinstance(declared, Scale) and old:
                new = {item: None if score == old[item] else score for item, score in new.items()}
            edits.setdefault(turn, {})[declared.name] = new
    for declared in scheme.belief_fields:
        for turn, edit in _belief_edits(declared, dialogue, before, after, confirmed).items():
            edits.setdefault(turn, {})[declared.name] = edit.model_dump(exclude_defaults=True)
    return dict(sorted(edits.items()))


def _belief_edits(
    declared: BeliefList,
    dialogue: Dialogue,
    before: ValuesByTurn,
    after: ValuesByTurn,
    confirmed: Collection[Place],
) -> dict[int, BeliefEdit]:
    name = declared.name
    old_states, new_states = declared.states(dialogue, before), declared.states(dialogue, after)
    edits: dict[int, BeliefEdit] = {}
    for turn in (turn for turn, values in after.items() if values.get(name) is not None):
        old, new = old_states[turn].in_force, new_states[turn].in_force
        unlabelled = before.get(turn, {}).get(name) is None
        passing = [[b for b in own if b.polarity != "negative"] for own in (old, new)]
        if unlabelled or (turn, name) in confirmed or passing[0] != passing[1]:
            edits[turn] = BeliefEdit(positive=_texts(new, "positive"), plain=_texts(new, None))

    def note(turn: int, entry: Entry, **change: Any) -> None:
        ids = list(dict.fromkeys([entry.id, raise_concern(entry.raised, entry.text).id]))
        edits.setdefault(turn, BeliefEdit()).concerns.append(ConcernEdit(ids=ids, **change))

    left = list(Ledger.of_states(old_states).entries)
    for entry in Ledger.of_states(new_states).entries:
        was = next((one for one in left if _is_same_concern(one, entry)), None)
        if was is None:
            note(entry.raised, entry, raised=True, text=entry.text, resolved=entry.resolved)
            continue
        left.remove(was)
        if was.text != entry.text:
            note(entry.raised, was, text=entry.text)
        if was.resolved != entry.resolved:
            note(entry.resolved or was.resolved or 0, was, resolved=entry.resolved or 0)
    for entry in left:
        note(entry.raised, entry, dropped=True)
    return edits


def _is_same_concern(old: Entry, new: Entry) -> bool:
    """Tell whether two entries are one concern: by its id, or by its words in a sheet."""
    return old.raised == new.raised and (old.id == new.id or old.text == new.text)


def _texts(beliefs: Iterable[Belief], polarity: str | None) -> list[str]:
    return [belief.text for belief in beliefs if belief.polarity == polarity]


class LeadEdits:
    """The lead's edits of one dialogue, ready to be laid over other people's tracks."""

    def __init__(self, edited: Track, labels: Sequence[Label]) -> None:
        """Sort the lead's `labels`, oldest first, into whole values and parts."""
        scheme = edited.versions.newest
        self._belief_fields = [declared.name for declared in scheme.belief_fields]
        self.turns = set(edited.values)
        self._scores: dict[Place, dict[str, int]] = {}
        self._beliefs: list[tuple[Place, BeliefEdit]] = []
        for label in labels:
            for name, value in label.values.items():
                if value is not None and name in self._belief_fields:
                    self._beliefs.append(((label.turn, name), BeliefEdit.model_validate(value)))
                elif value is not None and isinstance(scheme.field(name), Scale):
                    given = {item: score for item, score in value.items() if score is not None}
                    self._scores.setdefault((label.turn, name), {}).update(given)
        scales: dict[Place, Any] = {
            place: scheme.field(place[1]).parse(own) for place, own in self._scores.items()
        }
        self._all = edited.with_values(scales)
        parts = {place for place, scores in scales.items() if None in scores.values()}
        self._parts = {
            place: label
            for place, label in edited.sources.items()
            if place in parts or place[1] in self._belief_fields
        }
        """The edits that change part of a value, and need somebody's answer for the rest."""
        self.whole = self._all.without(self._parts)
        """The values that the lead entered whole."""
        self._applied: set[tuple[int, int]] = set()
        self._edited_places: dict[Track, set[Place]] = {}

    def lay_over(self, track: Track) -> Track:
        """Return the track with the lead's scores and belief edits in place of its own."""
        if not self._parts or not track.sources:
            return track
        changed: dict[Place, Any] = {
            place: value | scores
            for place, scores in self._scores.items()
            if (value := track.value(*place))
        }
        places = set[Place]()
        for name in dict.fromkeys(name for (_, name), _ in self._beliefs):
            beliefs, turns = self._edit_beliefs(track, name)
            changed |= beliefs
            places |= {(turn, name) for turn in turns}
        edited = track.with_values(changed)
        self._edited_places[edited] = places
        return edited

    def part_in(self, place: Place, track: Track) -> Label | None:
        """Return the partial edit that took effect at a place of a track that `lay_over` gave."""
        if place[1] in self._belief_fields and place not in self._edited_places.get(track, ()):
            return None
        return self._parts.get(place)

    def alone(self) -> Track:
        """Return the partial edits as a track of their own, for turns that nobody else labelled."""
        track = self._all.without(self.whole.sources)
        empty: dict[Place, Any] = {p: {} for p in self._parts if p[1] in self._belief_fields}
        edited = self.lay_over(track.with_values(empty))
        # An edit of somebody's concern says nothing without that concern.
        idle = {place for place in empty if not self.part_in(place, edited)}
        alone = edited.without(idle)
        self._edited_places[alone] = self._edited_places.get(edited, set())
        return alone

    def unused_turns(self) -> list[int]:
        """Return the turns where the lead reworded or resolved a concern that no track has."""
        return sorted(
            {
                turn
                for at, ((turn, _), edit) in enumerate(self._beliefs)
                for place, concern in enumerate(edit.concerns)
                if not concern.dropped and (at, place) not in self._applied
            }
        )

    def _edit_beliefs(self, track: Track, name: str) -> tuple[dict[Place, Any], set[int]]:
        """Return one field's beliefs after the edits, and the turns at which one took effect."""
        turns, held = set(), track.beliefs[name]
        entries, positive = list(held.ledger.entries), dict(held.ledger.positive)
        plain = {turn: held.texts(turn, None) for turn in held.states}
        for at, ((turn, edited_field), edit) in enumerate(self._beliefs):
            if edited_field != name:
                continue
            if edit.positive is not None:
                positive[turn], plain[turn] = tuple(edit.positive), edit.plain or []
                turns.add(turn)
            for place, concern in enumerate(edit.concerns):
                if _edit_concern(entries, turn, concern):
                    self._applied.add((at, place))
                    turns.add(turn)
        changes: Mapping[int, Any] = Ledger(tuple(entries), positive).track(held.states)
        if any(plain.values()):
            # Only a snapshot can hold beliefs without polarity.
            changes = {
                turn: snapshot_of([*(Belief(t, None, turn) for t in plain[turn]), *state.in_force])
                for turn, state in fold(changes, len(track.dialogue.turns)).items()
            }
        return {place: changes[place[0]] for place in track.sources if place[1] == name}, turns


def _edit_concern(entries: list[Entry], turn: int, edit: ConcernEdit) -> bool:
    """Change `entries` in place, and tell whether they hold the concern that the edit is about."""
    found = [
        entry
        for entry in entries
        if {entry.id, raise_concern(entry.raised, entry.text).id} & {*edit.ids}
        and entry.raised <= turn
    ]
    if not found:
        if edit.raised and edit.text:
            entries.append(Entry(edit.ids[0], edit.text, turn, edit.resolved or None))
        return edit.raised
    at = entries.index(entry := found[-1])
    if edit.dropped:
        del entries[at]
        return True
    resolved = entry.resolved if edit.resolved is None else edit.resolved or None
    entry = replace(entry, text=edit.text or entry.text, resolved=resolved)
    if not entry.fault:
        entries[at] = entry
    return not entry.fault
