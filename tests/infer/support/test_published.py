"""The published weights are not tried here: tiny random models of their architectures stand in."""

from dataclasses import replace

import pytest

from infer import respond
from infer.session import Session
from infer.support.cases import Context, select_cases
from infer.support.checkpoints import run_checkpoint
from infer.support.published_reasoners import PUBLISHED
from schemas.dialogue import Utterance

SAID = {"seeker": "I lost\nmy job.", "supporter": "When?"}
CONTEXT = Context(
    "a/1",
    2,
    (
        *(Utterance(speaker=s, text=t) for s, t in SAID.items()),
        Utterance(speaker="seeker", text="Today."),
    ),
)


def test_each_method_gets_the_input_that_it_was_trained_on():
    comet, dialect, doctor = (method.prompts(CONTEXT) for method in PUBLISHED.values())

    assert comet == [f"Today. {r} [GEN]" for r in ("xIntent", "xNeed", "xWant", "xReact")]
    assert len(dialect) == 5
    assert dialect[0] == (
        r"What is or could be the cause of target? \n target: Today. \n "
        "context: A: I lost my job. <utt> B: When? <utt> A: Today."
    )
    assert doctor == ["B: I lost my job.\nA: When?\nB: Today."]


def test_outputs_become_sentences():
    beams = [[" none", " to help PersonY."], ["none"], ["to rest"], ["sad"]]
    assert PUBLISHED["comet"].sentences(beams) == [
        "The seeker intends to help someone else.",
        "The seeker wants to rest.",
        "The seeker may feel sad.",
    ]
    hops = "".join(
        f"\nSubquestion {n}: Why {n}?\nSubanswer {n}: Person B is sad." for n in range(5)
    )
    assert PUBLISHED["doctor"].sentences([[f"A: Oh.{hops}"]]) == [
        text for n in range(3) for text in (f"Why {n}?", "The seeker is sad.")
    ]


def build(kind, tokenizer, folder):
    import transformers as tf

    tf.set_seed(0)
    ids = {"vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
    ids |= {"eos_token_id": tokenizer.eos_token_id}
    if kind == "comet":
        sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
        both = {f"{side}_{k}": v for side in ("encoder", "decoder") for k, v in sizes.items()}
        model = tf.BartForConditionalGeneration(
            tf.BartConfig(d_model=16, init_std=1.0, **both, **ids)
        )
    elif kind == "dialect":
        sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
        config = tf.T5Config(decoder_start_token_id=100, **sizes, **ids)
        model = tf.T5ForConditionalGeneration(config)
    else:
        sizes = {"hidden_size": 16, "ffn_dim": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
        model = tf.OPTForCausalLM(tf.OPTConfig(init_std=1.0, **sizes, **ids))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return f"hf:{folder}"


@pytest.mark.parametrize("kind", PUBLISHED)
def test_a_batch_gives_what_each_turn_gives_alone(kind, small_tokenizer, dataset, access, tmp_path):
    model = build(kind, small_tokenizer, tmp_path / kind)
    method = replace(PUBLISHED[kind], new_tokens=6, sentences=lambda found: [b[0] for b in found])
    contexts = select_cases(dataset, limit=1).contexts

    together = run_checkpoint(session := Session(access), method, model, contexts)
    apart = Session(replace(access, run_dir=tmp_path / "apart"))

    assert together == [run_checkpoint(apart, method, model, [one])[0] for one in contexts]
    assert all(text and "Hello" not in text for texts in together for text in texts)
    assert run_checkpoint(session, method, model, contexts) == together
    assert session.cached == session.requests


def test_a_row_names_the_weights_that_stood_in(small_tokenizer, dataset, access, tmp_path):
    model = build("comet", small_tokenizer, tmp_path / "comet")
    row = respond(dataset, "m", knowledge=f"comet={model}", limit=1, access=access).rows[0]

    assert row["reasoner"].startswith(f"{model}@")
    assert row["knowledge"][0].startswith("The seeker intends")
