"""Adjusting an estimate's interval: for being one of many tests, or from a logarithmic scale."""

import math

import numpy as np
from scipy.special import ndtri

from schemas.estimates import Estimate

_FALSE_ALARMS = 0.05
"""The accepted chance that any one of several tests gives a false finding."""


def corrected_interval(estimate: Estimate, tests: int) -> tuple[float, float]:
    """Return an estimate's interval, rescaled for being one of `tests` one-sided tests.

    With this Bonferroni correction, chance alone rarely passes any of them. An estimate without an
    interval gets an infinite one.
    """
    if estimate.value is None or estimate.ci95 is None:
        return -np.inf, np.inf
    factor = float(ndtri(_FALSE_ALARMS / tests) / ndtri(0.025))
    low, high = (estimate.value + factor * (end - estimate.value) for end in estimate.ci95)
    return low, high


def from_logs(logs: Estimate) -> Estimate:
    """Convert an estimate of a logarithm, with its error and interval, back to the plain scale."""
    if logs.value is None or logs.se is None or logs.ci95 is None:
        return Estimate(None if logs.value is None else math.exp(logs.value), why=logs.why)
    value, (low, high) = math.exp(logs.value), np.exp(np.clip(logs.ci95, -50, 50)).tolist()
    return Estimate(value, value * logs.se, (low, high))
