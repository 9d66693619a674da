"""Every number in a table's verdict and methods, computed again from the raw ratings."""

import re
from importlib.metadata import version
from itertools import combinations

import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import qc

NUMBER = r"(?<![\w.])-?\d+(?:[,.]\d+)*%?"


def drawn(kind, seed):
    """Ratings of items that have from one to five raters each."""
    chance, rows = np.random.default_rng(seed), []
    shares = [0.88, 0.04, 0.04, 0.04] if kind == "skewed" else [0.35, 0.3, 0.25, 0.1]
    for item, truth in enumerate(chance.choice(list("abcd"), 500, p=shares)):
        for rater in chance.choice(list("vwxyz"), chance.choice([1, 2, 2, 5]), replace=False):
            label = chance.choice(list("abcd")) if chance.random() < 0.07 else truth
            if kind == "confused" and truth in "ab":
                label = chance.choice(list("ab"))
            if kind == "broken":
                label = "e" if chance.random() < 0.05 else label
            rows.append((f"i{item}", rater, label))
    return pd.DataFrame(rows, columns=["item", "annotator", "label"])


def alpha(counts):
    return krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")


def percent(counts):
    size = counts.sum(axis=1)
    return ((counts * (counts - 1)).sum(axis=1) / (size * (size - 1))).mean()


def corrected(counts, chance_of):
    chance = chance_of((counts / counts.sum(axis=1, keepdims=True)).mean(axis=0))
    return (percent(counts) - chance) / (1 - chance)


def kappa(counts):
    return corrected(counts, lambda p: p @ p)


def ac1(counts):
    return corrected(counts, lambda p: p @ (1 - p) / (len(p) - 1))


def interval(statistic, counts):
    """A value with its jackknife interval, which is close to the report's analytic one."""
    rows, times = np.unique(counts, axis=0, return_counts=True)
    places = [np.flatnonzero((counts == row).all(axis=1))[0] for row in rows]
    rest = np.repeat([statistic(np.delete(counts, n, axis=0)) for n in places], times)
    half = stats.t.ppf(0.975, len(rest) - 1) * np.sqrt((len(rest) - 1) * rest.var())
    value = statistic(counts)
    return [f"{value:.2f}", value - half, min(value + half, 1)]


def expected_numbers(table):
    """Each sentence that may hold numbers, by a pattern, with the numbers that it must hold."""
    every = pd.crosstab(table.item, table.label)
    shared = every[every.sum(axis=1) > 1]
    counts, uses = shared.to_numpy(), shared.sum()
    whole = {each: interval(each, counts) for each in (alpha, ac1, kappa)}
    alone = {x: np.column_stack([shared[x], shared.sum(axis=1) - shared[x]]) for x in shared}
    differing = sum((shared[a] * shared[b]).sum() for a, b in combinations(shared, 2))
    swaps = shared["a"] * shared["b"]
    mix_up = [f"{swaps.sum():,}", f"{differing:,}", f"{(swaps > 0).sum():,}"]
    lowest, second, *_, highest = sorted(alone, key=lambda label: alpha(alone[label]))
    ends = [f"{alpha(alone[label]):.2f}" for label in (lowest, highest)]
    weakest = [*interval(alpha, alone[lowest]), *interval(alpha, alone[second])]
    return {
        r": label \(alpha": [*whole[alpha], whole[kappa][0], whole[ac1][0]],
        "bar of": ["0.667"],
        f"(chance|bar) on “{lowest}” [^“]*$": weakest[:3],
        f"(chance|bar) on “{lowest}” .* and “{second}” [^“]*$": weakest,
        "mix up “a” and “b”": mix_up,
        "AC1 is .* because .* “a”": [
            whole[ac1][0],
            whole[kappa][0],
            f"{uses['a'] / uses.sum():.0%}",
        ],
        "annotators rated": [str(table.annotator.nunique()), str(len(every)), str(len(shared))],
        "On those items": [f"{percent(counts):.0%}", *whole[ac1], *whole[kappa], *whole[alpha]],
        f"ranged from .* “{lowest}” to .* “{highest}”": ends,
        "Brackets give": ["95%"],
        "confirmed with": [version("krippendorff")],
    }


@pytest.mark.parametrize(
    ("kind", "finding"),
    [
        ("sound", "Reliable"),
        ("confused", "mix up “a” and “b”"),
        ("broken", "near chance on “e”"),
        ("skewed", "because"),
    ],
)
def test_every_number_is_that_of_the_raw_table(kind, finding):
    table = drawn(kind, seed=3)
    report, expected = qc.report(table), expected_numbers(table)
    text = " ".join([*report.verdict, report.methods])
    assert finding in text
    for sentence in re.split(r"(?<=\.) (?=[A-Z])", text):
        if found := re.findall(NUMBER, sentence):
            matching = [own for pattern, own in expected.items() if re.search(pattern, sentence)]
            assert len(matching) == 1, f"Nothing recomputes: {sentence}"
            for ours, theirs in zip(found, matching[0], strict=True):
                if isinstance(theirs, str):
                    assert ours == theirs, sentence
                else:
                    assert float(ours) == pytest.approx(theirs, abs=0.008), sentence


def test_singly_rated_items_move_the_published_kappa_and_no_figure_that_is_shown():
    pairs = [(n, who, "ab"[(n + (who == "y" and n < 9)) % 2]) for n in range(60) for who in "xy"]
    singles = [(n, "x", "a") for n in range(60, 900)]
    columns = ["item", "annotator", "label"]
    report, shared = (qc.report(pd.DataFrame(r, columns=columns)) for r in (pairs + singles, pairs))
    field = report.fields["label"]
    assert field.fleiss_kappa.value < 0
    assert field.on_shared_items["fleiss_kappa"] == shared.fields["label"].fleiss_kappa
    assert (
        report.methods.partition("On those")[2][:150]
        == shared.methods.partition("On those")[2][:150]
    )
    assert "kappa 0.70, AC1 0.70" in report.verdict[1]
    assert "because" not in " ".join(report.verdict)
