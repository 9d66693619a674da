"""The vote of several runs on one dialogue, with a confidence for each value."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any, assert_never

from annotate.pretag.taggers.drafts import Draft
from qc.runs.drafts import DraftedDialogue
from qc.stats.closeness import TurnValues, closed_fields, closeness, turn_values_of
from schemas.consensus.votes import tied_groups
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.scheme import Scheme


def vote(scheme: Scheme, drafted: DraftedDialogue) -> list[Draft]:
    """Return the runs' combined drafts of a dialogue. In every tie, the run named first wins.

    Fields that are tied by `after` come together from the run that is closest to the others, so
    that they fit each other. Where they include beliefs, one run is taken for the whole dialogue.
    A value's confidence is how closely the runs agree with it, on average.
    """
    drafts = {turn: Draft(turn) for turn in drafted.turns}
    for group in tied_groups(scheme.fields):
        if any(field in group for field in scheme.belief_fields):
            every_turn = [drafted.at(turn) for turn in drafted.turns]
            # Turns that others lack come along unfinished, since they may raise a concern.
            for turn, view in drafted.tracks[_most_typical(group, every_turn)].items():
                own = {f.name: view.values[f.name] for f in group if f.name in view.values}
                drafts.setdefault(turn, Draft(turn)).values |= own
            continue
        for turn in drafted.turns:
            views = drafted.at(turn)
            if len(group) == 1:
                drafts[turn].values[group[0].name] = _voted(group[0], views)
            else:
                chosen = views[_most_typical(group, [views])].values
                drafts[turn].values |= {f.name: chosen.get(f.name) for f in group}
    for turn in drafted.turns:
        asked = scheme.fields_at(drafted.dialogue.turn(turn))
        drafts[turn].values = {f.name: drafts[turn].values.get(f.name) for f in asked}
    combined = turn_values_of(scheme, drafted.dialogue, {n: d.values for n, d in drafts.items()})
    for turn in drafted.turns:
        for field in closed_fields(scheme):
            each = (closeness(field, combined[turn], view) for view in drafted.at(turn))
            if len(known := [share for share in each if share is not None]) > 1:
                drafts[turn].confidence[field.name] = round(fmean(known), 4)
    return [draft for _, draft in sorted(drafts.items()) if draft.values]


def _voted(field: Field, views: Sequence[TurnValues]) -> Any:
    """Return the runs' joint value of one field at one turn. A run without a value abstains."""
    given = [view.values[field.name] for view in views if view.has(field)]
    typical = views[_most_typical([field], [views])].values.get(field.name)
    if not given:
        return typical
    match field:
        case Choice():
            return _commonest(given)
        case Choices():
            named = dict.fromkeys(option for value in given for option in value)
            chosen = [option for option in named if _commonest([option in v for v in given])]
            return chosen if chosen or [] in given else typical
        case Scale():
            return {item: _commonest([v.get(item) for v in given]) for item in field.items}
        case Sentence() | BeliefList() | Link():
            return typical
        case _:
            assert_never(field)


def _commonest(values: Sequence[Any]) -> Any:
    """Return the commonest value other than None, and of equally common ones the first."""
    counts = Counter(value for value in values if value is not None)
    return counts.most_common(1)[0][0] if counts else None


def _most_typical(fields: Sequence[Field], turns: Sequence[Sequence[TurnValues]]) -> int:
    """Return the position of the run whose values at these turns are closest to all the runs'.

    A run is also compared with itself, so one that has values beats one that has none.
    """

    def support(run: int) -> float:
        return round(
            sum(
                closeness(field, views[run], other) or 0.0
                for views in turns
                for field in fields
                for other in views
            ),
            9,
        )

    return max(range(len(turns[0])), key=support)
