"""From messages to the tokens that a model's chat template makes of them."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import jinja2

from annotate.llm.protocol import ModelUnavailableError
from annotate.llm.reasoning import MARKERS, closing_for

_TEMPLATE_DATE = datetime(2025, 7, 1)
"""The date that a chat template gets for today, so that a prompt is the same on every day."""


def prompt_tokens(
    tokenizer: Any, messages: Sequence[Mapping[str, str]], thinking: bool = False
) -> list[int]:
    """Return the token ids of the prompt that the model's chat template makes of `messages`."""
    return tokens_of(tokenizer, [prompt_text(tokenizer, messages, thinking)])[0]


def tokens_of(tokenizer: Any, texts: Sequence[str]) -> list[list[int]]:
    """Return the token ids of each text. One call for many texts uses all the cores."""
    plain = {"add_special_tokens": False, "return_attention_mask": False, "verbose": False}
    return list(tokenizer(list(texts), **plain)["input_ids"])


def prompt_text(
    tokenizer: Any, messages: Sequence[Mapping[str, str]], thinking: bool = False
) -> str:
    """Return the prompt that the model's chat template makes of `messages`, up to the answer.

    Training must use this too, to match inference. Unless `thinking`, a model such as Qwen3 is led
    past its reasoning block.
    """
    if not tokenizer.chat_template:
        raise ModelUnavailableError(
            f"{tokenizer.name_or_path} has no chat template. Choose its instruction-tuned version."
        )
    said = [{**one, "content": _as_text(tokenizer, one["content"])} for one in messages]
    options = {
        "tokenize": False,
        "add_generation_prompt": True,
        "enable_thinking": thinking,
        "chat_template": _with_fixed_date(tokenizer.get_chat_template()),
    }
    try:
        text = tokenizer.apply_chat_template(said, **options)
    except jinja2.TemplateError:  # Gemma's and Mistral's templates refuse a system message.
        joined = {"role": "user", "content": "\n\n".join(one["content"] for one in said[:2])}
        text = tokenizer.apply_chat_template([joined, *said[2:]], **options)
    return str(text) if thinking else _past_reasoning(text)


def reply_text(tokenizer: Any, prompt: Sequence[int], tokens: Sequence[int]) -> str:
    """Decode a reply's tokens, dropping special tokens except the tags around its reasoning."""
    dropped = {
        number
        for number, token in tokenizer.added_tokens_decoder.items()
        if token.special
        and not any(token.content in a or token.content in b for a, b, _ in MARKERS)
    }
    closing = closing_for(tokenizer.decode(list(prompt[-16:])))
    opening = next((opening for opening, its, _ in MARKERS if its == closing), "")
    kept = [token for token in tokens if token not in dropped]
    return opening + str(tokenizer.decode(kept, clean_up_tokenization_spaces=False))


def _with_fixed_date(template: str) -> str:
    """Return a chat template in which each call for today's date is replaced by a fixed date.

    The template's text is changed because transformers lets no caller pass it a function.
    """
    call = r"""strftime_now\(\s*(['"])(?P<format>.*?)\1\s*\)"""
    return re.sub(call, lambda found: repr(_TEMPLATE_DATE.strftime(found["format"])), template)


def _past_reasoning(text: str) -> str:
    """Return the prompt with its reasoning block closed, for templates that cannot switch it
    off.
    """
    if text.endswith("<|start|>assistant"):  # gpt-oss would go on to choose its analysis channel.
        return text + "<|channel|>final<|message|>"
    if closing := closing_for(text):
        return f"{text.rstrip()}\n\n{closing}\n\n"
    return text


def _as_text(tokenizer: Any, content: str) -> str:
    """Return `content` with a space put into each special token, so that it is read as plain text.

    Otherwise a dialogue that quotes a token such as <|im_end|> would end its message with it.
    """
    marks = [re.escape(t.content) for t in tokenizer.added_tokens_decoder.values() if t.special]
    if not marks:
        return content
    return re.sub("|".join(marks), lambda mark: f"{mark[0][0]} {mark[0][1:]}", content)
