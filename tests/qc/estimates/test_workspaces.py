import numpy as np
import pandas as pd
import pytest

import annotate
import qc
from annotate.workspace.database import open_workspace
from qc.estimates.workspace_evidence import scheme_estimates
from schemas.errors import InputError
from tests.runs import state_learned_turns
from tests.study import Study

SCHEME = """
name = "sales"
unit = "message"
roles = ["seller", "buyer"]
[fields.move]
kind = "choice"
speaker = "seller"
options = ["offer", "question", "other"]
[fields.mood]
kind = "scale"
speaker = "buyer"
items = ["calm", "keen"]
options = [1, 2, 3]
"""
SIZE, TURNS = 60, 6
MOVES = np.random.default_rng(0).choice(["offer", "question", "other"], (SIZE, TURNS + 1))


def truth(name, turn):
    number = int(name.rpartition("d")[2])
    if turn % 2:
        return {"move": str(MOVES[number, turn])}
    return {"mood": {"calm": 1 + number % 3, "keen": 3}}


def drafted(name, turn):
    """The model takes half of the other moves for offers."""
    values = truth(name, turn)
    return (
        {"move": "offer"}
        if values.get("move") == "other" and len(name + str(turn // 3)) % 2 == turn % 4 // 2
        else values
    )


def share(move):
    return (MOVES[:, 1::2] == move).mean()


def declare(folder, text):
    (scheme := folder.parent / "sales").mkdir(exist_ok=True)
    (scheme / "scheme.toml").write_text(text)
    annotate.add_scheme(scheme, workspace=folder)


def add_labels(study, make, numbers=range(SIZE), **options):
    names = [f"shop/d{n}" for n in numbers]
    labels = {name: {turn: make(name, turn) for turn in range(1, TURNS + 1)} for name in names}
    study.import_labels(labels, **options)


def add_run(study, name, make, learned_turns=None):
    add_labels(study, make, author=name, origin="model", labels="pretag")
    if learned_turns is not None:
        state_learned_turns(study.workspace, name, learned_turns)


@pytest.fixture(scope="module")
def pretagged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("estimates") / "workspace"
    declare(folder, SCHEME)
    rows = [
        (f"d{n}", ("seller", "buyer")[turn % 2], f"Line {turn} of {n}.", "AB"[n % 2])
        for n in range(SIZE)
        for turn in range(TURNS)
    ]
    table = folder.parent / "shop.csv"
    pd.DataFrame(rows, columns=["dialogue_id", "speaker", "text", "Arm"]).to_csv(table, index=False)
    study = Study(folder)
    study.get_to_know(annotate.import_files([table], workspace=folder).ids)
    add_run(study, "draft", drafted, learned_turns=0)
    study.save(folder.parent / "saved")
    return folder.parent / "saved"


@pytest.fixture
def study(pretagged, folder):
    return Study.resume(pretagged, folder)


@pytest.fixture
def shop(study):
    return study.workspace


def label(study, name, *, who=("ana",), first=None, make=truth, **options):
    """A round, of which each annotator answers all dialogues or the `first` so many."""
    people = [f"{each}@example.org" for each in who]
    options = {"overlap": len(who), "checks": None if "sample" in options else 0} | options
    study.push("correction", people, round_name=name, **options)
    for person in people:
        for task in study.tasks(person, name)[: first and first * TURNS]:
            study.answer(task, make(task.dialogue, task.turn))
    assert study.pull().invalid == 0


def holds(found, value):
    return found.ci95[0] <= value <= found.ci95[1]


def reasons(notices):
    return " ".join(f"{notice.record}: {notice.reason}" for notice in notices)


def test_a_random_sample_corrects_the_run(study, shop):
    label(study, "sample", sample=30, who=("ana", "ben"))
    found = qc.estimate(workspace=shop, by="arm")
    offer = found.fields["move"]["offer"]
    assert holds(offer, share("offer"))
    assert offer.model_only > offer.ci95[1]
    assert holds(found.fields["mood"]["calm"], 2)
    assert (found.fields["mood"]["keen"].value, found.fields["mood"]["keen"].kind) == (3, "mean")
    assert (found.bases[0].run, found.bases[0].checked_dialogues) == ("draft", 30)
    assert list(found.groups) == ["A", "B"]
    with open_workspace(shop) as workspace:
        assert scheme_estimates(workspace, workspace.scheme("sales")).fields == found.fields


def test_only_the_blind_part_of_a_round_counts(study, shop):
    label(study, "main", blind=0.5)
    found = qc.estimate(workspace=shop)
    assert found.bases[0].checked_dialogues == 30
    assert reasons(found.left_out) == "main: 30 dialogues labelled with pre-tags in view"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"blind": 0}, "pre-tags in view"),
        ({"blind": 1, "limit": 30}, "drawn from only 30 of the 60"),
        ({"blind": 1, "first": 30}, "not handed out in random order"),
    ],
)
def test_what_is_no_random_blind_sample_is_left_out_unless_vouched_for(
    study, shop, options, reason
):
    label(study, "pilot", **options)
    with pytest.raises(InputError, match=f"(?s)--sample 30.*pilot: .*{reason}.*--vouch"):
        qc.estimate(workspace=shop)
    with open_workspace(shop) as workspace:
        none = scheme_estimates(workspace, workspace.scheme("sales"))
    assert (none.fields, "--sample" in none.why) == ({}, True)
    vouched = qc.estimate(workspace=shop, vouch=["Pilot"])
    assert (vouched.bases[0].vouched, "authors' statement" in vouched.method) == (True, True)


def test_a_sample_counts_while_it_is_under_way(study, shop):
    label(study, "sample", sample=30, first=10)
    found = qc.estimate(workspace=shop)
    assert "only 10 of its 30" in reasons(found.warnings)
    assert "has only 10 dialogues" in reasons(found.warnings)


def test_a_pilot_that_could_not_be_drawn_is_not_spoken_for(study, shop):
    label(study, "pilot", blind=0, limit=10)
    label(study, "main", blind=0.6)
    found = qc.estimate(workspace=shop)
    assert (found.bases[0].dialogues, found.bases[0].outside) == (50, 10)
    assert "leave out 10 dialogues" in reasons(found.warnings)


def test_imported_labels_need_vouching_and_an_excluded_annotator_does_not_count(study, shop):
    add_labels(study, truth, range(0, SIZE, 2), author="old", origin="model")
    label(study, "sample", sample=30)
    with pytest.raises(InputError, match="import:old: 30 dialogues imported"):
        qc.estimate(workspace=shop, exclude=["ana@example.org"])
    found = qc.estimate(workspace=shop, exclude=["ana@example.org"], vouch=["old"])
    assert found.fields["move"]["offer"].people_only.value == pytest.approx(
        (MOVES[::2, 1::2] == "offer").mean()
    )
    with pytest.raises(InputError, match="There are: import:old, sample"):
        qc.estimate(workspace=shop, vouch=["new"])


def test_the_report_gets_the_same_figures_and_no_name(study, shop):
    add_labels(study, truth, range(20), author="ida")
    label(study, "main", blind=0.8, ids=[f"shop/d{n}" for n in range(20, SIZE)])
    found = qc.estimate(workspace=shop)
    with open_workspace(shop) as workspace:
        published = scheme_estimates(workspace, workspace.scheme("sales"))
    assert (published.fields, published.bases[0].outside) == (found.fields, 20)
    assert ("ida:" in reasons(found.left_out), "ida:" in reasons(published.left_out)) == (
        True,
        False,
    )


def test_one_blind_dialogue_gives_the_report_and_the_card_no_estimates(study, shop):
    label(study, "sample", sample=1)
    found = qc.report(workspace=shop).schemes["sales"].estimates
    assert (found.fields, "too small" in found.why) == ({}, True)


def test_a_run_that_may_have_learned_from_the_sample_is_not_chosen(study, shop):
    label(study, "sample", sample=30)
    add_run(study, "from-a-file", truth)
    add_run(study, "refitted", truth, learned_turns=180)
    (basis,) = qc.estimate(workspace=shop).bases
    assert (basis.run, basis.passed_over) == ("draft", "refitted")
    named = qc.estimate(workspace=shop, run="from")
    assert "only if it learned nothing from the sample" in reasons(named.warnings)


def test_a_later_label_is_unknown_for_earlier_answers_and_a_split_one_still_counts(study, shop):
    label(study, "first", sample=30)
    before = qc.estimate(workspace=shop).fields["move"]
    changed = 'options = ["bid", "question", "greeting", "filler", "threat"]\n'
    changed += 'renamed = { offer = "bid" }\nsplit = { other = ["greeting", "filler"] }'
    declare(shop, SCHEME.replace('options = ["offer", "question", "other"]', changed))
    found = qc.estimate(workspace=shop)
    move = found.fields["move"]
    assert (move["bid"], move["question"]) == (before["offer"], before["question"])
    assert [(move[x].value, move[x].model_only) for x in ("greeting", "threat")] == [
        (None, None)
    ] * 2
    assert "labelled under version 1" in reasons(found.warnings)

    label(
        study, "second", sample=10, make=lambda name, turn: truth(name, turn) | {"move": "threat"}
    )
    threat = qc.estimate(workspace=shop).fields["move"]["threat"]
    assert (threat.value, threat.checked_dialogues) == (1, 10)
    assert threat.ci95[0] < 0.95
