"""Telling a model's reasoning from its answer, for servers and for models in this process."""

import json
import re
from typing import NamedTuple

MARKERS = (
    # Opening, closing, and who writes them, as in that model's chat template.
    ("<think>", "</think>", "DeepSeek-R1, Qwen3; Qwen3.5 and GLM-4.7 open it in the prompt"),
    ("<thought>", "</thought>", "EXAONE Deep; Gemini and Gemma on Google's OpenAI endpoint"),
    ("<thinking>", "</thinking>", "Claude and others, when a prompt asks them to think"),
    ("<reasoning>", "</reasoning>", "gpt-oss on Amazon Bedrock"),
    ("<seed:think>", "</seed:think>", "Seed-OSS"),
    ("<|channel>thought", "<channel|>", "Gemma 4"),
    ("<unused94>", "<unused95>", "MedGemma"),
    ("[THINK]", "[/THINK]", "Magistral"),
    ("◁think▷", "◁/think▷", "Kimi-VL"),
    ("<|START_THINKING|>", "<|END_THINKING|>", "Command A"),
    ("<|begin_of_thought|>", "<|end_of_thought|>", "OpenThinker"),
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>", "gpt-oss"),
)
"""The tags with which models open and close their reasoning, each with the models that use it."""
# gpt-oss may name a format after its channel, and has bare words once special tokens are dropped.
_OPENING = re.compile(
    "|".join(re.escape(opening) for opening, _, _ in MARKERS)
    + r"|<\|channel\|>(?:analysis|commentary)|\Aanalysis(?-i:(?=[A-Z]))",
    re.IGNORECASE,
)
_CLOSING = re.compile(
    "|".join(re.escape(closing) for _, closing, _ in MARKERS)
    + r"|<\|channel\|>final.{0,40}?<\|message\|>|assistantfinal",
    re.IGNORECASE,
)
_FRAME = re.compile(
    r"<\|(?:end|return|START_RESPONSE|END_RESPONSE"
    r"|(?:begin|end)_of_solution)\|>|<\|start\|>assistant"
)


class Split(NamedTuple):
    """A model's reply, divided into its answer and the reasoning that came before it."""

    answer: str
    """The reply without its reasoning. It is empty if the reasoning never ended."""
    reasoning: str


def split_reasoning(text: str, opened: bool = False) -> Split:
    """Divide a reply's text into its answer and its reasoning, by tags such as `</think>`.

    The answer is what follows the last closing tag, unless reasoning opens again in it. `opened`
    says that the prompt ended inside the reasoning, so that a reply with no closing tag is all
    reasoning. A reply that is one JSON object is the answer, whatever it quotes.
    """
    text = text.strip()
    if not opened and whole_object(text) is not None:
        return Split(text, "")
    end = max((closing.end() for closing in _CLOSING.finditer(text)), default=0)
    if (opened and not end) or _OPENING.search(text[end:]):
        end = len(text)
    reasoning = _CLOSING.sub("", _OPENING.sub("", text[:end]))
    return Split(_FRAME.sub("", text[end:]).strip(), _FRAME.sub("", reasoning).strip())


def opens_reasoning(token: str) -> bool:
    """Return whether a reply's first token is a tag such as `<think>`, or the start of one."""
    token = token.strip().casefold()
    return len(token) > 2 and any(mark.casefold().startswith(token) for mark, _, _ in MARKERS)


def opened_in_prompt(text: str) -> bool:
    """Return whether a reply has a closing tag such as `</think>` with no opening tag before it."""
    closing = _CLOSING.search(text)
    return closing is not None and not _OPENING.search(text[: closing.start()])


def closing_for(prompt: str) -> str | None:
    """Return the closing tag for a prompt that ends in an opening one such as `<think>`, or
    None.
    """
    prompt = prompt.rstrip()
    return next((closing for opening, closing, _ in MARKERS if prompt.endswith(opening)), None)


def whole_object(text: str) -> dict[str, object] | None:
    """Return `text` parsed, if all of it is one JSON object, and otherwise None."""
    try:
        found: dict[str, object] | None = json.loads(text) if text.startswith("{") else None
    except (ValueError, RecursionError):
        return None
    return found
