import random

import numpy as np
import pytest
from scipy.stats import bootstrap
from sklearn.metrics import f1_score

from infer.persuasion.labels import STRATEGIES, likeliest, votes
from infer.persuasion.scores import TurnScorer
from infer.persuasion.situations import Gold

NAMES = list(STRATEGIES.values())


def study(seed, dialogues=60):
    dice = random.Random(seed)
    ids = [f"d{n:02}" for n in range(dialogues) for _ in range(dice.randint(1, 6))]
    golds = [Gold(dice.choice([-1, 0, 0, 1]), None, tuple(dice.sample(NAMES, 2))) for _ in ids]
    return dice, ids, golds


@pytest.mark.parametrize("seed", range(3))
def test_macro_f1_agrees_with_scikit_learn(seed):
    dice, ids, golds = study(seed)
    scorer = TurnScorer(ids, golds)
    desires = [dice.choice([-1, 0, 1, None]) for _ in ids]
    said = [9 if desire is None else desire for desire in desires]
    expected = f1_score([g.desire for g in golds], said, labels=[-1, 0, 1], average="macro")
    assert scorer.macro_f1("desire", [desires]).value == pytest.approx(expected, abs=1e-6)
    strategies = [dice.choice(NAMES) for _ in ids]
    truth = [[name in gold.strategy for name in NAMES] for gold in golds]
    expected = f1_score(truth, [[n == s for n in NAMES] for s in strategies], average="macro")
    assert scorer.macro_f1("strategy", [strategies]).value == pytest.approx(expected, abs=1e-6)


def test_the_interval_agrees_with_scipys_bootstrap_of_dialogues():
    dice, ids, golds = study(0)
    knows = {name: dice.random() < 0.6 for name in ids}
    said = [gold.desire if knows[name] else None for name, gold in zip(ids, golds, strict=True)]
    sizes = np.array([ids.count(name) for name in knows])
    expected = bootstrap(
        (sizes * list(knows.values()), sizes),
        lambda right, size, axis: right.sum(axis) / size.sum(axis),
        paired=True,
        method="percentile",
        rng=0,
    )
    score = TurnScorer(ids, golds).accuracy("desire", [said])
    assert score.ci95 == pytest.approx(list(expected.confidence_interval), abs=0.015)
    low, high = (score - score).ci95
    assert -0.06 < low < 0 < high < 0.06  # Agreeing on 60 dialogues is no certainty.


def test_a_constant_guess_wins_accuracy_but_not_the_macro_score():
    golds = [Gold(None, None, (NAMES[0], name)) for name in NAMES[1:]] + [Gold(None, None, ())]
    scorer = TurnScorer(list("aabbccddd"), golds)
    constant, informed = [[NAMES[0]] * 9], [[*NAMES[1:5], *[NAMES[1]] * 5]]
    assert scorer.turns("strategy") == 8
    assert scorer.accuracy("strategy", constant).value == 1
    assert scorer.accuracy("strategy", informed).value == 0.5
    assert scorer.macro_f1("strategy", constant).value == pytest.approx(1 / 9, abs=1e-6)
    assert scorer.macro_f1("strategy", informed).value > 0.3
    assert scorer.accuracy("desire", [[0] * 9]).value is None


def test_ties_go_by_the_papers_order_of_letters():
    assert likeliest(votes("strategy", ["Task Inquiry", "Logical Appeal"])) == "Logical Appeal"
    assert votes("desire", []) == dict.fromkeys([-1, 0, 1], 1 / 3)
