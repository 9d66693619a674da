"""What the commands and the card say about disputes, and about the verdicts that settle them."""

import pytest
from typer.testing import CliRunner

import annotate
import exports
import qc
from qc.cli import app
from tests.study import Study
from tests.test_spreadsheet_study import SAID, SCHEME

RUST = "concern: Rust."


@pytest.fixture
def study(tmp_path):
    """Ana and ben differ on the doubts at turns 2 and 4, and on the move at turn 4."""
    (tmp_path / "deal").mkdir()
    (tmp_path / "deal" / "scheme.toml").write_text(SCHEME)
    study = Study(tmp_path / "w")
    study.run(annotate.add_scheme, tmp_path / "deal")
    said = [
        {"dialogue_id": "a", "speaker": ("seller", "buyer")[n % 2], "text": text}
        for n, text in enumerate(SAID)
    ]
    study.import_rows(said, corpus="chats", scheme="deal")
    for author, doubts, move in (("ana", RUST, "offer"), ("ben", "none", "other")):
        rows = [
            {"dialogue_id": "chats/a", "turn": turn, "move": own, "doubts": doubts}
            for turn, own in ((2, "offer"), (4, move), (6, "offer"))
        ]
        study.import_rows(rows, author=author)
    return study


def printed(study, command):
    done = CliRunner().invoke(app, [command, "-w", str(study.workspace)], catch_exceptions=False)
    return " ".join(done.output.split())


def test_later_turns_of_parted_ledgers_are_not_called_undisputed(study):
    assert "doubts at 1 more turn, where the answers may differ too" in printed(study, "accept")
    listed = printed(study, "disputes")
    assert "move (open) move ana: offer ben: other doubts (part of the dispute at another" in listed
    assert "listed only at the turn where the answers begin to differ" in listed


def test_a_field_in_dispute_is_shown_as_that_and_not_as_missing(study):
    qc.accept(workspace=study.workspace)
    turns = {turn.turn: turn for turn in study.show("chats/a").turns}
    assert turns[2].problems == []
    assert turns[2].undecided == {"doubts": "in dispute (no majority on doubts)"}
    assert turns[4].undecided == {
        "move": "in dispute (no majority on move)",
        "doubts": "held back by a dispute at another turn",
    }
    assert not any(turn.undecided for turn in study.show("chats/a", author="ana").turns)


def test_the_card_counts_the_rows_that_name_the_judge(study, tmp_path):
    qc.accept(workspace=study.workspace)
    verdict = [
        {"dialogue_id": "chats/a", "turn": turn, "move": move, "doubts": RUST}
        for turn, move in ((2, ""), (4, "other"), (6, ""))
    ]
    study.import_rows(verdict, author="jay", judge=True)
    qc.accept(workspace=study.workspace)
    sources = [row["source"] for row in study.rows("deal") if row["source"]]
    assert sources == ["people:consensus", "people:annotator-3", "people:consensus"]
    exports.export_dataset(tmp_path / "d", workspace=study.workspace)
    annotate.import_files(tmp_path / "d", workspace=tmp_path / "again")
    exports.export_dataset(tmp_path / "e", workspace=tmp_path / "again")
    for folder in "de":
        card = (tmp_path / folder / "README.md").read_text()
        assert "In 3 of them, the judge put the verdict together" in card
        assert "pseudonym like any annotator, in 1 of these" in card
        assert "For at least 3 accepted turns" in card
