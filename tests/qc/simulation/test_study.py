"""The report finds the faults that a simulated study plants, and no others."""

import shutil

import pytest

import qc
from annotate.studio.pull import pull
from annotate.studio.push import push
from annotate.workspace.database import open_workspace
from annotate.workspace.labels import authors
from schemas.errors import InputError
from tests.study import ANA, drafts


def flags(report, scheme="persuasion"):
    people = (person for person in report.annotators if person.scheme == scheme)
    return {person.name.partition("@")[0]: set(person.flags) for person in people if person.flags}


@pytest.mark.parametrize("scheme", ["persuasion", "support"])
def test_the_report_singles_out_the_faulty_and_recovers_the_anchoring(study, folder, scheme):
    study.add_dialogues(scheme, [4] * 50)
    planted = qc.simulate(workspace=folder, sway=0.4)
    report = qc.report(workspace=folder)
    assert flags(report, scheme) == {"noisy": {"noisy"}, "stamper": {"rubber_stamping", "rushing"}}
    found = report.schemes[scheme].anchoring
    assert (found.found, found.randomised) == (True, True)
    low, high = found.overall.difference.ci95
    assert low < planted.planted_anchoring[scheme] < high
    low, high = found.time_ratio.ci95
    assert low < 0.5 < high


def test_with_nothing_planted_it_finds_nothing(study, folder):
    study.add_dialogues("persuasion", [4] * 50)
    assert qc.simulate(workspace=folder, sway=0, faulty=False).planted_anchoring == {
        "persuasion": 0
    }
    report = qc.report(workspace=folder)
    assert flags(report) == {}
    low, high = report.schemes["persuasion"].anchoring.overall.difference.ci95
    assert low < 0 < high
    assert any(line.startswith("There is no sign that") for line in report.verdict)


def test_the_same_study_through_a_real_label_studio(study, folder, studio, tmp_path):
    study.add_dialogues("persuasion", [3] * 10)
    direct = shutil.copytree(folder, tmp_path / "direct")
    qc.simulate(workspace=direct, sway=0.5)

    def through_the_server(round_, answers):
        emails = list(dict.fromkeys(answer.email for answer in answers))
        limit = len({a.task.dialogue for a in answers if a.task.mode != "check"})
        pushed = push(round_.kind, emails, workspace=folder, round_name=round_.name, limit=limit)
        assert pushed.created == len(answers)
        ids = {t["data"]["key"]: t["id"] for p in pushed.projects for t in studio.tasks(p.id)}
        for answer in answers:
            studio.annotate(
                answer.email, ids[answer.task.key], answer.result, lead_time=answer.seconds
            )
        pulled = pull(workspace=folder)
        assert (pulled.new, pulled.invalid) == (len(answers), 0)

    qc.simulate(workspace=folder, sway=0.5, deliver=through_the_server)
    report, expected = qc.report(workspace=folder), qc.report(workspace=direct)
    assert report.fields["desire"].shared_items == 15
    assert (report.fields, report.verdict) == (expected.fields, expected.verdict)


def test_the_demo_is_marked_as_simulated_and_credits_no_person(demo):
    qc.accept(workspace=demo)
    report = qc.report(workspace=demo)
    assert report.simulated
    assert report.methods.startswith("This study is simulated")
    assert flags(report).keys() == {"noisy", "stamper"}
    (rated,) = report.ratings
    assert len(rated.criteria) == 12
    assert rated.mean_ac1 > 0.7 > 0.2 > rated.mean_kappa
    with open_workspace(demo) as workspace:
        assert {author.origin for author in authors(workspace).values()} == {"model"}


def test_a_real_study_is_never_mixed_with_a_simulated_one(study, folder, drafted):
    study.correct({ANA: {}})
    with pytest.raises(InputError, match="has real annotators"):
        qc.simulate(workspace=folder)


def test_simulated_labels_never_replace_those_of_a_file(study, folder):
    (name,) = study.add_dialogues("persuasion", [3], accepted=True)
    study.add_drafts([name], drafts.persuasion)
    before = study.accepted(name)
    qc.simulate(workspace=folder)
    assert "do not replace" in qc.accept(workspace=folder).warnings[0].reason
    assert study.accepted(name) == before
