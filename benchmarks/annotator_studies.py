"""How often flags name the right annotators, in seeded studies whose truth is known.

    python -m benchmarks.annotator_studies development [STUDIES]
    python -m benchmarks.annotator_studies held-out [STUDIES]

The rules were fixed on the generators in this module. Those in `held_out_studies` were written
afterwards, and are only for reporting.
"""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qc.ratings.frames import read_ratings
from qc.screening.strays import find_strays
from qc.stats.measured_field import measured

DESIGNS = ("all rate all", "calibration", "three each", "two each", "hard share", "tiny")
FAULTS = ("none", "guesser", "half guesser", "swapper", "constant", "several")


@dataclass(frozen=True)
class Planted:
    table: pd.DataFrame
    faulty: set[str]
    ordered: bool = False


def draw(design: str, fault: str, seed: int) -> Planted:
    """Draw a study of 3 to 30 people who each know an item's label with some probability."""
    chance = np.random.default_rng([seed, DESIGNS.index(design), FAULTS.index(fault)])
    people = int(chance.choice([4, 5, 8, 15, 30] if fault == "several" else [3, 4, 5, 8, 15, 30]))
    size, items = int(chance.integers(3, 6)), int(chance.integers(100, 301))
    if design in ("three each", "two each"):
        items = max(items, people * 50)
    items = int(chance.integers(20, 41)) if design == "tiny" else items
    shares = chance.dirichlet([5] * size)
    dialogue = np.arange(items) // 5
    hardness = chance.uniform(0.3, 1.7, items)[dialogue]
    given = np.ones((items, people), dtype=bool)
    if design == "calibration":
        hardness[:60] += 2
        given[60:, 2:] = False
    elif design == "hard share":
        hardness[: items // 2] += 2
        given[items // 2 :, people // 2 :] = False
    elif design in ("three each", "two each"):
        order = chance.random((items, people)).argsort(axis=1)[dialogue]
        given = order < (3 if design == "three each" else 2)
    truth = chance.choice(size, (items, 1), p=shares)
    guesses = chance.choice(size, given.shape, p=shares)
    slips = chance.uniform(0.04, 0.1, people) * hardness[:, None]
    if design == "tiny":  # A person may also misread a whole dialogue.
        slips = slips * 2 * chance.exponential(size=given.shape)[dialogue]
    labels = np.where(chance.random(given.shape) < slips, guesses, truth)
    count = {"none": 0, "several": max(2, people // 4)}.get(fault, 1)
    faulty = chance.choice(people, count, replace=False)
    for person in faulty:
        kind = chance.choice(["guesser", "constant"]) if fault == "several" else fault
        own = labels[:, person]
        labels[:, person] = {
            "guesser": guesses[:, person],
            "half guesser": np.where(chance.random(items) < 0.5, guesses[:, person], own),
            "swapper": np.where(own < 2, 1 - own, own),
            "constant": np.full(items, shares.argmax()),
        }[kind]
    return Planted(long_table(labels, given, dialogue), {f"p{person}" for person in faulty})


def long_table(labels: np.ndarray, given: np.ndarray, dialogue: np.ndarray) -> pd.DataFrame:
    """Return the given cells of a matrix of items by people, as a long table."""
    item, person = np.nonzero(given)
    names = [f"p{number}" for number in person]
    columns = {"dialogue": dialogue[item], "item": item, "annotator": names}
    return pd.DataFrame(columns | {"label": labels[item, person]})


def flagged_in(study: Planted) -> set[str]:
    """Return whom `qc report` flags in a study, without making the rest of the report."""
    ratings = read_ratings(study.table).fields["label"].ratings
    return set(find_strays([("label", measured(ratings, ordered=study.ordered))]).left_out)


def tally(
    drawn: Callable[[str, str, int], Planted],
    designs: tuple[str, ...],
    faults: tuple[str, ...],
    studies: int,
) -> None:
    """Print the false flags and the faults named, for each design and fault and in all."""
    total: Counter[str] = Counter()
    for design in designs:
        cells = []
        for fault in faults:
            counts: Counter[str] = Counter()
            sound = fault == "none"
            for seed in range(studies * 4 if sound else studies):
                study = drawn(design, fault, seed)
                found = flagged_in(study)
                counts["sound" if sound else "faulty"] += 1
                counts["alarms" if sound else "blamed"] += bool(found - study.faulty)
                counts.update(planted=len(study.faulty), named=len(found & study.faulty))
            total.update(counts)
            if sound:
                cells.append(f"false alarms {counts['alarms']}/{counts['sound']}")
            else:
                cells.append(f"{fault} {counts['named']}/{counts['planted']}")
        print(f"{design}: {', '.join(cells)}", flush=True)
    print(f"Sound studies that flag anyone: {total['alarms']} of {total['sound']}")
    print(f"Planted faults named: {total['named']} of {total['planted']}")
    print(f"Faulty studies that also flag a sound person: {total['blamed']} of {total['faulty']}")


def main(which: str = "held-out", studies: str = "25") -> None:
    if which == "development":
        tally(draw, DESIGNS, FAULTS, int(studies))
        return
    from benchmarks import held_out_studies as held_out

    tally(held_out.draw, held_out.DESIGNS, held_out.FAULTS, int(studies))


if __name__ == "__main__":
    main(*sys.argv[1:])
