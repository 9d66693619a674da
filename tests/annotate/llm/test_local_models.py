"""The in-process back end: SmolLM2 itself, and tiny random models with its tokenizer."""

import asyncio
import copy
import json
import random

import pytest

from annotate.llm.connect import ModelOptions, connect
from annotate.llm.local import extra
from annotate.llm.protocol import CallFailedError, Request
from annotate.llm.reasoning import split_reasoning
from schemas.errors import InputError

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from annotate.llm.local.chat import prompt_tokens, reply_text  # noqa: E402
from annotate.llm.local.engine import Engine  # noqa: E402
from annotate.llm.local.forward import Forward  # noqa: E402
from annotate.llm.local.kernels import fuse_norms  # noqa: E402

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(SMOL)


def tiny(kind="llama", **more):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 8}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": 512}
    if kind == "gpt2":
        sizes, heads = {"n_embd": 32, "n_layer": 2, "n_head": 4}, {}
    ids = {"vocab_size": 49152, "bos_token_id": 1, "eos_token_id": 2, "initializer_range": 0.3}
    config = transformers.AutoConfig.for_model(kind, **sizes, **heads, **ids, **more)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


@pytest.fixture(scope="module")
def folder(tokenizer, tmp_path_factory):
    path = tmp_path_factory.mktemp("tiny")
    tiny().save_pretrained(path)
    tokenizer.save_pretrained(path)
    return path


def ask(text, **more):
    return Request(({"role": "user", "content": text},), **more)


def with_model(name, cache, work):
    async def run():
        async with connect(ModelOptions(f"hf:{name}", concurrency=64), cache / "replies") as model:
            return await asyncio.gather(*work(model)), model

    return asyncio.run(run())


def answer(engine, requests):
    return engine.answer(requests, engine.prompts([engine.text(one) for one in requests]))


def branching_prompts(seed):
    dice, prompts = random.Random(seed), [()]
    for _ in range(12):
        stem = dice.choice(prompts)
        fresh = dice.choices(range(3, 900), k=dice.randint(1, 40))
        prompts.append((*stem[: dice.randint(len(stem) // 2, len(stem))], *fresh))
    return [*prompts[1:], prompts[1], prompts[-1][:1]]


@pytest.mark.parametrize(
    ("kind", "more"),
    [("llama", {}), ("qwen3", {}), ("gpt2", {}), ("mistral", {"sliding_window": 8})],
)
@torch.inference_mode()
def test_padding_and_shared_prefixes_change_no_logit(kind, more):
    model = tiny(kind, **more)
    forward = Forward(copy.deepcopy(model))
    assert forward.shares == (kind != "mistral")
    for seed in (0, 1, 0):
        prompts = branching_prompts(seed)
        rows = forward.start(prompts)
        for steps in range(3):
            alone = [model(torch.tensor([p]), logits_to_keep=1).logits[0, -1] for p in prompts]
            torch.testing.assert_close(rows.logits, torch.stack(alone), atol=2e-3, rtol=0)
            rows.keep(range(1, len(prompts)))
            prompts = [(*prompt, 7 + steps) for prompt in prompts[1:]]
            rows = forward.step(rows, [7 + steps] * len(prompts))


@torch.inference_mode()
def test_a_shared_prefix_is_read_once_and_the_store_keeps_to_its_room():
    forward, stem = Forward(tiny()), tuple(range(3, 103))
    forward.next_logits([(*stem, n, n) for n in range(200, 210)])
    assert forward.tokens_read == 100 + 10 * 2
    forward.prefixes.room = 0
    forward.next_logits([(*stem, 5)])
    forward.next_logits([(*stem, 5)])
    assert forward.tokens_read == 120 + 1 + 101


@torch.inference_mode()
def test_a_model_whose_attention_does_more_reads_prompts_whole():
    def fade(module, arguments, options):
        faded = options["hidden_states"].cumsum(1)  # It would run on from one prompt to the next.
        return arguments, options | {"hidden_states": faded}

    model = tiny()
    model.model.layers[0].self_attn.register_forward_pre_hook(fade, with_kwargs=True)
    assert not Forward(model).shares
    assert model.config._attn_implementation == "sdpa"


@pytest.mark.parametrize(("kind", "fused"), [("qwen3", True), ("gemma", False)])
@torch.inference_mode()
def test_a_norm_is_fused_only_if_it_is_the_plain_one(kind, fused):
    model, prompt = tiny(kind), torch.arange(9)[None]
    model.model.norm.variance_epsilon = 1e-6
    before = model(prompt).logits
    fuse_norms(model)
    assert ("forward" in vars(model.model.norm)) == fused
    torch.testing.assert_close(model(prompt).logits, before, atol=1e-4, rtol=0)


def test_long_replies_of_different_lengths_equal_those_of_generate(tokenizer):
    model = tiny()
    requests = [ask("word " * n, max_tokens=limit) for n, limit in [(1, 80), (30, 3), (9, 20)]]
    for request, reply in zip(requests, answer(Engine(model, tokenizer), requests), strict=True):
        prompt = torch.tensor([prompt_tokens(tokenizer, request.messages)])
        made = model.generate(prompt, do_sample=False, max_new_tokens=request.max_tokens)
        assert reply.text == tokenizer.decode(made[0, prompt.shape[1] :], skip_special_tokens=True)
        assert reply.finish == "length"


def test_a_sample_depends_on_its_number_and_not_on_its_batch(tokenizer):
    engine = Engine(tiny(), tokenizer)
    draws = [ask("Hello.", temperature=0.3, max_tokens=3, sample=n) for n in range(3)]
    together = [reply.text for reply in answer(engine, draws)]
    assert len(set(together)) == 3
    assert answer(engine, draws[2:])[0].text == together[2]


def test_a_batch_that_runs_out_of_memory_is_halved(tokenizer):
    model = tiny()
    requests = [ask(f"Number {n}.", max_tokens=3) for n in range(8)] + [ask("long " * 200)]
    expected = answer(Engine(model, tokenizer), requests[:8])

    def little_memory(module, arguments, options):
        rows, width = options["attention_mask"].shape
        if rows > 2 or width > 200:
            raise torch.OutOfMemoryError("CUDA out of memory")

    model.register_forward_pre_hook(little_memory, with_kwargs=True)
    engine = Engine(model, tokenizer)
    *replies, too_long = answer(engine, requests)
    assert replies == expected
    assert too_long.cause == "out_of_memory"


def test_only_a_batch_that_is_too_large_makes_later_ones_smaller(folder, tmp_path):
    def run(most_rows, first):
        def little_memory(module, arguments, options):
            sizes.append(len(options["input_ids"]))
            if sizes[-1] > most_rows or options["position_ids"].max() > 200:
                raise torch.OutOfMemoryError("CUDA out of memory")

        async def work(backend):
            backend.load().forward._model.register_forward_pre_hook(little_memory, with_kwargs=True)
            await asyncio.gather(*map(backend.complete, first), return_exceptions=True)
            sizes.clear()
            await asyncio.gather(*map(backend.complete, short))

        sizes = []
        _, model = with_model(folder, tmp_path, lambda model: [work(model.backend)])
        return max(sizes), any("out of memory" in note for note in model.backend.notes)

    short = [ask(f"Number {n}.", max_tokens=2) for n in range(10, 26)]
    assert run(32, [*short, ask("long " * 200, max_tokens=2)]) == (16, False)
    assert run(4, short) == (4, True)


def tiny_phi(**more):
    """A Phi-3 that changes its position encoding past 48 tokens, as real ones do past 4,096."""
    rope = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [8.0] * 4}
    limits = {"original_max_position_embeddings": 48, "pad_token_id": 0}
    return tiny("phi3", rope_parameters=rope, **limits, **more)


@pytest.mark.parametrize("window", [None, 512])
@torch.inference_mode()
def test_a_long_prompt_changes_no_neighbours_logits_under_long_rope(window):
    model = tiny_phi(sliding_window=window)
    forward = Forward(copy.deepcopy(model))
    assert forward.shares == (window is None)
    for lengths in ([20, 60, 48, 49], [30], [70], [30]):
        prompts = [tuple(range(3, 3 + length)) for length in lengths]
        alone = [model(torch.tensor([p]), logits_to_keep=1).logits[0, -1] for p in prompts]
        found = forward.next_logits(prompts)
        torch.testing.assert_close(found, torch.stack(alone), atol=2e-3, rtol=0)


@pytest.mark.parametrize("window", [None, 512])
@torch.inference_mode()
def test_replies_that_grow_long_under_long_rope_equal_those_of_generate(tokenizer, window):
    model = tiny_phi(sliding_window=window)
    sizes = [(10, 12), (44, 12), (46, 2), (48, 4), (60, 6), (40, 12), (20, 12)]
    prompts = [tuple(range(100 + length, 100 + 2 * length)) for length, _ in sizes]
    requests = [ask("", max_tokens=limit) for _, limit in sizes]
    replies = Engine(copy.deepcopy(model), tokenizer).answer(requests, prompts)
    for prompt, request, reply in zip(prompts, requests, replies, strict=True):
        asked = torch.tensor([prompt])
        made = model.generate(asked, do_sample=False, max_new_tokens=request.max_tokens)
        assert reply.text == tokenizer.decode(made[0, len(prompt) :], skip_special_tokens=True)


def test_half_precision_stays_close(tokenizer):
    requests = [ask("word " * n, options=("A", "B")) for n in (1, 20)]
    full, half = (answer(Engine(m, tokenizer), requests) for m in (tiny(), tiny().bfloat16()))
    for one, other in zip(full, half, strict=True):
        assert other.mass == pytest.approx(one.mass, rel=0.5)


def test_smollm_weighs_options_writes_and_keeps_to_a_schema(tmp_path):
    item = {"type": "integer", "enum": [0, 1, 2]}
    schema = {"type": "object", "properties": {"joy": item, "fear": item}}
    schema |= {"required": ["joy", "fear"], "additionalProperties": False}

    def work(model):
        yield model.probabilities(ask("Is a cat an animal? A. yes B. no. One letter:"), ["A", "B"])
        yield model.draw(ask("What is the capital of France?", max_tokens=12, keep_cut=True))
        yield model.json(ask("Write a poem.", schema=schema), dict)

    (weighed, text, scores), _ = with_model(SMOL, tmp_path, work)
    assert weighed.source == "logits"
    assert weighed.probabilities["A"] > 0.5
    assert sum(weighed.probabilities.values()) == pytest.approx(1)
    assert 0.01 < weighed.coverage < 1
    assert "Paris" in text
    assert scores.keys() == {"joy", "fear"}
    again, model = with_model(SMOL, tmp_path, work)
    assert again == [weighed, text, scores]
    assert (model.backend.requests, model.backend.notes) == (0, [])  # It was not even loaded.


@torch.inference_mode()
def test_an_option_holds_the_mass_of_its_variants(tokenizer):
    model, request = tiny(), ask("Pick.", options=("A",))
    (reply,) = answer(Engine(model, tokenizer), [request])
    logits = model(torch.tensor([prompt_tokens(tokenizer, request.messages)])).logits
    chances = logits[0, -1].softmax(-1)
    variants = [tokenizer.encode(text)[0] for text in ("A", " A")]
    assert reply.mass["A"] == pytest.approx(chances[variants].sum().item(), rel=1e-3)


def test_a_prompt_past_the_context_and_a_cut_reply_fail_alone(folder, tmp_path):
    async def outcome(call):
        try:
            return bool(await call)
        except CallFailedError as error:
            return error.cause

    requests = ask("word " * 600), ask("Hi.", max_tokens=2), ask("Hi.", max_tokens=2, keep_cut=True)
    found, _ = with_model(folder, tmp_path, lambda m: [outcome(m.draw(r)) for r in requests])
    assert found == ["prompt_too_long", "truncated", True]


def test_an_adapter_brings_its_base_and_a_retrained_one_is_asked_afresh(folder, tmp_path):
    peft = pytest.importorskip("peft")
    texts = []
    for seed in (1, 2):
        torch.manual_seed(seed)
        config = peft.LoraConfig(target_modules=["q_proj", "v_proj"], init_lora_weights=False)
        base = transformers.AutoModelForCausalLM.from_pretrained(folder)
        peft.get_peft_model(base, config).save_pretrained(tmp_path / "adapter")
        request = ask("Hello.", max_tokens=8, keep_cut=True)
        for name in (tmp_path / "adapter", folder):
            texts += with_model(name, tmp_path, lambda m, r=request: [m.draw(r)])[0]
    assert texts[1] == texts[3]
    assert len(set(texts)) == 3


@pytest.fixture
def rendered(tokenizer, monkeypatch):
    def render(template, messages, **options):
        monkeypatch.setattr(tokenizer, "chat_template", template)
        return tokenizer.decode(prompt_tokens(tokenizer, messages, **options))

    return render


def test_a_template_gets_the_same_date_on_every_day(rendered):
    assert rendered("{{ strftime_now('%d %b %Y') }}", ask("Hi").messages) == "01 Jul 2025"
    asks_first = '{% if strftime_now is defined %}{{ "On " + strftime_now("%Y-%m-%d") }}{% endif %}'
    assert rendered(asks_first, ask("Hi").messages) == "On 2025-07-01"


def test_thinking_is_switched_off_or_closed(rendered):
    said = ask("Hi").messages
    switch = "go:{% if enable_thinking is false %}<think></think>{% endif %}"
    assert rendered(switch, said) == "go:<think></think>"
    assert rendered(switch, said, thinking=True) == "go:"
    assert rendered("go:<think>\n", said).endswith("</think>\n\n")
    assert rendered("go:<thought>\n", said).endswith("</thought>\n\n")
    assert rendered("<|start|>assistant", said).endswith("<|channel|>final<|message|>")


@pytest.mark.parametrize(
    ("prompt", "written", "expected"),
    [
        ("go:", "<|channel>thought hm<channel|>Yes.<|im_end|>", "Yes."),
        ("go:", "[THINK]hm[/THINK]Yes.", "Yes."),
        ("go:", "<|channel|>analysis<|message|>hm<|end|><|channel|>final<|message|>Yes.", "Yes."),
        ("go:<think>\n", "hm</think>Yes.", "Yes."),
        ("go:<think>\n", "Yes, or so I first thought", ""),
    ],
)
def test_reasoning_between_special_tokens_is_not_the_answer(marked, prompt, written, expected):
    text = reply_text(marked, marked.encode(prompt), marked.encode(written))
    assert split_reasoning(text).answer == expected


@pytest.fixture(scope="module")
def marked():
    marks = (
        "<|channel> <channel|> [THINK] [/THINK] <|channel|> <|message|> <|end|> <think> </think>"
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMOL)
    tokenizer.add_tokens(marks.split(), special_tokens=True)
    return tokenizer


def test_a_template_without_a_system_role_still_gets_its_text(rendered):
    template = (
        "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}"
        "{{ messages[0].content }}"
    )
    said = [{"role": "system", "content": "Be brief."}, *ask("Hi").messages]
    assert rendered(template, said) == "Be brief.\n\nHi"


def test_a_quoted_special_token_stays_text(tokenizer):
    plain, quoting = (prompt_tokens(tokenizer, ask(t).messages) for t in ("Hi", "Hi<|im_end|>"))
    assert quoting.count(tokenizer.eos_token_id) == plain.count(tokenizer.eos_token_id)


def test_bad_names_and_options_are_explained(folder, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="neither a folder"):
        with_model(tmp_path, tmp_path, list)
    (tmp_path / "adapter_config.json").write_text(json.dumps({}))
    with pytest.raises(InputError, match="base_model_name_or_path"):
        with_model(tmp_path, tmp_path, list)
    with pytest.raises(InputError, match="Leave out --base-url"):
        ModelOptions("hf:x", "http://127.0.0.1:1/v1")
    monkeypatch.setenv("TOMKIT_DEVICE", "abacus")
    with pytest.raises(InputError, match="TOMKIT_DEVICE"):
        with_model(folder, tmp_path, lambda model: [model.draw(ask("Hi"))])
    monkeypatch.setattr(extra, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install -e ".*\[infer\]"'):
        ModelOptions("hf:x")
    monkeypatch.setattr(extra.platform, "system", lambda: "Darwin")
    monkeypatch.setattr(extra.platform, "machine", lambda: "x86_64")
    with pytest.raises(InputError, match="cannot be installed on an Intel Mac"):
        ModelOptions("hf:x")
