"""The verdict on tables of seeded, made-up ratings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qc
from benchmarks.agreement_studies import KINDS, outcome
from qc.reports.sections.reliability import Reason, by_agreement
from qc.stats.coefficients import Coefficient
from schemas.errors import InputError

ITEMS = 240


@pytest.fixture
def chance():
    return np.random.default_rng(7)


def careful(chance, truth, slips=0.05):
    return np.where(chance.random(len(truth)) < slips, chance.permutation(truth), truth)


def report_on(columns, **options):
    size = len(next(iter(columns.values())))
    return qc.report(pd.DataFrame({"item": [f"i{n}" for n in range(size)]} | columns), **options)


def said(report):
    return " ".join([*report.verdict, *report.next_steps])


@pytest.mark.parametrize("kind", KINDS)
def test_studies_whose_truth_is_known(kind):
    for seed in range(1000, 1004):
        found = outcome(kind, seed)
        assert not found["wrong advice"]
        assert found["cause named"] == kind.startswith("one")
        assert found["unreliable"] == ("chance" in kind) or kind.startswith("one")


def test_near_misses_count_only_on_a_scale_that_was_declared(chance):
    truth = chance.integers(1, 8, ITEMS)
    near = {
        n: np.clip(truth + chance.choice([-1, 0, 0, 0, 1], ITEMS), 1, 7) for n in ("ana", "ben")
    }
    declared, undeclared = report_on(near, categories=range(1, 8)), report_on(near)
    assert declared.fields["label"].gwet_ac1.surely_below(0.6)
    assert (declared.judged, undeclared.judged) == ({"label": "reliable"}, {"label": "unsettled"})
    assert "--categories" in undeclared.next_steps[0]
    assert "Rewrite" not in said(declared) + said(undeclared)


def test_a_high_ac1_does_not_make_independent_raters_reliable(chance):
    answers = {n: chance.choice([1, 2], 900, p=[0.9, 0.1]) for n in ("ana", "ben", "cai")}
    report = report_on(answers, categories=range(1, 6))
    assert report.fields["label"].gwet_ac1.surely_above(0.7)
    assert (report.judged, report.flagged) == ({"label": "unreliable"}, [])
    assert "chance" in report.verdict[1]
    assert "and nobody uses 3 labels" in report.verdict[2]
    assert "Rewrite" not in said(report)


def test_the_verdict_gives_kappa_and_alpha_where_ac1_flatters(chance):
    truth = chance.choice([2, 3], 1500, p=[0.7, 0.3])
    report = report_on(
        {n: careful(chance, truth, 0.35) for n in ("ana", "ben")}, categories=range(6)
    )
    field = report.fields["label"]
    assert field.gwet_ac1.surely_above(0.6)
    assert report.verdict[0].startswith("The labels cannot be trusted")
    assert f"alpha {field.coefficient().value:.2f}" in report.verdict[1]
    assert f"kappa {field.fleiss_kappa.value:.2f}" in report.verdict[1]


@pytest.mark.parametrize(("others", "judged"), [(3, "unreliable"), (12, "reliable")])
def test_a_guesser_is_named_and_no_definition_is_blamed(chance, others, judged):
    truth = chance.choice(list("abcd"), ITEMS)
    answers = {f"r{n}": careful(chance, truth, 0.03) for n in range(others)}
    report = report_on(answers | {"dee": chance.permutation(truth)})
    rest = report_on(answers).fields["label"].gwet_ac1.value
    assert (report.judged["label"], report.flagged) == (judged, ["dee"])
    assert "almost at random" in said(report)
    assert "`--exclude dee`" in said(report)
    without = report_on(answers | {"dee": chance.permutation(truth)}, exclude=["Dee"])
    assert (without.fields["label"].gwet_ac1.value, without.flagged) == (rest, [])
    assert without.verdict[1] == "The work of 1 annotator is left out."
    assert f"(AC1 {rest:.2f})" in said(report)
    assert not any(step.startswith(("Rewrite", "Go through")) for step in report.next_steps)


def test_of_two_who_only_meet_each_other_neither_is_blamed(chance):
    truth, first = chance.choice(list("abc"), ITEMS), np.arange(ITEMS) < ITEMS / 2
    answers = {n: np.where(first, truth, None) for n in ("ana", "ben")}
    answers |= {"cai": np.where(first, None, truth), "dee": np.where(first, None, truth[::-1])}
    report = report_on(answers)
    assert report.flagged == []
    assert "in the work of cai and dee than in the rest" in said(report)


def test_a_confused_pair_is_found_among_sets(chance):
    def answer(truth):
        main = chance.choice(["fear", "worry"]) if truth in ("fear", "worry") else truth
        return f"{main};calm" if truth == "joy" else main

    truth = chance.choice(["fear", "worry", "joy", "anger", "shame"], ITEMS)
    report = report_on({n: [*map(answer, truth)] for n in ("ana", "ben")}, sets=";")
    assert report.next_steps[0].startswith("Rewrite the definitions of “fear” and “worry”")


def test_an_option_that_is_ticked_at_random_is_named_and_the_field_is_not_trusted(chance):
    truth = chance.choice(["fear", "joy", "anger", "calm"], 400)
    ticks = {n: np.where(chance.random(400) < 0.06, ";shame", "") for n in ("ana", "ben", "cai")}
    report = report_on({n: np.char.add(truth, own) for n, own in ticks.items()}, sets=";")
    assert report.fields["label"].coefficient().surely_above(0.667)
    assert report.judged == {"label": "unreliable"}
    assert report.verdict[0].endswith("agreement on “shame” is near chance.")
    assert report.next_steps[0].startswith("Rewrite the definition of “shame”")


def test_a_broken_label_is_the_one_to_rewrite_and_is_merged_with_no_other(chance):
    truth = chance.choice(list("abc"), 600)
    answers = {n: np.where(chance.random(600) < 0.1, "affirm", truth) for n in ("ana", "ben")}
    report = report_on(answers)
    assert abs(report.fields["label"].parts["affirm"].krippendorff_alpha_nominal.value) < 0.1
    assert report.next_steps[0].startswith("Rewrite the definition of “affirm”")
    assert "merge" not in said(report)


@pytest.mark.parametrize(("end", "reason"), [(0.666, Reason.NEAR_THE_BAR), (0.664, Reason.TOO_LOW)])
def test_an_interval_that_is_printed_as_ending_at_the_bar_is_not_below_it(end, reason):
    field = report_on({"ana": list("xy") * 20, "ben": list("xy") * 20}).fields["label"]
    alpha = Coefficient(0.6, 0.03, (0.54, end))
    assert by_agreement(replace(field, krippendorff_alpha_nominal=alpha)) is reason


def test_items_with_one_rating_do_not_widen_the_interval_that_decides(chance):
    truth = chance.choice(list("abc"), 2000)
    second = np.where(np.arange(2000) < 70, careful(chance, truth, 0.1), None)
    assert report_on({"ana": truth, "ben": second}).judged == {"label": "reliable"}


@pytest.mark.parametrize(
    ("ana", "why"), [(["x"] * 50, "Every shared answer is “x”"), (list("xy") * 4, "only 8 items")]
)
def test_full_agreement_on_one_label_or_a_few_items_settles_nothing(ana, why):
    report = report_on({"ana": ana, "ben": ana}, categories=["x", "y"])
    assert report.judged == {"label": "unsettled"}
    assert why in report.verdict[1]


def test_counts_are_judged_though_they_name_nobody(tmp_path):
    counts = pd.DataFrame(
        [(n, *np.roll([5, 0, 0], n)) for n in range(30)], columns=["item", *"abc"]
    )
    report = qc.report(counts, layout="counts", html=tmp_path / "page.html")
    assert (report.judged, report.flagged) == ({"label": "reliable"}, [])
    assert "confirmed with the Python package krippendorff" in report.methods


def test_a_flag_says_what_to_retrain(chance):
    truth = chance.integers(1, 5, ITEMS)
    sound = {n: careful(chance, truth, 0.03) for n in ("ana", "ben", "cai")}
    lenient = report_on(sound | {"dee": np.minimum(truth + 2, 6)}, categories=range(1, 7))
    assert "dee is flagged as noisy (scores 2.0 higher" in said(lenient)
    mixing = report_on(sound | {"dee": np.where(truth < 3, 3 - truth, truth)})
    assert "dee is flagged as noisy (mixes up “1” and “2”" in said(mixing)


def test_words_that_may_be_a_scale_get_a_hint_and_a_code_for_no_rating_is_named(chance):
    truth, words = chance.integers(0, 5, ITEMS), np.array(["no", "little", "some", "much", "all"])
    near = {n: np.clip(truth + chance.choice([-1, 0, 0, 0, 1], ITEMS), 0, 4) for n in "abc"}
    assert "--categories" in said(report_on({n: words[own] for n, own in near.items()}))
    with pytest.raises(InputError, match="If 99 means no rating, empty those cells"):
        report_on(near | {"c": np.where(np.arange(ITEMS) % 20, truth, 99)})


def test_an_anonymous_number_follows_neither_the_name_nor_the_column(chance):
    numbers = set()
    for truth in chance.choice(list("abc"), (6, 60)):
        answers = dict.fromkeys(("ana", "ben", "cai"), truth) | {"dee": chance.permutation(truth)}
        report = report_on(answers, anonymous=True)
        assert report.fields["label"].rater_names == tuple(f"annotator-{n}" for n in "1234")
        numbers |= {*report.flagged}
    assert len(numbers) > 1
