"""The table of persuasion methods by name, and the methods that use the experience base."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from infer.persuasion import prompt_baselines
from infer.persuasion.classifier import belief_by_rule, gold_labels
from infer.persuasion.labels import LETTERS, votes
from infer.persuasion.predictions import Prediction
from infer.persuasion.reasoner import Reasoner
from infer.persuasion.situations import Gold, Situation
from schemas.errors import InputError

_WEIGHT_STEPS = 20
"""The number of equal steps from 0 to 1 in which the `fused` method tries weights."""


async def ttbys(reasoner: Reasoner, turns: Sequence[Prediction]) -> None:
    """Predict each turn's desire, belief and next strategy by TTBYS (section V of its paper).

    It blends a model's probabilities with the labels of similar experiences. Each step sees the
    predictions of the step before, and never a gold label.
    """
    await reasoner.summarize(turns)
    for step, weight in ("desire", reasoner.settings.alpha), ("strategy", reasoner.settings.beta):
        if step == "strategy":
            await reasoner.retrieve("belief", turns)
            await reasoner.write_beliefs(turns)
        await reasoner.retrieve(step, turns)
        await reasoner.weigh(step, turns)
        for one in turns:
            one.decide(step, {"model": weight, "experiences": 1 - weight})


async def majority(reasoner: Reasoner, turns: Sequence[Prediction]) -> None:
    """Predict the experience base's commonest desire, belief and next strategy for every turn."""
    golds = reasoner.base.golds
    beliefs = Counter(gold.belief for gold in golds if gold.belief).most_common(1)
    for step in LETTERS:
        shares = votes(step, (label for gold in golds for label in gold_labels(gold, step)))
        for one in turns:
            one.parts[step]["base"] = shares
            one.decide(step, {"base": 1.0})
    for one in turns:
        one.belief = beliefs[0][0] if beliefs else None


async def retrieval(reasoner: Reasoner, turns: Sequence[Prediction]) -> None:
    """Predict each turn from similar experiences alone, without a language model.

    They vote on desire and strategy, and the closest one's belief is copied.
    """
    await reasoner.summarize(turns)
    await reasoner.retrieve("desire", turns)
    for one in turns:
        one.decide("desire", {"experiences": 1.0})
    await reasoner.retrieve("belief", turns)
    for one in turns:
        one.belief = next(
            (experience.belief for experience, _ in one.found.get("belief", ())), None
        )
    await reasoner.retrieve("strategy", turns)
    for one in turns:
        one.decide("strategy", {"experiences": 1.0})


async def fitted(reasoner: Reasoner, turns: Sequence[Prediction]) -> None:
    """Predict desire and strategy by classifiers fitted on the base, and the belief by rules."""
    for step in LETTERS:
        reasoner.classify(step, turns)
        for one in turns:
            one.decide(step, {"fitted": 1.0})
    for one in turns:
        one.belief = belief_by_rule(one.situation)


async def fused(reasoner: Reasoner, turns: Sequence[Prediction]) -> None:
    """Predict each turn by blending a fitted classifier, similar experiences and any model.

    The weights of the blend are cross-validated on the experience base.
    """
    base = reasoner.base.sample(reasoner.settings.tuning)
    held_out = [Prediction(situation) for situation in base.situations]
    await reasoner.index()
    for step in LETTERS:
        await _collect_probabilities(reasoner, step, turns)
        with reasoner.stopwatch.booking_as("tuning"):
            await _collect_probabilities(reasoner, step, held_out)
        names = ["fitted", "experiences"]
        if reasoner.asker:
            names.append("model")
        weights = choose_weights(step, names, held_out, base.golds)
        for one in (*turns, *held_out):
            one.decide(step, weights)
    if failed := sum(bool(one.failure) for one in held_out):
        reasoner.notes.append(
            f"Calls failed for {failed:,} of the {len(held_out):,} turns that choose the weights."
        )


async def _collect_probabilities(
    reasoner: Reasoner, step: str, turns: Sequence[Prediction]
) -> None:
    """Collect every source's probabilities for desire or strategy, for `fused` to blend."""
    if step == "desire":
        await reasoner.summarize(turns)
    elif reasoner.asker:
        await reasoner.retrieve("belief", turns)
        await reasoner.write_beliefs(turns)
    else:
        for one in turns:
            one.belief = belief_by_rule(one.situation)
    reasoner.classify(step, turns)
    await reasoner.retrieve(step, turns)
    if reasoner.asker:
        await reasoner.weigh(step, turns)


def choose_weights(
    step: str, names: Sequence[str], held_out: Sequence[Prediction], golds: Sequence[Gold]
) -> dict[str, float]:
    """Return the blending weights that give the lowest Brier score on the held-out turns.

    The Brier score is far steadier than accuracy. In a tie, or with no usable turn, the first of
    `names` gets the most weight.
    """
    grid = [
        w
        for w in product(range(_WEIGHT_STEPS, -1, -1), repeat=len(names))
        if sum(w) == _WEIGHT_STEPS
    ]
    errors = np.zeros(len(grid))
    for one, gold in zip(held_out, golds, strict=True):
        if (right := gold_labels(gold, step)) and not one.failure:
            labels = LETTERS[step].values()
            parts = [[one.parts[step][name][label] for label in labels] for name in names]
            target = [(label in right) / len(right) for label in labels]
            errors += ((np.array(grid) / _WEIGHT_STEPS @ parts - target) ** 2).sum(axis=1)
    return {
        name: w / _WEIGHT_STEPS
        for name, w in zip(names, grid[errors.round(9).argmin()], strict=True)
    }


@dataclass(frozen=True)
class Method:
    """A way to predict the desire, belief and next strategy of persuasion turns."""

    fill: Callable[[Reasoner, Sequence[Prediction]], Awaitable[None]]
    """The function that writes the method's answers into a list of empty predictions."""
    needs_model: bool = True
    """Whether the method cannot run without a language model."""
    uses_model: bool = True
    """Whether the method asks a language model when one is given."""

    async def predict(self, reasoner: Reasoner, turns: Iterable[Situation]) -> list[Prediction]:
        predictions = [Prediction(situation) for situation in turns]
        await self.fill(reasoner, predictions)
        return predictions


METHODS = {
    "ttbys": Method(ttbys),
    "fused": Method(fused, needs_model=False),
    "zero-shot": Method(prompt_baselines.zero_shot),
    "cot": Method(prompt_baselines.chain_of_thought),
    "hypothetical-minds": Method(prompt_baselines.hypothetical_minds),
    "metamind": Method(prompt_baselines.metamind),
    "fitted": Method(fitted, needs_model=False, uses_model=False),
    "retrieval": Method(retrieval, needs_model=False, uses_model=False),
    "majority": Method(majority, needs_model=False, uses_model=False),
}
_ALIASES = {"hm": "hypothetical-minds", "mm": "metamind", "zeroshot": "zero-shot"}


def choose_methods(asked: str | Iterable[str], has_model: bool) -> list[str]:
    """Return the standard names of the methods that the user typed, or raise InputError.

    Names may be separated by commas. `all` means every method that can run, and no name means the
    default method.
    """
    typed = ",".join([asked] if isinstance(asked, str) else asked).casefold()
    words = ["-".join(word.replace("_", " ").split()) for word in typed.split(",") if word.strip()]
    possible = [name for name, method in METHODS.items() if has_model or not method.needs_model]
    names: list[str] = []
    for word in words or ["ttbys" if has_model else "fitted"]:
        name = _ALIASES.get(word, word)
        if name not in (*METHODS, "all"):
            raise InputError(f"There is no method {word!r}. Choose {', '.join(METHODS)} or all.")
        if name not in (*possible, "all"):
            raise InputError(
                f"{name} needs a language model. Name one with --model, or choose "
                f"{', '.join(possible)}."
            )
        names += possible if name == "all" else [name]
    return list(dict.fromkeys(names))
