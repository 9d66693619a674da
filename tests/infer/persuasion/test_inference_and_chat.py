import json
from dataclasses import replace

import pytest

from infer import Persuader, chat_persuasion, predict_persuasion, replay_persuasion
from schemas.errors import InputError
from tests.infer.persuasion import scripted
from tests.samples import POOL, read_lines, run_command, table_rows, write_table
from tests.scripted_server import completion

KEYS = {"system", "dialogue_id", "scenario", "background", "turn", "history", "response"}


def test_a_new_dialogue_gets_states_and_the_experiences_behind_them(exported, access, tmp_path):
    file = write_table(tmp_path / "new.csv", table_rows("1", POOL))
    result = predict_persuasion(file, exported / "base", model="m", access=access)
    (row,) = result.rows
    assert (result.method, row["turn"]) == ("ttbys", 3)
    assert None not in row["predicted"].values()
    assert len(row["evidence"]["strategy"]["experiences"]) == 10


def test_a_dialogue_of_the_base_is_never_served_from_itself(exported, access):
    options = {"method": "retrieval", "every_turn": True, "limit": 1, "access": access}
    result = predict_persuasion(exported / "train.json", exported / "base", **options)
    assert len(result.rows) == 4
    assert "chess" not in json.dumps([r["evidence"]["belief"]["experiences"] for r in result.rows])


def test_rivals_answer_the_histories_of_a_chat(exported, access, server, tmp_path):
    first, replies = tmp_path / "ttbys.jsonl", iter(["It costs too much.", "Maybe.", None])

    def answer(row):
        assert read_lines(first)[-1] == row  # It is saved before it is shown.
        return next(replies)

    ttbys = Persuader("m", experience=exported / "base")
    chat_persuasion(ttbys, "go swimming", answer, scenario="sport", out=first, access=access)
    rows = read_lines(first)
    assert [(row["turn"], len(row["history"])) for row in rows] == [(1, 0), (2, 2), (3, 4)]
    assert rows[0].keys() >= KEYS
    assert all(
        rows[2]["state"][s] in scripted.prompt_of(server.requests[-1])
        for s in ("belief", "strategy")
    )
    said = [(m["role"], m["content"]) for m in server.requests[-1]["messages"]]
    assert rows[0]["response"] in said[0][1]  # A chat cannot start with the model's side.
    assert said[1:] == [
        ("user", "It costs too much."),
        ("assistant", rows[1]["response"]),
        ("user", "Maybe."),
    ]
    for agent in ("plain", "cot"):
        rival = read_lines(
            tmp_path / replay_persuasion(Persuader("m", agent), first, access=access).path
        )
        for ours, theirs in zip(rows, rival, strict=True):
            assert all(ours[key] == theirs[key] for key in KEYS - {"system", "response"})
            assert theirs["system"] == f"{agent} (m)"
        assert "go swimming" in scripted.prompt_of(server.requests[-1])


def test_a_replay_destroys_no_other_transcript(exported, access, tmp_path):
    out, dataset = tmp_path / "plain.jsonl", exported / "dataset"
    for _ in range(2):
        result = replay_persuasion(Persuader("m", "plain"), dataset, out=out, access=access)
    assert (result.turns, result.usage.requests) == (12, 0)
    saved = out.read_bytes()
    with pytest.raises(InputError, match="would be lost"):
        replay_persuasion(Persuader("m", "cot"), dataset, out=out, access=access)
    with pytest.raises(InputError, match="would write over"):
        replay_persuasion(Persuader("m", "plain"), out, out=out, access=access)
    with pytest.raises(InputError, match="no transcript row"):
        chat_persuasion(Persuader("m", "plain"), "x", print, out=exported / "test.json")
    assert out.read_bytes() == saved


@pytest.mark.parametrize("agent", ["plain", "cot"])
@pytest.mark.parametrize(
    ("finish", "expected"), [("length", "It is free. Come!"), ("stop", "It is free. Come! At 7.30")]
)
def test_a_message_that_is_cut_ends_with_a_sentence(access, server, agent, finish, expected):
    said, shown = completion("It is free. Come! At 7.30", finish), []
    server.script = lambda body: said if body["max_tokens"] == 9 else None
    chat_persuasion(
        Persuader("m", agent), "swim", shown.append, access=replace(access, max_tokens=9)
    )
    assert shown[0]["response"] == expected


def test_the_chat_command_shows_neither_reasoning_nor_markup(server, tmp_path):
    server.script = lambda body: completion("They are thrifty.\nMessage: It is [bold]free[/bold].")
    arguments = ["--model", "m", "--base-url", server.url, "--agent", "cot", "--goal", "swim"]
    done = run_command("infer", "chat", "persuasion", *arguments, input="No.\n", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("persuader: It is [bold]free[/bold].") == 2
    assert "thrifty" not in done.stdout
    (saved,) = (tmp_path / "runs" / "transcripts").iterdir()
    assert read_lines(saved)[1]["history"][1] == {"speaker": "persuadee", "text": "No."}
