"""Which verdicts still apply, and what the judges decided together."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase

from schemas.consensus.evidence import WHOLE, Evidence, Policy, Verdict
from schemas.consensus.outcome import CHOSEN, WRITTEN
from schemas.consensus.votes import Proposal, count_votes, tied_groups
from schemas.fields import BeliefList, Field
from schemas.hashing import digest
from schemas.tracks import Place, Track


def changed_places(
    evidence: Evidence, then: Mapping[int, Track], now: Mapping[int, Track], turns: Iterable[int]
) -> set[Place]:
    """Return the places among `turns` where someone in `then` no longer gives the same answer.

    Fields that are tied change together, and a change in a ledger reaches all of those turns.
    """
    scheme, changed = evidence.versions.newest, set[Place]()
    with_ledger = set[Place]()
    for turn in turns:
        for group in tied_groups(scheme.fields_at(evidence.dialogue.turn(turn))):
            places = {(turn, one.name) for one in group}
            if not all(_is_same(old, now.get(who), turn, group) for who, old in then.items()):
                changed |= places
            if any(isinstance(one, BeliefList) for one in group):
                with_ledger |= places
    for tied in tied_groups(scheme.fields) if changed & with_ledger else ():
        names = {one.name for one in tied}
        ledger = {place for place in with_ledger if place[1] in names}
        if ledger & changed:
            changed |= ledger
    return changed


def _is_same(old: Track, new: Track | None, turn: int, group: Sequence[Field]) -> bool:
    answered = [one for one in group if old.answers(turn, one.name)]
    if not answered:
        return True
    return (
        new is not None
        and raised_doubts([old], turn) == raised_doubts([new], turn)
        and all(new.answers(turn, one.name) and old.agrees(new, turn, one) for one in answered)
    )


def answers_mark(answers: Iterable[Track], turn: int) -> str:
    """Return a short text that changes whenever an answer at that turn does."""
    said = [
        [track.values[turn], [b.text for s in track.states_at(turn).values() for b in s.in_force]]
        for track in answers
        if turn in track.values
    ]
    return f"m{digest(said, 10)}"  # The letter keeps a spreadsheet from reading it as a number.


def lettered_answers(answers: Iterable[Track]) -> dict[str, Track]:
    """Give each answer the letter under which a judge's sheet shows it.

    An author keeps one letter through a dialogue, but not from one dialogue to the next.
    """
    shuffled = sorted(answers, key=lambda track: digest([track.dialogue.id, track.author]))
    letters = [*ascii_uppercase, *(f"Z{number}" for number in range(1, len(shuffled)))]
    return dict(zip(letters, shuffled, strict=False))


def raised_doubts(tracks: Iterable[Track], turn: int) -> str:
    """Return why a person must look at this turn whatever the votes are, or an empty text."""
    labels = [label for track in tracks if (label := track.newest_at(turn))]
    if flags := sorted({flag for label in labels for flag in label.origin.flags}):
        return f"flagged as {' and '.join(flags)}"
    unclear = any(label.answered.unclear for label in labels)
    return "an answer does not say which concern it means" if unclear else ""


@dataclass(frozen=True)
class Judgement:
    """One verdict, reduced to the places where the answers that it judged still stand."""

    verdict: Verdict
    places: frozenset[Place]
    track: Track | None
    """What the judge chose or wrote. None for a discard."""
    lapsed: frozenset[Place]
    """The places where an answer that it judged has changed or was taken out."""


def weigh_verdicts(evidence: Evidence, policy: Policy, now: Mapping[int, Track]) -> list[Judgement]:
    """Compare each standing verdict with the annotators' present answers, oldest verdict first."""
    scheme, dialogue, found = evidence.versions.newest, evidence.dialogue, []
    for verdict in evidence.standing_verdicts(policy):
        judged = evidence.tracks_of(verdict.judged)
        turns = [t.number for t in scheme.turns(dialogue) if verdict.turn in (WHOLE, t.number)]
        places = {(n, one.name) for n in turns for one in scheme.fields_at(dialogue.turn(n))}
        track = None
        if verdict.chosen is not None:
            # The judge saw the turns before this one too, but did not decide them.
            track = judged.get(verdict.chosen) or Track.of(evidence.versions, dialogue, ())
            track = replace(track, sources={p: x for p, x in track.sources.items() if p in places})
        elif verdict.written:
            track = Track.of(evidence.versions, dialogue, verdict.written)
        changed = changed_places(evidence, judged, now, turns)
        if track:
            places &= track.sources.keys()
        lapsed = frozenset(places if changed and not track else places & changed)
        found.append(Judgement(verdict, frozenset(places - lapsed), track, lapsed))
    return found


def judges_to_hear(
    evidence: Evidence, policy: Policy, weighed: Iterable[Judgement], turn: int
) -> set[int]:
    """Return the judges for whom the verdicts on a turn wait, if it has any verdict."""
    heard = {one.verdict.judge for one in weighed if any(n == turn for n, _ in one.places)}
    return evidence.awaited_judges(turn, policy) - heard if heard else set()


class Judges:
    """Works out what most of a dialogue's judges decided, for each field of each turn.

    If a judge has decided that field more than once, their newest verdict counts.
    """

    def __init__(self, evidence: Evidence, policy: Policy, weighed: Sequence[Judgement]) -> None:
        self._evidence, self._policy = evidence, policy
        self._said: dict[Place, dict[int, Judgement]] = {}
        for judgement in weighed:
            for place in judgement.places:
                self._said.setdefault(place, {})[judgement.verdict.judge] = judgement
        self.hung: set[Place] = set()
        """The places where the judges have no majority."""
        self.discarded_at: int | None = None
        """The turn, or WHOLE, at which most judges discarded the dialogue."""

    def proposals(self, turn: int, groups: Sequence[Sequence[Field]]) -> Iterator[Proposal]:
        """Give the verdict on each group of fields where all judges are done and most agree."""
        for group in groups:
            said = {
                judge: one
                for declared in group
                for judge, one in self._said.get((turn, declared.name), {}).items()
            }
            if not said or self._evidence.awaited_judges(turn, self._policy) - said.keys():
                continue
            written = {one.track: one.verdict for one in said.values() if one.track}
            discards = [one.verdict for one in said.values() if one.track is None]
            if 2 * len(discards) > len(said):
                self.discarded_at = self.discarded_at or discards[0].turn
                continue
            for proposal in count_votes(turn, [group], list(written), Policy()):
                if proposal.state == "accepted" and 2 * len(proposal.backers) > len(said):
                    wrote = written[proposal.backers[0]].written
                    yield replace(proposal, reason=WRITTEN if wrote else CHOSEN)
                else:
                    self.hung.update((turn, declared.name) for declared in proposal.fields)
