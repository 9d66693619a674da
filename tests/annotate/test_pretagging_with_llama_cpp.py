"""The protocol against a real server. A model this small says nothing about label quality."""

from annotate.pretag.command import pretag
from guidelines.builtin import STRATEGY
from tests.samples import EXAM, POOL, read_lines, table_rows, write_table


def test_both_schemes_are_labelled(llama_server, tmp_path):
    rows = table_rows("pool", POOL[:4]) + table_rows("exam", EXAM[:4], "support")
    own, out = write_table(tmp_path / "own.csv", rows), tmp_path / "rows.jsonl"
    options = {"model": "smollm2", "base_url": llama_server, "concurrency": 1, "out": out}
    result = pretag([own], workspace=tmp_path, **options)
    assert (result.failures, result.turns, result.requests, result.notes) == ([], 3, 7, [])
    _, persuasion, support = read_lines(out)
    assert persuasion["desire"] in (-1, 0, 1)
    assert set(persuasion["strategy"]) <= set(STRATEGY.options)
    assert [score in range(4) for score in support["emotion"].values()] == [True] * 22
    assert pretag([own], workspace=tmp_path, **options).requests == 0


def test_an_overlong_prompt_is_recorded_as_such(llama_server, tmp_path):
    own = write_table(tmp_path / "own.csv", table_rows(1, ["Come on. " * 5000, "No."]))
    result = pretag([own], workspace=tmp_path, model="smollm2", base_url=llama_server)
    assert [f.cause for f in result.failures] == ["prompt_too_long", "prompt_too_long", "waiting"]
