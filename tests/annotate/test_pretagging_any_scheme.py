import asyncio
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import qc
from annotate.importer.command import import_files
from annotate.llm.connect import connect
from annotate.llm.settings import ModelOptions
from annotate.pretag.builtin import BuiltinTagger
from annotate.pretag.command import pretag
from annotate.pretag.taggers.drafts import OlderExample
from annotate.pretag.taggers.prompted import PromptedTagger
from annotate.pretag.taggers.shots import Shots
from annotate.study.schemes import add_scheme
from guidelines.folder import SchemeFolder, built_in_folder
from guidelines.loader import Guidelines
from schemas.dialogue import Dialogue, Example, Utterance
from schemas.errors import InputError
from tests import samples
from tests.samples import EXAM, POOL, table_rows, write_table
from tests.scripted_server import completion, schema_of

SALES = """
name = "sales"
unit = "message"
roles = ["seller", "buyer", "clerk"]
[fields.move]
kind = "choice"
speaker = "seller"
options = { offer = "Names a price.", question = "Asks.", other = "" }
[fields.topics]
kind = "choices"
speaker = "buyer"
options = ["price", "colour"]
allow_none = true
[fields.mood]
kind = "scale"
speaker = "buyer"
options = [1, 2, 3]
items = ["warm", "hurried"]
[fields.asks]
kind = "beliefs"
speaker = "buyer"
concern = "open question"
resolved = "answered"
positive = false
after = ["topics"]
[fields.aim]
kind = "sentence"
speaker = "buyer"
after = ["asks"]
"""
FOLDER = SchemeFolder({"scheme.toml": SALES}, Path("sales"))
MOVES = {"ten pounds": "offer", "which size": "question", "fine weather": "other"}


def sale(name, *said):
    lines = [Utterance(speaker=role, text=text) for role, text in said]
    return Dialogue(
        id=f"own/{name}", scheme="sales", opener="seller", unit="message", utterances=lines
    )


def edited(*changes):
    text = built_in_folder("persuasion").files["scheme.toml"]
    for old, new in changes:
        text = text.replace(old, new)
    return SchemeFolder({"scheme.toml": text}, Path("copy")).scheme


def test_without_labels_the_tagger_leaves_fields_empty_and_says_so():
    tagger = BuiltinTagger(schemes=[FOLDER.scheme])
    [drafts] = tagger.tag([sale(1, ("seller", "Hi."), ("clerk", "Next."), ("buyer", "Hi."))])
    assert [(d.turn, d.values) for d in drafts] == [
        (1, {"move": None}),
        (3, dict.fromkeys(["topics", "mood", "asks", "aim"])),
    ]
    assert all("left empty" in note for note in tagger.notes(FOLDER.scheme))


def test_the_tagger_fits_every_choice_and_scale_in_any_language():
    def example(number):
        text, move = list(MOVES.items())[number % 3]
        dear = number % 2
        said = ("seller", text), ("buyer", "这个太贵了吧" if dear else "谢谢你的帮助")
        buyer = {"topics": ["price"] * dear, "mood": {"warm": 3 - 2 * dear, "hurried": None}}
        return Example(sale(number, *said), {1: {"move": move}, 2: buyer})

    tagger = BuiltinTagger(map(example, range(60)), [FOLDER.scheme])
    [[seller, dear, glad]] = tagger.tag(
        [sale("new", ("seller", "Which size?"), ("buyer", "太贵了"), ("buyer", "谢谢你"))]
    )
    assert seller.values == {"move": "question"}
    assert (dear.values["topics"], glad.values["topics"]) == (["price"], [])
    assert (dear.values["mood"], dear.values["aim"]) == ({"warm": 1, "hurried": None}, None)


def test_an_option_that_came_later_is_not_absent_from_earlier_labels():
    def example(number):
        text = "too dear and too red" if number % 2 else "too dear"
        dialogue = sale(number, ("buyer", text))
        if number < 24:
            return Example(dialogue, {1: {"topics": ["price", "colour"][: 1 + number % 2]}})
        return OlderExample(dialogue, {1: {"topics": ["price"]}}, {(1, "topics"): {"colour"}})

    tagger = BuiltinTagger(map(example, range(200)), [FOLDER.scheme])
    [[draft]] = tagger.tag([sale("new", ("buyer", "too dear and too red"))])
    assert draft.values["topics"] == ["price", "colour"]


def test_rules_follow_a_copy_whose_labels_changed():
    dialogue = samples.dialogue(["What puts you off? My cousin goes daily.", "It's too far."])
    replaced = '"Task Inquiry"', '"Asking"'
    dropped = edited(replaced)
    renamed = edited(replaced, ("allow_none = true", 'renamed = { "Task Inquiry" = "Asking" }'))
    one, other = (BuiltinTagger(schemes=[s]).tag([dialogue])[0][0] for s in (dropped, renamed))
    assert one.values["strategy"] == ["Giving Examples"]
    assert other.values["strategy"] == ["Asking", "Giving Examples"]
    assert "know nothing of Asking" in BuiltinTagger(schemes=[dropped]).notes(dropped)[0]


@pytest.mark.parametrize(
    "texts",
    [
        ["你应该来试试。", "太贵了，我不去。"],  # noqa: RUF001
        ["Deberías venir al coro.", "No puedo, es muy caro."],
        ["Komm doch mit zum Chor.", "Nein, das ist mir zu teuer."],
        ["Viens chanter avec nous.", "Non merci, je ne sais pas lire la musique."],
    ],
)
def test_rules_for_english_draft_nothing_for_another_language(tmp_path, texts):
    file = write_table(tmp_path / "own.csv", table_rows("x", texts) + table_rows("pool", POOL))
    result = pretag([file], workspace=tmp_path / "w", out=tmp_path / "rows.jsonl")
    other, english, *_ = samples.read_lines(tmp_path / "rows.jsonl")
    assert [other[name] for name in ("strategy", "beliefs", "desire")] == [None] * 3
    assert english["desire"] == -1
    assert "1 dialogue not in English" in result.notes[-1]


def test_each_kind_has_a_prompt_and_open_questions_skip_other_speakers(server, tmp_path):
    def script(body):
        keys = schema_of(body)["properties"]
        if "new_concerns" in keys and "resolved" not in keys:
            return completion({"new_concerns": ["Is it red?"]})
        return None

    async def tag():
        async with connect(ModelOptions("m", base_url=server.url), tmp_path / "cache") as model:
            tagger = PromptedTagger(model, Guidelines(None, [FOLDER]), Shots([], 0, {}), 100)
            return await tagger.tag(dialogue, {3, 4}, {})

    server.script = script
    dialogue = sale(1, ("buyer", "Red?"), ("clerk", "Next."), ("seller", "Ten."), ("buyer", "Hm."))
    first, seller, last = asyncio.run(tag())
    assert list(first.values) == ["topics", "asks"]
    assert seller.values == {"move": "offer"}
    assert (last.values["topics"], last.values["mood"]) == ([], {"warm": 1, "hurried": 1})
    sent = [json.dumps(body["messages"]) for body in server.requests]
    assert sum("Is it red?" in text for text in sent) == 2  # For `asks`, then for `aim`.
    assert sum("offer: Names a price." in text and "Hm." not in text for text in sent) == 1


@pytest.fixture
def both(server, tmp_path):
    rows = table_rows("pool", POOL) + table_rows("exam", EXAM, "support")
    file = write_table(tmp_path / "own.csv", rows)
    return lambda **more: pretag(
        [file], workspace=tmp_path / "w", **{"model": "m", "base_url": server.url} | more
    )


def test_one_schemes_prompt_starts_no_run_for_another(both, tmp_path):
    own = tmp_path / "mine" / "persuasion" / "prompts" / "strategy.j2"
    own.parent.mkdir(parents=True)
    own.write_text("{% set system %}Mine{% endset %}{% set user %}{{ exchange }}{% endset %}")
    first, second = both(), both(guidelines=tmp_path / "mine")
    assert set(first.runs.values()) == {first.run}
    assert second.runs == {"persuasion": second.run, "support": first.run}
    assert (second.run != first.run, second.new, second.turns) == (True, 3, 5)


def test_one_schemes_accepted_labels_start_no_run_for_another(both, tmp_path):
    first = both(model="builtin", base_url=None)
    file = samples.write_lines(tmp_path / "m.jsonl", samples.mentos_rows("train_1", POOL))
    pretag([file], workspace=tmp_path / "w", limit=1)
    second = both(model="builtin", base_url=None)
    assert second.runs["persuasion"] == first.run != second.runs["support"]


def test_a_name_stays_with_its_run(both):
    assert (both(name="pilot").run, both().run, both(name="pilot").requests) == (
        "pilot",
        "pilot",
        0,
    )
    with pytest.raises(InputError, match="is taken"):
        both(name="pilot", model="other")


def test_a_run_of_format_1_goes_on_without_paying_again(server, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "formats" / "1" / "workspace", tmp_path / "w")
    options = {"workspace": tmp_path / "w", "model": "scripted", "base_url": server.url}
    result = pretag(**options, same_model=True)  # Its server had another port.
    assert result.runs == dict.fromkeys(result.runs, "scripted-06c1982c")
    assert result.requests == 3 * result.new


def test_a_run_of_format_1_takes_on_a_scheme_that_it_never_started(server, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "formats" / "1" / "workspace", tmp_path / "w")
    with closing(sqlite3.connect(tmp_path / "w" / "workspace.sqlite")) as db, db:
        db.execute("DELETE FROM run_starts WHERE scheme = 'support'")
    result = pretag(
        workspace=tmp_path / "w",
        model="scripted",
        dry_run=True,
        same_model=True,
        base_url=server.url,
    )
    assert result.runs["support"] == "scripted-06c1982c"


def test_ids_choose_dialogues_and_a_dry_run_warns_of_personal_details(tmp_path):
    rows = table_rows("pool", POOL) + table_rows("mail", ["Write to ana@example.org.", "No."])
    import_files([write_table(tmp_path / "own.csv", rows)], workspace=tmp_path)
    options = {"workspace": tmp_path, "model": "m", "dry_run": True}
    assert (pretag(ids="pool", **options).pending, pretag(ids="pool", **options).warnings) == (
        3,
        [],
    )
    (warning,) = pretag(ids=["mail"], **options).warnings
    assert "annotate redact" in warning.reason


def test_a_changed_scheme_is_drafted_and_scored_in_its_new_words(tmp_path):
    def declare(options):
        head = 'name = "t"\nunit = "message"\nroles = ["a"]\n[fields.topics]\nkind = "choices"\n'
        (tmp_path / "scheme.toml").write_text(head + options)
        add_scheme(tmp_path, workspace=tmp_path / "w")

    def label(name, numbers, topics):
        rows = [
            (f"{name}{n}", "a", f"{'red' if n % 2 else 'dear'} {name}{n}", topics[n % 2])
            for n in numbers
        ]
        file = write_table(
            tmp_path / f"{name}.csv", rows, ("dialogue_id", "speaker", "text", "topics")
        )
        import_files([file], workspace=tmp_path / "w", split="train")

    declare('options = ["cost", "look"]')
    label("old", range(90), ["cost", "look"])
    declare('options = ["price", "look", "colour"]\nrenamed = { cost = "price" }')
    label("new", range(30), ["price", "look; colour"])
    pretag(workspace=tmp_path / "w", accepted=True)
    result = qc.score(workspace=tmp_path / "w")
    colour = result.fields["topics"].labels["colour"]
    assert (result.fields["topics"].score.value, colour.drafted, colour.recall.value) == (1, 15, 1)
    assert "90 of 120 accepted labels were given before version 2" in result.warnings[-1].reason
