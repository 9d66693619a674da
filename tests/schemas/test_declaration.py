import pytest
from hypothesis import given
from hypothesis import strategies as st

from guidelines.builtin import PERSUASION
from schemas.declaration import read_declaration
from schemas.dialogue import Dialogue, Utterance
from schemas.errors import InputError
from schemas.fields import Choice, Scale

HEAD = 'name = "sales"\nunit = "message"\nroles = ["seller", "buyer"]\n'
MOVE = '[fields.move]\nkind = "choice"\nspeaker = "seller"\noptions = ["offer", "question"]\n'


def declared(text):
    return read_declaration(text, "scheme.toml")


def chat(*speakers):
    said = [Utterance(speaker=who, text=f"Message {n}.") for n, who in enumerate(speakers, 1)]
    return Dialogue(id="c/1", scheme="sales", opener="seller", unit="message", utterances=said)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (HEAD, "fields: declare 1 to 30"),
        (HEAD.replace("unit", "Unit") + MOVE, "unit: it is needed.*`unit` meant"),
        (HEAD.replace("message", "sentence") + MOVE, "Choose from exchange, message"),
        (HEAD.replace('"sales"', '"../x"') + MOVE, "name: .* cannot name a scheme"),
        (HEAD.replace("message", "exchange").replace(', "buyer"', "") + MOVE, "needs two"),
        (HEAD + MOVE.replace("speaker", "speker"), "fields.move.speker: .* Is it speaker"),
        (HEAD + MOVE.replace('"seller"', '"agent"'), "speaker: .*Choose from seller, buyer"),
        (HEAD + MOVE.replace('"question"', '"Offer"'), "options: 'Offer' stands twice"),
        (HEAD + MOVE.replace('"question"', "2"), "all of them in quotes"),
        (HEAD + MOVE.replace('"question"', "true"), "write True in quotes"),
        (HEAD + MOVE.replace('["offer", "question"]', '"offer"'), "write a list"),
        (HEAD + MOVE.replace('"choice"', '"scale"'), "whole numbers, rising"),
        (HEAD + MOVE.replace("move", "text"), "rows have a column text"),
        (HEAD + MOVE + 'renamed = { offer = "bid" }', "renamed: 'bid' is not declared"),
        (HEAD + MOVE + 'after = ["aim"]', "declare the field aim above"),
        (HEAD + MOVE.replace('"offer"', "“offer”"), 'line 7.*straight "quotes"'),
        (HEAD + 'rules = "persuasion"\n' + MOVE, "rules: these rules need a field beliefs"),
        (HEAD + MOVE.replace('"offer"', str(list(range(300)))[1:-1]), "The limit is 200"),
        ("name = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[-25:],
)
def test_an_error_names_the_file_the_key_and_the_remedy(text, said):
    with pytest.raises(InputError, match=f"^scheme.toml.*{said}"):
        declared(text)


VALUES = st.sampled_from(["1", "true", '""', '"offer"', "[]", "[1, 2]", "[[1]]", "{}", "{ a = 1 }"])
KEYS = "options items groups renamed split aliases titles after was positive ordered speaker"


@given(
    st.sampled_from(["choice", "choices", "scale", "sentence", "beliefs"]),
    st.dictionaries(st.sampled_from(KEYS.split()), VALUES, max_size=4),
)
def test_any_declaration_is_read_or_refused_in_words(kind, keys):
    lines = "".join(f"{key} = {value}\n" for key, value in keys.items())
    try:
        assert declared(f'{HEAD}[fields.f]\nkind = "{kind}"\n{lines}').fields[0].name == "f"
    except InputError as error:
        assert "scheme.toml: fields.f." in str(error)  # noqa: PT017


def test_a_scale_is_one_number_or_a_score_for_each_item():
    one = '[fields.a]\nkind = "scale"\noptions = [1, 2, 3]\n'
    first, second = declared(HEAD + one + one.replace(".a", ".b") + 'items = ["Warm"]').fields
    assert (type(first), first.ordered, first.parse("2.0")) == (Choice, True, 2)
    assert (type(second), second.parse({"warm ": "3"})) == (Scale, {"Warm": 3})


def test_a_greeting_may_have_no_strategy():
    assert PERSUASION.field("strategy").parse([]) == []


def test_every_message_is_a_row_with_nulls_for_the_other_speakers_fields():
    scheme, dialogue = declared(HEAD + MOVE), chat("buyer", "seller", "seller", "buyer")
    assert [turn.number for turn in scheme.turns(dialogue)] == [2, 3]
    track = {2: {"move": "offer"}, 3: {"move": "question"}}
    rows = list(scheme.rows(dialogue, track, dict.fromkeys(track, "me")))
    assert [(r["speaker"], r["move"], r["source"], len(r["history"])) for r in rows] == [
        ("buyer", None, None, 0),
        ("seller", "offer", "me", 1),
        ("seller", "question", "me", 2),
        ("buyer", None, None, 3),
    ]
    assert not list(scheme.findings(dialogue, track))
