import numpy as np
import pytest
from scipy.stats import ttest_1samp

from qc.stats.alt_test import alt_test


def duels(seed, model_right, items=80, copies=1):
    random = np.random.default_rng(seed)
    own, model = random.random(items) < 0.8, random.random(items) < model_right
    return [(f"d{n}", float(own[n]), float(model[n])) for n in range(items)] * copies


def test_with_one_item_a_dialogue_it_is_the_authors_t_test():
    data = {name: duels(seed, 0.8) for seed, name in enumerate("abc")}
    result = alt_test(data, 0.2)
    for name, own in data.items():
        leads = [int(a >= m) - int(m >= a) for _, a, m in own]
        expected = ttest_1samp(leads, 0.2, alternative="less").pvalue
        assert result.p_values[name] == pytest.approx(expected)
    assert result.passed


def test_a_poor_model_fails():
    result = alt_test({name: duels(seed, 0.4) for seed, name in enumerate("abc")}, 0.2)
    assert (result.passed, result.winning_rate) == (False, 0)
    assert result.advantage_probability == pytest.approx(0.52, abs=0.08)


def test_turns_of_one_dialogue_add_no_evidence_if_they_are_alike():
    once, often = (alt_test({n: duels(0, 0.8, copies=c) for n in "ab"}, 0.1) for c in (1, 5))
    assert often.p_values == pytest.approx(once.p_values)


def test_it_says_what_data_it_lacks():
    result = alt_test({"a": duels(0, 0.8), "b": duels(1, 0.8, items=12)}, 0.1)
    assert result.passed is None
    assert "30 blind turns" in result.lacks
    assert "80 and 12" in result.lacks
