from hypothesis import given
from hypothesis import strategies as st

from annotate.pretag.taggers.replies import read_reply
from guidelines.builtin import BELIEFS
from schemas.beliefs import (
    BeliefChange,
    BeliefState,
    Concern,
    Stated,
    advance,
    change_from,
    fold,
    raise_concern,
)
from schemas.hashing import normalise
from schemas.persuasion import desire_by_rule

COST = raise_concern(1, "Too dear.")
TEXTS = st.lists(st.sampled_from(["Too dear.", " too  DEAR. ", "No time.", "Too far.", "", "."]))
IDS = st.lists(st.integers(0, 4), max_size=3)


def texts(beliefs):
    return [belief.text for belief in beliefs]


def test_a_concern_stays_until_resolved_and_a_positive_belief_lasts_one_turn():
    states = fold(
        {
            1: BeliefChange(raised=[COST], positive=["Fun."]).value(),
            3: None,
            4: BeliefChange(resolved=[COST.id], positive=["Cheap."]).value(),
        },
        4,
    )
    assert [texts(states[n].in_force) for n in (1, 2, 3, 4)] == [
        ["Fun.", "Too dear."],
        ["Too dear."],
        ["Too dear."],
        ["Cheap."],
    ]
    assert texts(states[4].resolved) == ["Too dear."]
    assert [desire_by_rule(states[n]) for n in range(5)] == [None, 0, -1, -1, 1]


def test_rewording_at_turn_one_reaches_turn_three():
    reworded = Concern(id=COST.id, text="The fee is high.")
    track = {1: BeliefChange(raised=[reworded]).value(), 3: {"resolved": [COST.id]}}
    assert texts(fold(track, 3)[3].resolved) == ["The fee is high."]


def test_a_snapshot_replaces_the_state_and_keeps_the_age_of_what_it_repeats():
    far = raise_concern(1, "Too far.")
    again = BeliefChange(snapshot=[Stated(text="too dear.", polarity="negative")])
    state = fold({1: BeliefChange(raised=[COST, far]).value(), 2: again.value()}, 2)[2]
    assert [(c.id, c.since_turn) for c in state.concerns] == [(COST.id, 1)]
    assert texts(state.resolved) == ["Too far."]


def test_a_snapshot_without_polarity_carries_nothing_over():
    states = fold({1: BeliefChange(snapshot=[Stated(text="unsure")]).value()}, 2)
    assert (texts(states[1].in_force), states[2]) == (["unsure"], BeliefState())


def test_a_concern_that_is_said_again_is_neither_doubled_nor_resolved():
    before = advance(BeliefState(), 1, BeliefChange(raised=[COST]).value())
    assert change_from(before, 2, [], ["TOO DEAR."], [COST.id]) == BeliefChange()


@given(
    st.lists(st.none() | st.tuples(TEXTS, TEXTS, IDS), min_size=1, max_size=8),
    st.lists(st.tuples(st.integers(0, 7), st.sampled_from(["reword", "unresolve", "add", "lose"]))),
)
def test_no_sequence_of_replies_or_edits_loses_an_unresolved_concern(replies, edits):
    track, state = {}, BeliefState()
    for turn, reply in enumerate(replies, 1):
        value, said = None, []
        if reply:  # None is a call that failed.
            positive, raised, picks = reply
            ids = [c.id for c in state.concerns] + ["invented"] * 5
            answer = {"positive": positive, "new_concerns": raised}
            try:
                value = read_reply(
                    BELIEFS, answer | {"resolved": [ids[p] for p in picks]}, state, turn
                )
                said = [normalise(text) for text in raised if text.strip(". ")]
            except ValueError:
                pass
        track[turn], state = value, advance(state, turn, value)
        assert set(said) <= {normalise(concern.text) for concern in state.concerns}

    for at, edit in edits:
        turn = at % len(replies) + 1
        change = BeliefChange.model_validate(track[turn] or {})
        update = {
            "reword": {"raised": tuple(Concern(id=c.id, text="Reworded.") for c in change.raised)},
            "unresolve": {"resolved": ()},
            "add": {"raised": (*change.raised, raise_concern(turn, "Added."))},
        }.get(edit)
        track[turn] = change.model_copy(update=update).value() if update else None

    states, expected = fold(track, len(replies)), set()
    for turn, value in track.items():
        change = BeliefChange.model_validate(value or {})
        expected = expected - set(change.resolved) | {concern.id for concern in change.raised}
        assert {concern.id for concern in states[turn].concerns} == expected
