"""Labels that carry, rank, link, or describe a dialogue or speaker, from a table to a dataset."""

import json
import math
import shutil

import krippendorff
import mlcroissant
import openpyxl
import pytest

import annotate
import exports
import qc
from annotate.pretag.taggers.replies import read_reply
from annotate.pretag.taggers.requests import DialogueRequests, request_groups
from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import get_dialogue
from schemas.declaration import read_declaration
from schemas.errors import InputError
from schemas.links import read_pointers, write_pointers
from tests.study import ANA, Study
from tests.study.driver import read_dataset

NAME = "talk/d"
UNSEEN = dict.fromkeys(("wants.high", "wants.medium", "wants.low"), "not shown")
SAME = dict.fromkeys(UNSEEN, "same")
SAID = [
    ("Ines", "🙂 Cake for me, and ring 020 7946 0958 about the rest."),
    ("Olav", "No, I want the cake."),
    ("Ines", "Then the lemonade."),
    ("Olav", "Agreed."),
    ("Ines", "Good."),
]


@pytest.fixture
def study(tmp_path, examples):
    made = Study(tmp_path / "workspace")
    folder = shutil.copytree(examples / "negotiation", tmp_path / "negotiation")
    with (folder / "scheme.toml").open("a", encoding="utf-8") as file:
        file.write('[fields.calm]\nkind = "scale"\nper = "speaker"\noptions = [1, 2, 3]\n')
        file.write(
            '[fields.act]\nkind = "choice"\noptional = true\noptions = ["ask", "bid", "no"]\n'
        )
        file.write('groups = { asking = ["ask"], dealing = ["bid", "no"] }\n')
    annotate.add_scheme(folder, workspace=made.workspace)
    return made


def bring(study, cells, **options):
    """Import the dialogue with `cells`, by turn."""
    rows = [
        {"dialogue_id": "d", "speaker": who, "text": text} | cells.get(turn, {})
        for turn, (who, text) in enumerate(SAID, 1)
    ]
    return study.import_rows(rows, corpus="talk", origin="people", **options)


def exported(study, config="negotiation"):
    study.run(annotate.redact, yes=True)
    return read_dataset(study.export())[config]


def column(rows, name):
    return [row[name] for row in rows]


def test_a_value_carries_for_its_own_speaker_and_a_correction_follows_it(study):
    cake = UNSEEN | {"wants.high": "cake"}
    bring(study, {1: cake, 2: UNSEEN, 3: SAME, 4: SAME, 5: UNSEEN | {"wants.high": "lemonade"}})
    rows = exported(study)
    assert column(rows, "wants.high") == ["cake", "not shown", "cake", "not shown", "lemonade"]
    assert column(rows, "wants.high_since") == [1, 2, 1, 2, 5]

    done = study.run(annotate.set_label, NAME, 1, {"wants.high": "bunting"}, why="misread")

    assert done.turns == [1, 3]
    assert column(exported(study), "wants.high")[::2] == ["bunting", "bunting", "lemonade"]


def test_the_lead_can_set_a_carried_value_to_same(study):
    cake, bunting = UNSEEN | {"wants.high": "cake"}, UNSEEN | {"wants.high": "bunting"}
    bring(study, {1: cake, 2: UNSEEN, 3: bunting, 4: SAME, 5: SAME})

    study.run(annotate.set_label, NAME, 3, {"wants.high": "Same"}, why="no change was shown")

    assert column(exported(study), "wants.high")[::2] == ["cake", "cake", "cake"]
    with pytest.raises(InputError, match="turn before has no accepted value"):
        study.run(annotate.set_label, NAME, 1, {"wants.high": "same"}, why="slip")


def test_a_renamed_item_keeps_its_labels(study, tmp_path):
    bring(study, {1: UNSEEN | {"wants.high": "cake"}})
    declaration = tmp_path / "negotiation" / "scheme.toml"
    text = declaration.read_text().replace(
        "[fields.wants]", '[fields.wants]\nrenamed_items = { high = "top" }'
    )
    declaration.write_text(text.replace('items = { high = "This', 'items = { top = "This', 1))

    added = annotate.add_scheme(declaration.parent, workspace=study.workspace)

    assert [change.kind for change in added.changes] == ["renamed"]
    assert exported(study)[0]["wants.top"] == "cake"


def test_each_item_of_an_optional_scale_may_have_no_value(study, tmp_path):
    declaration = tmp_path / "negotiation" / "scheme.toml"
    with declaration.open("a", encoding="utf-8") as file:
        file.write('[fields.tone]\nkind = "scale"\noptional = true\n')
        file.write('options = [1, 2, 3]\nitems = ["warm", "firm"]\n')
    annotate.add_scheme(declaration.parent, workspace=study.workspace)
    scores = {"ana": [1, 2, 3, "none", 3], "ben": [1, 3, 3, 1, 2]}
    for who, own in scores.items():
        cells = {n: {"tone.warm": x, "tone.firm": "none"} for n, x in enumerate(own, 1)}
        bring(study, cells, author=who)

    further = study.run(qc.report).fields["tone.warm"].further
    study.accept()

    levels = [[math.nan if x == "none" else x for x in own] for own in scores.values()]
    alpha = krippendorff.alpha(levels, level_of_measurement="ordinal")
    assert further["ordinal alpha where a level was given"].value == pytest.approx(alpha)
    first = exported(study)[0]
    assert (first["tone.warm"], first["tone.firm"], first["tone.firm_none"]) == (1, None, True)


def test_a_runs_carried_values_never_follow_a_persons(study):
    bring(study, {1: UNSEEN | {"wants.high": "cake"}})
    study.get_to_know([NAME])
    study.add_drafts([NAME], lambda *_: UNSEEN | {"act": "ask"})

    study.accept(run="draft")

    rows = exported(study)
    assert column(rows, "wants.high") == ["cake", None, None, None, None]
    assert set(column(rows, "act")) == {"ask"}


def test_an_impossible_ranking_is_neither_imported_nor_set(study):
    twice = UNSEEN | {"wants.high": "cake", "wants.low": "cake"}
    result = bring(study, {1: twice, 2: UNSEEN | {"wants.high": "cake"}})

    assert any("cake stands in more than one place" in w.reason for w in result.warnings)
    assert [row["turn"] for row in exported(study) if row["wants.high"]] == [2]
    with pytest.raises(InputError, match="cake stands in more than one place of wants"):
        study.run(annotate.set_label, NAME, 2, {"wants.low": "cake"}, why="slip")


def test_a_ranking_put_together_from_two_people_is_disputed_if_it_clashes(study):
    bring(study, {1: {"wants.high": "cake"}}, author="ana")
    bring(study, {1: {"wants.low": "cake"}}, author="ben")

    result = study.accept()

    assert (result.accepted, result.disputes) == (0, 1)


def test_links_need_a_target_and_its_words_and_their_offsets_survive_redaction(study):
    links = {
        2: {"answers": 'rejects 1 "Cake for me"; accepts 1 "about the rest"; accepts 1 "7946"'},
        3: {"answers": 'accepts 2 "made up"'},
        4: {"answers": "accepts 5"},
    }
    reasons = " ".join(warning.reason for warning in bring(study, links).warnings)
    assert "does not have the words 'made up'" in reasons
    assert "turn 5 comes later" in reasons

    rows = {row["turn"]: row for row in exported(study)}

    assert {turn: row["answers"] for turn, row in rows.items() if turn != 2} == {1: [], 5: []}
    quoted = [rows[1]["text"][x["start"] : x["end"]] for x in rows[2]["answers"] if x["quote"]]
    assert quoted == ["about the rest", "Cake for me"]
    assert "7946" not in "".join(p.read_text("utf-8") for p in study.export().glob("record/*"))


def test_merged_link_types_give_one_link(study, tmp_path):
    bring(study, {2: {"answers": "accepts 1; rejects 1"}})
    declaration = tmp_path / "negotiation" / "scheme.toml"
    merged = 'types = ["replies"]\nrenamed = { accepts = "replies", rejects = "replies" }'
    declaration.write_text(
        declaration.read_text().replace('types = ["accepts", "rejects"]', merged)
    )
    annotate.add_scheme(declaration.parent, workspace=study.workspace)

    assert [link["type"] for link in exported(study)[1]["answers"]] == ["replies"]


def test_links_are_read_back_as_they_are_written():
    links = [
        {"turn": 3, "type": None, "quote": None},
        {"turn": 12, "type": "cause of", "quote": 'she said "no; 4", twice'},
    ]
    assert read_pointers(write_pointers(links)) == links


def test_dialogues_and_speakers_get_rows_of_their_own(study):
    bring(study, {1: {"outcome": "deal", "calm": 3, "act": "bid"}, 2: {"calm": 1}, 3: {"calm": 3}})

    (whole,) = exported(study, "negotiation_dialogues")
    speakers = exported(study, "negotiation_speakers")

    assert (whole["dialogue_id"], whole["outcome"]) == (NAME, "deal")
    assert {row["speaker"]: row["calm"] for row in speakers} == {"speaker-1": 3, "speaker-2": 1}
    rows = exported(study)
    assert column(rows, "act_group")[:2] == ["dealing", None]
    assert [(row["act"], row["act_none"]) for row in rows[:2]] == [("bid", False), (None, True)]
    assert not exports.diff_datasets(study.export(), study.export()).files
    assert study.accept().waiting == {}
    assert not mlcroissant.Dataset(study.export() / "croissant.json").metadata.issues.errors


def test_rows_that_differ_in_a_dialogues_label_give_none(study):
    result = bring(study, {1: {"outcome": "deal", "act": "ask"}, 4: {"outcome": "no deal"}})

    assert any("the rows differ in it" in warning.reason for warning in result.warnings)
    assert "negotiation_dialogues" not in exported_names(study)


def exported_names(study):
    study.run(annotate.redact, yes=True)
    return read_dataset(study.export()).keys()


def test_agreement_is_also_on_groups_changes_and_targets(study):
    for who, act, later, link in (("ana", "bid", "same", 1), ("ben", "no", "bunting", 2)):
        first = {"wants.high": "cake", "act": act}
        third = {"wants.high": later, "act": "ask", "answers": f"accepts {link}; rejects 3"}
        bring(study, {1: first, 3: third, 5: {"wants.high": "same"}}, author=who)

    fields = study.run(qc.report).fields

    further = {title: one.value for own in fields.values() for title, one in own.further.items()}
    assert further["alpha on the groups"] == 1
    assert further["share of values that are the same as before"] == 0.75
    assert further["alpha on whether it changed"] == pytest.approx(0)
    assert further["F1 of the targets"] == 0.5


def test_a_review_sheet_comes_back_unchanged_but_for_its_edits(study):
    first = UNSEEN | {"act": "none", "calm": 2, "outcome": "deal"}
    bring(study, {1: first, 2: {"answers": 'rejects 1 "Cake for me"', "act": "no"}})
    before, sheet = exported(study), study.files / "sheet.xlsx"
    study.run(exports.export_review, sheet)
    book = openpyxl.load_workbook(sheet)
    titles = [cell.value for cell in book.active[1]]
    cell = book.active.cell(3, titles.index("answers") + 1)
    assert cell.value == 'rejects 1 "Cake for me"'
    cell.value = 'rejects 1 "Cake"'
    book.save(sheet)

    study.run(annotate.import_files, [sheet], author="rev")

    study.accept()
    after = exported(study)
    assert [link["quote"] for link in after[1]["answers"]] == ["Cake"]
    for name in ("wants.high", "act", "calm", "outcome"):
        assert column(after, name) == column(before, name)


def test_a_prompt_shows_what_is_held_and_only_a_whole_label_sees_later_turns(study):
    bring(study, {})
    with open_workspace(study.workspace) as opened:
        texts, dialogue = opened.guidelines(None), get_dialogue(opened, NAME)
    scheme, requests = texts.schemes["negotiation"], DialogueRequests(texts, dialogue)
    of_turn, of_speaker = request_groups(texts, scheme, scheme.fields_at(dialogue.turn(4)))

    turn = requests.request(4, of_turn, {}, {}, held={"wants.high": "cake"})
    speaker = requests.request(4, of_speaker, {}, {})

    assert "The speaker's present wants.high: cake" in turn.messages[1]["content"]
    assert "Turn 3, speaker-1" in turn.messages[1]["content"]
    assert "Good." not in json.dumps(turn.messages)
    assert "Good." in speaker.messages[1]["content"]
    assert read_reply(of_turn[0], {"wants.high": "same"}, None, 4, "cake") == "cake"


def test_another_server_gets_nothing_that_it_cannot_show(study):
    bring(study, {})
    study.run(annotate.pretag_dialogues)

    with pytest.raises(InputError, match="only tomkit's own server can show"):
        study.push("correction", [ANA])

    assert not study.server.projects


def test_either_role_may_open_the_exchanges(tmp_path):
    study, folder = Study(tmp_path / "workspace"), tmp_path / "pairs"
    folder.mkdir()
    (folder / "scheme.toml").write_text(
        'name = "pairs"\nunit = "exchange"\nroles = ["a", "b"]\nopener = "either"\n'
        '[fields.act]\nkind = "choice"\nspeaker = "b"\noptions = ["ask", "tell"]\n'
    )
    annotate.add_scheme(folder, workspace=study.workspace)
    said = [("one", "a", ""), ("one", "b", "tell"), ("two", "b", "ask"), ("two", "a", "")]
    study.import_rows(
        [
            {"dialogue_id": d, "speaker": who, "text": f"{who} in {d}", "act": act}
            for d, who, act in said
        ],
        origin="people",
    )

    rows = study.rows("pairs")

    assert [(row["opener"], row["a"], row["b"], row["act"]) for row in rows] == [
        ("a", "a in one", "b in one", "tell"),
        ("b", "a in two", "b in two", "ask"),
    ]
    other = Study(tmp_path / "other")
    other.run(annotate.import_files, [study.export()])
    assert other.rows("pairs") == rows


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('kind = "sentence"\ncarries = true', "only a choice"),
        ('kind = "link"\nper = "dialogue"', "belong to turns"),
        ('kind = "choice"\noptions = ["same", "b"]\ncarries = true', "Rename the option"),
        (
            'kind = "choice"\noptions = ["a", "b"]\nitems = ["x", "y", "z"]\ndistinct = true',
            "3 items",
        ),
        (
            'kind = "sentence"\nper = "dialogue"\n[fields.b]\nkind = "sentence"\nafter = ["a"]',
            "other",
        ),
    ],
)
def test_keys_that_do_not_go_together_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        read_declaration(f'name = "s"\nunit = "message"\nroles = ["r"]\n[fields.a]\n{keys}', "f")
