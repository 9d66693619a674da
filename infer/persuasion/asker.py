"""The requests that the persuasion methods make of a language model, and how replies are read."""

import random
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any

from annotate.llm.connect import BUILTIN
from annotate.llm.model import Model
from annotate.llm.options import OptionProbabilities, option_in_text
from annotate.llm.protocol import Request
from annotate.pretag.taggers.requests import messages, one_line
from annotate.pretag.taggers.summaries import summary_request
from guidelines.builtin import PERSUASION
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.persuasion.labels import likeliest
from infer.persuasion.situations import Situation
from infer.session import Usage
from schemas.errors import InputError
from schemas.hashing import digest

LINE_TOKENS = 64
REASONING_TOKENS = 256
PAPER_TEMPERATURE = 0.9
_REASONING = "{} " * 7
"""The template of a typical piece of reasoning, from which a dry run makes up replies."""


@dataclass(frozen=True)
class Asker:
    """An open language model, with the prompts and sampling settings for persuasion questions."""

    model: Model
    name: str
    access: ModelAccess
    guidelines: Guidelines
    temperature: float = 0.0
    run: int = 0
    """The number of the repeated run, which makes each run draw different samples."""

    def request(self, template: str, context: Mapping[str, Any], tokens: int = 16) -> Request:
        """Build a request from a prompt template, for a reply of about `tokens` tokens."""
        context = {"notes": (), "think": False, **context}
        said = messages(*self.guidelines.prompt(PERSUASION, template, **context))
        return self._with_sampling(Request(said), tokens)

    async def weigh(self, request: Request, letters: Sequence[str]) -> OptionProbabilities:
        """Return the model's probability for each of the letters that it may answer with."""
        return await self.model.probabilities(request, letters)

    def draw(self, request: Request, weighed: OptionProbabilities) -> str:
        """Pick an answer letter from the model's probabilities.

        At temperature 0 it is the likeliest letter, and otherwise a seeded sample.
        """
        chances = weighed.probabilities
        if not self.temperature:
            return str(likeliest(chances))
        weights = [(p / max(chances.values())) ** (1 / self.temperature) for p in chances.values()]
        dice = random.Random(digest([request.messages, self.run]))
        return dice.choices(list(chances), weights)[0]

    async def line(self, request: Request, label: str = "") -> str:
        """Ask the model for one line of text, and return it without a prefix such as "Belief:"."""
        return await self.model.text(request, lambda text: _answer_line(text, label))

    async def summary(self, situation: Situation) -> str:
        """Ask the model for a one-line summary of the dialogue so far."""
        request = summary_request(self.guidelines, situation.dialogue, situation.turn, LINE_TOKENS)
        return await self.line(self._with_sampling(request, LINE_TOKENS), "Summary")

    async def reason_to_letter(self, request: Request, letters: Sequence[str]) -> tuple[str, str]:
        """Have the model reason about a multiple-choice question, and return its letter and
        reasoning.

        If the reasoning names no letter, a second request asks for the letter alone.
        """
        usual = f"{_REASONING} The answer is {letters[0]}."
        reasoning = await self.model.draw(replace(request, usual_reply=usual))
        if letter := option_in_text(reasoning, letters):
            return letter, reasoning
        question = f"So which is it? Reply with one letter and nothing else: {', '.join(letters)}."
        again = self._with_follow_up(request, reasoning, question, 16)
        return self.draw(again, await self.weigh(again, letters)), reasoning

    async def reason_to_line(self, request: Request, label: str) -> tuple[str, str]:
        """Have the model reason, and return its answer, the line after `label`, and the reasoning.

        If there is no such line, a second request asks for it.
        """
        usual = f"{_REASONING}\n{label}: {{}}"
        reasoning = await self.model.draw(replace(request, usual_reply=usual))
        if text := _text_after_label(reasoning, label):
            return text, reasoning
        question = f'Now give only the closing line, which starts with "{label}:".'
        again = self._with_follow_up(request, reasoning, question, LINE_TOKENS)
        return await self.line(again, label), reasoning

    def _with_follow_up(self, request: Request, reply: str, question: str, tokens: int) -> Request:
        """Return the request extended by the model's reply and a follow-up question."""
        more = {"role": "assistant", "content": reply}, {"role": "user", "content": question}
        return self._with_sampling(replace(request, messages=(*request.messages, *more)), tokens)

    def _with_sampling(self, request: Request, tokens: int) -> Request:
        """Return the request with this run's temperature, sample number and token limit."""
        return replace(
            request,
            temperature=float(self.temperature),
            max_tokens=self.access.token_limit(self.name, tokens),
            sample=self.run if self.temperature else 0,
            keep_cut=True,
        )


@asynccontextmanager
async def asking(
    model: str,
    access: ModelAccess,
    guidelines: Guidelines,
    usage: Usage,
    temperature: float = 0.0,
    base_url: str | None = None,
) -> AsyncIterator[Asker | None]:
    """Open a model and yield an Asker for it, or None for `builtin`, which means no model.

    The model's requests and cost are added to `usage` afterwards.
    """
    if not 0 <= temperature <= 2:
        raise InputError("--temperature must lie between 0 and 2.")
    if model == BUILTIN:
        yield None
        return
    async with access.open(model, base_url) as opened:
        yield Asker(opened, model, access, guidelines, temperature)
    usage.add(opened)


def temperature_for(runs: int, temperature: float | None) -> float:
    """Return the sampling temperature: the one given, or else 0 for one run and 0.9 for several."""
    if runs < 1:
        raise InputError("--runs must be 1 or more.")
    if runs > 1 and temperature == 0:
        raise InputError("At --temperature 0 every run is the same. Leave out one of the two.")
    if temperature is not None:
        return temperature
    return PAPER_TEMPERATURE if runs > 1 else 0.0


def _text_after_label(text: str, label: str) -> str:
    """Return the rest of the line after the last "label:" in a text, or an empty string."""
    found = re.findall(rf"(?i)\b{label}\**:[\s*]*(.*)", text) if label else []
    return one_line(found[-1]).strip('*"') if found else ""


def _answer_line(text: str, label: str) -> str:
    """Extract a one-line answer from a model's reply, or raise ValueError if there is none."""
    # A line that ends in a colon only announces the answer.
    said = (line for line in text.splitlines() if line.strip(" *") and line.strip(" *")[-1] != ":")
    if line := _text_after_label(text, label) or one_line(next(said, "")):
        return line
    raise ValueError("one line of text is needed")
