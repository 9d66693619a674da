"""Who is flagged in seeded tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest

import qc
from benchmarks.annotator_studies import draw, flagged_in

ITEMS = 300


@pytest.fixture
def chance():
    return np.random.default_rng(11)


@pytest.fixture
def truth(chance):
    return chance.choice(list("abcd"), ITEMS)


def answers(chance, truth, slips=0.06):
    return np.where(chance.random(ITEMS) < slips, chance.permutation(truth), truth)


def report_on(columns):
    return qc.report(pd.DataFrame({"item": range(ITEMS)} | columns))


def test_those_who_only_rated_the_hard_items_are_not_flagged(chance, truth):
    hard = np.arange(ITEMS) < 60
    given = {f"p{n}": answers(chance, truth, np.where(hard, 0.45, 0.03)) for n in range(5)}
    given |= {name: np.where(hard, given[name], None) for name in ("p2", "p3", "p4")}
    report = report_on(given)
    assert report.flagged == []
    assert "nothing shows" not in " ".join(report.verdict)


def test_two_who_give_one_answer_are_both_flagged(chance, truth):
    report = report_on({n: answers(chance, truth) for n in ("ida", "uma")} | {"x": "a", "y": "a"})
    assert [(flag.annotator, flag.kind) for flag in report.flags] == [
        ("x", "constant"),
        ("y", "constant"),
    ]
    assert "“a” in 100% of answers" in report.flags[0].evidence
    ac1 = {name: each.value for name, each in report.with_others["label"].items()}
    assert max(ac1["x"], ac1["y"]) < 0.3 < 0.8 < min(ac1["ida"], ac1["uma"])
    assert {each.annotator: each.shares for each in report.standings}["x"] == {"a": 1}


def test_the_report_says_who_shares_too_little_work(chance, truth):
    given = {name: answers(chance, truth) for name in ("ida", "uma", "eva")}
    assert "too little" not in " ".join(report_on(given).verdict)
    late = report_on(given | {"x": np.where(np.arange(ITEMS) < 6, "a", None)})
    assert "too little shared work to tell whether x is noisy" in " ".join(late.verdict)
    del given["eva"]
    assert "whether any annotator is noisy" in " ".join(report_on(given).verdict)


def test_one_answer_is_no_fault_where_only_guessers_give_another(chance, truth):
    guessers = {name: chance.permutation(truth) for name in ("x", "y")}
    report = report_on(dict.fromkeys(("ida", "uma", "eva"), "a") | guessers)
    assert not {"ida", "uma", "eva"} & {*report.flagged}


def test_several_noisy_people_are_compared_with_one_group(chance, truth):
    sound = {name: answers(chance, truth) for name in ("ida", "uma")}
    report = report_on(sound | {name: answers(chance, truth, 0.8) for name in "xyz"})
    among = report_on(sound).fields["label"].coefficient().value
    assert report.flagged == ["x", "y", "z"]
    for flag in report.flags:
        assert f"comparison group of 2, and {among:.2f} among them" in flag.evidence


def test_of_two_equal_camps_neither_is_blamed(chance, truth):
    other = np.where(truth == "a", "b", np.where(truth == "b", "a", truth))
    camps = {"ida": truth, "uma": truth, "x": other, "y": other}
    report = report_on({name: answers(chance, each) for name, each in camps.items()})
    assert report.flagged == []
    assert "“a” and “b”" in " ".join(report.verdict)


def test_a_majority_is_not_flagged_for_lagging_a_little_behind_two(chance, truth):
    most = {name: answers(chance, truth, 0.36) for name in "xyz"}
    report = report_on(most | {"ida": truth, "uma": truth})
    assert len(report.flagged) < 3
    assert "nothing shows whose answers are off" in " ".join(report.verdict)


@pytest.mark.parametrize(("slips", "guessing", "flagged"), [(0.35, 0, []), (0.05, 1, ["x"])])
def test_in_pairs_only_guessing_is_told_from_hard_items(chance, truth, slips, guessing, flagged):
    pairs = np.array([["ida", "uma"], ["ida", "x"], ["uma", "x"]])[np.arange(ITEMS) % 3]
    hardness = np.where(pairs[:, 1] == "x", slips, 0.05)
    given = {name: answers(chance, truth, hardness) for name in ("ida", "uma")}
    given["x"] = answers(chance, truth, guessing or hardness)
    rated = {name: np.where((pairs == name).any(axis=1), own, None) for name, own in given.items()}
    assert report_on(rated).flagged == flagged


@pytest.mark.parametrize("design", ["all rate all", "calibration", "three each", "two each"])
@pytest.mark.parametrize("fault", ["none", "guesser", "constant"])
def test_studies_whose_truth_is_known(design, fault):
    study = draw(design, fault, 1000)
    assert flagged_in(study) == study.faulty


def test_the_guide_quotes_the_flags_of_its_example(examples):
    guide = (examples.parent / "docs/annotator-flags.md").read_text(encoding="utf-8")
    flags = qc.report(examples / "ratings.csv").flags
    assert [flag.evidence in " ".join(guide.split()) for flag in flags] == [True, True]
