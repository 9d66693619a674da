import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotate.corpora.reading import read_corpus
from annotate.llm.settings import ModelOptions
from annotate.privacy.detect import STOPPING_KINDS, details_in, spoken_texts
from annotate.privacy.gate import Gate, PersonalDetailsError, PrivacyChoices
from annotate.privacy.remote import is_remote
from tests import samples


def gate_with(text, **choices):
    gate = Gate(PrivacyChoices(**choices))
    gate.add(samples.dialogue([text, "I see."]))
    return gate


@pytest.mark.parametrize(
    "text",
    [
        "It is (202) 555-0143.",
        "It is 2025550143.",
        "It is 555-123-4567.",
        "It is 07700900123.",
        "Call me on 1234567890.",
        "It is +49 30 901820.",
        "Write to ana@example.org.",
        "Pay with 4111111111111111.",
        "Send it to GB82 WEST 1234 5698 7654 32.",
        "Mine is 536-22-8745.",
    ],
)
def test_a_detail_stops(text):
    with pytest.raises(
        PersonalDetailsError, match=r"Not sent, because of 1 personal detail:\n.*own/1"
    ):
        gate_with(text).check("Not sent", "Decide.")


@pytest.mark.parametrize(
    "text",
    [
        "The sum is 1234567890.",
        "It came to $2025550143, or 1 234 567 890 euros.",
        "See section 1.2.3.4 of ISBN 978-3-16-148410-0.",
        "From 2019-2021, at 10:30 on 2024-01-02.",
    ],
)
def test_sums_and_sections_are_not_even_reported(text):
    gate = gate_with(text)
    assert (gate.stopping, gate.notes()) == ([], [])


@given(st.integers(0, 10**12))
def test_no_sum_of_money_stops(amount):
    assert not gate_with(f"It cost ${amount}, I mean {amount:,} in all.").stopping


def test_web_addresses_and_user_names_are_only_reported():
    gate = gate_with("I am @night_owl at https://example.org/me.")
    gate.check("Not sent", "Decide.")
    assert "user name (1), web address (1)" in gate.notes()[0]


def test_a_local_number_is_found_once_its_country_is_named():
    assert not gate_with("Es el 612 345 678.").stopping
    assert gate_with("Es el 612 345 678.", regions=("ES",)).stopping


def test_a_public_dialogue_is_exempt_but_what_was_added_to_it_is_not(corpora):
    dialogues = read_corpus(corpora / "MENTOS.zip").dialogues
    public, detail = next(
        (dialogue, detail)
        for dialogue in dialogues
        for text in spoken_texts(dialogue)
        for detail in details_in(text)
        if detail.kind in STOPPING_KINDS
    )
    gate = Gate(PrivacyChoices())
    gate.add(public, [f"They will use {detail.text}."])
    assert not gate.stopping
    added = public.utterances[-1].model_copy(update={"text": "Ring (202) 555-0143."})
    gate.add(public.replace(utterances=[*public.utterances, added]), ["Ask ana@example.org."])
    assert [one.detail.text for one in gate.stopping] == ["(202) 555-0143", "ana@example.org"]


@pytest.mark.parametrize(
    ("host", "remote"),
    [
        ("127.0.0.1:8000", False),
        ("127.8.8.8", False),
        ("LOCALHOST:11434", False),
        ("[::1]:80", False),
        ("0.0.0.0:8000", False),
        ("api.example.org", True),
        ("192.0.2.7", True),
        ("localhost.example.org", True),
        ("127.0.0.1.example.org", True),
        ("localhost@example.org", True),
    ],
)
def test_what_is_remote(host, remote):
    assert is_remote(f"http://{host}/v1") is remote


def test_a_ray_cluster_is_remote_unless_it_is_started_here():
    url = "http://127.0.0.1:1/v1"
    assert ModelOptions("m", url, ray="local").destination is None
    assert ModelOptions("m", url, ray="auto").destination == "the Ray cluster auto"
    assert ModelOptions("builtin").destination is None
