import contextlib
import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import qc
from qc.cli import app
from schemas.errors import InputError


def turns(seed=0, dialogues=300, checked=60):
    """The model says `offer` too often. Dialogues of arm b have more offers."""
    random = np.random.default_rng(seed)
    dialogue = np.repeat(np.arange(dialogues), 6)
    truth = random.random(len(dialogue)) < (0.2 + 0.3 * (dialogue % 2))
    said = truth | (random.random(len(dialogue)) < 0.2)
    drawn = np.isin(dialogue, random.choice(dialogues, checked, replace=False))
    names = np.array(["other", "offer"], dtype=object)
    frame = pd.DataFrame({"dialogue": dialogue, "arm": np.array(["a", "b"])[dialogue % 2]})
    frame = frame.assign(predicted=names[1 * said], checked=np.where(drawn, names[1 * truth], None))
    return frame, truth


def reasons(found):
    return " ".join(notice.reason for notice in found.warnings)


def test_the_sample_corrects_the_models_count():
    frame, truth = turns()
    found = qc.estimate(frame)
    offer = found.fields["label"]["offer"]
    assert offer.ci95[0] < truth.mean() < offer.ci95[1] < offer.model_only
    assert offer.model_only == pytest.approx((frame.predicted == "offer").mean())
    assert offer.people_only.value == pytest.approx((frame.checked.dropna() == "offer").mean())
    assert np.ptp(offer.ci95) < np.ptp(offer.people_only.ci95)
    assert not found.warnings


def test_a_total_is_no_turn_and_a_label_spelled_two_ways_is_pointed_out():
    frame = turns()[0]
    total = pd.concat([frame, pd.DataFrame({"dialogue": ["Total"]})])
    assert qc.estimate(total).fields == qc.estimate(frame).fields
    found = qc.estimate(frame.assign(predicted=frame.predicted.replace("offer", "bid")))
    assert "only the model gives bid, and only people give offer" in reasons(found)


def test_groups_are_compared():
    frame, truth = turns(checked=80)
    found = qc.estimate(frame, by="Arm")
    gap = truth[frame.arm == "a"].mean() - truth[frame.arm == "b"].mean()
    (pair,) = found.differences
    assert (pair.first, pair.second) == ("a", "b")
    assert pair.fields["label"]["offer"].ci95[0] < gap < pair.fields["label"]["offer"].ci95[1] < 0
    assert sum(group.checked_dialogues for group in found.groups.values()) == 80


def test_a_group_that_nobody_checked_has_only_the_models_figure():
    frame, _ = turns()
    found = qc.estimate(frame.assign(arm=np.where(frame.checked.isna(), "rest", "seen")), by="arm")
    rest = found.groups["rest"].fields["label"]["offer"]
    assert (rest.value, found.differences[0].fields["label"]["offer"].value) == (None, None)
    assert rest.model_only > 0
    assert "rest (0)" in reasons(found)


def test_a_plan_asks_for_more_the_narrower_the_interval_and_never_for_more_than_there_are():
    frame, _ = turns()
    more = [qc.estimate(frame, plan=width).plans[0].more for width in (0.5, 0.05, 0.0001)]
    assert 0 == more[0] < more[1] < more[2] == 240


def test_numbers_have_a_mean_and_fractions_nothing_else():
    frame, _ = turns()
    scores = frame.assign(
        **{c: frame[c].map({"other": 1, "offer": 5}) for c in ("predicted", "checked")}
    )
    found = qc.estimate(scores)
    assert found.means["label"].ci95 == pytest.approx(
        1 + 4 * np.array(found.fields["label"]["5"].ci95)
    )
    assert list(qc.estimate(scores.assign(predicted=scores.predicted - 0.25)).fields["label"]) == [
        "mean"
    ]


def test_sets_fields_and_other_titles(tmp_path):
    frame, _ = turns()
    sets = frame.replace({"offer": "offer; ask", "other": "ask"}).assign(field="moves")
    path = tmp_path / "turns.csv"
    both = pd.concat([frame.assign(field="move"), sets]).rename(columns={"checked": "Human"})
    path.write_text("Spring study\n" + both.to_csv(index=False, sep="\t"))
    found = qc.estimate(path, columns={"human": "checked"}, sets=";").fields
    assert (
        found["moves"]["offer"]
        == found["move"]["offer"]
        == qc.estimate(frame).fields["label"]["offer"]
    )
    assert found["moves"]["ask"].value == 1


def test_a_chance_column_weighs_the_dialogues():
    frame = pd.DataFrame(
        {"dialogue": range(110), "predicted": "x", "checked": ["x"] * 10 + ["y"] * 10 + [None] * 90}
    )
    found = qc.estimate(frame.assign(chance=[1] * 10 + [0.1] * 100))
    assert found.fields["label"]["x"].value == pytest.approx(10 / 110)
    assert "inverse of their chance" in found.method


def test_turns_without_a_prediction_still_count():
    frame, truth = turns()
    found = qc.estimate(frame.assign(predicted=frame.predicted.where(frame.arm == "a")))
    assert (
        found.fields["label"]["offer"].ci95[0]
        < truth.mean()
        < found.fields["label"]["offer"].ci95[1]
    )
    assert "900 of 1,800 turns have no pre-tag" in reasons(found)


def test_what_weakens_the_figures_is_said():
    frame, truth = turns()
    gold = pd.Series(np.where(truth, "offer", "other"))
    busiest = frame.predicted.eq("offer").groupby(frame.dialogue).transform("sum") >= 5
    for changed, words in [
        (turns(checked=12)[0], "has only 12 dialogues"),
        (frame.assign(checked=gold.where(frame.dialogue < 40)), "the first 40"),
        (frame.assign(checked=gold.where(busiest)), "does not look random"),
        (frame.assign(predicted=gold), "agree on every checked turn"),
        (frame.assign(checked=frame.checked.where(frame.index % 2 == 0)), "only 180 of the 360"),
        (frame.assign(predicted=["odd", *frame.predicted[1:]]), "have, or lack, odd"),
    ]:
        assert words in reasons(qc.estimate(changed))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda f: f.drop(columns="dialogue"), {}, "--column TITLE=dialogue"),
        (lambda f: f.assign(checked=None), {}, "no label under 'checked'"),
        (lambda f: f.assign(predicted=f.predicted == "offer"), {}, "only people give offer, other"),
        (lambda f: f.assign(chance=2), {}, "above 0 and at most 1"),
        (lambda f: f, {"by": "predicted"}, "one value for each dialogue"),
        (lambda f: f, {"by": "dialogue"}, "300 groups"),
        (lambda f: f, {"by": "age"}, "has no 'age'"),
        (lambda f: f, {"plan": 6}, "it is 0.06"),
        (lambda f: f, {"vouch": ["pilot"]}, "for a workspace"),
        (lambda f: f, {"categories": ["offer", "ask"]}, "'other' is not one of"),
    ],
)
def test_what_cannot_be_estimated_says_why(change, options, message):
    with pytest.raises(InputError, match=message):
        qc.estimate(change(turns()[0]), **options)


def test_the_command_prints_tables_or_json(tmp_path):
    path = tmp_path / "turns.csv"
    turns()[0].to_csv(path, index=False)
    command = ["estimate", str(path), "--by", "arm", "--plan", "0.05"]
    offer = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)["fields"]["label"][
        "offer"
    ]
    assert {"value", "ci95"} <= offer["people_only"].keys()
    printed = CliRunner().invoke(app, command).stdout
    for words in (
        f"{offer['value']:.1%} ({offer['ci95'][0] * 100:.1f} to",
        "a less b",
        "more dialogues",
    ):
        assert words in printed


@pytest.mark.filterwarnings("error")
def test_any_small_table_gives_valid_figures_or_a_clear_error():
    random, made = np.random.default_rng(0), 0
    cells = np.array(["1", "", "2", "x", "0.5", "[]", "[1, 2]"])
    for _ in range(150):
        size = random.integers(14)
        frame = pd.DataFrame(
            cells[random.integers(random.integers(1, 8), size=(size, 2))],
            columns=["predicted", "checked"],
        )
        frame["dialogue"] = random.integers(8, size=size)
        with contextlib.suppress(InputError):
            found = qc.estimate(frame.assign(arm=frame.dialogue % 2), by="arm", plan=0.1)
            json.dumps(asdict(found), allow_nan=False)
            for each in found.fields["label"].values():
                assert each.ci95 is None or each.ci95[0] <= each.value <= each.ci95[1]
            made += 1
    assert made > 50
