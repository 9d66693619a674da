import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from qc.stats.sign_flips import holm, lead, least_dialogues


def of(*dialogues):
    """From each dialogue's list of scores."""
    names = [f"d{n}" for n, scores in enumerate(dialogues) for _ in scores]
    return lead(names, [score for scores in dialogues for score in scores])


def test_darwins_maize_gives_fishers_result():
    """Fisher, The Design of Experiments, section 21: 1,726 of 32,768 flips are as extreme."""
    eighths = [49, -67, 8, 16, 6, 23, 28, 41, 14, 29, 56, 24, 75, 60, -48]
    assert of(*([d / 100] for d in eighths)).p == 1726 / 32768


@pytest.mark.parametrize(("wins", "losses"), [(9, 1), (5, 5), (3, 10), (28, 14)])
def test_one_turn_a_dialogue_gives_the_sign_test(wins, losses):
    found = of(*[[1]] * wins, *[[-1]] * losses, [0], [0])
    assert found.p == pytest.approx(stats.binomtest(wins, wins + losses).pvalue, abs=0.003)
    assert found.difference.value == pytest.approx((wins - losses) / (wins + losses + 2))


def test_many_turns_of_few_dialogues_prove_nothing():
    found = of(*[[1] * 100] * 3)
    assert (found.p, found.difference.value, found.difference.ci95) == (0.25, 1, None)


def test_a_clean_sweep_or_nothing_but_ties_is_no_certainty():
    unseen = 1 - stats.binomtest(8, 8).proportion_ci().low
    assert of(*[[1, 1]] * 8).difference.ci95 == pytest.approx((1 - 2 * unseen, 1))
    assert of(*[[0, 0]] * 8).difference.ci95 == pytest.approx((-unseen, unseen))


@pytest.mark.parametrize("tests", [1, 3, 5])
def test_the_fewest_dialogues_that_can_settle_anything(tests):
    least = least_dialogues(tests)
    assert tests * of(*[[1]] * least).p < 0.05 <= tests * of(*[[1]] * (least - 1)).p


@settings(max_examples=60)
@given(
    st.lists(
        st.lists(st.sampled_from([-1, -1 / 3, 0, 1 / 3, 1, 1, 1]), min_size=1, max_size=4),
        min_size=6,
        max_size=9,
    )
)
def test_p_is_scipys_and_agrees_with_the_interval(dialogues):
    found, mirrored = of(*dialogues), of(*([-s for s in scores] for scores in dialogues))
    thirds = [round(3 * sum(scores)) for scores in dialogues]
    expected = stats.permutation_test([thirds], np.sum, permutation_type="samples").pvalue
    low, high = found.difference.ci95
    assert found.p == pytest.approx(expected) == mirrored.p
    assert (found.p < 0.05) == (low > 0 or high < 0)
    assert low - 1e-9 <= found.difference.value <= high + 1e-9
    assert mirrored.difference.ci95 == pytest.approx((-high, -low))


def test_it_holds_its_level_where_a_test_of_turns_does_not():
    chance, ours, naive = np.random.default_rng(0), [], []
    for _ in range(400):
        leanings = chance.choice([0.15, 0.85], 10)
        dialogues = [2 * chance.binomial(1, p, chance.integers(3, 12)) - 1 for p in leanings]
        turns = np.concatenate(dialogues)
        ours.append(of(*dialogues).p < 0.05)
        naive.append(stats.binomtest(int((turns > 0).sum()), len(turns)).pvalue < 0.05)
    assert np.mean(ours) < 0.07
    assert np.mean(naive) > 0.25


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]
