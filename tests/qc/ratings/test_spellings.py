"""Spellings that may be one thing or two are asked about, and the answer is followed."""

import re
import shlex
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import qc
from qc.cli.output import split_list
from qc.ratings.frames import read_ratings
from schemas.errors import InputError


def two(ana, ben):
    return pd.DataFrame({"item": range(len(ana)), "ana": ana, "ben": ben})


def answers_to_question(table):
    """Return the agreement that each of a refusal's two options gives."""
    with pytest.raises(InputError) as refusal:
        qc.agreement(table)
    options = re.findall(r"--categories[ =](\S+)\.(?: |$)", str(refusal.value))
    scales = [split_list(shlex.split(option)[0]) for option in options]
    return [qc.agreement(table, categories=s).fields["label"].percent.value for s in scales]


@pytest.mark.parametrize("mark", ["na", "-", "N/A", "?"])
def test_a_mark_among_words_is_a_label_or_no_rating_as_the_user_says(mark):
    assert answers_to_question(two(["+", "x", mark, "x"], ["+", "x", "x", mark])) == [0.5, 1]


def test_a_mark_among_numbers_and_what_programs_write_are_no_rating():
    for table in (two(["1", "2", "NA"], ["1", "2", "2"]), two(["x", "y", "nan"], ["x", "y", "y"])):
        assert qc.agreement(table).fields["label"].ratings == 5


@pytest.mark.parametrize(("one", "other", "third"), [("4.1", "4.10", "5.2"), ("Q", "q", "s")])
def test_codes_that_look_alike_are_two_or_one_as_the_user_says(one, other, third):
    table = two([one, other, third, one], [other, other, third, one])
    assert answers_to_question(table) == [0.75, 1]


def test_letter_case_in_a_word_matters_only_if_several_people_often_use_both():
    for ana, ben in [
        (["yes"] * 20 + ["Yes", "no"], ["Yes"] + ["yes"] * 20 + ["no"]),
        (["Yes", "No"] * 10, ["yes", "no"] * 10),
        (["Y", "n"], ["y", "N"]),
        (["2", "3.5"], ["2.0", "3,5"]),
    ]:
        assert qc.agreement(two(ana, ben)).fields["label"].percent.value == 1
    assert answers_to_question(two(["SD", "sd", "x", "sd"] * 5, ["SD", "sd", "x", "SD"] * 5)) == [
        0.75,
        1,
    ]


def long(*rows):
    return pd.DataFrame([row.split() for row in rows], columns=["item", "annotator", "label"])


def test_an_id_saved_as_a_float_is_the_same_id():
    table = long("1 4 x", "1.0 5 x", "1.1 4.0 y", "1.1 5.0 x", "1.10 4 y", "1.10 5 y")
    found = qc.agreement(table).fields["label"]
    assert (found.rater_names, found.shared_items) == (("4", "5"), 3)


def test_names_that_differ_in_punctuation_are_two_people_only_if_they_share_items():
    with pytest.raises(InputError, match=r"'ida\.' and 'ida' may be one annotator or two"):
        qc.agreement(long("1 ida x", "1 uma x", "2 ida y", "2 uma y", "3 ida. y", "3 uma y"))
    assert qc.agreement(long("1 a x", "1 a' x", "2 a y", "2 a' y")).fields["label"].raters == 2


@pytest.mark.parametrize("mark", ["#", "/", "、", "~"])
def test_a_set_with_an_unusual_mark_is_asked_about(mark):
    table = two([f"joy{mark}fear", "joy"], [f"fear{mark}joy", "joy"])
    with pytest.raises(InputError, match=f"--sets '?{mark}"):
        qc.agreement(table)
    assert qc.agreement(table, sets=mark).fields["label"].percent.value == 1


def ticked(*rows):
    table = pd.DataFrame(
        [
            (n // 2, "ab"[n % 2], *("x" if o in row else "" for o in "pqr"))
            for n, row in enumerate(rows)
        ],
        columns=["item", "annotator", "act:::p", "act:::q", "act:::r"],
    )
    return qc.agreement(table, columns=dict.fromkeys(table.columns[2:], "label")).fields


def test_a_column_for_each_option_is_one_field():
    (found,) = ticked("p", "p", "q", "r", "r", "r", "q", "p").values()
    assert (found.percent.value, list(found.shares)) == (0.5, ["p", "q", "r"])
    several = ticked("pq", "pq", "", "", "r", "qr", "p", "")["label"]
    assert (several.percent.value, several.headline) == (0.5, "krippendorff_alpha_masi")
    with pytest.raises(InputError, match="is ticked"):
        ticked("p", "p", "q", "")


def test_the_order_of_declared_words_matters_only_when_ordered():
    chance, words = np.random.default_rng(1), np.array(["low", "mid", "high"])
    truth = chance.integers(3, size=300)
    near = [np.where(chance.random(300) < 0.22, 1, truth) for _ in range(2)]
    table = two(*(words[each] for each in near))
    reports = [qc.report(table, categories=order) for order in permutations(words.tolist())]
    assert len({(*each.verdict, *each.next_steps, each.judged["label"]) for each in reports}) == 1
    plain = reports[0].fields["label"]
    scale = qc.report(table, categories=words.tolist(), ordered=True).fields["label"]
    assert plain.headline == "krippendorff_alpha_nominal"
    assert scale.coefficient() == plain.krippendorff_alpha_ordinal != plain.coefficient()
    with pytest.raises(InputError, match="--ordered needs the order"):
        qc.report(table, ordered=True)


def test_texts_and_comments_stay_with_their_items_unless_anonymous():
    table = long("1 ida x", "1 uma y", "2 ida y", "2 uma y")
    table = table.assign(Text=["", "Hello", "Bye", "Bye"], Notes=["", "unsure", "", ""])
    read = read_ratings(table)
    field = read.fields["label"]
    assert (field.texts, field.comments) == (["Hello", "Bye"], {0: [("uma", "unsure")]})
    assert read.warnings == []
    hidden = read_ratings(table, anonymous=True).fields["label"]
    assert (hidden.texts, hidden.comments) == (None, {})
    wide = read_ratings(two(["x", "y"], ["x", "x"]).assign(comment=["", "hard"])).fields["label"]
    assert wide.comments == {1: [("", "hard")]}
