"""The second set of generators for `annotator_studies`, written after the rules were fixed.

They share no mechanism with the first. An item gives each label a strength, a person sees those
through noise and a slight taste of their own, and picks the strongest. Do not tune rules on these.
"""

import numpy as np

from benchmarks.annotator_studies import Planted, long_table

DESIGNS = (
    *("complete", "uneven loads", "experts get the hard items", "overlapping teams"),
    *("pilot, then pairs", "one broken label", "skewed", "five-point scale", "two people"),
)
FAULTS = ("none", "random", "one answer", "out of step", "two in five random", "a third faulty")
_TURNS = 8


def draw(design: str, fault: str, seed: int) -> Planted:
    """Draw a study of 2 to 30 people, with a design from `DESIGNS` and a fault from `FAULTS`."""
    chance = np.random.default_rng([7, seed, DESIGNS.index(design), FAULTS.index(fault)])
    fewest = 6 if fault == "a third faulty" else 3
    people = round(np.exp(chance.uniform(np.log(fewest), np.log(30))))
    people = 2 if design == "two people" else people
    dialogues = int(chance.integers(20, 45))
    if design in ("overlapping teams", "pilot, then pairs"):
        dialogues = max(dialogues, 6 * people)
    dialogue = np.repeat(np.arange(dialogues), _TURNS)
    clarity = chance.lognormal(0, 0.25, dialogues)
    given = _assigned(chance, design, clarity, people)[dialogue]
    labels = _answers(chance, design, clarity[dialogue], people)
    count = {"none": 0, "a third faulty": max(people // 3, 1)}.get(fault, 1)
    faulty = chance.choice(people, count, replace=False)
    for person in faulty:
        kind = chance.choice(FAULTS[1:4]) if fault == "a third faulty" else fault
        labels[:, person] = _spoiled(chance, kind, labels[:, person])
    table = long_table(labels, given, dialogue)
    return Planted(table, {f"p{person}" for person in faulty}, design == "five-point scale")


def _assigned(
    chance: np.random.Generator, design: str, clarity: np.ndarray, people: int
) -> np.ndarray:
    """Return who rates which dialogue. The design with experts also makes their dialogues hard."""
    shape, number = (len(clarity), people), np.arange(len(clarity))[:, None]
    if design == "uneven loads":
        return chance.random(shape) < chance.uniform(0.35, 1, people)
    if design == "overlapping teams":
        return (np.arange(people) - number) % people < 4
    if design == "pilot, then pairs":
        return (number < 6) | (chance.random(shape).argsort(axis=1) < 2)
    if design == "experts get the hard items":
        hard, expert = number < len(clarity) // 2, np.arange(people) < max(people // 3, 1)
        clarity[: len(clarity) // 2] *= 0.55
        return np.where(expert, hard, ~hard | (chance.random(shape) < 0.8))
    return np.ones(shape, dtype=bool)


def _answers(
    chance: np.random.Generator, design: str, clarity: np.ndarray, people: int
) -> np.ndarray:
    """Return every person's careful answer to every item."""
    items, blur = len(clarity), chance.uniform(0.88, 1.12, people)
    if design == "five-point scale":
        noise = chance.normal(0, 0.4, (items, people)) * blur / clarity[:, None]
        seen = chance.normal(3, 1.2, (items, 1)) + noise + chance.normal(0, 0.12, people)
        return np.clip(np.rint(seen), 1, 5).astype(int)
    size = int(chance.integers(3 if design == "one broken label" else 2, 9))
    shares = 1 / np.arange(1, size + 1) ** (2.2 if design == "skewed" else 0.5)
    truth = chance.choice(size, items, p=shares / shares.sum())
    strength = np.eye(size)[truth] * chance.gamma(12, 0.32, (items, 1)) * clarity[:, None]
    seen = strength[:, None] + chance.normal(size=(items, people, size)) * blur[:, None]
    seen += chance.normal(0, 0.1, (people, size))
    if design == "one broken label":
        seen[:, :, -1] = np.where(chance.random((items, people)) < 0.1, np.inf, -np.inf)
    return seen.argmax(axis=2)


def _spoiled(chance: np.random.Generator, kind: str, own: np.ndarray) -> np.ndarray:
    """Return one person's answers with a fault planted in them."""
    random = chance.choice(np.unique(own), len(own))
    if kind == "one answer":  # With a rare slip of the hand.
        return np.where(chance.random(len(own)) < 0.02, random, chance.choice(own))
    if kind == "out of step":  # Their column was pasted one row too low.
        return np.roll(own, 1)
    return np.where(chance.random(len(own)) < (1 if kind == "random" else 0.4), random, own)
