"""One set of ratings in every layout gives the same figures, and doubt gives the option to add."""

import contextlib
import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

import qc
from qc.cli.table_options import split_columns
from qc.ratings.frames import read_ratings
from schemas.errors import InputError

PAIRS = [("sad", "sad"), ("glad", "glad"), ("sad", "glad"), ("mad", "mad"), ("glad", "glad")]
LONG = [(n, who, x) for n, pair in enumerate(PAIRS, 1) for who, x in zip("AB", pair, strict=True)]
ALPHA = qc.agreement(pd.DataFrame(PAIRS, columns=["A", "B"])).fields["label"]


def lines(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def studio_task(n, pair):
    answers = [{"from_name": "mood", "value": {"choices": [x]}} for x in pair]
    given = [{"id": k, "completed_by": k, "result": [a]} for k, a in enumerate(answers)]
    skipped = {"id": 9, "completed_by": 9, "was_cancelled": True, "result": []}
    return {"id": n, "data": {"text": f"words {n}"}, "annotations": [*given, skipped]}


def short_export(answer):
    return [
        {"id": n, "annotator": who, "annotation_id": k, "body": f"words {n}", "mood": answer(x)}
        for k, (n, who, x) in enumerate(LONG)
    ]


COUNTS = lines(
    "item,sad,glad,mad", [(n, *map(p.count, ("sad", "glad", "mad"))) for n, p in enumerate(PAIRS)]
)
CROSS = ",sad,glad,mad,All\nsad,1,1,0,2\nglad,0,2,0,2\nmad,0,0,1,1\nAll,1,3,1,5\n"
FORM = lines(
    "Timestamp,Rate a,Rate b,Rate c,Rate d,Rate e",
    [("1 May", *x) for x in zip(*PAIRS, strict=True)],
)
SURE = {
    "row numbers": lines(",Unnamed: 0,doc_id,coder,code", [(k, k, *r) for k, r in enumerate(LONG)]),
    "ids of ratings": lines("id,task,rater,rating", [(k, *r) for k, r in enumerate(LONG)]),
    "worked-out columns": lines(
        "item,Gold label,l_1,l_2,majorityVote", [(n, p[0], *p, p[1]) for n, p in enumerate(PAIRS)]
    ),
    "raters as rows": lines(
        "rater,a,b,c,d,e", [(k, *x) for k, x in enumerate(zip(*PAIRS, strict=True))]
    ),
    "turk": lines(
        "HITId,WorkerId,Answer.mood,AssignmentStatus",
        [*((*r, "Approved") for r in LONG), (1, "C", "mad", "Rejected")],
    ),
    "studio csv": pd.DataFrame(short_export(str)).to_csv(index=False),
    "studio short": json.dumps(short_export(lambda x: {"choices": [x]})),
    "studio full": json.dumps([studio_task(n, pair) for n, pair in enumerate(PAIRS)]),
    "json lines": "\n".join(
        json.dumps({"item": n, "annotator": w, "label": x}) for n, w, x in LONG
    ),
    "fifty notes": "Note,see below\n" * 50
    + lines("item,A,B", [(n, *p) for n, p in enumerate(PAIRS)]),
    "fifty titles": "Pilot\n" * 50 + lines("A,B", PAIRS),
}
IN_DOUBT = {
    "counts": COUNTS,
    "counts with empty zeros": COUNTS.replace(",0", ","),
    "cross": CROSS,
    "form": FORM,
    "anonymous form": FORM.replace("Timestamp", "Email").replace("1 May", "anonymous"),
    "numbered questions": lines("q1,q2,q3,q4,q5", zip(*PAIRS, strict=True)),
    "two items": lines("task,subject,rater,rating", [(r[0], r[0] % 2, *r[1:]) for r in LONG]),
    "two labels": lines("item,rater,rating,score", [(*r, 7) for r in LONG]),
    "unknown item": lines("row,clip,rater,rating", [(k, *r) for k, r in enumerate(LONG)]),
    "a stranger": lines("topic,A,B", [("xy"[n % 2], *p) for n, p in enumerate(PAIRS)]),
}


def read(tmp_path, text, **options):
    path = tmp_path / "ratings.txt"
    path.write_text(text, encoding="utf-8")
    return qc.agreement(path, **options)


def figures(field):
    return field.items, field.raters, field.krippendorff_alpha_nominal.value, field.gwet_ac1.se


@pytest.mark.parametrize("name", SURE)
def test_a_table_that_says_what_it_is_needs_no_option(tmp_path, name):
    assert figures(read(tmp_path, SURE[name]).fields["label"]) == pytest.approx(figures(ALPHA))


@pytest.mark.parametrize("name", IN_DOUBT)
def test_a_table_in_doubt_is_refused_with_an_option_that_works(tmp_path, name):
    with pytest.raises(InputError) as refusal:
        read(tmp_path, IN_DOUBT[name])
    option, value = re.search(r"--(layout|column) ([\w=-]+)", str(refusal.value)).groups()
    given = {"layout": value} if option == "layout" else {"columns": split_columns([value])}
    found = read(tmp_path, IN_DOUBT[name], **given).fields["label"]
    assert figures(found) == pytest.approx(figures(ALPHA))


def test_counts_give_nothing_that_needs_to_know_the_rater(tmp_path):
    found = read(tmp_path, COUNTS, layout="counts").fields["label"]
    assert (found.cohen_kappa.value, found.conger_kappa.value) == (None, None)
    assert read(tmp_path, CROSS, layout="cross").fields["label"].cohen_kappa.value == pytest.approx(
        ALPHA.cohen_kappa.value
    )


def test_a_label_that_counts_list_and_nobody_used_is_on_the_scale(tmp_path):
    found = read(tmp_path, "1,2,3\n2,0,0\n1,1,0\n0,3,0\n", layout="counts").fields["label"]
    assert list(found.shares) == ["1", "2", "3"]


@pytest.mark.parametrize("seed", range(5))
def test_counts_of_any_number_of_raters_are_told_from_ratings(seed):
    random = np.random.default_rng(seed)
    counts = [
        random.multinomial(random.integers(3, 6), random.dirichlet([0.3] * 3)) for _ in range(40)
    ]
    with pytest.raises(InputError, match="--layout counts"):
        qc.agreement(pd.DataFrame(counts, columns=list("xyz")))
    guesses = pd.DataFrame(random.integers(4, size=(60, 3)), columns=list("xyz"))
    assert qc.agreement(guesses).layout == "wide"


def test_pandas_own_cross_and_pivot_tables_are_read():
    pairs, long = pd.DataFrame(PAIRS), pd.DataFrame(LONG, columns=["item", "who", "x"])
    crossed = qc.agreement(pd.crosstab(pairs[0], pairs[1], margins=True), layout="cross")
    pivoted = qc.agreement(long.pivot(index="item", columns="who"))
    for found in (crossed, pivoted):
        assert figures(found.fields["label"]) == pytest.approx(figures(ALPHA))


def test_any_titles_can_be_given_roles_and_several_labels_are_several_fields(tmp_path):
    text = lines("Chat,Nr,Who,Mood,Clear", [(n // 2, n % 2, who, x, "yes") for n, who, x in LONG])
    roles = split_columns(shlex.split("chat=item nr=item 3=annotator mood=label clear=label"))
    fields = read(tmp_path, "Made by,us\n" + text, columns=roles).fields
    assert figures(fields["Mood"]) == pytest.approx(figures(ALPHA))
    assert fields["Clear"].percent.value == 1


SETS = [["joy", "trust"], ["trust", "joy"], ["fear"], ["fear", "joy"], ["trust"], ["trust"]]


@pytest.mark.parametrize(
    ("write", "options"),
    [
        (list, {}),
        (set, {}),
        (np.array, {}),
        (repr, {}),
        (json.dumps, {}),
        (lambda labels: str(np.array(labels)), {}),
        (lambda labels: f"[{', '.join(labels)}]", {}),
        ("; ".join, {"sets": ";"}),
        (", ".join, {"categories": ["fear", "joy", "trust"]}),
    ],
)
def test_a_set_is_the_same_in_any_order_and_spelling(write, options):
    frame = pd.DataFrame({"a": map(write, SETS[::2]), "b": map(write, SETS[1::2])})
    found = qc.agreement(frame, **options).fields["label"]
    assert found.percent.value == pytest.approx(2 / 3)
    assert found.headline == "krippendorff_alpha_masi"
    assert found.shares == pytest.approx({"fear": 1 / 3, "joy": 1 / 2, "trust": 2 / 3})


def test_an_empty_list_is_an_answer_and_an_empty_cell_is_none(tmp_path):
    found = read(tmp_path, "item,a,b\n1,[],[]\n2,['x'],\n3,['x'],[]\n").fields["label"]
    assert (found.ratings, found.percent.value) == (5, 0.5)


def test_a_mark_inside_labels_is_asked_about_only_if_the_parts_recur():
    def measured(labels, **options):
        return qc.agreement(pd.DataFrame({"ana": labels, "ben": labels}), **options).fields["label"]

    for labels in (["x|y", "y|x", "x"], ["x, y", "y", "x"], ["1,2", "1", "2"]):
        with pytest.raises(InputError, match="--sets"):
            measured(labels)
        assert len(measured(labels, sets="none").shares) == 3
    for labels in (["Yes, always", "Yes", "No"], ["1,5", "1", "5"], ["A+", "A", "B"]):
        assert len(measured(labels).shares) == 3


def test_each_rating_keeps_its_item_and_row(tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_text("Pilot\ndialogue,turn,a,b\nd1,1,x,y\n\nd2,1,,y\n")
    field = read_ratings(path).fields["label"]
    found = [
        (field.dialogues[item], field.items[item], field.ratings.raters[rater], row)
        for item, rater, row in zip(field.ratings.item, field.ratings.rater, field.row, strict=True)
    ]
    assert sorted(found) == [("d1", "1", "a", 0), ("d1", "1", "b", 0), ("d2", "1", "b", 1)]


def test_a_name_loses_its_control_characters():
    frame = pd.DataFrame(
        {"item": [1, 1, 2, 2], "rater": ["an\u202ea\x07", "b\x1b[2J\nc"] * 2, "label": 1}
    )
    frame.loc[2, "rater"] = "ana"
    assert qc.agreement(frame).fields["label"].rater_names == ("ana", "b [2J c")


def test_no_name_is_left_when_anonymous(tmp_path):
    path = tmp_path / "from Ida.csv"
    path.write_text(
        "By Ida\nitem,Rater Ida,Rater Uma,Rater Eva,Uma notes\n"
        + "".join(f"{n},x,x,z,hm\n" for n in range(4))
    )
    found = read_ratings(path, anonymous=True)
    assert len(found.warnings) == 3
    assert not re.search("Ida|Uma|Eva", f"{found.warnings} {found.fields['label'].ratings.raters}")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Pilot\n" * 51 + lines("A,B", PAIRS), {}, "at most 50 rows"),
        ("a_x,b_x,a_y,b_y\n1,2,1,2\n2,2,1,1\n1,1,1,1\n2,2,2,2\n", {}, "several questions"),
        ("a,b,seconds\n1,2,48\n2,2,31\n1,1,48\n", {}, "seconds=ignore"),
        (COUNTS.replace("0,2,0,0", "0,1.5,0,0"), {"layout": "counts"}, "row 2: '1.5' under 'sad'"),
        (COUNTS.replace("0,2,0,0", "0,1e12,0,0"), {"layout": "counts"}, "the limit"),
        (COUNTS.replace("0,2,0,0", "0,N/A,0,0"), {"layout": "counts"}, "is no count"),
        (CROSS.replace("\nsad", "\nsda"), {"layout": "cross"}, "'sda' has no column"),
        (COUNTS, {"layout": "cross"}, "no cross table"),
        (COUNTS, {"layout": "tall"}, "Choose from long"),
        (COUNTS, {"layout": "label-studio"}, "no column annotator"),
        (COUNTS, {"columns": {"item": "sad"}}, "Use --column sad=item"),
        (COUNTS, {"columns": {"sad": "thing"}}, "'thing' is no role"),
        (COUNTS, {"columns": {"clip": "item"}}, "has no 'clip'. It has: item, sad"),
        (COUNTS, {"columns": {"sad": "label"}, "layout": "wide"}, "no use for --column ...=label"),
        (json.dumps(short_export(lambda _: "same")), {}, "which column holds the answers"),
        ('[{"id": 1, "annotations": [3]}]', {}, "record 1: its annotations"),
    ],
)
def test_what_cannot_be_read_says_why(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, **options)


@pytest.mark.parametrize(
    "layout", [None, "long", "wide", "rater-rows", "counts", "cross", "label-studio"]
)
def test_any_small_table_gives_figures_or_a_clear_error(layout):
    random, made = np.random.default_rng(0), 0
    titles = ["item", "annotation_id", "field", "", "1", "2", "x", "y"]
    cells = np.array(["1", "2", "0", "x", "", "y", "[]", "[1, 2]", "total", "-"])
    for _ in range(100):
        columns = [*random.choice(titles, random.integers(1, 6), replace=False)]
        columns += ["id", "annotator", "label"] * random.integers(2)
        rows = cells[
            random.integers(random.integers(1, 11), size=(random.integers(6), len(columns)))
        ]
        with contextlib.suppress(InputError):
            made += bool(qc.agreement(pd.DataFrame(rows, columns=columns), layout=layout).fields)
    assert made
