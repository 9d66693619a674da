"""Deciding one dialogue from its annotators' labels and its adjudicators' verdicts. No I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from annotate.studio.screens.matching import link_snapshot, match_concerns
from annotate.workspace.labels import Label
from qc.study.comparing import View, agree
from schemas.beliefs import BeliefChange, BeliefState, Concern, Stated, advance
from schemas.dialogue import Values
from schemas.fields import BeliefList, Field
from schemas.scheme import Scheme

RULES = {
    "single": "one annotator is enough, and of several more than half must agree",
    "majority": "at least two annotators, of whom more than half agree",
    "unanimous": "at least two annotators, who all agree",
}


@dataclass(frozen=True)
class Vote:
    label: Label
    view: View


Votes = Mapping[int, Vote]
"""By turn."""


@dataclass(frozen=True)
class Choice:
    """The values to accept for a turn, and for each field the label that it comes from."""

    values: Values
    sources: dict[str, Label]


@dataclass
class Outcome:
    chosen: dict[int, Choice] = field(default_factory=dict)
    disputed: dict[int, str] = field(default_factory=dict)
    """Turn to reason."""
    lacking: list[int] = field(default_factory=list)
    """Turns with too few labels for the rule, and those that a belief track cannot reach."""


def chains(scheme: Scheme) -> list[list[Field]]:
    """The fields in groups that follow from one another, and are therefore voted on as one."""
    groups: list[list[Field]] = []
    for own in scheme.fields:
        linked = [group for group in groups if any(f.name in own.after for f in group)]
        groups = [group for group in groups if group not in linked]
        groups.append([*(f for group in linked for f in group), own])
    return groups


def decide(
    scheme: Scheme, turns: Sequence[int], tracks: Sequence[Votes], verdicts: Votes, rule: str
) -> Outcome:
    """`tracks` has one entry for each annotator. A verdict overrules the votes on its turn."""
    outcome = Outcome()
    winners: dict[int, dict[str, Vote]] = {}
    for turn in turns:
        votes = [track[turn] for track in tracks if turn in track]
        if turn in verdicts:
            winners[turn] = {f.name: verdicts[turn] for f in scheme.fields}
        elif flags := _flags(votes):
            outcome.disputed[turn] = flags
        elif len(votes) < (1 if rule == "single" else 2):
            outcome.lacking.append(turn)
        elif isinstance(result := _count(scheme, votes, rule), str):
            outcome.disputed[turn] = result
        else:
            winners[turn] = result
    if scheme.carried:
        _follow_one_track(scheme, scheme.carried, turns, tracks, verdicts, winners, outcome)
    else:
        outcome.chosen = {turn: _choice(sources) for turn, sources in winners.items()}
    return outcome


def _flags(votes: Sequence[Vote]) -> str:
    contexts = [vote.label.context for vote in votes]
    flags = sorted({flag for context in contexts for flag in context.get("flags", ())})
    if flags:
        return f"flagged as {' and '.join(flags)}"
    return next((f"in doubt: {c['doubt']}" for c in contexts if c.get("doubt")), "")


def _count(scheme: Scheme, votes: Sequence[Vote], rule: str) -> dict[str, Vote] | str:
    """The winning vote for each field, or why there is none."""

    def support(vote: Vote, fields: Sequence[Field]) -> int:
        return sum(all(agree(f, vote.view, other.view) for f in fields) for other in votes)

    needed = len(votes) if rule == "unanimous" else len(votes) // 2 + 1
    # Best overall first, so that one author's label serves every chain where it can.
    ranked = sorted(votes, key=lambda vote: -sum(support(vote, c) for c in chains(scheme)))
    winners: dict[str, Vote] = {}
    split = []
    for chain in chains(scheme):
        if winner := next((vote for vote in ranked if support(vote, chain) >= needed), None):
            winners |= {f.name: winner for f in chain}
        else:
            split += [f.name for f in chain if any(support(v, [f]) < len(votes) for v in votes)]
    lack = "not unanimous" if rule == "unanimous" else "no majority"
    return f"{lack} on {', '.join(split)}" if split else winners


def _choice(sources: Mapping[str, Vote]) -> Choice:
    values = {name: vote.view.values.get(name) for name, vote in sources.items()}
    return Choice(values, {name: vote.label for name, vote in sources.items()})


def _follow_one_track(
    scheme: Scheme,
    carried: BeliefList,
    turns: Sequence[int],
    tracks: Sequence[Votes],
    verdicts: Votes,
    winners: Mapping[int, dict[str, Vote]],
    outcome: Outcome,
) -> None:
    """Take the beliefs from one author, from the first turn on without a gap.

    A verdict that departs from that track is applied to it as a correction, which carries over.
    Nothing is chosen while a turn is disputed, because its verdict may favour another track.
    """
    name = carried.name

    def reach(track: Votes) -> list[int]:
        ends = [t for t in turns if t in outcome.lacking or (t not in track and t not in verdicts)]
        return [turn for turn in turns if not ends or turn < ends[0]]

    def merit(track: Votes) -> tuple[int, ...]:
        won = [t for t in winners if t in track]
        backed = {t for t in won if agree(carried, track[t].view, winners[t][name].view)}
        picked = sum(t in track and track[t].label == v.label for t, v in verdicts.items())
        blind = any(vote.label.context.get("mode") == "blind" for vote in track.values())
        whole = sum(_wins(scheme, track[turn], winners[turn]) for turn in won)
        return len(reach(track)), len(backed & {*verdicts}), len(backed), picked, whole, blind

    track, state = max(tracks, key=merit), BeliefState()
    reached = reach(track)
    outcome.lacking = [t for t in turns if t not in reached and t not in outcome.disputed]
    for turn in reached:
        own, sources = track.get(turn), dict(winners.get(turn, {}))
        value = _still_valid(own.view.values.get(name), state) if own else None
        after = View({name: value}, state, advance(state, turn, value))
        if turn in verdicts and not (own and _same_beliefs(carried, verdicts[turn], after)):
            value = _corrected(value, state, verdicts[turn].view.state, turn)
        elif own and sources:
            if not agree(carried, after, sources[name].view):
                reason = "the beliefs of the track being accepted do not fit the others' here"
                outcome.disputed[turn] = reason
            same = _wins(scheme, own, sources)
            sources = dict.fromkeys(sources, own) if same else sources | {name: own}
        if sources:
            choice = _choice(sources)
            outcome.chosen[turn] = Choice(choice.values | {name: value}, choice.sources)
        state = advance(state, turn, value)
    if outcome.disputed:
        outcome.chosen = {}


def _wins(scheme: Scheme, vote: Vote, winners: Mapping[str, Vote]) -> bool:
    return all(agree(f, vote.view, winners[f.name].view) for f in scheme.fields)


def _same_beliefs(carried: BeliefList, verdict: Vote, ours: View) -> bool:
    """Whether a chosen answer says what the track says, if perhaps in other words."""
    theirs = verdict.view.state
    return (
        verdict.label.context.get("mode") != "adjudication"
        and agree(carried, verdict.view, ours)
        and len(theirs.concerns) == len(ours.state.concerns)
        and bool(theirs.positive) == bool(ours.state.positive)
    )


def _still_valid(value: Values | None, before: BeliefState) -> Values | None:
    """Without the resolutions of concerns that a verdict has already closed or removed."""
    still_open = {concern.id for concern in before.concerns}
    if not value or still_open >= {*value.get("resolved", ())}:
        return value
    return value | {"resolved": [key for key in value["resolved"] if key in still_open]}


def _corrected(value: Values | None, before: BeliefState, wanted: BeliefState, turn: int) -> Values:
    """A value in the track's own form that leads from `before` to the wanted beliefs."""
    own = BeliefChange.model_validate(value or {})
    if own.snapshot is not None:
        stated = [Stated(text=b.text, polarity=b.polarity) for b in wanted.in_force]
        return link_snapshot(stated, before, turn).value()
    earlier = [Concern(id=str(concern.id), text=concern.text) for concern in before.concerns]
    held = match_concerns([c.text for c in wanted.concerns], [*earlier, *own.raised], turn)
    old, kept = {concern.id for concern in earlier}, {concern.id for concern in held}
    return BeliefChange(
        positive=tuple(belief.text for belief in wanted.positive),
        raised=tuple(concern for concern in held if concern.id not in old),
        resolved=tuple(concern.id for concern in earlier if concern.id not in kept),
    ).value()
