"""Tokenised training examples made from labelled turns, with the loss on the answer alone."""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from annotate.llm.local.chat import prompt_tokens
from guidelines.loader import Guidelines
from infer.support.cases import Context
from infer.support.methods import Chain, Step, answer_text
from schemas.dialogue import Values

IGNORED = -100
"""The label value that makes the loss skip a token."""
_MARK = "Tomkit0Answer"


@dataclass
class Examples:
    """Tokenised training examples, with counts of those that were shortened or left out."""

    rows: list[dict[str, Any]] = field(default_factory=list)
    """The training examples, each with its tokens, its answer's length and its step's name.

    Their keys are `input_ids`, `answer` and `kind`. The answer's tokens come last.
    """
    shortened: int = 0
    left_out: Counter[str] = field(default_factory=Counter)


def make_examples(
    labelled: Iterable[tuple[Context, Values]],
    method: Chain,
    guidelines: Guidelines,
    tokenizer: Any,
    max_length: int,
) -> Examples:
    """Tokenise a training example for each labelled turn and each step of a method.

    A step's prompt holds the gold labels of the steps before it. Prompt and answer are tokenised
    apart, as they are at inference, so finding their boundary needs no knowledge of the chat
    template.
    """
    made, end = Examples(), end_of_answer(tokenizer)

    def add(step: Step, context: Context, values: Values, text: str) -> None:
        def prompt(shown: Context) -> list[int]:
            return prompt_tokens(tokenizer, method.messages(guidelines, step, shown, values))

        plain = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        answer = [*tokenizer(text, **plain)["input_ids"], end]
        room = max_length - len(answer)
        if len(tokens := prompt(context)) > room:
            if not (shorter := _shorten(context, lambda shown: len(prompt(shown)) <= room)):
                made.left_out["the question and its answer alone exceed --max-length"] += 1
                return
            tokens = prompt(shorter)
            made.shortened += 1
        ids = array("i", tokens + answer)  # A list of ints takes nine times the memory.
        made.rows.append({"input_ids": ids, "answer": len(answer), "kind": step.name})

    for context, values in labelled:
        answers = {step.name: answer_text(step, values.get(step.name)) for step in method.steps}
        for step in method.steps:
            if missing := [name for name in (*step.after, step.name) if not answers[name]]:
                made.left_out[f"the turn has no {missing[0]}"] += 1
            else:
                add(step, context, values, answers[step.name])
    return made


def end_of_answer(tokenizer: Any) -> int:
    """Return the id of the token with which the chat template ends an assistant's message.

    It may differ from the tokenizer's end-of-sequence token.
    """
    said = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": _MARK}]
    after = tokenizer.apply_chat_template(said, tokenize=False).rpartition(_MARK)[2]
    special = {number for number, token in tokenizer.added_tokens_decoder.items() if token.special}
    closing = tokenizer(after, add_special_tokens=False)["input_ids"]
    return int(next((token for token in closing if token in special), tokenizer.eos_token_id))


def collate(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Pad training examples into one batch of tensors, with labels on the answers alone.

    Padding is on the left, so that the answers line up and only their logits are computed.
    """
    import torch

    width = max(len(row["input_ids"]) for row in rows)
    kept = max(row["answer"] for row in rows) + 1
    ids = torch.zeros(len(rows), width, dtype=torch.long)
    mask, labels = torch.zeros_like(ids), torch.full((len(rows), kept), IGNORED)
    for position, row in enumerate(rows):
        length, answer = len(row["input_ids"]), row["answer"]
        ids[position, -length:], mask[position, -length:] = torch.tensor(row["input_ids"]), 1
        labels[position, -answer:] = ids[position, -answer:]
    return {
        "input_ids": ids,
        "attention_mask": mask,
        "position_ids": (mask.cumsum(1) - 1).clamp(min=0),
        "labels": labels,
        "logits_to_keep": kept,
    }


def _shorten(context: Context, fits: Callable[[Context], bool]) -> Context | None:
    """Return the context cut down until it fits, or None if it cannot be made to.

    The oldest turns are dropped first, and then the first words of the seeker's last message.
    """
    turns = range(len(context.said) // 2, -1, -1)
    position = bisect_left(turns, True, key=lambda history: fits(context.recent(history)))
    if position < len(turns):
        return context.recent(turns[position])
    last = context.said[-1]
    words = last.text.split()

    def ending(start: int) -> Context:
        return replace(context, said=(last.model_copy(update={"text": " ".join(words[start:])}),))

    start = bisect_left(range(len(words)), True, key=lambda start: fits(ending(start)))
    return ending(start) if start < len(words) else None
