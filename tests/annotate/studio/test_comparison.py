import json

import pytest

from annotate.rounds.plan import plan_round
from annotate.studio.annotations import Pulled
from annotate.studio.round_commands import close_round, list_rounds, reassign
from annotate.studio.screens.layout import instructions, payload, screen
from annotate.study.status import workspace_status
from exports import export_dataset
from guidelines.loader import Guidelines
from schemas.errors import InputError
from tests.annotate.studio.planned import add_dialogues, answer, counted, tasks
from tests.annotate.studio.transcripts import (
    DIMENSIONS,
    OURS,
    THEIRS,
    WORDING,
    chat,
    judge,
    replayed,
    write,
)
from tests.samples import dump
from tests.study import ANA, BEN, CAI


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "workspace"


def plan(folder, judges, files=(), **options):
    return plan_round("comparison", judges, workspace=folder, files=files, **options)


def firsts(folder, email):
    """By dialogue and turn, the system that is shown first."""
    return {(t.dialogue, t.turn): t.question.systems[0] for _, t in sent(folder, email)}


def sent(folder, email):
    return tasks(folder, email, "comparison")


def test_sides_are_drawn_for_each_task_and_judge_from_the_seed(tmp_path, folder):
    files = replayed(tmp_path, [4] * 25)
    assert plan(folder, [ANA, BEN], files).tasks == 200
    hers, his = firsts(folder, ANA), firsts(folder, BEN)
    assert 35 < sum(system == OURS for system in hers.values()) < 65
    assert 35 < sum(hers[turn] == his[turn] for turn in hers) < 65
    for _, task in sent(folder, ANA):
        assert task.question.sides[0].response.startswith(WORDING[task.question.systems[0]])
    plan(tmp_path / "same", ANA, files[::-1])
    plan(tmp_path / "other", ANA, files, seed=1)
    assert firsts(tmp_path / "same", ANA) == hers != firsts(tmp_path / "other", ANA)


def test_the_server_gets_no_name_and_no_markup_from_the_files(tmp_path, folder):
    extras = {"goal": "<b>$5</b>", "state": "inferred", "scenario": OURS}
    rows = [r for s in (OURS, THEIRS) for r in chat(s, f"{s}/1", 2, said=f"<i>{s[1]}", **extras)]
    plan(folder, ANA, write(tmp_path / "chats.jsonl", rows))
    round_, task = sent(folder, ANA)[1]
    data = json.dumps(payload(round_, task, None, "", {}))
    for hidden in (OURS, THEIRS, "inferred", "<i>", "<b>$5"):
        assert hidden not in data + screen(round_, Guidelines()) + instructions(
            round_, Guidelines()
        )
    assert all(f"&lt;i&gt;{letter} 1." in data for letter in "lm")


def test_pushing_again_adds_only_what_is_new(tmp_path, folder):
    files = replayed(tmp_path, [2] * 5)
    first = plan(folder, ANA, files, limit=3)
    assert (first.tasks, first.compared.left_out) == (6, {"not drawn under --limit": 8})
    before = dump(folder)
    assert plan(folder, ANA, files[::-1]).tasks == 0
    assert dump(folder) == before
    assert plan(folder, BEN).tasks == 6
    assert firsts(folder, BEN).keys() == firsts(folder, ANA).keys()
    grown = plan(folder, [ANA, BEN], replayed(tmp_path, [3] * 5), limit=5)
    assert (grown.tasks, grown.compared.left_out) == (18, {})


def test_a_round_keeps_its_transcripts(tmp_path, folder):
    plan(folder, ANA, replayed(tmp_path, [2]))
    before = dump(folder)
    with pytest.raises(InputError, match="other transcripts: these change or lack turn 1"):
        plan(folder, ANA, replayed(tmp_path, [2], response="Changed"))
    with pytest.raises(InputError, match=f"compares {OURS} with {THEIRS}"):
        plan(folder, ANA, write(tmp_path / "x.jsonl", chat(OURS, "d", 1) + chat("new", "d", 1)))
    with pytest.raises(InputError, match="needs transcripts"):
        plan(folder, ANA, round_name="second")
    with pytest.raises(InputError, match="Only a comparison takes files"):
        plan_round("rating", ANA, workspace=folder, files=[BEN])
    assert dump(folder) == before


def test_overlap_shares_out_whole_dialogues(tmp_path, folder):
    files = replayed(tmp_path, [2] * 6)
    plan(folder, [ANA, BEN, CAI], files, overlap=2)
    assert [len(sent(folder, email)) for email in (ANA, BEN, CAI)] == [8, 8, 8]
    assert plan(folder, [ANA, BEN, CAI], files).tasks == 0


def test_what_may_tilt_the_judges_is_pointed_out(tmp_path, folder):
    rows = chat(OURS, "d", 2) + chat(THEIRS, "d", 2)
    for row in rows[1::2]:
        row["history"][0]["text"] = rows[0]["response"]
    rows[3]["response"] = f"I am {THEIRS}."
    planned = plan(folder, [ANA, BEN], write(tmp_path / "both.jsonl", rows))
    assert [warning.reason for warning in planned.warnings] == [
        f"the shared histories hold earlier messages of {OURS}, which may favour it",
        f"the name {THEIRS} is in 1 of its own responses, where judges see it",
    ]


def test_support_has_its_own_dimensions_and_the_notice(tmp_path, folder):
    files = replayed(tmp_path, [1], scheme="support")
    (round_,) = plan(folder, ANA, files).rounds
    keys = [dimension.key for dimension in round_.settings.dimensions]
    assert (round_.scheme, keys) == ("support", ["supportiveness", "naturalness", "coherence"])
    assert "self-harm" in instructions(round_, Guidelines())

    own = tmp_path / "rules" / "support" / "comparison.toml"
    own.parent.mkdir(parents=True)
    own.write_text('[[dimension]]\nkey = "flags"\ntitle = "Safety"\nquestion = "Which is safer?"')
    plan(folder, ANA, files, round_name="own", guidelines=tmp_path / "rules")
    assert judge(folder, ANA, lambda task, key: "b", "own") == Pulled(new=1)
    assert counted(folder, tasks(folder, ANA, "own")[0]) == {"flags": "b"}
    own.write_text(f"{own.read_text()}\n" * 2)
    with pytest.raises(InputError, match="two dimensions have the key flags"):
        plan(folder, ANA, files, round_name="bad", guidelines=tmp_path / "rules")


def test_only_a_whole_judgement_counts(tmp_path, folder):
    plan(folder, ANA, replayed(tmp_path, [1]))
    (pair,), whole = sent(folder, ANA), dict.fromkeys(DIMENSIONS, "tie")
    assert answer(folder, ANA, pair, {"empathy": "a"}).invalid == 1
    assert answer(folder, ANA, pair, whole | {"empathy": "both"}).invalid == 1
    assert workspace_status(workspace=folder).next == "annotate pull"
    assert answer(folder, ANA, pair, whole) == Pulled(new=1)
    assert workspace_status(workspace=folder).next == "qc report"


def test_opting_out_handing_on_and_closing(tmp_path, folder):
    files = replayed(tmp_path, [12, 12])
    plan(folder, ANA, files)
    first = sent(folder, ANA)[0]
    assert answer(folder, ANA, first, opt_out=True).opted_out == 1
    assert plan(folder, ANA, files).tasks == 0
    assert plan(folder, ANA, files, round_name="again").tasks == 12
    assert first[1].dialogue not in {task.dialogue for _, task in tasks(folder, ANA, "again")}

    assert reassign("comparison", leaver=ANA, to=BEN, workspace=folder).created == 24
    assert firsts(folder, BEN).keys() == firsts(folder, ANA).keys()
    assert firsts(folder, BEN) != firsts(folder, ANA)
    assert close_round("comparison", workspace=folder).withdrawn == 24
    assert list_rounds(workspace=folder).rounds[0].settings["systems"] == [OURS, THEIRS]


def test_labelling_goes_on_beside_a_comparison_of_the_same_dialogue(tmp_path, folder):
    (name,) = add_dialogues(folder, "persuasion", [2])
    step = workspace_status(workspace=folder).next
    export_dataset(tmp_path / "before", workspace=folder, include_pretags=True)
    plan(folder, ANA, write(tmp_path / "both.jsonl", chat(OURS, name, 2) + chat(THEIRS, name, 2)))
    judge(folder, ANA, lambda task, key: OURS)
    assert workspace_status(workspace=folder).next == step
    export_dataset(tmp_path / "after", workspace=folder, include_pretags=True)
    before, after = (
        {p.relative_to(top): p.read_bytes() for p in top.rglob("*.parquet")}
        for top in (tmp_path / "before", tmp_path / "after")
    )
    assert before == after != {}
    assert plan_round("correction", ANA, workspace=folder, skip_exam=True, blind=1.0).tasks == 1
