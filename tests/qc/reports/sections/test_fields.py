import json
from dataclasses import asdict

import pandas as pd
import pytest

import qc
from annotate.workspace.database import open_workspace
from qc.reports.card_facts import agreement_facts
from qc.stats.closeness import words_changed
from tests.study import ANA, BEN, COST, TIME, blind, drafts, emotions


def number(task):
    return int(task.dialogue.rpartition("/d")[2])


def test_desire_in_a_workspace_equals_the_same_ratings_in_a_table(study, folder):
    study.add_dialogues("persuasion", [3] * 6)

    def desire(task, shift):
        return (number(task) + task.turn + shift * (number(task) < 2)) % 3 - 1

    study.correct(
        {ANA: lambda t: {"desire": desire(t, 0)}, BEN: lambda t: {"desire": desire(t, 1)}}
    )
    rows = [(n, (n + t) % 3 - 1, (n + t + (n < 2)) % 3 - 1) for n in range(6) for t in (1, 2, 3)]
    table = qc.agreement(pd.DataFrame(rows, columns=["dialogue", "a", "b"])).fields["label"]
    ours = qc.report(workspace=folder).fields["desire"]
    assert (ours.work, ours.headline) == ("prefilled", "krippendorff_alpha_ordinal")
    assert ours.percent.value == pytest.approx(2 / 3)
    for name in ("gwet_ac1", "cohen_kappa", "krippendorff_alpha_ordinal"):
        assert ours.coefficient(name).ci95 == pytest.approx(table.coefficient(name).ci95)


def test_blind_and_prefilled_work_are_never_pooled_and_blind_work_heads_the_report(study, folder):
    study.add_dialogues("persuasion", [3] * 8)
    edits = {e: lambda t, d=d: blind(d) if t.blind else {} for e, d in ((ANA, 0), (BEN, 1))}
    study.correct(edits, blind=0.5)
    report = qc.report(workspace=folder)
    scheme = report.schemes["persuasion"]
    assert (scheme.blind["desire"].percent.value, scheme.prefilled["desire"].percent.value) == (
        0,
        1,
    )
    assert report.fields["desire"].work == "blind"
    with open_workspace(folder) as workspace:
        facts = agreement_facts(workspace, "persuasion")
    fact = next(fact for fact in facts if fact.field == "desire")
    assert (fact.value, fact.turns) == (report.fields["desire"].coefficient().value, 12)
    assert "labelled blind" in fact.method
    assert "@" not in json.dumps([asdict(fact) for fact in facts])


def test_two_people_who_only_accept_the_pretags_do_not_make_the_labels_reliable(study, folder):
    study.add_dialogues("persuasion", [3] * 30)
    study.correct({ANA: {}, BEN: {}})
    report = qc.report(workspace=folder)
    assert report.fields["desire"].percent.value == 1
    assert "only blind work can show" in report.verdict[0]


def test_strategies_are_measured_as_sets_and_one_by_one(study, folder):
    study.add_dialogues("persuasion", [2] * 4)
    ask = {"strategy": ["Task Inquiry"]}
    study.correct(
        {ANA: {1: ask}, BEN: {1: ask, 2: {"strategy": ["Logical Appeal", "Personal Story"]}}},
    )
    found = qc.report(workspace=folder).fields["strategy"]
    assert found.percent.value == 0.5
    assert found.parts["Logical Appeal"].percent.value == 1
    assert found.parts["Personal Story"].percent.value == 0.5
    # A subset of half the size is 2/3 away. Of 16 ratings, 8 are one set and 4 each the others.
    observed, expected = 0.5 * 2 / 3, 2 * (8 * 8 + 4 * 4 * 2 / 3) / (16 * 15)
    assert found.krippendorff_alpha_masi.value == pytest.approx(1 - observed / expected)


def test_concerns_are_compared_by_fate_only_where_both_know_them(study, folder):
    study.add_dialogues("persuasion", [3] * 2)
    keeps_time = {3: {"positive": ["Fine."], "concerns": [(COST, 1, 3), (TIME, 1)]}}
    study.correct({ANA: {}, BEN: keeps_time})
    found = qc.report(workspace=folder).fields["beliefs"]
    assert found.percent.value == pytest.approx(2 / 3)
    assert found.parts["fate of a shared concern"].percent.value == 3 / 4

    study.add_dialogues("persuasion", [3] * 2, corpus="more")
    edits = {ANA: lambda _: blind(0, [COST]), BEN: lambda _: blind(0, [TIME])}
    study.correct(edits, "second", blind=1)
    found = qc.report(workspace=folder).schemes["persuasion"].blind["beliefs"]
    assert found.percent.value == 1
    assert found.parts["fate of a shared concern"].shared_items == 0


@pytest.mark.parametrize("empty_turns", [0, 6])
def test_shared_zeros_do_not_inflate_the_summary_of_emotions(study, folder, empty_turns):
    study.add_dialogues("support", [2 + empty_turns] * 3)

    def scorer(**scores):
        return lambda task: {"emotion": emotions(**scores if task.turn == 2 else {})}

    study.correct({ANA: scorer(sadness=2, fear=1), BEN: scorer(sadness=2, trust=3)})
    found = qc.report(workspace=folder).fields["emotion"]
    assert found.percent.value == pytest.approx(1 / 3)
    chance = (1 - (4 + 1 + 4 + 1) / 36) / 3
    assert found.gwet_ac1.value == pytest.approx((1 / 3 - chance) / (1 - chance))
    assert found.parts["joy"].percent.value == found.parts["sadness"].percent.value == 1


def test_sentences_are_measured_by_how_much_was_edited(study, folder):
    study.add_dialogues("support", [3] * 2)

    def reword(task):
        return {
            "belief": drafts.support(task.dialogue, task.turn)["belief"].replace(
                "Believes", "Fears"
            )
        }

    study.correct({ANA: {}, BEN: reword})
    report = qc.report(workspace=folder)
    fields = report.fields
    assert "Agreement is not measured on belief and intent" in " ".join(report.verdict)
    assert fields["belief"].wording["edited"].value == 0.5
    assert fields["belief"].wording["words_changed"].value == pytest.approx(1 / 6)
    assert fields["intent"].wording["edited"].value == 0


def test_words_changed_is_the_edit_distance_over_the_longer_sentence():
    assert words_changed("The seeker is sad.", "the  seeker is sad") == 0
    assert words_changed("a b c d", "a x c d e") == 2 / 5
    assert words_changed("a b", "c") == 1
