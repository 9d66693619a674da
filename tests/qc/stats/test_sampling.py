from dataclasses import replace

import numpy as np
import pytest

from qc.stats.sample_means import Sample, difference, fit, overall_chances
from schemas.estimates import Estimate


def corpus(seed, size=400, skill=0.85):
    """Turns, people's totals and a model's, which says yes too often."""
    random = np.random.default_rng(seed)
    turns = random.integers(2, 15, size)
    people = random.binomial(turns, random.beta(1, 2, size))
    model = random.binomial(people, skill) + random.binomial(turns - people, 1.1 - skill)
    return turns.astype(float), people.astype(float), model.astype(float)


def sample_of(turns, people, model, drawn, chance):
    chance = np.broadcast_to(chance, len(turns))[drawn]
    mean = model.sum() / turns.sum()
    spread = np.mean((model - mean * turns) ** 2)
    return Sample(mean, spread, chance, *(x[drawn] for x in (turns, turns, people, model)))


def test_the_estimate_and_its_error_are_those_of_refitting_without_each_dialogue():
    turns, people, model = corpus(0)

    def by_hand(at):
        m, y, f = turns[at], people[at], model[at]
        y_left, f_left = y - m * y.sum() / m.sum(), f - m * f.sum() / m.sum()
        due = len(at) * np.mean((model - turns * model.sum() / turns.sum()) ** 2)
        slope = np.clip(y_left @ f_left / max(f_left @ f_left, due), 0, 1)
        return slope * model.sum() / turns.sum() + (y - slope * f).sum() / m.sum()

    drawn = np.arange(30)
    found = fit(sample_of(turns, people, model, drawn, 30 / 400))
    jackknife = 29 * np.var([by_hand(np.delete(drawn, n)) for n in drawn])
    unseen = (found.weight / turns[drawn].sum()) ** 2
    assert found.value == pytest.approx(by_hand(drawn))
    assert found.variance == pytest.approx((jackknife + unseen) * (1 - 30 / 400))


@pytest.mark.parametrize(("skill", "most_width"), [(0.95, 0.65), (0.55, 1.03)])
def test_intervals_hold_with_a_good_model_and_with_a_useless_one(skill, most_width):
    turns, people, model = corpus(1, skill=skill)
    random, truth, held, widths = np.random.default_rng(0), people.sum() / turns.sum(), [], []
    for _ in range(400):
        sample = sample_of(turns, people, model, random.choice(400, 30, replace=False), 30 / 400)
        ours, alone = (fit(sample, use_model=use).estimate().ci95 for use in (True, False))
        held.append(ours[0] <= truth <= ours[1])
        widths.append(np.ptp(ours) / np.ptp(alone))
    assert 0.92 <= np.mean(held) <= 0.98
    assert np.mean(widths) < most_width


def test_intervals_hold_where_a_good_model_fails_on_a_few_whole_dialogues():
    random = np.random.default_rng(0)
    turns = np.full(400, 12.0)
    people = random.binomial(12, 0.1, 400).astype(float)
    model, held = np.where(np.arange(400) % 20, people, turns), []
    for _ in range(200):
        found = fit(sample_of(turns, people, model, random.choice(400, 30, replace=False), 0.075))
        low, high = found.estimate().ci95
        held.append(low <= people.sum() / turns.sum() <= high)
    assert np.mean(held) >= 0.92


def test_unequal_chances_are_weighed_back():
    turns, people, model = corpus(2)
    chance = np.where(people / turns > 0.5, 0.4, 0.08)
    random, truth, held = np.random.default_rng(0), people.sum() / turns.sum(), []
    for _ in range(300):
        found = fit(sample_of(turns, people, model, random.random(400) < chance, chance)).estimate()
        held.append(found.ci95[0] <= truth <= found.ci95[1])
    assert 0.92 <= np.mean(held) <= 0.98


def test_only_a_wholly_checked_corpus_is_known_exactly():
    turns, people, _ = corpus(3, size=40)
    whole = sample_of(turns, people, people, np.arange(40), 1.0)
    assert fit(whole).estimate().ci95 == pytest.approx([people.sum() / turns.sum()] * 2)
    faultless = sample_of(turns, people, people, np.arange(20), 0.5)
    half_the_turns = replace(whole, turns=2 * turns)
    for sample in (faultless, half_the_turns):
        assert np.ptp(fit(sample).estimate().ci95) > 0.005


def test_a_label_that_nobody_gave_is_not_ruled_out():
    turns, _, model = corpus(4)
    found = fit(sample_of(turns, 0 * turns, model, np.arange(30), 30 / 400))
    assert (found.value, found.rare, found.weight) == (0, True, 0)
    assert found.estimate().ci95[1] > 0.025


def test_a_planned_sample_gives_the_width():
    turns, people, model = corpus(5, size=2000)
    random = np.random.default_rng(0)

    def drawn(size):
        return fit(
            sample_of(turns, people, model, random.choice(2000, size, replace=False), size / 2000)
        )

    planned = round(np.mean([50 * drawn(50).growth_for(0.04) for _ in range(20)]))
    widths = [np.ptp(drawn(planned).estimate().ci95) for _ in range(20)]
    assert np.mean(widths) == pytest.approx(0.04, rel=0.1)


def test_a_difference_matches_newcombes_example():
    """56 of 70 against 48 of 80, by his method 10."""
    found = difference(Estimate(0.8, 0, (0.6918, 0.8770)), Estimate(0.6, 0, (0.4905, 0.7004)))
    assert found.ci95 == pytest.approx((0.0524, 0.3339), abs=2e-4)


def test_chances_add_up_over_draws():
    old, new = set("abcdefghij"), set("klmnopqrst")
    grown = overall_chances([(old, set("ab")), (old - set("ab"), set("cde"))])
    assert grown == pytest.approx(dict.fromkeys("abcde", 0.5))
    apart = overall_chances([(old, set("ab")), (new, set("klmno"))])
    assert (apart["a"], apart["k"]) == pytest.approx((0.2, 0.5))
    later = overall_chances([(old, set("ab")), (old - set("ab") | new, set("ckl"))])
    assert (later["a"], later["c"], later["k"]) == pytest.approx((1 / 3, 1 / 3, 1 / 6))
