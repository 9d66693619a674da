import copy
import json

import pytest

from annotate.llm.local.chat import prompt_tokens
from guidelines.loader import Guidelines
from infer.support.adapter.examples import collate, make_examples
from infer.support.cases import Context, select_cases
from infer.support.methods import MENTOS
from schemas.dialogue import Utterance
from tests.infer.support.parts import ZEROS

TEMPLATES = {
    "the model's own": (None, "<|im_end|>"),
    "no generation prompt, as in Llama 2": (
        "{% for m in messages %}{% if m.role == 'assistant' %} {{ m.content }} <|endoftext|>"
        "{% else %}[INST] {{ m.content }} [/INST]{% endif %}{% endfor %}",
        "<|endoftext|>",
    ),
    "no system message and its own end, as in Gemma": (
        "{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('no') }}{% endif %}"
        "{{ m.role }}\n{{ m.content }}<filename>\n{% endfor %}"
        "{% if add_generation_prompt %}assistant\n{% endif %}",
        "<filename>",
    ),
    "a thinking block, as in Qwen3": (
        "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
        "{% if add_generation_prompt %}<|im_start|>assistant\n"
        "{% if not enable_thinking %}<think>\n\n</think>\n\n{% endif %}{% endif %}",
        "<|im_end|>",
    ),
}


@pytest.fixture(scope="module")
def case(dataset):
    return select_cases(dataset, split="train").cases[1]


def examples(tokenizer, context, gold, max_length=2048):
    return make_examples([(context, gold)], MENTOS, Guidelines(), tokenizer, max_length)


def halves(tokenizer, row):
    ids = list(row["input_ids"])
    return tokenizer.decode(ids[: -row["answer"]]), tokenizer.decode(ids[-row["answer"] :])


@pytest.mark.parametrize(("template", "end"), TEMPLATES.values(), ids=TEMPLATES)
def test_the_loss_covers_the_whole_answer_and_nothing_else(tokenizer, case, template, end):
    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.chat_template = template or tokenizer.chat_template
    rows = examples(tokenizer, case.context, case.gold).rows

    taught = [tokenizer.decode(labels[labels >= 0]) for labels in collate(rows)["labels"]]
    answers = [case.gold["belief"], json.dumps(case.gold["emotion"]), case.gold["intent"]]
    assert taught == [answer + end for answer in answers]
    for row, step in zip(rows, MENTOS.steps, strict=True):
        asked = MENTOS.messages(Guidelines(), step, case.context, case.gold)
        assert list(row["input_ids"][: -row["answer"]]) == prompt_tokens(tokenizer, asked)


def test_an_example_sees_the_states_before_it_but_no_reply_or_strategy(tokenizer, case):
    rows = examples(tokenizer, case.context, case.gold).rows
    belief, emotion, intent = (halves(tokenizer, row)[0] for row in rows)

    assert "gold" not in belief
    assert case.gold["belief"] in emotion
    assert "sadness 2" not in emotion
    assert case.gold["belief"] in intent
    assert "sadness 2, hope 1" in intent
    for shown in (belief, emotion, intent):
        assert "I told nobody of the exam." in shown
        assert case.reference not in shown
        assert case.gold["intent"] not in shown
        assert "Question" not in shown


@pytest.mark.parametrize("words", [3, 2_000], ids=["many turns", "one long message"])
def test_a_long_dialogue_loses_its_oldest_part_and_never_the_answer(tokenizer, case, words):
    texts = [f"Message {n} " + "and so on " * 10 for n in range(60)] + ["word " * words + "END"]
    said = [Utterance(speaker=("seeker", "supporter")[n % 2], text=t) for n, t in enumerate(texts)]
    made = examples(tokenizer, Context("a/1", 31, tuple(said)), case.gold, max_length=400)

    assert made.shortened == 3
    for row in made.rows:
        shown = halves(tokenizer, row)[0]
        assert 400 - 90 < len(row["input_ids"]) <= 400
        assert "Dialogue:\nseeker: " in shown
        assert "word END" in shown
        assert "Message 0 " not in shown
    assert halves(tokenizer, made.rows[2])[1] == case.gold["intent"] + "<|im_end|>"


def test_a_missing_label_is_counted_and_never_made_up(tokenizer, case):
    gappy = case.gold | {"emotion": ZEROS | {"guilt": None}, "intent": None}
    made = examples(tokenizer, case.context, gappy)

    assert made.left_out == {"the turn has no intent": 1}
    assert '"guilt"' not in halves(tokenizer, made.rows[1])[1]


def test_padding_and_kept_logits_give_the_plain_loss(tiny, small_tokenizer, case):
    import torch
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained(tiny.removeprefix("hf:"))
    rows = examples(small_tokenizer, case.context, case.gold).rows
    total = 0.0
    for row in rows:
        ids, count = torch.tensor(row["input_ids"]), row["answer"]
        logits = model(ids[None]).logits[0, -count - 1 : -1]
        total += torch.nn.functional.cross_entropy(logits, ids[-count:], reduction="sum").item()

    plain = total / sum(row["answer"] for row in rows)
    assert model(**collate(rows)).loss.item() == pytest.approx(plain, rel=1e-5)
