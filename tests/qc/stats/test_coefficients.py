"""The coefficients against published figures, reference values and another library."""

import json
from dataclasses import asdict

import krippendorff
import numpy as np
import pandas as pd
import pytest

from qc.ratings.frames import agreement
from qc.stats import distances
from qc.stats.agreement import measure, measure_scale
from qc.stats.coefficients import TITLES
from qc.stats.krippendorff_check import confirm_alpha
from qc.stats.ratings import code_ratings, code_sets
from schemas.errors import InputError

N = None


def measured(rows, categories=None):
    frame = pd.DataFrame(rows, dtype=object).add_prefix("rater ")
    return agreement(frame, categories=categories).fields["label"]


def near(value, digits=6):
    return pytest.approx(value, abs=0.6 * 10**-digits)


def test_every_reference_case(corpora):
    path = corpora.parent / "facts" / "agreement_cases.json"
    if not path.exists():
        pytest.skip("agreement_cases.json is not beside the corpora")
    cases = json.loads(path.read_text())
    assert len(cases) >= 11
    for case in cases:
        found = measured(case["ratings"], case["categories"])
        assert (found.items, found.shared_items) == (
            case["n_items_rated"],
            case["n_items_pairable"],
        )
        for name, expected in case["expected"].items():
            ours = asdict(found.coefficient(name))
            # Gwet's intervals are inflated by single ratings, and have no width without spread.
            if (found.items > found.shared_items and "alpha" not in name) or expected["se"] == 0:
                expected.pop("ci95")
            for key, value in expected.items():
                assert ours[key] == pytest.approx(value, abs=1e-9), (case["name"], name, key)


def test_the_figures_that_gwet_and_krippendorff_publish():
    found = measured(
        [
            *([1, 1, N, 1], [2, 2, 3, 2], [3, 3, 3, 3], [3, 3, 3, 3], [2, 2, 2, 2], [1, 2, 3, 4]),
            *([4, 4, 4, 4], [1, 1, 2, 1], [2, 2, 2, 2], [N, 5, 5, 5], [N, N, 1, 1], [N, N, 3, N]),
        ]
    )
    for name, published in {
        "percent": (0.81818, 0.12561),
        "gwet_ac1": (0.77544, 0.14295),
        "fleiss_kappa": (0.76117, 0.15302),
        "conger_kappa": (0.76282, 0.14917),
        "brennan_prediger": (0.77273, 0.14472),
        "krippendorff_alpha_nominal": (0.74342, 0.14548),
    }.items():
        assert (found.coefficient(name).value, found.coefficient(name).se) == near(published, 5)
    assert found.krippendorff_alpha_ordinal.value == near(0.815, 3)
    assert found.krippendorff_alpha_interval.value == near(0.849, 3)


def test_one_label_for_everything_leaves_kappa_undefined_and_says_why():
    found = measured([[2, 2]] * 3, [1, 2, 3])
    assert found.percent.value == found.gwet_ac1.value == found.brennan_prediger.value == 1
    for name in ("fleiss_kappa", "cohen_kappa", "conger_kappa", "krippendorff_alpha_ordinal"):
        assert found.coefficient(name).value is None
        assert "0/0" in found.coefficient(name).why
    assert "--categories" in measured([[2, 2]] * 3).gwet_ac1.why


def test_one_disagreement_takes_alpha_to_zero_and_the_report_explains():
    found = measured([[3, 3, 3]] * 5 + [[3, 3, 2]], [1, 2, 3])
    assert found.krippendorff_alpha_nominal.value == near(0)
    assert found.fleiss_kappa.value == near(-0.058824)
    assert (found.percent.value, found.gwet_ac1.value) == near((0.888889, 0.882736))
    assert "94% of the ratings are “3”" in found.skew


@pytest.mark.parametrize("gap", [None, float("nan"), pd.NA, ""])
def test_a_missing_marker_is_no_label(gap):
    found = measured([["a", "a", gap], ["b", gap, "b"], [gap, "a", "a"], ["b", "b", "b"]])
    assert found.krippendorff_alpha_nominal.value == 1
    assert list(found.shares) == ["a", "b"]


@pytest.mark.parametrize("gap", ["-", "N/A"])
def test_a_marker_that_may_be_a_label_is_asked_about(gap):
    rows = [["a", "a", gap], ["b", gap, "b"], [gap, "a", "a"], ["b", "b", "b"]]
    with pytest.raises(InputError, match="may be a label"):
        measured(rows)
    assert list(measured(rows, categories=["a", "b"]).shares) == ["a", "b"]


def test_items_may_have_different_numbers_of_raters():
    found = measured([[0, 0, 0], [1, 1, N], [0, 1, 1], [1, 1, 1]])
    assert (found.fleiss_kappa.value, found.gwet_ac1.value) == near((0.625, 0.7))
    assert found.krippendorff_alpha_nominal.value == near(0.642857)


def test_rows_are_items_and_a_table_that_looks_transposed_is_refused():
    rows = [[1, 1, 1], [2, 2, 2], [3, 3, 3], [1, 1, 2]]
    found = measured(rows)
    assert (found.items, found.raters, found.skew) == (4, 3, None)
    assert found.fleiss_kappa.value == near(0.744681)
    assert found.krippendorff_alpha_nominal.value == near(0.765957)
    with pytest.raises(InputError, match="4 raters but 3 items"):
        agreement(pd.DataFrame(rows).T)
    turned = agreement(pd.DataFrame(rows).T, layout="rater-rows").fields["label"]
    assert turned.fleiss_kappa == found.fleiss_kappa


def test_the_declared_scale_counts_even_where_nobody_used_it():
    rows = [[1, 1], [2, 5], [5, 5], [5, 2], [1, 2], [2, 2]]
    assert measured(rows, [1, 2, 3, 4, 5]).gwet_ac1.value == near(0.402490)
    assert measured(rows, [1, 2, 3, 4, 5]).cohen_kappa_quadratic.value == near(0.412371)
    assert "gaps" in agreement(pd.DataFrame(rows)).warnings[0].reason


def test_ordinal_alpha_uses_krippendorffs_distance_not_gwets():
    found = measured([[1, 1], [1, 2], [1, 1], [2, 3], [3, 4], [1, 1], [4, 4]])
    assert found.krippendorff_alpha_ordinal.value == near(0.855871)


def test_a_table_loaded_twice_counts_once():
    wide = pd.DataFrame({"item": [1, 2, 3], "a": list("xyx"), "b": list("xyy")})
    long = wide.melt("item", var_name="annotator", value_name="label")
    result = agreement(pd.concat([long, long]))
    assert result.fields["label"].cohen_kappa.value == near(0.4)
    assert result.fields["label"].krippendorff_alpha_nominal.value == near(0.444444)
    assert "6 repeated ratings" in result.warnings[0].reason


def test_cohen_uses_complete_pairs_and_conger_every_rating():
    found = measured([["x", "x"], ["y", "y"], ["x", "y"], ["y", "y"], ["x", N], ["x", N]])
    assert (found.cohen_kappa.value, found.conger_kappa.value) == near((0.5, 0.571429))


def test_raters_who_share_no_item_have_no_agreement():
    found = measured([[1, N], [N, 1]])
    assert found.shared_items == 0
    assert {(found.coefficient(name).value, found.coefficient(name).why) for name in TITLES} == {
        (None, "no item has two ratings")
    }


def random_rows(seed, items=40):
    random = np.random.default_rng(seed)
    raters, labels = random.integers(2, 6), random.integers(2, 7)
    truth = random.integers(labels, size=(items, 1))
    noise = random.integers(labels, size=(items, raters))
    rows = np.where(random.random(noise.shape) < 0.6, truth, noise).astype(float) ** 2
    rows[random.random(rows.shape) < 0.25] = np.nan
    return rows


@pytest.mark.parametrize("seed", range(15))
def test_alpha_equals_that_of_the_krippendorff_package(seed):
    rows = random_rows(seed)
    found = measured(rows)
    for level in ("nominal", "ordinal", "interval"):
        theirs = krippendorff.alpha(rows.T, level_of_measurement=level)
        assert found.coefficient(f"krippendorff_alpha_{level}").value == near(theirs, 10)


@pytest.mark.parametrize("seed", range(4))
def test_the_error_is_that_of_really_leaving_out_each_dialogue(seed):
    frame = pd.DataFrame(random_rows(seed)).add_prefix("r").assign(dialogue=np.arange(40) // 5)
    scale = [n**2 for n in range(6)]
    whole = agreement(frame, categories=scale).fields["label"]
    rest = [agreement(frame[frame.dialogue != n], categories=scale) for n in range(8)]
    # Ordinal alpha keeps its distances while a dialogue is left out.
    for name in TITLES.keys() - {"krippendorff_alpha_ordinal"}:
        if whole.coefficient(name).value is not None:
            values = [r.fields["label"].coefficient(name).value for r in rest]
            assert whole.coefficient(name).se == near(np.sqrt(7 * np.var(values)), 10), name


def test_copying_turns_within_dialogues_does_not_narrow_the_interval():
    frame = pd.DataFrame(random_rows(1)).add_prefix("r").assign(dialogue=range(40))
    once, often = (agreement(pd.concat([frame] * n)).fields["label"] for n in (1, 6))
    assert often.items == 6 * once.items
    assert often.gwet_ac1.ci95 == near(once.gwet_ac1.ci95)


def test_a_few_agreeing_turns_are_not_certainty():
    records = [(f"d{n // 2}", n, rater, n % 2) for n in range(8) for rater in "ab"]
    found = measure(code_ratings(records, [0, 1]))
    assert found.gwet_ac1.value == 1
    assert found.gwet_ac1.ci95[0] < 0.6


def test_masi_gives_part_credit_for_subsets_and_overlaps():
    table = distances.masi([{"a", "b"}, {"a"}, {"b", "c"}, {"d"}])
    assert table[0] == near([0, 1 - 1 / 2 * 2 / 3, 1 - 1 / 3 * 1 / 3, 1])


def test_an_analytic_interval_stays_within_the_coefficients_range():
    found = measured([["x", "x"], ["y", "x"], ["x", "y"]])
    assert (found.percent.ci95, found.cohen_kappa.ci95[0]) == ((0, 1), -1)


def test_items_with_one_rating_do_not_widen_the_interval():
    pairs = [[n % 2, n % 2] for n in range(45)] + [[0, 1]] * 5
    alone, diluted = measured(pairs), measured(pairs + [[n % 2, N] for n in range(950)])
    assert diluted.gwet_ac1.ci95 == pytest.approx(alone.gwet_ac1.ci95, abs=0.005)


def test_a_few_agreeing_items_are_not_certainty_without_dialogues_either():
    found = measured([[1, 1], [2, 2], [1, 1]])
    assert found.percent.ci95[0] < 0.5
    assert found.krippendorff_alpha_nominal.ci95[0] < 0


def test_sets_are_measured_whole_and_by_option():
    given = [(["x", "y"], ["y", "x"]), (["x"], ["x", "y"]), ([], [])]
    records = [
        (f"d{n}", 1, r, s) for n, both in enumerate(given) for r, s in zip("ab", both, strict=True)
    ]
    ratings = code_sets(records, ["x", "y", "z"], empty_allowed=True)
    found = measure(ratings)
    assert (ratings.labels, ratings.possible) == (("(none)", "x", "x + y"), 8)
    assert found.percent.value == near(2 / 3)
    assert found.coefficient().value > found.krippendorff_alpha_nominal.value
    assert (found.parts["x"].percent.value, found.shares["y"]) == (1, 0.5)


def profiles(scores):
    """From scores by item, turn and rater."""
    return {
        f"item {n}": code_ratings(
            [(f"d{t // 4}", t, f"r{r}", s) for (t, r), s in np.ndenumerate(own)],
            range(4),
            ordered=True,
        )
        for n, own in enumerate(scores)
    }


def test_a_scale_is_zero_at_chance_even_if_some_items_are_usually_high():
    random = np.random.default_rng(0)
    scores = random.binomial(3, np.linspace(0, 0.9, 8)[:, None, None], (8, 200, 3))
    found = measure_scale(profiles(scores))
    assert found.coefficient().value == pytest.approx(0, abs=0.06)
    assert (found.items, found.ratings, found.raters) == (200, 600, 3)


def test_a_scale_forgives_near_misses():
    random = np.random.default_rng(0)
    felt = random.random((8, 100, 1)) < 0.2
    assert (
        measure_scale(profiles(felt * random.integers(2, 4, (8, 100, 2)))).coefficient().value > 0.9
    )


def test_a_scales_headline_is_alpha_between_whole_profiles():
    scores = np.random.default_rng(1).integers(4, size=(3, 12, 2))
    every = scores.reshape(3, -1).T
    expected = ((every[:, None] - every) ** 2).sum() / (24 * 23)
    observed = ((scores[..., 0] - scores[..., 1]) ** 2).sum() / 12
    assert measure_scale(profiles(scores)).coefficient().value == near(1 - observed / expected, 10)


@pytest.mark.parametrize(
    "ratings",
    [
        profiles(np.random.default_rng(0).integers(4, size=(1, 30, 3))),
        profiles(np.random.default_rng(0).integers(4, size=(3, 30, 2))),
        {"": code_sets([(f"d{n // 2}", 1, str(n % 2), "abc"[: n % 5]) for n in range(20)], "abc")},
    ],
)
def test_the_package_confirms_a_right_alpha_and_no_other(ratings):
    parts = list(ratings.values())
    found = measure(parts[0]) if len(parts) == 1 else measure_scale(ratings)
    assert confirm_alpha(parts, found).confirmed.startswith("krippendorff ")
    with pytest.raises(ArithmeticError, match="Quote neither"):
        confirm_alpha([each.keep(np.arange(4, len(each.item))) for each in parts], found)


def test_nothing_is_called_confirmed_where_the_package_was_not_asked():
    wide = code_ratings([("d", n // 2, str(n % 2), n % 900) for n in range(100)], range(900))
    alike = code_ratings([("d", n // 2, str(n % 2), 0) for n in range(10)], range(2))
    assert [confirm_alpha([r], measure(r)).confirmed for r in (wide, alike)] == [None, None]
