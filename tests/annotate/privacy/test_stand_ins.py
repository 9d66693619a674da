import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotate.privacy.detect import details_in
from annotate.privacy.stand_ins import StandIns, stood_for


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("(202) 555-0143", "telephone number"),
        ("07700 900123", "telephone number"),
        ("+49 30 901820", "telephone number"),
        ("1-800-555-0199", "telephone number"),
        ("o'neil+x@mail.example.org", "e-mail address"),
        ("https://example.org/me?id=1", "web address"),
        ("4111 1111 1111 1111", "card number"),
        ("GB82 WEST 1234 5698 7654 32", "bank account"),
        ("192.0.2.17", "IP address"),
        ("@night_owl", "user name"),
    ],
)
def test_a_detail_is_found_whole(text, kind):
    assert [(d.kind, d.text) for d in details_in(f"Mine is {text}. Thanks!")] == [(kind, text)]


def test_dates_sums_and_times_are_no_details():
    assert not details_in("On 2024-01-02 at 10:30, or 12/03/2024, $1,000,000 went to 1990-2000.")


def test_whole_words_go_in_any_case_and_labels_and_markup_stay():
    swap = StandIns({"Joy": "[NAME 1]", "O'Neil": "[NAME 2]", "name": "[NAME 3]"}, {"joy"})
    assert (
        swap.text("JOY enjoys joyful O’Neil, 我叫Joy啊")
        == "[NAME 1] enjoys joyful [NAME 2], 我叫[NAME 1]啊"
    )
    page = f'<p class="name">{html.escape(chr(34) + "O" + chr(39) + "Neil")}</p>'
    assert swap.text(page) == '<p class="name">&quot;[NAME 2]</p>'
    value = {"joy": 2, "feels": ["joy"], "raised": [{"id": "Joy", "text": "Joy is late"}]}
    assert swap.json(value) == value | {"raised": [{"id": "Joy", "text": "[NAME 1] is late"}]}


@given(st.lists(st.sampled_from(["Ann", "Ann Lee", "555-0100", "rang", "and", ","]), max_size=9))
def test_redacting_twice_changes_nothing_and_the_original_is_recognised(words):
    swap = StandIns({"Ann": "[NAME 1]", "Ann Lee": "[NAME 2]", "555-0100": "[NUMBER 1]"})
    text = " ".join(["So", *words])
    redacted = swap.text(text)
    assert ("Ann" in redacted, "Lee" in redacted, "555" in redacted) == (False, False, False)
    assert swap.text(redacted) == redacted
    assert stood_for(redacted, text) is not None
    assert stood_for(redacted, f"No {text}") is None
