"""A model's probabilities over lettered options, and how its tokens and words name an option."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from annotate.llm.protocol import CallFailedError

OptionSource = Literal["logits", "logprobs", "sampling"]
LEAST_COVERAGE = 0.01
"""The least share of the first token's probability that the options must hold together.

Below it the model was about to write something else, and the options' shares are noise.
"""
_TRIM = " \t\r\n*`\"'()[].:"


@dataclass(frozen=True)
class OptionProbabilities:
    """How likely a model is to answer with each option, and how that was measured."""

    probabilities: dict[str, float]
    """Each option's probability. They sum to one."""
    coverage: float
    """The share of the first token's probability, or of the samples, that named any option."""
    source: OptionSource
    """How the probabilities were measured: a local model's `logits`, a server's `logprobs`, or
    `sampling`.
    """


def option_in_token(token: str) -> str:
    """Return a token without the spaces and punctuation around it, so that `(A` becomes `A`.

    Letter case is kept, since `a` is far more often an article than an option.
    """
    return token.strip(_TRIM)


def merge_variants(tokens: Iterable[tuple[str, float]], options: Sequence[str]) -> dict[str, float]:
    """Return each option's probability, summed over the tokens that spell it, such as `A` and
    `(A`.
    """
    mass = dict.fromkeys(options, 0.0)
    for token, probability in tokens:
        if (option := option_in_token(token)) in mass:
            mass[option] += probability
    return mass


def option_in_text(text: str, options: Sequence[str]) -> str | None:
    """Return the option that a written reply chooses, or None if it chooses none.

    That is the option after the last "answer", or one that stands alone at the start. So "I think"
    does not choose the option I.
    """
    letter = f"({'|'.join(map(re.escape, options))})"
    alone = r"(?=[*`\"']*(?:[ \t]*(?:$|[\r\n(]|[-–] )|[.,:;)\]]))"
    said = re.findall(rf"(?i:answer)(?: is)?[\s:*`\"'(\[]*(?i:option )?{letter}{alone}", text)
    opening = re.match(rf"[\s*`\"'(\[]*(?i:option )?{letter}{alone}", text)
    if said:
        return str(said[-1])
    return opening[1] if opening else None


def renormalise(mass: Mapping[str, float], source: OptionSource) -> OptionProbabilities:
    """Scale the options' probabilities to sum to one, or raise CallFailedError if all are tiny."""
    covered = sum(mass.values())
    if not covered > 0:
        raise CallFailedError("no_option", f"the model named none of {', '.join(mass)}")
    if covered < LEAST_COVERAGE:
        detail = f"{', '.join(mass)} hold only {covered:.2g} of the first token's probability"
        raise CallFailedError("no_option", detail)
    shares = {option: share / covered for option, share in mass.items()}
    return OptionProbabilities(shares, min(covered, 1.0), source)
