"""A track: one author's values through a dialogue, and whether two tracks agree."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, assert_never

from schemas.beliefs import BeliefState, BeliefStates, snapshot_of
from schemas.dialogue import Dialogue, Values
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.labels import Label, answered_fields, given_in
from schemas.ledger import Ledger, same_texts, wording
from schemas.versions import Versions

Place = tuple[int, str]
"""A turn's number and a field's name."""


@dataclass(eq=False)
class HeldBeliefs:
    """What one author holds in one field of beliefs, through a dialogue."""

    states: dict[int, BeliefState]
    """The beliefs in force after each turn, from 0."""
    _partings: dict[tuple["HeldBeliefs", bool], int | None] = field(
        default_factory=dict, init=False, repr=False
    )

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger.of_states(self.states)

    @cached_property
    def changes(self) -> dict[int, Values]:
        """The beliefs at every turn as changes, whichever form the author's labels have."""
        return self.ledger.track(self.states)

    def texts(self, turn: int, polarity: str | None) -> list[str]:
        """Return the texts of the beliefs of that polarity that are in force at that turn."""
        return [belief.text for belief in self.states[turn].in_force if belief.polarity == polarity]

    def same_concerns(self, other: "HeldBeliefs", turn: int, any_wording: bool = False) -> bool:
        """Tell whether the two ledgers agree up to that turn."""
        if (key := (other, any_wording)) not in self._partings:
            self._partings[key] = self.ledger.parts_at(other.ledger, any_wording=any_wording)
        return turn < (self._partings[key] or turn + 1)

    def agrees(self, other: "HeldBeliefs", turn: int, any_wording: bool = False) -> bool:
        """Tell whether the ledgers agree up to that turn, and the turn's other beliefs do too."""
        return self.same_concerns(other, turn, any_wording) and all(
            same_texts(self.texts(turn, kind), other.texts(turn, kind), any_wording=any_wording)
            for kind in ("positive", None)
        )


@dataclass(eq=False)
class Track:
    """One author's values through a dialogue, with the label that each value comes from.

    A value is None if it was given, and a later change of the scheme left it unanswered.
    """

    versions: Versions
    dialogue: Dialogue
    values: dict[int, Values]
    """By turn and field, in the words of the scheme's newest version."""
    sources: dict[Place, Label]
    labels: Sequence[Label] = ()
    """The labels from which the same track can be built again, oldest first."""

    @classmethod
    def of(cls, versions: Versions, dialogue: Dialogue, labels: Iterable[Label]) -> "Track":
        """Build a track from labels, oldest first. Each field takes its newest value."""
        labels, sources = list(labels), {}
        for label in labels:
            for name in answered_fields(versions, label):
                sources[label.turn, name] = label
        values: dict[int, Values] = {turn: {} for turn in sorted({turn for turn, _ in sources})}
        for (turn, name), label in sources.items():
            values[turn][name] = label.values.get(name)
        used = {label.id for label in sources.values()}
        return cls(versions, dialogue, values, sources, [x for x in labels if x.id in used])

    @classmethod
    def of_person(cls, versions: Versions, dialogue: Dialogue, labels: Sequence[Label]) -> "Track":
        """Build one person's track from their labels in any number of rounds, oldest first.

        A turn's beliefs are stored as changes to the turn before, and those only make sense within
        one round. So where the newest beliefs come from several rounds, each turn gets the full
        list of what was in force in its own round.
        """
        track = cls.of(versions, dialogue, labels)
        if not versions.newest.belief_fields or len({label.round for label in labels}) == 1:
            return track
        by_round = defaultdict(list)
        for label in labels:
            by_round[label.round].append(label)
        rounds = {name: cls.of(versions, dialogue, own) for name, own in by_round.items()}
        for name in (declared.name for declared in versions.newest.belief_fields):
            newest = {n: x.round for (n, own), x in track.sources.items() if own == name}
            if len({*newest.values()}) > 1:
                for turn, round_ in newest.items():
                    in_force = rounds[round_].beliefs[name].states[turn].in_force
                    track.values[turn][name] = snapshot_of(in_force)
                used = {label.id for own in rounds.values() for label in own.labels}
                track.labels = [label for label in labels if label.id in used]
        return track

    @property
    def author(self) -> int:
        """The author of its newest label."""
        return self.labels[-1].author

    @cached_property
    def beliefs(self) -> dict[str, HeldBeliefs]:
        """What the track holds in each field of beliefs, by the field's name."""
        return {
            declared.name: HeldBeliefs(declared.states(self.dialogue, self.values))
            for declared in self.versions.newest.belief_fields
        }

    def states_at(self, turn: int) -> BeliefStates:
        """Return each field's beliefs after that turn."""
        return {name: held.states[turn] for name, held in self.beliefs.items()}

    def answers(self, turn: int, name: str) -> bool:
        """Tell whether the track says anything about that field at that turn."""
        return (turn, name) in self.sources

    def value(self, turn: int, name: str) -> Any:
        return self.values.get(turn, {}).get(name)

    def newest_at(self, turn: int) -> Label | None:
        """Return its newest label of that turn, which has the flags and comment that count."""
        return self._newest.get(turn)

    @cached_property
    def _newest(self) -> dict[int, Label]:
        return {label.turn: label for label in self.labels}

    def whole_labels(self) -> dict[int, Label]:
        """Return each turn's newest label, with the values that earlier labels add to it.

        A value that was only filled in for its author, who was not asked for it, is left out.
        """
        found = {}
        for turn, values in self.values.items():
            label = self._newest[turn]
            if label.origin.asked is not None:
                own = {name: v if name in values else None for name, v in label.values.items()}
                label = replace(label, values=own)
            if any(label.values.get(name) != value for name, value in values.items()):
                older = {name: self.version_of((turn, name)) for name in values}
                origin = label.origin.but(older=label.origin.older | older)
                label = replace(label, values=label.values | values, origin=origin)
            found[turn] = label
        return found

    def version_of(self, place: Place) -> int:
        """Return the version of the scheme under which that value was given."""
        return given_in(self.versions, self.sources[place])[place[1]]

    def is_outdated(self, place: Place) -> bool:
        """Tell whether a change of the scheme left that value unanswered, wholly or in part."""
        turn, name = place
        declared = self.versions.newest.field(name)
        if isinstance(declared, Scale):
            return bool({*declared.items} - self.versions.offered(name, self.version_of(place)))
        return self.value(turn, name) is None

    def without(self, places: Collection[Place]) -> "Track":
        """Return a copy that says nothing at those places."""
        if not places:
            return self
        values = {
            turn: {name: value for name, value in own.items() if (turn, name) not in places}
            for turn, own in self.values.items()
        }
        sources = {place: label for place, label in self.sources.items() if place not in places}
        return replace(self, values=values, sources=sources)

    def with_values(self, changed: Mapping[Place, Any]) -> "Track":
        """Return a copy with other values at those places."""
        values = {turn: dict(own) for turn, own in self.values.items()}
        for (turn, name), value in changed.items():
            values.setdefault(turn, {})[name] = value
        return replace(self, values=values)

    def agrees(self, other: "Track", turn: int, declared: Field, any_wording: bool = False) -> bool:
        """Tell whether the two tracks give the same answer for one field of one turn.

        Texts agree if only case, spacing and punctuation differ. With `any_wording`, beliefs agree
        if they are held over the same turns.
        """
        ours, theirs = self.value(turn, declared.name), other.value(turn, declared.name)
        if other is self or ours is None or theirs is None:
            return ours is theirs
        match declared:
            case Choice() | Scale() | Link():
                return bool(ours == theirs)
            case Choices():
                return set(ours) == set(theirs)
            case Sentence():
                return wording(ours) == wording(theirs)
            case BeliefList():
                name = declared.name
                return self.beliefs[name].agrees(other.beliefs[name], turn, any_wording)
            case _:
                assert_never(declared)


def tracks_by_person(
    versions: Versions, dialogue: Dialogue, labels: Iterable[Label]
) -> dict[int, Track]:
    """Build each author's track from labels, oldest first. The result is in order of author id."""
    own = defaultdict(list)
    for label in labels:
        own[label.author].append(label)
    tracks = {author: Track.of_person(versions, dialogue, own[author]) for author in sorted(own)}
    return {author: track for author, track in tracks.items() if track.sources}
