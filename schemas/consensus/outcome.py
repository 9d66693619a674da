"""The result of `decide`: whether each field of each turn is accepted, disputed or waiting."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from schemas.dialogue import Values

State = Literal["accepted", "disputed", "waiting"]

SET, CHOSEN, WRITTEN, IMPORTED, RUN = "set", "chosen", "written", "import", "run"
"""Why a value is accepted, unless it is by a rule of the vote: the lead set it, a judge chose or
wrote it, it came in a finished corpus, or it is the draft of an accepted run."""

HUNG = "the adjudicators have no majority either"
"""The reason of a dispute that can go out again, to other judges."""
HELD_BACK = "another turn of its ledger is disputed"
"""The reason of a field that waits for its ledger's dispute, whether or not its answers differ."""
DISCARDED_BY_JUDGE = "the adjudicator discarded it"

WAITING = {
    "new": "with answers that `qc accept` has not seen",
    "unfinished": "in dialogues that an annotator has yet to finish",
    "too_few": "with too few answers for the rule",
    "flagged": "whose labels come only from annotators whom `qc report` flags",
    "outdated": "that need a new answer since the scheme changed",
    "taken_back": "whose annotators opted out, withdrew consent or are excluded",
    "ledger": "whose beliefs follow a turn where none are accepted, or do not fit those accepted",
}
"""Why a field can wait. Each text follows a number of turns."""


@dataclass(frozen=True, slots=True)
class FieldOutcome:
    """What became of one field of one turn."""

    state: State
    reason: str
    """For an accepted field, a key of `RULES` or a constant such as SET. For a disputed field, a
    phrase. For a waiting field, a key of `WAITING`."""
    value: Any = None
    """The accepted value. It is None if a later change of the scheme left it unanswered."""
    label: int | None = None
    """The id of the label that the value comes from."""
    gave: int = 0
    """How many annotators gave the accepted value."""
    answered: int = 0
    """How many annotators answered the field."""


@dataclass(frozen=True)
class Outcome:
    """What follows from the evidence and the policy for one dialogue."""

    turns: dict[int, dict[str, FieldOutcome]] = field(default_factory=dict)
    """By turn and field. A field that nobody has said anything about is absent."""
    discarded: str = ""
    """Why the whole dialogue is left out. Then no field is accepted."""
    warnings: tuple[str, ...] = ()
    """Verdicts, edits and answers that no longer count, in words for the lead."""

    def fields(self, state: State) -> dict[int, dict[str, FieldOutcome]]:
        """Return the fields in that state, for each turn that has any."""
        found = {
            turn: {name: one for name, one in own.items() if one.state == state}
            for turn, own in self.turns.items()
        }
        return {turn: own for turn, own in found.items() if own}

    def values(self) -> dict[int, Values]:
        """Return the accepted values, for each turn that has any."""
        return {
            turn: {name: one.value for name, one in own.items()}
            for turn, own in self.fields("accepted").items()
        }

    def without_runs(self, carried: Collection[str]) -> "Outcome":
        """Return the outcome without the values that were accepted from a run, unchecked.

        A `carried` field goes at every turn, since its later values build on the run's.
        """
        drafted = {n for own in self.turns.values() for n, one in own.items() if one.reason == RUN}
        gone = drafted.intersection(carried)
        turns = {
            turn: {n: one for n, one in own.items() if one.reason != RUN and n not in gone}
            for turn, own in self.turns.items()
        }
        return replace(self, turns={turn: own for turn, own in turns.items() if own})

    def reasons(self) -> dict[int, str]:
        """Return why each accepted turn is accepted: the first source that has a part in it."""
        order = {SET: 0, WRITTEN: 1, CHOSEN: 2, IMPORTED: 4, RUN: 5}
        return {
            turn: min((one.reason for one in own.values()), key=lambda why: order.get(why, 3))
            for turn, own in self.fields("accepted").items()
        }

    def disputes(self) -> dict[int, str]:
        """Return the reason for each turn that a judge must look at."""
        found = {
            turn: dict.fromkeys(one.reason for one in own.values() if one.reason != HELD_BACK)
            for turn, own in self.fields("disputed").items()
        }
        return {turn: "; ".join(reasons) for turn, reasons in found.items() if reasons}

    def waiting(self) -> dict[int, str]:
        """Return a key of `WAITING` for each turn at which a field waits.

        That includes an accepted field whose value a change of the scheme left unanswered.
        """
        found = {turn: "outdated" for turn, own in self.values().items() if None in own.values()}
        for turn, own in self.fields("waiting").items():
            found[turn] = next(iter(own.values())).reason
        return found
