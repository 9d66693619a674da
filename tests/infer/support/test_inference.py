import pytest
from hypothesis import given
from hypothesis import strategies as st

from infer import predict_states, respond
from infer.support.cases import select_cases
from infer.support.generator import tidy
from infer.support.knowledge import parse_source
from infer.support.sentences import emotion_sentence
from schemas.emotion_text import format_emotions
from schemas.errors import InputError
from tests.infer.support.parts import ZEROS, command, exported, play, prompt, support_rows, talk
from tests.samples import read_lines, table_rows, write_json, write_lines, write_table
from tests.scripted_server import completion, error


def test_each_state_follows_from_the_predicted_ones_before_it(dataset, access, server):
    result = predict_states(dataset, "reasoner", limit=1, access=access)

    row = result.rows[1]
    belief, emotion, intent = (text for text in map(prompt, server.requests) if "nobody" in text)
    assert row["belief"] not in belief
    assert row["belief"] in emotion
    assert row["belief"] in intent
    assert "gratitude 2" in intent
    assert row["knowledge"][1] == "Hearing the seeker, the supporter feels clear caring."
    assert read_lines(result.file) == result.rows
    assert predict_states(dataset, "reasoner", limit=1, access=access).requests == 0


@pytest.mark.parametrize("knowledge", ["none", "mentos=reasoner", "sibyl=reasoner"])
def test_a_turns_reply_and_gold_states_change_nothing_generated_for_it(
    dataset, access, tmp_path, knowledge
):
    rows = support_rows()
    for row in rows:
        states = {"Belief": "Other.", "Emotion": format_emotions(ZEROS), "Intent": "Other."}
        row["mental_state"] = states
        if row["data_idx"].startswith("test_1"):
            other = {"text": "Something else.", "strategy": "Self-disclosure", "all_strategy": []}
            row["conversation"][3] = row["conversation"][3] | other
    changed = exported(tmp_path / "changed", rows)

    one, other = (
        respond(folder, "generator", knowledge=knowledge, access=access).rows
        for folder in (dataset, changed)
    )

    assert one[0]["reference"] != other[0]["reference"]
    same = [
        (a["knowledge"], a["response"]) == (b["knowledge"], b["response"])
        for a, b in zip(one, other, strict=True)
    ]
    # The changed reply is history to the turn after it, which shows that a change would be seen.
    assert same == [True, False, True, True]


def test_an_ablation_keeps_one_state_from_the_generator(dataset, access, server):
    whole = respond(dataset, "m", knowledge="mentos=r", access=access).rows[0]["knowledge"]
    server.requests.clear()
    ablated = respond(dataset, "m", knowledge="mentos-no-emotion=r", access=access)

    assert ablated.rows[0]["knowledge"] == [whole[0], whole[2]]
    assert ablated.requests == ablated.turns
    [asked] = [text for text in map(prompt, server.requests) if whole[0] in text]
    assert whole[2] in asked
    assert whole[1] not in asked


def test_incomplete_scores_are_repaired_once_and_then_fail_without_a_default(
    dataset, access, server
):
    def lazy(body):
        text = prompt(body)
        stubborn = "dog" in text or len(body["messages"]) == 2
        return completion({"joy": 1}) if "Score each" in text and stubborn else play(body)

    server.script = lazy
    result = respond(dataset, "m", knowledge="mentos=r", access=access)

    assert [row["response"] is None for row in result.rows] == [True, True, False, False]
    assert "there is no score for sadness" in result.rows[0]["error"]
    assert result.failed == 2


def test_a_dialogue_that_is_too_long_loses_its_oldest_turns(dataset, access, server):
    too_long = error(400, "This model's maximum context length is 9", "context_length_exceeded")
    server.script = lambda body: too_long if "Hello" in prompt(body) else play(body)

    result = respond(dataset, "m", knowledge="mentos=r", access=access)

    assert result.failed == 0
    assert "lost their oldest turns" in result.notes[-1]


def test_a_small_context_takes_room_from_the_reply_before_any_turn(dataset, access, server):
    full = error(400, "The maximum context length is 8192 tokens (5000 in the messages).")
    server.script = lambda body: full if body["max_tokens"] > 3192 else play(body)

    assert respond(dataset, "m", access=access).failed == 0
    assert all("Hello, it is about" in prompt(body) for body in server.requests)


def test_a_new_dialogue_gets_a_reply_to_its_last_message(access, tmp_path):
    table = write_table(tmp_path / "own.csv", table_rows("a", talk("cat")[:3], "support"))
    [row] = respond(table, "m", name="plain", access=access).rows

    assert (row["system"], row["turn"], row["reference"]) == ("plain", 2, None)
    assert row["history"][-1] == {"speaker": "seeker", "text": "My cat keeps me awake."}
    with pytest.raises(InputError, match="would write over"):
        respond(table, "m", out=table, access=access)


def test_knowledge_can_come_from_a_file_that_covers_every_turn(dataset, access, server, tmp_path):
    states = predict_states(dataset, "r", access=access)
    direct = respond(dataset, "m", knowledge="mentos=r", access=access).rows
    from_file = respond(dataset, "m", knowledge=f"file={states.file}", access=access).rows
    assert [row["response"] for row in from_file] == [row["response"] for row in direct]

    short = write_lines(tmp_path / "short.jsonl", states.rows[1:])
    with pytest.raises(InputError, match="no knowledge for mentos/test_1, turn 2"):
        respond(dataset, "m", knowledge=f"file={short}", access=access)


@pytest.mark.parametrize("text", ["mentos", "sibyl=", "file", "magic=x", "none=x"])
def test_an_unknown_source_lists_the_known_ones(text):
    with pytest.raises(InputError, match="mentos-no-belief=MODEL"):
        parse_source(text)


def test_ten_dialogues_are_drawn_from_each_scenario(tmp_path):
    entries = [
        {
            "scene": scene,
            "content": [{("User", "AI")[at % 2]: t} for at, t in enumerate(talk(f"{scene} {n}"))],
        }
        for scene, count in {"Grief": 25, "Work": 3}.items()
        for n in range(count)
    ]

    def drawn(entries, **options):
        return select_cases(write_json(tmp_path / "ExTES.json", entries), **options).dialogues

    sample = drawn(entries)
    assert [d.meta["scenario"] for d in sample] == ["Grief"] * 10 + ["Work"] * 3
    assert drawn(entries[::-1]) == sample[::-1]
    assert drawn(entries, seed=1) != sample
    assert len(drawn(entries, per_scenario=0)) == 28


@pytest.mark.parametrize(
    ("scores", "felt"),
    [
        (
            {"hope": 1, "sentimental": 2, "gratitude": 2},
            "slight hope; clear sentimentality and caring",
        ),
        ({"pride": 3, "hope": 3, "guilt": 3, "joy": 2}, "strong pride, hope and guilt"),
        ({"sadness": 1, "hope": None}, "slight sadness"),
        ({}, "no particular emotion"),
    ],
)
def test_scores_become_a_sentence(scores, felt):
    assert emotion_sentence(ZEROS | scores) == f"Hearing the seeker, the supporter feels {felt}."


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("**Supporter:** I hear you.\nseeker: Thanks.", "I hear you."),
        ('Here is a reply:\n\n"I hear you."', "I hear you."),
        ('You said "never", and I hear you.', 'You said "never", and I hear you.'),
        ('Tell yourself: "I matter."', 'Tell yourself: "I matter."'),
        ("I hear you. " + "and " * 40, "I hear you."),
        ("and " * 40, " ".join(["and"] * 30)),
    ],
)
def test_a_reply_is_the_message_alone(raw, text):
    assert tidy(raw).text == text


@given(
    st.lists(st.sampled_from(["so", "end.", '"', "\n", "seeker:", "supporter:", "*"]), max_size=80)
)
def test_a_reply_is_never_empty_or_over_thirty_words(words):
    raw = " ".join(["Well", *words])
    assert 0 < len(tidy(raw).text.split()) <= 30
    assert tidy(raw, keep_long=True).text.startswith(tidy(raw).text)


def test_the_chat_warns_first_and_saves_its_transcript(access, tmp_path):
    options = ["--model", "m", "--reasoner", "r", "--base-url", access.base_url]
    options += ["--run-dir", access.run_dir, "--out", tmp_path / "chat.jsonl"]
    done = command("chat", "support", *options, input="My [bold]cat is ill.\nShe is old.\n")

    assert done.stdout.startswith("This is for research, not for people in distress.")
    assert "My [bold]cat is ill." in done.stdout
    first, second = read_lines(tmp_path / "chat.jsonl")
    assert [u["text"] for u in second["history"]][1:] == [first["response"], "She is old."]
    assert len(second["knowledge"]) == 3


@pytest.mark.parametrize("opening", [[], [("supporter", "Welcome.")]])
def test_the_generator_gets_the_dialogue_as_turns_of_a_chat(tmp_path, access, server, opening):
    said = [*opening, *zip(["seeker", "supporter"] * 2, talk("dog"), strict=False)]
    rows = [{"dialogue_id": "a", "speaker": speaker, "text": text} for speaker, text in said]

    respond(write_lines(tmp_path / "own.jsonl", rows), "generator", access=access)

    system, *turns = server.requests[-1]["messages"]
    assert [turn["role"] for turn in turns] == ["user", "assistant", "user"]
    assert [turn["content"] for turn in turns] == talk("dog")[:3]
    assert ("Welcome." in system["content"]) == bool(opening)


def test_a_users_template_that_writes_out_the_dialogue_gets_no_further_turns(
    dataset, access, server, tmp_path
):
    own = tmp_path / "rules" / "support" / "prompts" / "respond.j2"
    own.parent.mkdir(parents=True)
    own.write_text(
        '{% set system = "Help." %}{% set user = said | map(attribute="text") | join(" / ") %}'
    )

    respond(dataset, "generator", limit=1, guidelines=tmp_path / "rules", access=access)

    asked = sorted([m["content"] for m in body["messages"]] for body in server.requests)
    assert asked == [["Help.", " / ".join(talk("dog")[:end])] for end in (3, 5)]
