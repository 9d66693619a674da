"""The window of a prompt, the sharing of requests, and `--split`."""

import json
import sqlite3
from contextlib import closing

import pytest

import annotate
from annotate.corpora.reading import read_corpus
from annotate.pretag.taggers.requests import WINDOW
from schemas.errors import InputError
from tests.conftest import ROOT
from tests.samples import POOL, read_lines, table_rows, write_table
from tests.scripted_server import completion, fitting, schema_of, turn_text


@pytest.fixture
def tutor(server, tmp_path):
    """Draft a lesson of so many messages, in a scheme with a field of every kind."""
    annotate.add_scheme(ROOT / "examples" / "tutoring", workspace=tmp_path / "w")

    def draft(messages, **options):
        rows = [("d", ("tutor", "student")[n % 2], f"Line {n + 1}.") for n in range(messages)]
        file = write_table(tmp_path / "lesson.csv", rows)
        options |= {"workspace": tmp_path / "w", "model": "m", "base_url": server.url}
        return annotate.pretag_dialogues([file], out=tmp_path / "rows", **options)

    return draft


def asked(server, line):
    about = (b for b in server.requests if turn_text(b).split("\n")[1].endswith(f"Line {line}."))
    return list(about)


def keys(bodies):
    return sorted(list(schema_of(body)["properties"]) for body in bodies)


def raising_at_line_2(body):
    reply = fitting(schema_of(body))
    if "student: Line 2." in turn_text(body):
        reply |= {"new_concerns": ["Why divide?"], "signals": ["guess"], "confidence": 2}
    return completion(reply)


def test_independent_fields_share_one_request(tutor, server, tmp_path):
    server.script = raising_at_line_2
    assert tutor(4).requests == 4
    assert keys(asked(server, 1)) == [["move", "aim"]]
    assert keys(asked(server, 4)) == [["signals", "resolved", "new_concerns", "confidence"]]
    system = asked(server, 1)[0]["messages"][0]["content"]
    assert "hint: Points towards" in system
    assert "at most 20 words" in system
    _, second, _, fourth = read_lines(tmp_path / "rows")
    assert (second["signals"], second["confidence"]) == (["guess"], 2)
    assert [gap["text"] for gap in fourth["gaps"]] == ["Why divide?"]


@pytest.mark.parametrize("template", ["tutoring/prompts/aim.j2", "prompts/sentence.j2"])
def test_a_field_with_the_users_prompt_is_asked_alone(tutor, server, tmp_path, template):
    own = tmp_path / "mine" / template
    own.parent.mkdir(parents=True)
    own.write_text("{% set system %}Mine{% endset %}{% set user %}{{ exchange }}{% endset %}")
    tutor(1, guidelines=tmp_path / "mine")
    assert keys(server.requests) == [["aim"], ["move"]]


def test_a_shared_request_that_fails_is_a_failure_of_each_field(tutor, server):
    server.script = lambda body: completion({"move": "hint"})
    result = tutor(1)
    assert (result.turns, [f.field for f in result.failures]) == (0, ["move", "aim"])
    server.script = lambda body: None
    assert (tutor(1).turns, len(server.requests)) == (1, 3)


def test_a_window_hides_old_messages_but_no_open_concern(tutor, server):
    server.script = raising_at_line_2
    narrow = tutor(8, window=3)
    prompt = asked(server, 8)[0]["messages"][1]["content"]
    assert [n for n in range(1, 9) if f"Line {n}." in prompt] == [5, 6, 7, 8]
    assert "Why divide?" in prompt
    assert tutor(8).run != narrow.run == tutor(8, window=3).run


def test_prompts_stop_growing_at_the_default_window(tutor, server):
    tutor(WINDOW + 3)
    prompt = json.dumps(asked(server, WINDOW + 3))
    assert ("Line 2." in prompt, "Line 3." in prompt) == (False, True)


def test_the_default_window_holds_every_built_in_corpus(corpora):
    for name in ("ToM_BPD.json", "FailedESConv.json", "esconv/train.txt"):
        assert max(len(d.utterances) for d in read_corpus(corpora / name).dialogues) <= WINDOW


def test_a_released_run_goes_on_under_its_name_with_its_prompts(tutor, server, tmp_path):
    tutor(1, name="old")
    with closing(sqlite3.connect(tmp_path / "w" / "workspace.sqlite")) as db, db:
        db.execute(
            "UPDATE authors SET details = json_remove(details, '$.window', '$.shared_prompts')"
        )
    assert tutor(WINDOW + 3).run == "old"
    last = asked(server, WINDOW + 3)
    assert keys(last) == [["aim"], ["move"]]
    assert "Line 1." in json.dumps(last)


def test_split_drafts_only_that_split(tmp_path):
    options = {"workspace": tmp_path / "w", "out": tmp_path / "rows"}
    for split in ("train", "validation"):
        rows = table_rows(split, [f"{split}: {text}" for text in POOL])
        file = write_table(tmp_path / f"{split}-chats.csv", rows)
        annotate.import_files([file], workspace=tmp_path / "w", split=split)
    annotate.pretag_dialogues(split="dev", limit=1, **options)
    drafted = {row["dialogue_id"] for row in read_lines(tmp_path / "rows")}
    assert drafted == {"validation-chats/validation"}
    with pytest.raises(InputError, match="None of these dialogues is in the test split"):
        annotate.pretag_dialogues(split="test", **options)
