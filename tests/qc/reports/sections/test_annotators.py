import qc
from tests.annotate.studio.planned import pass_exam
from tests.study import ANA, BEN, CAI, COST, TIME, blind, drafts


def number(task):
    return int(task.dialogue.rpartition("/d")[2])


def people(folder, **options):
    return {person.name: person for person in qc.report(workspace=folder, **options).annotators}


def test_someone_who_stops_editing_half_way_is_drifting(study, folder):
    study.add_dialogues("persuasion", [3] * 20)
    fix = {"strategy": ["Task Inquiry"]}
    study.correct(
        {ANA: lambda _: fix, BEN: lambda _: fix, CAI: lambda t: fix if number(t) < 10 else {}},
    )
    found = people(folder)
    assert found[CAI].drift.edit_rate.value == -1
    assert "edit rate fell by 100 points" in found[CAI].flags["drifting"]
    assert found[ANA].drift.edit_rate.value == 0
    assert found[ANA].flags == found[BEN].flags == {}


def test_the_exam_is_reported_and_enters_the_methods(study, folder, drafted):
    pass_exam(folder, ANA)
    qc.grade(workspace=folder)
    study.correct({ANA: {}})
    report = qc.report(workspace=folder)
    assert (report.annotators[0].exam, report.annotators[0].exam_passed) == (1, True)
    assert "1 passed an exam with a pass mark of 90%" in report.methods


def test_answers_faster_than_reading_are_rushing(study, folder):
    study.add_dialogues("persuasion", [3] * 8)
    study.correct({ANA: {}, BEN: lambda _: {"seconds": 0.9}})
    found = people(folder)
    assert (found[BEN].too_fast.value, found[BEN].median_seconds) == (1, 0.3)
    assert (list(found[BEN].flags), found[ANA].flags) == (["rushing"], {})


def test_two_annotators_who_differ_cannot_show_which_is_noisy(study, folder):
    study.add_dialogues("persuasion", [3] * 10)
    study.correct(
        {ANA: lambda t: blind(number(t) % 2), BEN: lambda t: blind(number(t) % 3 - 1)}, blind=1
    )
    assert [person.flags for person in people(folder).values()] == [{}, {}]


def reader(task):
    """Enters the known dialogues' labels, which are also the others' drafts."""
    values = drafts.persuasion(task.dialogue, task.turn)
    ledger = [(COST, 1, 3), (TIME, 1, 3)]
    return {"strategy": values["strategy"], "desire": values["desire"], "concerns": ledger}


def test_hidden_checks_tell_a_reader_from_a_rubber_stamper_when_pretags_are_right(study, folder):
    study.add_dialogues("persuasion", [3] * 6, corpus="known", accepted=True)
    study.add_dialogues("persuasion", [3] * 6)
    study.correct({ANA: reader, BEN: {}}, checks=1)
    found = people(folder)
    assert (found[ANA].caught, found[ANA].planted, found[ANA].checks.value) == (6, 6, 1)
    assert found[ANA].edit_rate.value == found[BEN].edit_rate.value == 0
    assert found[ANA].flags == {}
    assert found[BEN].flags == {"rubber_stamping": "caught 0 of 6 planted errors"}
    assert list(people(folder, exclude=[BEN])) == [ANA]


def test_a_model_as_good_as_the_annotators_passes_and_a_constant_does_not(study, folder):
    study.add_dialogues("persuasion", [4] * 12)
    right = dict.fromkeys((ANA, BEN, CAI), lambda task: blind(-1 if task.turn < 3 else 1))
    study.correct(right, blind=1)
    found = qc.report(workspace=folder).schemes["persuasion"].replacement
    assert (found["desire"].test.passed, found["desire"].constant.passed) == (True, False)
    assert found["beliefs"].test.passed is False  # The drafts close a concern that all keep open.


def test_editing_little_in_a_round_with_good_pretags_is_no_rubber_stamping(study, folder):
    study.add_dialogues("persuasion", [3] * 20)
    study.correct({ANA: lambda _: {"strategy": ["Task Inquiry"]}}, round_name="rough", limit=10)
    study.correct({BEN: {}, CAI: {}}, round_name="smooth", limit=10)
    found = people(folder)
    assert (found[ANA].edit_rate.value, found[BEN].edit_rate.value) == (1, 0)
    assert (found[BEN].others_edit_rate, found[BEN].flags, found[CAI].flags) == (0, {}, {})


def test_a_fall_in_everyones_edits_is_nobodys_drift(study, folder):
    study.add_dialogues("persuasion", [3] * 20)
    fix = {"strategy": ["Task Inquiry"]}
    study.correct(dict.fromkeys((ANA, BEN), lambda task: fix if number(task) < 10 else {}))
    found = people(folder)
    assert found[ANA].drift.edit_rate.value == -1
    assert found[ANA].flags == found[BEN].flags == {}
