import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotate.corpora.reading import read_corpus
from annotate.input.sheets import read_sheets
from schemas.errors import InputError
from tests.samples import EXAM, POOL, table_rows, write_lines, write_table

CLEAN = 'dialogue_id,speaker,text\n7,persuader,"Come, Zoë; it\'s 5€."\n7,persuadee,NA\n'


def read(tmp_path, text, **options):
    (tmp_path / "own.csv").write_bytes(text.encode())
    return read_corpus(tmp_path / "own.csv", **options)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("7,", "7.0,").replace("persuadee", "Persuadee:"),
        "My study, 2026\n\n" + CLEAN.replace("\n7", "\n\n,,\n7"),
        'Dialogue ID;Speaker;TEXT\n7;Persuader ;"Come, Zoë; it\'s 5€."\n7;PERSUADEE;NA',
        "text\tnote\tspeaker\tdialogue-id\n"
        "Come, Zoë; it's 5€.\t\tpersuader\t7\nNA\tx\tpersuadee\t7",
        CLEAN.replace(",speaker,", ", speaker, ").replace(',"', ', "'),
        CLEAN.replace("7,persuadee", "dialogue_id,speaker,text\n,persuadee"),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, text):
    (dialogue,) = read(tmp_path, text).dialogues
    assert [dialogue] == read(tmp_path, CLEAN).dialogues
    assert (dialogue.id, dialogue.turn(1).reply.text) == ("own/7", "NA")


def test_xlsx_and_json_lines_read_like_csv(tmp_path):
    rows, header = (
        table_rows(7, POOL) + table_rows(8, EXAM, "support"),
        ["dialogue_id", "speaker", "text"],
    )
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in [["A title"], [], header, *([float(name), *rest] for name, *rest in rows)]:
        sheet.append(row)
    book.save(tmp_path / "own.xlsx")
    lines = write_lines(tmp_path / "own.jsonl", [dict(zip(header, r, strict=True)) for r in rows])
    expected = read_corpus(write_table(tmp_path / "own.csv", rows)).dialogues
    assert [d.scheme for d in expected] == ["persuasion", "support"]
    assert read_corpus(tmp_path / "own.xlsx").dialogues == read_corpus(lines).dialogues == expected


def test_other_names_are_mapped_by_options(tmp_path):
    text = "chat,speaker,said\n1,Client,Hi.\n1,Coach,Hello.\n"
    columns = {"Chat": "dialogue_id", "said": "text"}
    with pytest.raises(InputError, match=r"found: chat, speaker, said.*--column"):
        read(tmp_path, text)
    with pytest.raises(InputError, match="--speaker 'client=ROLE'"):
        read(tmp_path, text, columns=columns)
    speakers = {"client": "seeker", "COACH": "supporter"}
    assert read(tmp_path, text, columns=columns, speakers=speakers).dialogues[0].scheme == "support"


def test_every_dropped_row_and_dialogue_has_its_reason(tmp_path):
    extra = "8,persuader,a\n8,persuadee,b\n8,bystander,c\n9,persuader,a\n9,seeker,b\nTotal,,\n"
    assert [notice.reason for notice in read(tmp_path, CLEAN + extra).skipped] == [
        "the row has no speaker",
        *(
            f"the speaker '{name}' is none of persuader, persuadee; "
            f"say which it is with --speaker '{name}=ROLE'"
            for name in ("bystander", "seeker")
        ),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "7,persuader,Well, then\n", "row 4 has more cells"),
        (CLEAN + '7,persuader,"Well\n7,persuadee,No\n', "line 4: a quote is never closed"),
        ("dialogue_id,speaker,text,Text\n1,seeker,a,b\n", "two columns are text"),
        ("dialogue_id,speaker,text\n", "no rows"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_place(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text('ab,;\t|"\n =é', min_size=1).filter(str.strip), min_size=2, max_size=6),
    st.sampled_from(",;\t|"),
)
def test_any_text_survives_any_separator(tmp_path, texts, separator):
    path = write_table(tmp_path / "own.csv", table_rows(1, texts), delimiter=separator)
    (dialogue,) = read_corpus(path).dialogues
    assert [u.text for u in dialogue.utterances] == [text.strip() for text in texts]


@pytest.mark.parametrize("last", ["end", '"end"'])
@pytest.mark.parametrize("ending", ["", "\n", "\r\n", "\r", "\n\n"])
def test_the_last_row_is_kept_however_the_file_ends(last, ending):
    (sheet,) = read_sheets(f"a,b\n{last}{ending}".encode(), "own.csv")
    assert sheet.rows == [(1, ["a", "b"]), (2, ["end"])]
