"""A cell of beliefs reads as its clean form does, or is refused with the cause."""

import pytest

from annotate.corpora.belief_cells import read_beliefs
from schemas.fields import BeliefList

FIELD = BeliefList(name="worries")


def read(cell, field=FIELD):
    return [(belief.polarity, belief.text) for belief in read_beliefs(field, cell)]


@pytest.mark.parametrize(
    "start",
    [
        *("concern: ", "Concern : ", "concern\uff1a", "concern since turn 3: ", "concern 1: "),
        *("- concern: ", "\u2022concern: ", "* concern: ", "1. concern: ", "2) concern: "),
        *("concern - ", "concern- ", "concern \u2013 ", "concern\u2014", "concern = "),
        *("- Concern - ", "(concern) ", "[concern]: ", "concern -> "),
    ],
)
def test_a_mark_is_read_however_it_is_typed(start):
    assert read(f"{start}It is far - too far.") == [("negative", "It is far - too far.")]


def test_a_semicolon_before_a_mark_divides_beliefs():
    assert read("concern: Far; too far.; concern: Dear.;positive - Kind.") == [
        ("negative", "Far; too far."),
        ("negative", "Dear."),
        ("positive", "Kind."),
    ]


def test_a_scheme_has_its_own_words():
    field = BeliefList(name="asks", concern="open question", resolved="answered")
    assert read("- Open  question - When?", field) == [("negative", "When?")]
    with pytest.raises(ValueError, match="says what is answered"):
        read("answered: When?", field)


@pytest.mark.parametrize("cell", ["none", "(None)", "- none"])
def test_none_is_an_empty_list(cell):
    assert read(cell) == []


@pytest.mark.parametrize(
    "text",
    [
        "Yoga is calming; the fee is high.",
        "Positive about the idea, but has one concern: the fee.",
        "Positive-sounding offers are suspect.",
        "Concern about the fee is resolved.",
        "The same fee applies.",
        "- The fee is high.",
        "Cost: too high.",
    ],
)
def test_plain_text_is_kept_as_it_is(text):
    assert read(text) == [(None, text)]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        *((cell, "is no belief") for cell in ("same", "Same as above.", "concern: same")),
        ("ditto\nconcern: Dear.", "is no belief"),
        *((cell, "what is resolved") for cell in ("resolved: Far.", "- Resolved - Far.")),
        *((cell, "what is resolved") for cell in ("resolved", "concern resolved: Far.")),
        ("concern: Far. (resolved)", "what is resolved"),
        ("concern: Dear.; resolved: Far.", "what is resolved"),
        ("concern: Far. concern: Dear.", "may be two beliefs"),
        ("concern: Far positive: Kind", "may be two beliefs"),
        ("concern: Far, concern - Dear", "may be two beliefs"),
        ("Far; concern: Dear", "may be two beliefs"),
        *((cell, "unknown mark") for cell in ("concren: Far.", "concerns: Far.")),
        ("new concern: Far.", "unknown mark"),
        ("concern:\nFar.", "has no text"),
        ("concern: none", "placeholder"),
        ("n/a", "placeholder"),
    ],
)
def test_an_unclear_cell_is_refused(cell, cause):
    with pytest.raises(ValueError, match=cause):
        read(cell)


def test_an_exported_belief_is_kept_whatever_it_says():
    cell = [{"text": "same", "polarity": None}, {"text": "A; concern: B", "polarity": "negative"}]
    assert read(cell) == [(None, "same"), ("negative", "A; concern: B")]
