"""A scheme with several fields of beliefs, in which each field has a ledger of its own."""

import json
import random

import openpyxl
import pytest

import annotate
import exports
import qc
from guidelines.exams import load_exam
from guidelines.folder import read_folder
from guidelines.loader import Guidelines
from schemas.declaration import read_declaration
from schemas.errors import InputError
from tests.scripted_server import completion, schema_of, turn_text
from tests.study import ANA, Study

NAME, TURNS = "talk/d", 6
HEAD = 'name = "pair"\nunit = "message"\nroles = ["buyer", "seller"]\n'
FIELDS = {
    "worries": 'speaker = "buyer"',
    "doubts": 'speaker = "seller"',
    "shared": "",
    "guesses": 'speaker = "buyer"\nafter = ["worries"]',
}


def declaration(*names):
    return HEAD + "".join(f'[fields.{n}]\nkind = "beliefs"\n{FIELDS[n]}\n' for n in names)


def study_of(folder, *names):
    (folder / "pair").mkdir(parents=True)
    (folder / "pair" / "scheme.toml").write_text(declaration(*names))
    study = Study(folder / "workspace")
    annotate.add_scheme(folder / "pair", workspace=study.workspace)
    bring(study, {})
    return study


def bring(study, cells, **options):
    """Import the dialogue with `cells`, which are lists by field, from the first turn on."""
    rows = [
        {"dialogue_id": "d", "speaker": ("buyer", "seller")[at % 2], "text": f"Message {at + 1}."}
        | {name: own[at] for name, own in cells.items() if at < len(own)}
        for at in range(TURNS)
    ]
    return study.import_rows(rows, corpus="talk", origin="people", **options)


def held(study, name):
    """The texts of the published beliefs of a field, by turn, where there is a value."""
    rows = (row for row in study.rows("pair") if row[name] is not None)
    return {row["turn"]: [belief["text"] for belief in row[name]] for row in rows}


def random_cells(chance):
    """A ledger as cells. Few are possible, so that people often agree, and some stop early."""
    first, last = chance.choice([(0, 3), (0, 3), (0, 3), (1, 6)])
    words = chance.choice(["price", "price", "price", "Price!", "cost"])
    cells = [f"concern: {words}" if first <= at < last else "none" for at in range(TURNS)]
    return cells[: chance.choice([TURNS] * 4 + [3])]


@pytest.mark.parametrize("seed", range(8))
def test_each_field_is_decided_as_if_it_were_the_only_one(seed, tmp_path):
    chance, names = random.Random(seed), ("worries", "doubts", "shared")
    answers = {who: {name: random_cells(chance) for name in names} for who in ("ana", "ben", "cai")}
    options = {"rule": chance.choice(["single", "majority"]), "any_wording": seed % 2 == 1}

    def play(folder, *own):
        study = study_of(folder, *own)
        for who, cells in answers.items():
            bring(study, {name: cells[name] for name in own}, author=who)
        study.accept(**options)
        agreement = study.run(qc.report).fields
        return {name: (held(study, name), agreement[name].percent.value) for name in own}

    together = play(tmp_path / "all", *names)

    assert together == {name: play(tmp_path / name, name)[name] for name in names}
    assert any(published for published, _ in together.values())


def test_concerns_are_not_published_at_a_turn_whose_beliefs_wait(tmp_path):
    study, shared = study_of(tmp_path, "worries", "shared"), ["none"] * TURNS
    bring(study, {"worries": ["concern: price"] * 3, "shared": shared}, author="ana")
    bring(study, {"worries": ["concern: price"] * 3 + ["none"] * 3, "shared": shared}, author="ben")

    study.accept(rule="majority")

    assert held(study, "worries") == {1: ["price"], 3: ["price"]}


def test_a_dispute_holds_back_its_own_ledger_and_those_tied_to_it(tmp_path):
    study = study_of(tmp_path, "worries", "doubts", "guesses")
    agreed = {"worries": ["concern: price"] * TURNS, "doubts": ["concern: delay"] * TURNS}
    bring(study, agreed | {"guesses": ["none"] * TURNS}, author="ana")
    bring(study, agreed | {"guesses": ["none"] * 4 + ["concern: stock"]}, author="ben")

    assert study.accept().disputes == 1

    assert held(study, "doubts") == {2: ["delay"], 4: ["delay"], 6: ["delay"]}
    assert held(study, "worries") == held(study, "guesses") == {}


def test_the_leads_edit_reaches_only_the_field_that_it_names(tmp_path):
    study = study_of(tmp_path, "worries", "shared")
    bring(study, dict.fromkeys(("worries", "shared"), ["concern: price"] * TURNS), author="ana")
    study.accept()

    study.run(annotate.set_label, NAME, 3, {"worries.resolve": "price"}, why="answered")
    study.run(annotate.set_label, NAME, 1, {"shared.reword": "price => cost"}, why="clearer")

    assert held(study, "worries") == {1: ["price"], 3: [], 5: []}
    assert held(study, "shared") == {turn: ["cost"] for turn in range(1, TURNS + 1)}
    third = study.rows("pair")[2]
    assert (third["worries_resolved"], third["shared_resolved"]) == (["price"], [])
    assert "resolved" not in third
    other = Study(tmp_path / "other")
    other.run(annotate.import_files, [study.export()])
    assert other.rows("pair") == study.rows("pair")


@pytest.mark.parametrize(("edit", "fifth"), [("resolve", []), ("reopen", ["price"])])
def test_the_lead_settles_a_dispute_for_either_annotator(edit, fifth, tmp_path):
    study = study_of(tmp_path, "worries", "doubts")
    bring(study, {"worries": ["concern: price"] * 4 + ["none"]}, author="ana")
    bring(study, {"worries": ["concern: price"] * 5}, author="ben")
    assert study.accept().disputes == 1

    study.run(annotate.set_label, NAME, 5, {f"worries.{edit}": "price"}, why="read it again")

    assert held(study, "worries") == {1: ["price"], 3: ["price"], 5: fifth}


def test_a_review_sheet_changes_only_the_edited_ledger(tmp_path):
    study = study_of(tmp_path, "worries", "shared")
    cells = ["concern: price"] * 4 + ["none"] * 2
    bring(study, {"worries": ["concern: price"] * TURNS, "shared": cells})
    before, sheet = held(study, "shared"), study.files / "sheet.xlsx"
    study.run(exports.export_review, sheet)
    book = openpyxl.load_workbook(sheet)
    book.active.cell(6, [cell.value for cell in book.active[1]].index("worries") + 1, "none")
    book.save(sheet)

    result = study.run(annotate.import_files, [sheet])

    assert not result.warnings
    assert held(study, "worries") == {1: ["price"], 3: ["price"], 5: []}
    assert held(study, "shared") == before


def test_a_model_sees_each_fields_own_concerns(tmp_path, server):
    study, asked = study_of(tmp_path, "worries", "doubts", "shared", "guesses"), {}

    def answer(body):
        name = body["messages"][0]["content"].partition('the field "')[2].partition('"')[0]
        turn = int(turn_text(body).partition("Message ")[2][0])
        asked[name, turn] = body["messages"][1]["content"]
        resolved = {"resolved": []} if "resolved" in schema_of(body)["properties"] else {}
        return completion(resolved | {"positive": [], "new_concerns": [f"{name} of {turn}"]})

    server.script = answer
    done = study.run(annotate.pretag_dialogues, model="m", base_url=server.url)

    assert done.failed == 0
    assert "worries of 1" in asked["worries", 3]
    assert not any(other in asked["doubts", 4] for other in ("worries of", "shared of"))
    assert "In force after this turn (concern): worries: worries of 3" in asked["guesses", 3]
    fifth = study.show(NAME).turns[4].beliefs_by_field
    assert [one.text for one in fifth["guesses"].concerns] == [f"guesses of {n}" for n in (1, 3, 5)]


def test_another_server_is_sent_nothing(tmp_path):
    study = study_of(tmp_path, "worries", "doubts")
    study.run(annotate.pretag_dialogues)

    with pytest.raises(InputError, match="doubts is a second field of beliefs"):
        study.push("correction", [ANA])

    assert not study.server.projects


def test_a_written_exam_says_which_field_holds_an_open_concern(tmp_path):
    def load(concern):
        question = {"id": "q", "turns": [{"speaker": "buyer", "text": "Fine."}]}
        question |= {"open_concerns": [{"id": "c", "text": "price"} | concern]}
        question |= {"answer": {"worries": {"resolved": ["c"]}, "shared": {}}}
        (tmp_path / "exam_a.jsonl").write_text(json.dumps(question))
        folder = read_folder(tmp_path)
        return load_exam(Guidelines(schemes=[folder]), folder.scheme, "a")

    (tmp_path / "scheme.toml").write_text(declaration("worries", "shared"))

    assert load({"field": "worries"})[0].answer["worries"]["resolved"] == ["c"]
    with pytest.raises(InputError, match="needs `field`: worries or shared"):
        load({})
    with pytest.raises(InputError, match="is resolved but is no open concern"):
        load({"field": "shared"})


def test_no_field_is_named_like_a_column_of_resolved_concerns():
    text = declaration("worries", "doubts") + '[fields.doubts_resolved]\nkind = "sentence"'

    with pytest.raises(InputError, match="rows have that column already"):
        read_declaration(text, "scheme.toml")
