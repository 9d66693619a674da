from itertools import combinations

import krippendorff
import numpy as np
import pytest

from qc.stats.agreement import measure
from qc.stats.peers import Panel
from qc.stats.raters import pairs_of, rater_agreements
from qc.stats.ratings import code_ratings


def study(seed, raters, each, guesser=None, items=300):
    random = np.random.default_rng(seed)
    return [
        (f"d{n // 3}", n, f"r{r}", truth if r != guesser and random.random() < 0.85 else guess)
        for n, truth in enumerate(random.integers(4, size=items))
        for r, guess in zip(
            random.permutation(raters)[:each], random.integers(4, size=each), strict=True
        )
    ]


@pytest.mark.parametrize(("raters", "each"), [(3, 3), (8, 2), (30, 6)])
def test_a_guesser_stands_out_however_the_items_are_shared(raters, each):
    found = rater_agreements([code_ratings(study(0, raters, each, guesser=1), range(4))])
    assert min(found, key=lambda name: found[name].own.value) == "r1"
    assert abs(found["r1"].own.value) < 0.2


def test_agreement_with_the_others_equals_a_count_of_every_pair():
    records = [r for n, r in enumerate(study(1, 5, 4, items=30)) if n % 3]
    ratings = code_ratings(records, range(4), ordered=True)
    found = rater_agreements([ratings], "interval", poor={"r3"})["r0"]
    labels = np.array([record[3] for record in records])
    expected = np.mean(np.subtract.outer(labels, labels) ** 2)
    by_item = {}
    for a, b in combinations(records, 2):
        if a[1] == b[1] and "r0" in (a[2], b[2]) and "r3" not in (a[2], b[2]):
            by_item.setdefault(a[1], []).append((a[3] - b[3]) ** 2)
    observed = np.mean([np.mean(gaps) for gaps in by_item.values()])
    assert found.own.value == pytest.approx(1 - observed / expected)


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
@pytest.mark.parametrize("name", ["r0", "r1"])
def test_both_alphas_are_those_of_the_krippendorff_package(level, name):
    records = study(3, 6, 4, guesser=1, items=60)
    panel = Panel([code_ratings(records, range(4), ordered=True)], level)
    found = panel.alphas(name, panel.members({"r1"}))
    grid = np.full((6, 60), np.nan)
    for _, item, rater, label in records:
        grid[int(rater[1]), item] = label
    grid = grid[:, ~np.isnan(grid[int(name[1])])]
    own, peers = grid[int(name[1])], np.delete(grid, [1, int(name[1])], axis=0)
    pairs = np.array([np.tile(own, len(peers)), peers.ravel()])
    expected = [krippendorff.alpha(each, level_of_measurement=level) for each in (pairs, peers)]
    assert [found.with_peers, found.among_peers] == pytest.approx(expected)
    assert found.items == len(own)


def test_a_pair_is_measured_as_if_the_others_were_not_there():
    ratings = code_ratings(study(2, 3, 3), range(4))
    pair, alone = pairs_of(ratings)[0], measure(ratings.without({"r2"}))
    assert (pair.percent, pair.gwet_ac1, pair.cohen_kappa) == (
        alone.percent,
        alone.gwet_ac1,
        alone.cohen_kappa,
    )
