from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from schemas.dialogue import Utterance
from schemas.identity import fingerprint, hashed_split, twin_groups
from tests.samples import EXAM, POOL, dialogue, lines


def are_twins(first, second):
    return len(set(twin_groups(map(fingerprint, [first, second.replace(id="b/2")])).values())) == 1


def test_case_spacing_and_a_greeting_do_not_hide_a_twin():
    shouted = dialogue([f" {text.upper()}\n" for text in EXAM[:4]], "support")
    greeted = shouted.replace(
        utterances=[Utterance(speaker="supporter", text="Hi"), *shouted.utterances]
    )
    assert are_twins(dialogue(EXAM, "support"), greeted)


@pytest.mark.parametrize(("background", "twins"), [("", False), ("A pool.", True)])
def test_one_exchange_is_enough_only_with_the_same_background(background, twins):
    whole = dialogue(POOL, background=background)
    assert are_twins(whole, dialogue(POOL[:2], background=background)) == twins


def test_dialogues_that_part_are_no_twins():
    assert not are_twins(dialogue(POOL), dialogue([*POOL[:5], "No."]))


@given(
    st.lists(
        st.tuples(st.text("ab", min_size=1, max_size=6), st.sampled_from(["", "x", "y"])),
        min_size=1,
        max_size=12,
    )
)
def test_groups_equal_those_of_comparing_every_pair(cases):
    linked = [[0] * len(cases) for _ in cases]
    for (i, (a, setting)), (j, (b, other)) in combinations(enumerate(cases), 2):
        enough = min(len(a), len(b)) >= 4 or setting == other != ""
        linked[i][j] = int(enough and (a.startswith(b) or b.startswith(a)))
    expected = connected_components(np.array(linked), directed=False)[1]
    made = [dialogue(list(t), name=f"c/{n}", background=b) for n, (t, b) in enumerate(cases)]
    found = list(twin_groups(map(fingerprint, made)).values())
    assert len(set(found)) == len(set(expected)) == len(set(zip(found, expected, strict=True)))


def test_hashed_splits_are_80_10_10():
    counts = Counter(hashed_split(fingerprint(dialogue(lines(n)))) for n in range(2000))
    assert [round(counts[name] / 200) for name in ("train", "validation", "test")] == [8, 1, 1]
