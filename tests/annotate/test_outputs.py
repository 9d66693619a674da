import subprocess
import sys

import pytest

import annotate
from annotate.output.files import is_ours, writing
from annotate.workspace.database import open_workspace
from annotate.workspace.named_ids import chosen_ids
from tests import samples


def write(path, text):
    with writing(path) as partial:
        partial.write_text(text)


def test_only_a_file_that_is_as_tomkit_wrote_it_is_replaced(tmp_path):
    ours, theirs = tmp_path / "ours.csv", tmp_path / "theirs.csv"
    theirs.write_text("mine")
    write(ours, "first")
    write(ours, "second")
    assert (ours.read_text(), is_ours(ours), is_ours(theirs)) == ("second", True, False)
    assert {*tmp_path.iterdir()} == {ours, theirs}
    ours.write_text("edited")
    for path, cause in ((theirs, "did not write it"), (ours, "has changed since")):
        with pytest.raises(annotate.InputError, match=cause):
            write(path, "third")
    assert (ours.read_text(), theirs.read_text()) == ("edited", "mine")


def test_ids_come_as_a_list_or_a_file_and_a_wrong_one_is_refused(tmp_path):
    rows = [
        row for name in ("a", "b,c", "d") for row in samples.table_rows(name, samples.lines(name))
    ]
    annotate.import_files([samples.write_table(tmp_path / "t.csv", rows)], workspace=tmp_path)
    (tmp_path / "ids.csv").write_bytes(b'\xef\xbb\xbfdialogue_id\r\nt/d\r\n\r\n"b,c"\r\n')
    with open_workspace(tmp_path) as opened:
        assert chosen_ids(opened, ["d, a"]) == ["t/a", "t/d"]
        assert chosen_ids(opened, "b,c") == ["t/b,c"]
        assert chosen_ids(opened, str(tmp_path / "ids.csv")) == ["t/b,c", "t/d"]
        with pytest.raises(annotate.InputError, match="no dialogue 'x'"):
            chosen_ids(opened, "a,x")


def test_a_data_folder_hides_no_package_and_a_module_that_does_is_named(tmp_path):
    def imported():
        line = [sys.executable, "-c", "import exports; exports.export_dataset"]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=False)

    for name in ("exports", "guidelines"):
        (tmp_path / name).mkdir()
    assert imported().stderr == ""
    (tmp_path / "schemas.py").touch()
    assert f"{tmp_path / 'schemas.py'} hides tomkit's own package schemas" in imported().stderr
