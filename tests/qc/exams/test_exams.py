import pytest

from annotate.rounds.plan import plan_round
from guidelines.builtin import BELIEFS, EMOTION, SCHEMES, STRATEGY
from guidelines.exams import FORMS, load_exam
from guidelines.loader import Guidelines
from qc.exams.command import grade
from qc.exams.marks import mark
from schemas.beliefs import raise_concern
from schemas.errors import InputError
from tests.annotate.studio.planned import (
    COST,
    add_dialogues,
    beliefs,
    exported,
    store_export,
    tasks,
)
from tests.study import ANA, BEN, emotions


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "workspace"


def key(task, number):
    return task.question.key


def sit(folder, email, answer=key, name="exam", **options):
    plan_round("exam", email, workspace=folder, round_name=name, **options)
    pairs = tasks(folder, email, name)
    entries = [exported(email, pair, answer(pair[1], n)) for n, pair in enumerate(pairs, 1)]
    store_export(entries, workspace=folder)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_key_passes_and_a_constant_answer_fails(folder, scheme, form):
    def constant(task, number):
        if scheme == "persuasion":
            return {"strategy": ["Supplying Information"], "beliefs": beliefs(), "desire": 0}
        return {name: options[0] for name, options in task.question.options.items()}

    add_dialogues(folder, scheme, [2])
    sit(folder, ANA, form=form)
    sit(folder, BEN, constant, form=form)
    hers, his = grade(workspace=folder).candidates
    assert (hers.passed, hers.score, len(hers.dimensions)) == (True, 1.0, 3)
    assert his.score <= his.constant_score < 0.5
    assert [c.passed for c in grade(workspace=folder, pass_mark=0.0).candidates] == [True, False]
    assert plan_round("correction", ANA, workspace=folder).tasks
    with pytest.raises(InputError, match=f"No pass .* for {BEN}"):
        plan_round("correction", BEN, workspace=folder, round_name="his")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("scheme", SCHEMES.values(), ids=SCHEMES)
def test_a_form_has_25_dialogues(scheme, form):
    assert len({q.dialogue.utterances for q in load_exam(Guidelines(), scheme, form)}) == 25


def test_an_override_is_remembered_and_later_edits_do_not_count(folder):
    def weak(task, number):
        right = task.question.key
        return right | {"desire": int(right["desire"] == 0)} if number <= 8 else right

    add_dialogues(folder, "persuasion", [2])
    sit(folder, ANA, weak)
    (first,) = grade(workspace=folder).candidates
    assert (first.passed, first.dimensions["desire"]) == (False, 17 / 25)
    assert first.feedback.read_text().count("points lost") == 8
    sit(folder, ANA)  # The answers are put right from the feedback sheet.
    assert grade(workspace=folder).candidates == [first]
    (exactly,) = grade(workspace=folder, overrides=[f"{ANA}:1:desire=0.5"]).candidates
    assert (exactly.score, exactly.passed) == (0.9, False)
    grade(workspace=folder, overrides=[f"{ANA}:1:desire=1"])
    assert grade(workspace=folder).candidates[0].passed
    with pytest.raises(InputError, match="question 26"):
        grade(workspace=folder, overrides=[f"{ANA}:26:desire=1"])


def test_an_unfinished_exam_waits_and_a_retake_has_the_other_form(folder):
    add_dialogues(folder, "support", [2])
    plan_round("exam", ANA, workspace=folder)
    graded = grade(workspace=folder)
    assert (graded.candidates, graded.unfinished[0].record) == ([], ANA)
    plan_round("exam", ANA, workspace=folder, round_name="retake")
    assert {task.question.form for _, task in tasks(folder, ANA, "retake")} == {"b"}
    with pytest.raises(InputError, match="--form accepted"):
        plan_round("exam", ANA, workspace=folder, round_name="third")


@pytest.mark.parametrize("scheme", SCHEMES)
def test_an_exam_is_built_from_accepted_labels(folder, scheme):
    add_dialogues(folder, scheme, [3] * 26, accepted=True, text="<script>")
    sit(folder, ANA, form="accepted")
    assert len({task.dialogue for _, task in tasks(folder, ANA, "exam")}) == 25
    (candidate,) = grade(workspace=folder).candidates
    assert (candidate.score, candidate.passed) == (1.0, True)
    assert "&lt;script&gt;" in candidate.feedback.read_text()


def test_sets_score_by_f1_and_emotions_where_either_side_has_one():
    assert mark(STRATEGY, ["Task Inquiry"], ["Task Inquiry", "Logical Appeal"]) == 2 / 3
    assert mark(EMOTION, emotions(joy=2, fear=1), emotions(joy=2, hope=2)) == 1 / 3
    assert mark(EMOTION, emotions(), emotions(joy=1)) == 0
    assert mark(EMOTION, emotions(), emotions()) == 1


@pytest.mark.parametrize(
    ("given", "score"),
    [
        (beliefs(raised=[raise_concern(1, "Worried about the cost")], resolved=["old"]), 1),
        (beliefs(raised=[raise_concern(1, "Sixty is a lot")], resolved=["old"]), 1),
        (beliefs(raised=[COST]), 1 / 2),
        (beliefs(raised=[raise_concern(1, "Dislikes dogs")], resolved=["old"]), 1 / 2),
        (beliefs([COST.text], [COST], ["old"]), 2 / 3),
        (beliefs(), 0),
    ],
)
def test_beliefs_score_by_the_stated_rule(given, score):
    right = beliefs(raised=[COST], resolved=["old"])
    assert mark(BELIEFS, given, right, listed=1, reply="Sixty pounds, though?") == score


def test_a_broken_exam_file_names_its_line(tmp_path):
    (tmp_path / "support").mkdir()
    line = '{"id": "x", "turns": [{"opening": "a", "reply": "b"}], "answer": {}}'
    (tmp_path / "support" / "exam_a.jsonl").write_text(f"\n{line}\n")
    with pytest.raises(InputError, match="line 2: the answer's belief"):
        load_exam(Guidelines(tmp_path), SCHEMES["support"], "a")
