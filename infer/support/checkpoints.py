"""The running of the published reasoner models COMET, DIALeCT and DOCTOR.

They are not chat models, so their prompts are passed without a chat template.
"""

import gc
import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from annotate.llm.cache import ReplyCache
from annotate.llm.connect import IN_PROCESS
from annotate.llm.local.extra import require_infer_extra
from annotate.llm.local.weights import Weights, find_weights, pick_device
from annotate.llm.protocol import ModelUnavailableError, Reply
from infer.access import REPLY_CACHE
from infer.session import Session
from infer.support.cases import Context
from infer.support.published_reasoners import PublishedReasoner
from schemas.hashing import digest

_MADE_UP = "would put a sentence of about this length here."
"""The end of the placeholder sentence that stands for a checkpoint's output in a dry run."""


def find_checkpoint(model: str) -> Weights:
    require_infer_extra("torch", "transformers")
    return find_weights(model.removeprefix(IN_PROCESS))


def run_checkpoint(
    session: Session, method: PublishedReasoner, model: str, contexts: Sequence[Context]
) -> list[list[str]]:
    """Run a published reasoner model on each turn, and return its knowledge as sentences.

    Outputs are saved in the reply cache, so an interrupted run resumes.
    """
    weights = find_checkpoint(model)
    session.weights[model] = f"{model}@{weights.version}"
    tokenizer = _pretrained("AutoTokenizer", weights)
    asked = [_prompts_within_limit(method, context, tokenizer) for context in contexts]
    identity = [session.weights[model], method.beams, method.new_tokens, method.most_tokens]
    keys = {prompt: digest([identity, prompt], 64) for prompts in asked for prompt in prompts}
    session.access.run_dir.mkdir(0o700, parents=True, exist_ok=True)
    with closing(ReplyCache(session.access.run_dir / REPLY_CACHE)) as cache:
        stored = {prompt: cache.get(key) for prompt, key in keys.items()}
        outputs = {prompt: json.loads(reply.text) for prompt, reply in stored.items() if reply}
        waiting = sorted(keys.keys() - outputs.keys(), key=lambda prompt: (-len(prompt), prompt))
        # A dry run skips the checkpoint, which costs no money but would take hours.
        if waiting and session.access.dry_run:
            return [[f"{method.title} {_MADE_UP}"] * 4 for _ in contexts]
        session.cached += len(outputs)
        session.requests += len(waiting)
        if waiting:
            for prompt, beams in _generate(method, weights, tokenizer, waiting):
                cache.put(keys[prompt], Reply(json.dumps(beams)))
                outputs[prompt] = beams
                session.progress(f"Reasoning: {method.title}", len(outputs), len(keys))
    return [method.sentences([outputs[prompt] for prompt in prompts]) for prompts in asked]


def _prompts_within_limit(method: PublishedReasoner, context: Context, tokenizer: Any) -> list[str]:
    """Return a turn's prompts, dropping its oldest history until they fit the model's
    token limit.
    """
    for history in range(len(context.said) // 2 + 1, -1, -1):
        prompts = method.prompts(context.recent(history))
        longest = tokenizer(max(prompts, key=len), verbose=False)["input_ids"]
        if len(longest) <= method.most_tokens:
            break
    return prompts


def _generate(
    method: PublishedReasoner, weights: Weights, tokenizer: Any, prompts: Sequence[str]
) -> Iterator[tuple[str, list[str]]]:
    """Yield each prompt with its beam-search outputs, halving the batch when memory runs out."""
    import torch

    from annotate.llm.local.engine import release_memory

    device, dtype = pick_device()
    encodes = _pretrained("AutoConfig", weights).is_encoder_decoder
    model = _pretrained(
        "AutoModelForSeq2SeqLM" if encodes else "AutoModelForCausalLM",
        weights,
        dtype=torch.float32 if dtype == torch.float16 else dtype,  # T5 overflows in float16.
        device_map=device,
    ).eval()
    tokenizer.padding_side = "right" if encodes else "left"
    tokenizer.truncation_side = "left"
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    position, size = 0, 4 if device == "cpu" else 16
    while batch := list(prompts[position : position + size]):
        cut = {"truncation": True, "max_length": method.most_tokens}
        inputs = tokenizer(batch, padding=True, return_tensors="pt", **cut).to(device)
        try:
            tokens = model.generate(
                input_ids=inputs["input_ids"],
                attention_mask=inputs["attention_mask"],
                do_sample=False,
                num_beams=method.beams,
                num_return_sequences=method.beams,
                max_new_tokens=method.new_tokens,
                pad_token_id=tokenizer.pad_token_id,
            )
        except torch.OutOfMemoryError:
            size //= 2
            if not size:
                raise ModelUnavailableError(
                    f"{weights.model} does not fit on {device}. Set TOMKIT_DEVICE=cpu."
                ) from None
            continue
        fresh = tokens if encodes else tokens[:, inputs["input_ids"].shape[1] :]
        texts = tokenizer.batch_decode(fresh, skip_special_tokens=True)
        for row, prompt in enumerate(batch):
            yield prompt, texts[row * method.beams : (row + 1) * method.beams]
        position += len(batch)
    del model
    gc.collect()
    release_memory()


def _pretrained(kind: str, weights: Weights, **options: Any) -> Any:
    """Load a checkpoint's model, tokenizer or configuration with the named transformers class."""
    import transformers

    transformers.logging.disable_progress_bar()
    name = weights.adapter if weights.adapter and kind.startswith("AutoModel") else weights.model
    try:
        return getattr(transformers, kind).from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError, RuntimeError) as error:
        raise ModelUnavailableError(f"{name} cannot be loaded: {error!s:.300}") from None
