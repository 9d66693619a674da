"""The sources of a dialogue's labels, asked in turn. The first that speaks decides a field."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from schemas.consensus.edits import LeadEdits
from schemas.consensus.evidence import WHOLE, Evidence, Policy
from schemas.consensus.one_ledger import choose_ledgers, up_to_first_gap, with_concerns_of
from schemas.consensus.outcome import (
    CHOSEN,
    HELD_BACK,
    HUNG,
    IMPORTED,
    RUN,
    SET,
    WRITTEN,
    FieldOutcome,
    Outcome,
)
from schemas.consensus.verdicts import (
    Judgement,
    Judges,
    changed_places,
    raised_doubts,
    weigh_verdicts,
)
from schemas.consensus.votes import Proposal, count_votes, tied_groups, votes_needed
from schemas.fields import BeliefList, Field
from schemas.labels import Label
from schemas.rankings import ranking_faults
from schemas.tracks import Place, Track

Groups = Sequence[Sequence[Field]]
Source = Callable[[int, Groups], Iterator[Proposal]]
"""A function that proposes values, disputes or waits for a turn's groups of undecided fields."""


class Sources:
    """The sources of one dialogue's labels, each as tracks with the lead's edits laid over them."""

    def __init__(self, evidence: Evidence, policy: Policy) -> None:
        self._evidence, self._policy = evidence, policy
        self._scheme, self._warnings = evidence.versions.newest, list[str]()
        self._answers = evidence.tracks(policy)
        self.screened = self._answers.keys() <= policy.screened
        own_edits = [label for label in evidence.edits if evidence.hears(label.author, policy)]
        self.edits = LeadEdits(self._track(own_edits), own_edits)
        corpus, inherited = self._corpus_track(), self._inherited_track()
        counted = self._answers.values() if self.screened else ()
        self._renewed = self._renewed_places([*counted, corpus, self.edits.whole])

        self._lead = self._without_renewed(self.edits.whole)
        self._inherited, self._corpus = self._prepared(inherited), self._prepared(corpus)
        self._runs = [
            self._prepared(self._track([x for x in evidence.drafts if x.author == run]))
            for run in policy.runs
        ]
        self._voters = self._voting_tracks()
        weighed = weigh_verdicts(evidence, policy, self._answers) if self.screened else []
        self._lapsed = {place for one in weighed for place in one.lapsed}
        self._lapsed -= {place for one in weighed for place in one.places}
        self.judges = Judges(evidence, policy, list(map(self._prepared_verdict, weighed)))
        self._edits_alone = self.edits.alone()
        self._proposals: dict[Place, Proposal] = {}
        self._parted_ledgers: set[str] = set()

    def outcome(self) -> Outcome:
        """Ask the sources about each turn, and return what became of every field."""
        sources: list[Source] = [
            self._ask_lead,
            self.judges.proposals,
            self._ask_inheritance,
            self._ask_annotators,
            self._ask_corpus,
            self._ask_runs,
            self._ask_partial_edits,
        ]
        for turn in self._scheme.turns(self._evidence.dialogue):
            groups: Groups = tied_groups(self._scheme.fields_at(turn))
            for source in sources:
                for proposal in source(turn.number, groups):
                    self._note(turn.number, proposal)
                undecided = ([f for f in g if self._is_open(turn.number, f)] for g in groups)
                if not (groups := [group for group in undecided if group]):
                    break
        leaders, proposals = choose_ledgers(self._evidence, self._policy, self._proposals)
        turns: dict[int, dict[str, FieldOutcome]] = {}
        for (number, name), proposal in proposals.items():
            turns.setdefault(number, {})[name] = self._take(number, name, proposal, leaders)
        for own in turns.values():
            # A ranking that was put together from several sources may be impossible.
            values = {name: one.value for name, one in own.items()}
            for name, fault in ranking_faults(self._scheme.fields, values).items():
                own[name] = FieldOutcome("disputed", fault)
        self._warn_of_what_lapsed()
        return Outcome(self._with_votes(turns), warnings=tuple(self._warnings))

    # The sources, in their order.

    def _ask_lead(self, turn: int, groups: Groups) -> Iterator[Proposal]:
        return _say(self._lead, SET, turn, [[one] for group in groups for one in group])

    def _ask_inheritance(self, turn: int, groups: Groups) -> Iterator[Proposal]:
        if not (inheritance := self._evidence.inheritance):
            return
        if turn in inheritance.reasons:
            yield from _say(self._inherited, inheritance.reasons[turn], turn, groups)
        disputes = {} if self.screened else inheritance.disputes.get(turn, {})
        for one in (one for group in groups for one in group if one.name in disputes):
            if any(track.answers(turn, one.name) for track in self._voters):
                yield Proposal((one,), "disputed", disputes[one.name])

    def _ask_annotators(self, turn: int, groups: Groups) -> Iterator[Proposal]:
        evidence, policy = self._evidence, self._policy
        if not evidence.answers:
            return
        busy = any(evidence.hears(person, policy) for person in evidence.still_labelling)
        # A flag asks for someone to look at the turn, and the lead or a judge may have done so.
        earlier = (self._proposals.get((turn, one.name)) for one in self._scheme.fields)
        judged = any(one and one.reason in (CHOSEN, WRITTEN) for one in earlier)
        looked_at = judged or turn in self.edits.turns
        doubts = "" if looked_at else raised_doubts(self._voters, turn)
        doubted = policy.flagged - policy.trusted
        for proposal in count_votes(turn, groups, self._voters, policy):
            fields = proposal.fields
            if not self.screened or busy:
                yield Proposal(fields, "waiting", "unfinished" if busy else "new")
            elif doubts or proposal.state == "disputed":
                yield Proposal(fields, "disputed", self._why_disputed(turn, proposal, doubts))
            elif proposal.backers and all(track.author in doubted for track in proposal.backers):
                yield Proposal(fields, "waiting", "flagged")
            else:
                yield proposal
        for one in (one for group in groups for one in group):
            if (turn, one.name) not in self._proposals and (turn, one.name) in self._once_answered:
                cut_off = any(track.answers(turn, one.name) for track in self._answers.values())
                yield Proposal((one,), "waiting", "ledger" if cut_off else "taken_back")

    def _ask_corpus(self, turn: int, groups: Groups) -> Iterator[Proposal]:
        return _say(self._corpus, IMPORTED, turn, groups)

    def _ask_runs(self, turn: int, groups: Groups) -> Iterator[Proposal]:
        unlabelled = [
            group
            for group in groups
            if not any(t.answers(turn, one.name) for t in self._answers.values() for one in group)
            and not any(one.name in self._carried_by_others for one in group)
        ]
        for run in self._runs:
            yield from _say(run, RUN, turn, unlabelled)

    def _ask_partial_edits(self, turn: int, groups: Groups) -> Iterator[Proposal]:
        unlabelled = [
            [one]
            for group in groups
            for one in group
            if not any(track.answers(turn, one.name) for track in self._answers.values())
        ]
        return _say(self._edits_alone, SET, turn, unlabelled)

    # Preparing the tracks.

    def _track(self, labels: Sequence[Label]) -> Track:
        return Track.of(self._evidence.versions, self._evidence.dialogue, labels)

    def _prepared(self, track: Track) -> Track:
        return self.edits.lay_over(self._without_renewed(track))

    def _prepared_verdict(self, judgement: Judgement) -> Judgement:
        inheritance, places = self._evidence.inheritance, judgement.places
        if inheritance and judgement.verdict.given_at < inheritance.decided_at:
            places -= self._inherited.sources.keys()
        track = judgement.track and self._prepared(judgement.track)
        return replace(judgement, places=frozenset(places), track=track)

    def _corpus_track(self) -> Track:
        """Return the finished corpus's newest label of each turn, as a track.

        A file may also mark an annotator's label as accepted. That lasts while they stand by it.
        """
        answers = {label.id for label in self._evidence.answers}
        standing = {label.id for track in self._answers.values() for label in track.labels}
        newest = {label.turn: label for label in self._evidence.corpus}
        return self._track([x for x in newest.values() if x.id in standing or x.id not in answers])

    def _inherited_track(self) -> Track:
        """Return the inherited values whose answers, authors and verdicts have not changed."""
        evidence, policy, inheritance = self._evidence, self._policy, self._evidence.inheritance
        if not inheritance or inheritance.rule not in (None, (policy.rule, policy.any_wording)):
            return self._track([])
        # These labels were accepted whole, whatever their tasks had asked.
        labels = inheritance.labels.values()
        track = self._track([replace(x, origin=x.origin.but(asked=None)) for x in labels])
        then, now = evidence.tracks_of(inheritance.answers), self._answers
        turns = [turn.number for turn in self._scheme.turns(evidence.dialogue)]
        lapsed = changed_places(evidence, then, now, turns)
        lapsed |= changed_places(evidence, now, then, turns)
        judged, still_judged = (
            {turn for one in verdicts for turn in turns if one.turn in (turn, WHOLE)}
            for verdicts in (evidence.verdicts, evidence.standing_verdicts(policy))
        )
        for (turn, name), label in track.sources.items():
            by_judge = inheritance.reasons[turn] in (CHOSEN, WRITTEN)
            taken_back = by_judge and turn in judged - still_judged
            if taken_back or not evidence.hears(label.author, policy):
                lapsed.add((turn, name))
        return track.without(lapsed)

    def _renewed_places(self, tracks: Sequence[Track]) -> dict[Place, int]:
        """Return, for each place, the newest version of the scheme under which it has a value."""
        renewed: dict[Place, int] = {}
        for track in tracks if len(self._evidence.versions.all) > 1 else ():
            for place in (place for place in track.sources if not track.is_outdated(place)):
                renewed[place] = max(renewed.get(place, 0), track.version_of(place))
        return renewed

    def _replaced_places(self, track: Track) -> set[Place]:
        """Return the places where an outdated value has a successor under a later version."""
        return {
            place
            for place in track.sources.keys() & self._renewed.keys()
            if track.is_outdated(place) and track.version_of(place) < self._renewed[place]
        }

    def _without_renewed(self, track: Track) -> Track:
        return track.without(self._replaced_places(track))

    def _voting_tracks(self) -> list[Track]:
        """Return the annotators' answers as the vote counts them."""
        tracks = list(self._answers.values())
        if self._corpus.sources and self._answers.keys() & self._evidence.simulated:
            self._warnings.append("simulated labels do not replace those that came in a file")
            tracks = [track for track in tracks if track.author not in self._evidence.simulated]
        # Where a question was asked again, the old minority must not vote against the new answer.
        again = {place for track in tracks for place in self._replaced_places(track)}
        voters = []
        for track in tracks:
            old = {
                p for p in again & track.sources.keys() if track.version_of(p) < self._renewed[p]
            }
            voters.append(self.edits.lay_over(up_to_first_gap(track.without(old))))
        return voters

    # Keeping and reading the proposals.

    def _note(self, turn: int, proposal: Proposal) -> None:
        for one in proposal.fields:
            if self._is_open(turn, one):
                self._proposals[turn, one.name] = proposal

    def _is_open(self, turn: int, declared: Field) -> bool:
        known = self._proposals.get((turn, declared.name))
        return known is None or known.state == "waiting"

    @cached_property
    def _carried_by_others(self) -> set[str]:
        """The fields that carry over and that anyone but a run gave, at any turn of the dialogue.

        A run's values for them build on its own earlier ones, so they never join other people's.
        """
        tracks = [*self._answers.values(), self._corpus, self._inherited]
        carrying = {f.name for f in self._scheme.fields if f.carries or isinstance(f, BeliefList)}
        return carrying & {name for track in tracks for _, name in track.sources}

    @cached_property
    def _once_answered(self) -> set[Place]:
        return set(self._track(self._evidence.answers).sources)

    def _why_disputed(self, turn: int, proposal: Proposal, doubts: str) -> str:
        ledgers = (one.name for one in proposal.fields if isinstance(one, BeliefList))
        apart = {name for name in ledgers if self._ledgers_are_apart(turn, name)}
        # Ledgers that have parted stay apart. That is one dispute, not one for each turn.
        if apart and apart <= self._parted_ledgers and not doubts:
            return HELD_BACK
        self._parted_ledgers |= apart
        hung = any((turn, one.name) in self.judges.hung for one in proposal.fields)
        return HUNG if hung else doubts or proposal.reason

    def _ledgers_are_apart(self, turn: int, name: str) -> bool:
        """Tell whether too few voters share one ledger of that field, up to that turn."""
        voters = [track.beliefs[name] for track in self._voters if track.answers(turn, name)]
        support = max(
            sum(ours.same_concerns(theirs, turn, self._policy.any_wording) for theirs in voters)
            for ours in voters
        )
        return support < votes_needed(len(voters), self._policy)

    def _take(
        self, turn: int, name: str, proposal: Proposal, leaders: Mapping[str, Track]
    ) -> FieldOutcome:
        """Turn the winning proposal for one field into its outcome.

        `leaders` has the author of each field's published ledger. The value comes from one of them
        where they back it, so that few authors are mixed.
        """
        if proposal.state != "accepted":
            return FieldOutcome(proposal.state, proposal.reason)
        nearest = (name, *(one.name for one in proposal.fields), *leaders)
        preferred = (leaders[one] for one in nearest if one in leaders)
        track = next((one for one in preferred if one in proposal.backers), proposal.backers[0])
        value, label = track.value(turn, name), track.sources[turn, name]
        if (leader := leaders.get(name, track)) is not track:
            value = with_concerns_of(leader.beliefs[name], track.beliefs[name], turn)
        if edit := self.edits.part_in((turn, name), leader):
            return FieldOutcome("accepted", SET, value, edit.id)
        return FieldOutcome("accepted", proposal.reason, value, label.id)

    def _with_votes(
        self, turns: dict[int, dict[str, FieldOutcome]]
    ) -> dict[int, dict[str, FieldOutcome]]:
        if not self._answers:
            return turns
        published = replace(self._track([]), values=Outcome(turns).values())
        for turn, own in turns.items():
            for name, found in own.items():
                voters = [t for t in self._answers.values() if t.value(turn, name) is not None]
                gave = found.value is not None and sum(
                    published.agrees(t, turn, self._scheme.field(name), self._policy.any_wording)
                    for t in voters
                )
                own[name] = replace(found, gave=int(gave), answered=len(voters))
        return turns

    def _warn_of_what_lapsed(self) -> None:
        if self._lapsed:
            self._warnings.append("a label changed after its verdict, so the verdict has lapsed")
        for turn in self.edits.unused_turns():
            self._warnings.append(
                f"the lead's edit at turn {turn} is about a concern that no answer has any more"
            )


def _say(track: Track, reason: str, turn: int, groups: Groups) -> Iterator[Proposal]:
    """Propose the values of a source that has one track and no vote."""
    for group in groups if turn in track.values else ():
        if fields := tuple(one for one in group if track.answers(turn, one.name)):
            yield Proposal(fields, "accepted", reason, (track,))
