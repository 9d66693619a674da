"""Rows can hold only the last messages, and full histories of long dialogues are refused."""

import pytest

from schemas.errors import InputError
from tests.study.driver import Study, read_dataset


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path / "workspace")


@pytest.mark.parametrize("messages", [0, 3])
def test_rows_keep_the_last_messages(study, messages):
    study.add_dialogues("persuasion", [4], accepted=True)
    whole = [row["history"] for row in study.rows("persuasion")]

    folder = study.export(history=messages)

    cut = [row["history"] for row in read_dataset(folder)["persuasion"]]
    assert cut == [said[max(len(said) - messages, 0) :] for said in whole]
    assert f"at most the last {messages} messages" in (folder / "README.md").read_text("utf-8")


def test_full_histories_of_a_long_meeting_are_refused(study):
    study.add_dialogues("persuasion", [700], text="More words. " * 40, accepted=True)

    with pytest.raises(InputError, match="--history 20"):
        study.export()

    assert len(study.rows("persuasion", history=2)) == 700
