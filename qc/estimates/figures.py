"""Computing estimates for a corpus and its groups, and the sample size for narrower intervals."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from math import ceil

import numpy as np

from qc.estimates import cautions
from qc.estimates.evidence import CorpusEvidence, Quantity, Totals
from qc.estimates.presentation import method
from qc.estimates.results import Difference, Estimates, Figures, GroupFigures, LabelEstimate, Plan
from qc.stats.sample_means import Fitted, Sample, difference, fit
from schemas.errors import InputError
from schemas.estimates import Estimate, Floats, Ints

MAX_GROUPS = 20
_UNCHECKED = "no checked turn says whether it applies"


def estimates_of(
    evidence: Sequence[CorpusEvidence], by: str | None = None, plan: float | None = None
) -> Estimates:
    """Compute every label's estimate, compare `by` groups, and plan for intervals `plan` wide."""
    names = sorted({name for each in evidence for name in each.groups})
    if len(names) > MAX_GROUPS:
        raise InputError(
            f"--by {by} makes {len(names):,} groups, over the limit of {MAX_GROUPS}. Name a column "
            "that many dialogues share, such as their condition."
        )
    found = Estimates(by=by, groups={name: _empty_group(evidence, name) for name in names})
    for each in evidence:
        found.bases.append(each.basis)
        found.left_out.extend(each.left_out)
        found.warnings.extend(each.warnings)
        _add(found, each, plan)
    found.warnings.extend(cautions.about_groups(found))
    pairs = [_difference(found, first, second) for first, second in combinations(names, 2)]
    return replace(found, differences=pairs, method=method(found, evidence))


def _empty_group(evidence: Sequence[CorpusEvidence], name: str) -> GroupFigures:
    chances = [
        c
        for each in evidence
        for c, own in zip(each.chance, each.groups, strict=True)
        if own == name
    ]
    return GroupFigures(dialogues=len(chances), checked_dialogues=int(np.count_nonzero(chances)))


def _add(found: Estimates, evidence: CorpusEvidence, width: float | None) -> None:
    """Add one scheme's or table's estimates, warnings and sampling plan to `found`."""
    chance, groups = evidence.chance, np.array(evidence.groups, dtype=object)
    members = {name: np.flatnonzero(groups == name) for name in set(evidence.groups)}
    plan, odd = Plan(evidence.basis.scheme, width or 0, 0, {}, {}), []
    for field in evidence.fields:
        for quantity in field.quantities:
            totals, label = field.totals(quantity, len(chance)), quantity.label
            whole, fitted = _estimate(quantity, totals, chance, np.arange(len(chance)))
            _put(found, field.name, label, whole)
            for name, own in members.items():
                part, _ = _estimate(quantity, totals, chance, own)
                _put(found.groups[name], field.name, label, part)
            if width and fitted and whole.ci95:
                more = ceil(round(whole.checked_dialogues * (fitted.growth_for(width) - 1), 6))
                more = min(more, len(chance) - whole.checked_dialogues)
                if label is None:
                    plan.means[field.name] = more
                else:
                    plan.fields.setdefault(field.name, {})[label] = more
                plan = replace(plan, more=max(plan.more, more))
            if label and not whole.rare and cautions.is_unlike_corpus(totals, chance):
                odd.append(label)
    found.warnings.extend(cautions.about_fields(evidence, found))
    found.warnings.extend(cautions.about_sample(evidence, odd))
    if plan.fields:
        found.plans.append(plan)


def _put(figures: Figures, field: str, label: str | None, estimate: LabelEstimate) -> None:
    if label is None:
        figures.means[field] = estimate
    else:
        figures.fields.setdefault(field, {})[label] = estimate


def _estimate(
    quantity: Quantity, totals: Totals, chance: Floats, among: Ints
) -> tuple[LabelEstimate, Fitted | None]:
    """Estimate one quantity over the dialogues at the positions `among`. Also return the fit."""
    low, high = quantity.bounds
    turns, drafted, predicted = (
        x[among].sum() for x in (totals.turns, totals.drafted, totals.predicted)
    )
    model = (totals.predicted + (totals.turns - totals.drafted) * totals.filled)[among]
    model_mean, drawn = float(model.sum() / max(turns, 1)), among[chance[among] > 0]
    sample = Sample(
        model_mean=model_mean,
        model_spread=float(np.mean((model - model_mean * totals.turns[among]) ** 2)),
        chance=chance[drawn],
        turns=totals.turns[drawn],
        checked=totals.checked[drawn],
        people=totals.people[drawn],
        model=totals.model[drawn],
    )
    fitted, alone = fit(sample), fit(sample, use_model=False)

    def on_scale(found: Fitted | None) -> Estimate:
        if found is None:
            return Estimate(why=_UNCHECKED)
        own, span = found.estimate(), high - low
        ci95 = own.ci95 and (low + span * own.ci95[0], low + span * own.ci95[1])
        return Estimate(low + span * found.value, own.se and span * own.se, ci95, own.why)

    return LabelEstimate(
        **vars(on_scale(fitted)),
        people_only=on_scale(alone),
        model_only=float(low + (high - low) * predicted / drafted) if drafted else None,
        kind=quantity.kind,
        model_weight=fitted.weight if fitted else 0.0,
        checked_dialogues=int(np.count_nonzero(sample.checked)),
        rare=bool(fitted and fitted.rare and fitted.unchecked),
    ), fitted


def _difference(found: Estimates, first: str, second: str) -> Difference:
    one, other = found.groups[first], found.groups[second]

    def between(a: dict[str, LabelEstimate], b: dict[str, LabelEstimate]) -> dict[str, Estimate]:
        return {key: difference(a[key], b[key]) for key in a if key in b}

    shared = (name for name in one.fields if name in other.fields)
    fields = {name: between(one.fields[name], other.fields[name]) for name in shared}
    return Difference(first, second, fields, between(one.means, other.means))
