"""The inputs of `decide`: what people said about one dialogue, and whose labels count."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from schemas.dialogue import Dialogue
from schemas.labels import Label
from schemas.tracks import Track, tracks_by_person
from schemas.versions import Versions

RULES = {
    "single": "one annotator is enough, but where several answered, more than half must agree",
    "majority": "at least two annotators, of whom more than half agree",
    "unanimous": "at least two annotators, who all agree",
}
"""The rules by which annotators' votes accept a label, each with its description."""
WHOLE = 0
"""Stands for the whole dialogue, where a turn's number is expected."""


@dataclass(frozen=True)
class Policy:
    """The lead's choices about whose labels count. People and runs are given by author id."""

    rule: str = "single"
    """How many annotators must agree: `single`, `majority` or `unanimous`."""
    any_wording: bool = False
    """Whether beliefs that are held over the same turns agree in any words."""
    excluded: frozenset[int] = frozenset()
    trusted: frozenset[int] = frozenset()
    """The annotators whose labels count although the report flags them."""
    runs: tuple[int, ...] = ()
    """The runs whose drafts are accepted where people gave no label. The first comes first."""
    screened: frozenset[int] = frozenset()
    """The annotators whom `qc accept` has checked for flags. Other people's labels wait for it."""
    flagged: frozenset[int] = frozenset()
    """The annotators whom the report flagged when `qc accept` last ran."""


@dataclass(frozen=True)
class OptOut:
    """A person declined a task. That takes back what they had said about its turns."""

    annotator: int
    turn: int
    """The task's turn, or WHOLE."""
    given_at: str
    as_judge: bool


@dataclass(frozen=True)
class Verdict:
    """A judge's answer to a dispute: a choice among the answers, their own labels, or a discard."""

    judge: int
    turn: int
    """The turn that was judged, or WHOLE."""
    given_at: str
    judged: Sequence[Label]
    """The annotators' labels that the judge had in view, oldest first."""
    chosen: int | None = None
    """The annotator whose answer the judge chose."""
    written: Sequence[Label] = ()

    @property
    def discards(self) -> bool:
        return self.chosen is None and not self.written


@dataclass(frozen=True)
class Inheritance:
    """What was decided elsewhere: in an imported dataset's study, or by an earlier release.

    It holds for as long as the annotators' answers are the ones from which it was decided.
    """

    answers: Sequence[Label]
    labels: Mapping[int, Label]
    """The accepted label of each turn."""
    reasons: Mapping[int, str]
    """By turn, why its label was accepted: by a rule of the vote, by a judge, and so on."""
    disputes: Mapping[int, Mapping[str, str]]
    """By turn and field, why it was disputed. Like `discarded`, this stands in for the vote only
    until `qc accept` has counted that here."""
    discarded: str
    rule: tuple[str, bool] | None
    """The voting rule and `any_wording` under which alone it holds. None if it holds under any."""
    decided_at: str = ""
    """When it was decided. The verdicts that were given before then are already part of it."""


@dataclass(frozen=True)
class Evidence:
    """Everything that people said about one dialogue. Each list is oldest first."""

    dialogue: Dialogue
    versions: Versions
    answers: Sequence[Label] = ()
    """Every label that an annotator gave, including those that they replaced later."""
    verdicts: Sequence[Verdict] = ()
    edits: Sequence[Label] = ()
    """The lead's edits. Each holds only what the lead entered: see `schemas.consensus.edits`."""
    corpus: Sequence[Label] = ()
    """Labels that were imported as a finished corpus."""
    drafts: Sequence[Label] = ()
    """The pre-tags of the runs that the policy accepts."""
    inheritance: Inheritance | None = None
    opt_outs: Sequence[OptOut] = ()
    without_consent: frozenset[int] = frozenset()
    simulated: frozenset[int] = frozenset()
    """The annotators who are not people."""
    still_labelling: frozenset[int] = frozenset()
    """The annotators who have an open task on the dialogue that they have not touched."""
    still_judging: Mapping[int, frozenset[int]] = field(default_factory=dict)
    """The judges who have an open task on the dialogue, by the turn that it is about."""
    discard_if_disputed: bool = False
    """Whether the lead chose to leave the dialogue out for as long as it has a dispute."""
    discarded: str = ""
    """The reason, if the dialogue came from a dataset that had discarded it."""

    def hears(self, person: int, policy: Policy) -> bool:
        """Tell whether a person's work counts: they are not excluded, and have not withdrawn."""
        return person not in policy.excluded and person not in self.without_consent

    def awaited_judges(self, turn: int, policy: Policy) -> set[int]:
        """Return the judges who have an open task on a turn. Others' verdicts wait for theirs."""
        judges = {*self.still_judging.get(turn, ()), *self.still_judging.get(WHOLE, ())}
        return {judge for judge in judges if self.hears(judge, policy)}

    def standing_labels(self, policy: Policy) -> list[Label]:
        """Return the annotators' labels that were not taken out, in all rounds, oldest first."""
        return [
            label
            for label in self.answers
            if self.hears(label.author, policy)
            and not self._opted_out(label.author, label.turn, label.given_at, as_judge=False)
        ]

    def standing_verdicts(self, policy: Policy) -> list[Verdict]:
        """Return the verdicts that were not taken out, oldest first."""
        return [
            verdict
            for verdict in self.verdicts
            if self.hears(verdict.judge, policy)
            and not self._opted_out(verdict.judge, verdict.turn, verdict.given_at, as_judge=True)
        ]

    def tracks(self, policy: Policy) -> dict[int, Track]:
        """Return each annotator's answer: their newest standing value for each field and turn."""
        return self.tracks_of(self.standing_labels(policy))

    def tracks_by_round(self, policy: Policy) -> list[Track]:
        """Return each annotator's standing answer in each of their rounds, by author and round."""
        rounds: dict[tuple[int, str], list[Label]] = {}
        for label in self.standing_labels(policy):
            rounds.setdefault((label.author, label.round or ""), []).append(label)
        return [Track.of(self.versions, self.dialogue, rounds[key]) for key in sorted(rounds)]

    def labels_by_round(self, policy: Policy) -> list[Label]:
        """Return each annotator's newest answer as one label for each round and turn."""
        return [x for track in self.tracks_by_round(policy) for x in track.whole_labels().values()]

    def every_label(self) -> list[Label]:
        """Return all the labels that an accepted value can come from."""
        written = [label for verdict in self.verdicts for label in verdict.written]
        inherited = self.inheritance.labels.values() if self.inheritance else ()
        return [*self.answers, *written, *self.edits, *self.corpus, *self.drafts, *inherited]

    def tracks_of(self, labels: Iterable[Label]) -> dict[int, Track]:
        return tracks_by_person(self.versions, self.dialogue, labels)

    def _opted_out(self, person: int, turn: int, given_at: str, *, as_judge: bool) -> bool:
        return any(
            (one.annotator, one.as_judge) == (person, as_judge)
            and (one.turn == turn or WHOLE in (one.turn, turn))
            and one.given_at > given_at
            for one in self.opt_outs
        )
