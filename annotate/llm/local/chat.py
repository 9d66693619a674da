"""From messages to the tokens that a model's chat template makes of them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2

from annotate.llm.protocol import ModelUnavailableError


def prompt_tokens(
    tokenizer: Any, messages: Sequence[Mapping[str, str]], thinking: bool = False
) -> list[int]:
    """The prompt, up to where the answer starts. Training must use this too, to match inference.

    Unless `thinking`, a model such as Qwen3 is led past its thinking block.
    """
    if not tokenizer.chat_template:
        raise ModelUnavailableError(
            f"{tokenizer.name_or_path} has no chat template. Choose its instruction-tuned version."
        )
    said = [{**one, "content": _as_text(tokenizer, one["content"])} for one in messages]
    options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": thinking}
    try:
        text = tokenizer.apply_chat_template(said, **options)
    except jinja2.TemplateError:  # Gemma's and Mistral's templates refuse a system message.
        joined = {"role": "user", "content": "\n\n".join(one["content"] for one in said[:2])}
        text = tokenizer.apply_chat_template([joined, *said[2:]], **options)
    if not thinking and text.rstrip().endswith("<think>"):  # This template has no switch.
        text = text.rstrip() + "\n\n</think>\n\n"
    return list(tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])


def _as_text(tokenizer: Any, content: str) -> str:
    """A dialogue that quotes a token such as <|im_end|> must not end its message with it."""
    marks = [re.escape(t.content) for t in tokenizer.added_tokens_decoder.values() if t.special]
    if not marks:
        return content
    return re.sub("|".join(marks), lambda mark: f"{mark[0][0]} {mark[0][1:]}", content)
