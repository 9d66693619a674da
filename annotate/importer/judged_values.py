"""Putting a judge's letters and filled cells together into the values of one verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from annotate.corpora.review_sheet import shown_values
from schemas.beliefs import Stated
from schemas.consensus.evidence import Policy
from schemas.consensus.outcome import HELD_BACK, Outcome
from schemas.consensus.votes import tied_groups, votes_needed
from schemas.dialogue import Dialogue, Values
from schemas.fields import BeliefList, Field
from schemas.ledger import same_texts
from schemas.scheme import Scheme
from schemas.tracks import Track

_POLARITIES = ("negative", "positive", None)


@dataclass
class JudgedValues:
    """What a judge's rows of one dialogue say, with beliefs as the list of those held at a turn.

    A filled cell stands as it is. A letter takes the row's other cells from that answer. Concerns
    run through a dialogue, so a field of beliefs needs a value at every turn.
    """

    scheme: Scheme
    dialogue: Dialogue
    answers: Sequence[Track]
    policy: Policy
    by_vote: Outcome
    """What the dialogue comes to without any verdict, which says what each row disputes."""
    filled: Mapping[int, Values]
    chosen: Mapping[int, Track]
    """The answer whose letter the judge wrote, by turn."""
    lacking: dict[str, list[int]] = field(default_factory=dict)
    """After `values`: the turns that a field of beliefs still needs a cell for, by its name."""

    def values(self) -> dict[int, Values]:
        """Return the verdict's values by turn."""
        found: dict[int, Values] = {}
        for group in tied_groups(self.scheme.fields):
            ledgers = [one for one in group if isinstance(one, BeliefList)]
            picks = {
                n: x for n, x in self.chosen.items() if not ledgers or self._is_about(n, group)
            }
            if ledgers and len(set(picks.values())) == 1:
                (answer,) = set(picks.values())
                picks = dict.fromkeys(answer.values, answer)
            for one in group:
                if isinstance(one, BeliefList):
                    cells = self._ledger(one, picks)
                else:
                    cells = self._cells(one, picks)
                for turn, value in cells.items():
                    found.setdefault(turn, {})[one.name] = value
        return dict(sorted(found.items()))

    def _is_about(self, turn: int, group: Sequence[Field]) -> bool:
        """Tell whether a row's letter chooses these fields, or only others in dispute there."""
        disputed = self.by_vote.fields("disputed").get(turn, {})
        names = {name for name, one in disputed.items() if one.reason != HELD_BACK}
        return not names or any(one.name in names for one in group)

    def _filled(self, declared: Field) -> dict[int, Any]:
        given = {turn: own.get(declared.name) for turn, own in self.filled.items()}
        return {turn: value for turn, value in given.items() if value is not None}

    def _cells(self, declared: Field, picks: Mapping[int, Track]) -> dict[int, Any]:
        taken = {turn: answer.value(turn, declared.name) for turn, answer in picks.items()}
        return {n: value for n, value in taken.items() if value is not None} | self._filled(
            declared
        )

    def _ledger(self, declared: BeliefList, picks: Mapping[int, Track]) -> dict[int, Any]:
        """Return a field's beliefs at each turn, and note the turns for which they are `lacking`.

        An empty cell takes the chosen answer's beliefs, or with no letter those that won the vote.
        It can do so only if that answer came to the turn with the same concerns as the judge.
        Otherwise a concern would be raised or resolved there that nobody raised or resolved.
        """
        name, filled = declared.name, self._filled(declared)
        shown = {x: shown_values(self.scheme, self.dialogue, x.values) for x in self.answers}
        has_concerns = any(x.beliefs[name].ledger.entries for x in self.answers) or any(
            _texts(stated, "negative") for stated in filled.values()
        )
        if not (picks or (filled and has_concerns)):
            return filled
        cells: dict[int, list[Stated]] = {}
        concerns: list[str] | None = []
        for turn in (t.number for t in self.scheme.turns(self.dialogue)):
            voters = [x for x in self.answers if x.value(turn, name) is not None]
            if turn in picks:
                voters = [x for x in voters if x is picks[turn]]
            if turn in filled:
                cells[turn] = filled[turn]
            elif not voters:
                continue
            elif concerns is not None:
                lists = {x: shown[x][turn][name] for x in voters}
                for answer, stated in lists.items():
                    follows = same_texts(answer.beliefs[name].texts(turn - 1, "negative"), concerns)
                    votes = sum(self._are_alike(stated, other) for other in lists.values())
                    if follows and votes >= votes_needed(len(voters), self.policy):
                        cells.setdefault(turn, stated)
            if turn not in cells and has_concerns:
                self.lacking.setdefault(name, []).append(turn)
                concerns = None
            else:
                concerns = _texts(cells.get(turn, []), "negative")
        return cells

    def _are_alike(self, ours: list[Stated], theirs: list[Stated]) -> bool:
        return all(
            same_texts(
                _texts(ours, kind), _texts(theirs, kind), any_wording=self.policy.any_wording
            )
            for kind in _POLARITIES
        )


def _texts(stated: Sequence[Stated], polarity: str | None) -> list[str]:
    return [belief.text for belief in stated if belief.polarity == polarity]
