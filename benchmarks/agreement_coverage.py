"""How often the 95% intervals hold the true value: `python -m benchmarks.agreement_coverage`.

Dialogues have 3 to 13 turns. Each has its own difficulty and its own label shares, so its turns
are not independent. The true values come from 200,000 dialogues that everyone rates. It exits
with 1 if an interval by dialogue covers less than 92% or more than 98% of 2,000 studies.
"""

import sys
from dataclasses import dataclass, replace

import numpy as np

from qc.stats.coefficients import estimate, fit_all
from qc.stats.ratings import Ratings

NAMES = ("percent", "gwet_ac1", "fleiss_kappa", "krippendorff_alpha_ordinal")


@dataclass(frozen=True)
class Design:
    dialogues: int
    raters: int = 2
    shared_dialogues: float = 1
    shared_turns: float = 1
    shares: tuple[float, ...] = (0.25, 0.5, 0.25)


DESIGNS = {
    "100 dialogues, 2 raters": Design(100),
    "20 dialogues, 2 raters": Design(20),
    "300 dialogues, a tenth of them rated twice": Design(300, shared_dialogues=0.1),
    "125 dialogues, a tenth of the turns rated twice": Design(125, shared_turns=0.1),
    "100 dialogues, 4 raters, 90% one label": Design(100, 4, shares=(0.02, 0.08, 0.9)),
}


def study(design: Design, random: np.random.Generator) -> Ratings:
    dialogue = np.repeat(np.arange(design.dialogues), random.integers(3, 14, design.dialogues))
    shares = random.dirichlet(6 * np.array(design.shares), design.dialogues).cumsum(axis=1)
    draws = random.random((len(dialogue), 1 + design.raters, 1))
    labels = (draws > shares[dialogue, None, :-1]).sum(axis=2)
    guesses = random.random(labels.shape) < random.beta(0.6, 1.8, design.dialogues)[dialogue, None]
    given = np.where(guesses, labels, labels[:, :1])[:, 1:]
    shared = dialogue < design.shared_dialogues * design.dialogues
    shared &= random.random(len(dialogue)) < design.shared_turns
    alone = np.arange(design.raters) == dialogue[:, None] % design.raters
    item, rater = np.nonzero(shared[:, None] | alone)
    raters = tuple(map(str, range(design.raters)))
    return Ratings(
        item,
        rater,
        given[item, rater],
        raters,
        ("1", "2", "3"),
        np.arange(3.0),
        dialogue,
        design.dialogues,
    )


def coverage(design: Design, studies: int, population: int = 200_000) -> dict[str, float]:
    """By coefficient. `naive` is for AC1 with Gwet's variance, which ignores dialogues."""
    random = np.random.default_rng(0)
    fits = fit_all(study(Design(population, design.raters, shares=design.shares), random))
    truth = {name: estimate(fits[name]).value for name in NAMES}
    hits = dict.fromkeys((*NAMES, "naive"), 0)
    for _ in range(studies):
        ratings = study(design, random)
        fits = fit_all(ratings)
        fits["naive"] = fit_all(replace(ratings, dialogue=None, dialogues=0))["gwet_ac1"]
        for name in hits:
            low, high = estimate(fits[name]).ci95 or (1, 0)
            hits[name] += low <= truth.get(name, truth["gwet_ac1"]) <= high
    return {name: count / studies for name, count in hits.items()}


def main() -> int:
    print("| Design | Percent | AC1 | Fleiss | Ordinal alpha | AC1, ignoring dialogues |")
    met = True
    for title, design in DESIGNS.items():
        found = coverage(design, 2_000)
        print(f"| {title} | {' | '.join(f'{share:.1%}' for share in found.values())} |", flush=True)
        met &= all(0.92 <= found[name] <= 0.98 for name in NAMES)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
