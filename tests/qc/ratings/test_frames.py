"""Tables as people save them give the same figures, or a message that names the cause."""

import contextlib
import json
import random
from dataclasses import asdict

import openpyxl
import pandas as pd
import pytest

import qc
from schemas.errors import InputError

WIDE = "item,ana,ben\n1,low,low\n2,high,mid\n3,mid,mid\n4,high,high\n5,low,\n"
LONG = "item,annotator,label\n" + "".join(
    f"{item},{name},{label}\n"
    for item, *labels in (line.split(",") for line in WIDE.splitlines()[1:])
    for name, label in zip(("ana", "ben"), labels, strict=True)
)
SCALE = ["low", "mid", "high"]


def read(tmp_path, text, **options):
    path = tmp_path / "ratings.csv"
    path.write_text(text, encoding="utf-8")
    return qc.agreement(path, **options)


def figures(result):
    field = result.fields["label"]
    return field.items, field.raters, field.gwet_ac1.value, field.krippendorff_alpha_ordinal.se


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        LONG.replace(",", ";").replace("\n", "\r\n"),
        LONG.replace("item,annotator,label", "Item ID,Rater,Rating").replace("3,ana", "3, Ana "),
        "\ufeffPilot ratings,,\nMade in May,by us,\n\n" + LONG + "\n,,\nThe end\n",
        LONG + LONG,
        LONG.replace("1,ana,low", "\uff11,ana,Low."),
        WIDE.replace(",", "\t").replace("1\tlow", "1\tLOW "),
        WIDE.replace("5,low,", "5,low,N/A") + "Total,5,4\n",
        WIDE.replace("item,", ","),
        WIDE.replace("item,", "stimulus,"),
        "\n".join(line.partition(",")[2] for line in WIDE.splitlines()),
        "\n".join(
            f"{line},{note}"
            for line, note in zip(WIDE.splitlines(), ["Notes", *"aabbc"], strict=True)
        ),
    ],
)
def test_one_table_in_many_forms(tmp_path, text):
    clean = read(tmp_path, WIDE, categories=SCALE)
    assert figures(clean)[:2] == (5, 2)
    assert figures(read(tmp_path, text, categories=SCALE)) == pytest.approx(figures(clean))


def test_a_workbook_and_a_dataframe_read_like_a_csv_file(tmp_path):
    rows = [["item", "ana", "ben"], [1, 1.0, "1"], [2, 3, 2], [3, 2, 2], [4, 3, 3], [5, 1, None]]
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Round 1")
    for row in rows:
        sheet.append(row)
    book.save(tmp_path / "ratings.xlsx")
    expected = pytest.approx(figures(read(tmp_path, WIDE, categories=SCALE)))
    assert figures(qc.agreement(tmp_path / "ratings.xlsx")) == expected
    frame = pd.DataFrame(rows[1:], columns=rows[0])
    assert (
        figures(qc.agreement(frame)) == figures(qc.agreement(frame.set_index("item"))) == expected
    )

    book.copy_worksheet(sheet)
    book.save(tmp_path / "ratings.xlsx")
    with pytest.raises(InputError, match="--sheet"):
        qc.agreement(tmp_path / "ratings.xlsx")
    assert figures(qc.agreement(tmp_path / "ratings.xlsx", sheet="round 1")) == expected


def test_fields_are_measured_apart_and_items_are_numbered_within_dialogues(tmp_path):
    rows = [
        f"d{d},{turn},{field},{name},{turn if field == 'tone' else name}"
        for d in range(3)
        for turn in (1, 2)
        for field in ("tone", "topic")
        for name in "ab"
    ]
    fields = read(tmp_path, "\n".join(["dialogue,item,field,annotator,label", *rows])).fields
    assert (fields["tone"].percent.value, fields["topic"].percent.value) == (1, 0)
    assert (fields["tone"].items, fields["tone"].shared_dialogues) == (6, 3)


def test_words_have_no_order_until_it_is_declared(tmp_path):
    assert "no order" in read(tmp_path, WIDE).fields["label"].krippendorff_alpha_ordinal.why


def test_none_is_a_label_among_words_and_a_declared_marker_is_one_too(tmp_path):
    text = "item,a,b\n1,none,None\n2,some,NA\n"
    plain = read(tmp_path, text.replace("NA", ""))
    assert list(plain.fields["label"].shares) == ["none", "some"]
    assert read(tmp_path, text, categories=["none", "some", "NA"]).fields["label"].ratings == 4


def test_likely_misreadings_are_pointed_out(tmp_path):
    assert "differ only" in read(tmp_path, WIDE.replace("3,mid", "3,**mid**")).warnings[0].reason


def test_three_agreeing_items_settle_nothing():
    assert "too early" in qc.report(pd.DataFrame({"a": [1, 2, 3], "b": [1, 2, 3]})).verdict[0]


def test_labels_that_look_like_titles_or_ids_are_still_labels(tmp_path):
    words = read(tmp_path, "ana,ben\nyes,yes\nno,task\ntask,task\nyes,no\n").fields["label"]
    assert (words.items, words.rater_names) == (4, ("ana", "ben"))
    slider = "ana,ben,cai\n81,77,80\n12,15,9\n55,60,52\n33,41,30\n"
    assert read(tmp_path, slider).fields["label"].raters == 3
    numbered = "No.,ana,ben\n" + "".join(f"{n},{n % 7},{n % 7}\n" for n in range(1, 12))
    assert read(tmp_path, numbered).fields["label"].rater_names == ("ana", "ben")


def test_raters_picks_the_columns(tmp_path):
    text = "item,gold,a,b\n1,x,y,y\n2,y,x,x\n"
    assert read(tmp_path, text, raters=["A", "b"]).fields["label"].percent.value == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG + "2,ana,low\n", "rows 4 and 12: ana gives one item two different labels"),
        (WIDE.replace("3,mid", "3,mdi"), "row 4: 'mdi' is not one of low, mid, high"),
        (LONG.replace("3,ana", "3,"), "row 6: the annotator is empty"),
        (LONG.replace("label", "verdict"), "--column TITLE=label"),
        (LONG.replace("annotator", "who"), "none called annotator"),
        (LONG.replace("item", "what"), "no column called item"),
        ("low,mid\nlow,low\nmid,mid\nhigh,mid\n", "the first row holds labels"),
        ("1,low,mid\n2,low,low\n3,mid,mid\n4,high,mid\n5,low,low\n", "the first row holds labels"),
        ("item,ana\n1,low\n2,mid\n", "fewer than two columns"),
        ("item,ana,ana\n1,low,low\n", "two columns called 'ana'"),
        (WIDE.replace("2,high,mid", "2,high,mid,low"), "row 3: it has more cells"),
        ("item,annotator,label\n", "no table of ratings"),
        ("item,annotator,label\n1,ana,\n", "no ratings"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, categories=SCALE)


def test_free_text_is_refused_quickly():
    frame = pd.DataFrame({"item": range(3000), "annotator": "a", "label": range(3000)})
    with pytest.raises(InputError, match="over the limit of 1,000"):
        qc.agreement(frame)


@pytest.mark.parametrize("seed", range(6))
def test_any_small_table_gives_a_valid_report_or_a_clear_error(tmp_path, seed):
    chance, path, made = random.Random(seed), tmp_path / "ratings.csv", 0
    for _ in range(25):
        header = chance.choice(
            [["item", "annotator", "label"], ["a", "b"], ["item", "a", "b", "c"]]
        )
        header = header + chance.sample(["dialogue", "field"], chance.randrange(3))
        cells = ["1", "2", "3", "x", "", "-"][: chance.randrange(1, 7)]
        rows = [chance.choices(cells, k=len(header)) for _ in range(chance.randrange(8))]
        path.write_text("\n".join(",".join(row) for row in [header, *rows]))
        with contextlib.suppress(InputError):
            json.dumps(
                asdict(qc.report(path, min_ac1=0.5, html=tmp_path / "page.html")), allow_nan=False
            )
            made += 1
    assert made
