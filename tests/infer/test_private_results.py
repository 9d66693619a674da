import stat

from infer.row_files import write_result, write_rows


def test_rows_and_results_belong_to_their_owner_alone(tmp_path):
    write_rows(tmp_path / "rows.jsonl", [{"dialogue_id": "own/1", "turn": 1}])
    write_result(tmp_path / "run", {"accuracy": 1}, [])
    files = [tmp_path / "rows.jsonl", *(tmp_path / "run").iterdir()]
    assert [stat.S_IMODE(path.stat().st_mode) for path in files] == [0o600] * 3
