"""Two fields of beliefs at one turn, in the panel: each offers its own concerns alone."""

import annotate
import exports
import qc
from tests.annotate.studio.panel.panel_seat import PanelSeat, published
from tests.annotate.studio.server.desks import new_name
from tests.study.driver import read_dataset
from tests.test_several_ledgers import bring, declaration, study_of


def test_each_ledger_is_edited_by_itself(chromium, studio, panel, tmp_path):
    study, name = study_of(tmp_path, "worries", "shared"), new_name("noa")
    annotate.pretag_dialogues(workspace=study.workspace)
    seat = PanelSeat(chromium, name, studio.link(name))
    seat.take("correction", study.workspace, blind=1)

    for text in ("The price is high.", "Time is short."):
        seat.keys("n")
        seat.type(text)
        seat.keys("Enter", "Enter")
    seat.keys("Enter")
    seat.shows("form", "The price is high. (open since turn 1)")
    seat.keys("1", "Enter")
    seat.page.screenshot(path=tmp_path / "two-ledgers.png")
    seat.keys("Enter", "Enter", "Enter", "Enter", "1", "Enter")
    seat.submit()

    rows = published(study.workspace, "pair")
    assert [row["worries_resolved"] for row in rows.values()][2] == ["The price is high."]
    assert [len(row["shared"]) for row in rows.values()] == [1, 1, 1, 1, 1, 0]

    annotate.redact(texts=["price"], yes=True, workspace=study.workspace)
    exports.export_dataset(tmp_path / "redacted", workspace=study.workspace)
    third = read_dataset(tmp_path / "redacted")["pair"][2]
    assert third["worries_resolved"] == ["The [REDACTED 1] is high."]


def test_a_new_field_is_asked_for_without_the_disputed_one(chromium, studio, panel, tmp_path):
    study, name = study_of(tmp_path, "worries", "doubts"), new_name("ida")
    bring(study, {"worries": ["concern: price"] * 6, "doubts": ["none"] * 6}, author="ana")
    bring(study, {"worries": ["none"] * 6, "doubts": ["none"] * 6}, author="ben")
    study.accept()
    (tmp_path / "pair" / "scheme.toml").write_text(declaration("worries", "doubts", "shared"))
    annotate.add_scheme(tmp_path / "pair", workspace=study.workspace)
    seat = PanelSeat(chromium, name, studio.link(name))
    seat.take("correction", study.workspace, outdated=True)

    assert "Worries" not in seat.text("form")
    seat.keys(*["Enter"] * 6)
    seat.submit()

    first = published(study.workspace, "pair")["talk/d", 1]
    assert (first["shared"], first["disputed"]) == ([], ["worries"])
    assert first["votes"]["worries"]["answered"] == 2


def test_an_exam_offers_each_listed_concern_in_its_own_field(chromium, studio, panel, tmp_path):
    study, name = study_of(tmp_path, "worries", "shared"), new_name("eli")
    (tmp_path / "pair" / "exam_a.jsonl").write_text(
        '{"id": "q", "turns": [{"speaker": "buyer", "text": "That price will do."}], '
        '"open_concerns": [{"id": "c", "text": "Too dear", "field": "worries"}, '
        '{"id": "c", "text": "Too late", "field": "shared"}], '
        '"answer": {"worries": {"resolved": ["c"]}, "shared": {}}}'
    )
    annotate.add_scheme(tmp_path / "pair", workspace=study.workspace)
    seat = PanelSeat(chromium, name, studio.link(name))
    seat.take("exam", study.workspace)

    offered = seat.page.locator("#form .beliefs").all_inner_texts()
    seat.keys("1", "Enter", "1", "Enter")
    seat.submit()

    assert [("Too dear" in x, "Too late" in x) for x in offered] == [(True, False), (False, True)]
    annotate.pull(workspace=study.workspace)
    (grade,) = qc.grade(workspace=study.workspace).candidates
    assert grade.dimensions == {"worries": 1, "shared": 0}
