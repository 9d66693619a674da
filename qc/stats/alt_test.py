"""The alternative annotator test of Calderon, Reichart and Dror (2025), arXiv:2501.10970.

Each annotator is left out in turn. On each of their items, they and the model are scored against
the remaining annotators. The model wins against an annotator if the annotator's lead is
significantly below epsilon, and passes if it wins against half of them.

The authors' t-test takes items as independent. Here its error comes from the jackknife over
dialogues, which is the same test when every dialogue has one item.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from schemas.estimates import LEAD, MAX_GROUPS, mean

MIN_ITEMS = 30
"""The fewest shared items that an annotator needs to take part in the test."""
MIN_ANNOTATORS = 2
FALSE_DISCOVERY_RATE = 0.05

Duel = tuple[str, float, float]
"""One item's contest: its dialogue id, the left-out annotator's score and the model's score."""


@dataclass(frozen=True)
class AltTest:
    """The result of testing whether a model could replace an annotator.

    If the test cannot be run, `passed` is None and `lacks` says what is missing.
    """

    epsilon: float
    passed: bool | None = None
    winning_rate: float | None = None
    """The share of the annotators against whom the model wins."""
    advantage_probability: float | None = None
    """How often the model is at least as close to the others as an annotator is."""
    p_values: dict[str, float] | None = None
    lacks: str | None = None


def alt_test(duels: Mapping[str, Sequence[Duel]], epsilon: float) -> AltTest:
    """Test whether a model agrees with the other annotators about as well as each annotator does.

    `epsilon` is the model's head start. Annotators with too few items are left out.
    """
    ready = {
        name: own
        for name, own in duels.items()
        if len(own) >= MIN_ITEMS and len({duel[0] for duel in own}) > 1
    }
    if len(ready) < MIN_ANNOTATORS:
        counts = sorted((len(own) for own in duels.values()), reverse=True)[:MIN_ANNOTATORS]
        have = "nobody has such a turn yet"
        if counts:
            have = f"the highest counts of such turns so far are {' and '.join(map(str, counts))}"
        return AltTest(
            epsilon,
            lacks=f"it needs {MIN_ANNOTATORS} annotators, each with {MIN_ITEMS} blind turns from "
            f"several dialogues that another annotator also labelled blind; {have}",
        )
    p_values = {name: _p_value(own, epsilon) for name, own in ready.items()}
    rate = _discoveries(list(p_values.values())) / len(ready)
    advantage = np.mean([np.mean([model >= own for _, own, model in d]) for d in ready.values()])
    return AltTest(epsilon, rate >= 0.5, rate, float(advantage), p_values)


def _p_value(duels: Sequence[Duel], epsilon: float) -> float:
    """Return the one-sided p-value for an annotator's lead over the model being below `epsilon`."""
    dialogues = [duel[0] for duel in duels]
    lead = mean(dialogues, [float(np.sign(own - model)) for _, own, model in duels], LEAD)
    value, units = lead.value or 0.0, min(len(set(dialogues)), MAX_GROUPS)
    if not lead.se:
        return float(value >= epsilon)
    return float(stdtr(units - 1, (value - epsilon) / lead.se))


def _discoveries(p_values: Sequence[float]) -> int:
    """Return how many p-values are significant under the Benjamini-Yekutieli correction."""
    from scipy.stats import false_discovery_control

    return int((false_discovery_control(p_values, method="by") <= FALSE_DISCOVERY_RATE).sum())
