"""Warnings for the cases in which an estimate deserves less trust than its interval suggests."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from annotate.output.phrases import counted, short_list
from qc.estimates.evidence import CorpusEvidence, FieldTurns, Totals
from qc.estimates.results import Estimates, LabelEstimate
from qc.stats.sample_means import RARE_BELOW
from schemas.errors import Notice
from schemas.estimates import Floats

ENOUGH_DIALOGUES = 30
"""The fewest checked dialogues with which the 95% intervals were seen to be reliable."""
_UNLIKE = 5
"""How many standard errors a sample's pre-tags may differ from the corpus's before a warning."""
_SUSPICIOUS_TURNS = 100
_FEW = 0.1


def is_unlike_corpus(totals: Totals, chance: Floats) -> bool:
    """Tell whether the sample's pre-tags differ from the corpus's far more than chance allows."""
    drawn = chance > 0
    if np.ptp(chance[drawn]) > 1e-9 or drawn.all():
        return False
    excess = totals.predicted - totals.filled * totals.drafted
    spread = np.sqrt(drawn.sum() * (1 - drawn.mean())) * excess.std(ddof=1)
    # One odd dialogue in the sample is no sign of anything.
    return bool(abs(excess[drawn].sum()) - np.abs(excess[drawn]).max() > _UNLIKE * spread > 1e-9)


def about_sample(evidence: CorpusEvidence, odd: Sequence[str]) -> Iterator[Notice]:
    """Yield warnings if the sample is small, or if the `odd` labels suggest it is not random."""
    basis = evidence.basis
    if basis.checked_dialogues < min(ENOUGH_DIALOGUES, basis.dialogues):
        yield Notice(
            evidence.where,
            f"the sample has only {counted(basis.checked_dialogues, 'dialogue')}. Below "
            f"{ENOUGH_DIALOGUES}, the intervals are rough and may be too narrow",
        )
    if odd:
        yield Notice(
            evidence.where,
            f"the sample does not look random: the model finds {short_list(odd)} much more or less "
            "often in it than in the rest. If it is not, the figures do not hold",
        )


def about_fields(evidence: CorpusEvidence, found: Estimates) -> list[Notice]:
    """Return the warnings about each field's estimates, merging those that are the same."""
    remedy = ": `annotate pretag`, with and without --accepted" if evidence.basis.scheme else ""
    reasons = defaultdict(list)
    for field in evidence.fields:
        for reason in _about_field(field, found.fields[field.name], remedy):
            reasons[reason].append(field.name)
    return [Notice(short_list(names), reason) for reason, names in reasons.items()]


def _about_field(
    field: FieldTurns, labels: Mapping[str, LabelEstimate], remedy: str
) -> Iterator[str]:
    known = {name: each for name, each in labels.items() if each.value is not None}
    if unknown := [name for name in labels if name not in known]:
        yield f"no checked turn says whether {short_list(unknown)} applies"
    most = max(each.checked_dialogues for each in labels.values())
    fewer = [n for n, each in known.items() if each.checked_dialogues < min(most, ENOUGH_DIALOGUES)]
    if fewer:
        yield f"fewer than {ENOUGH_DIALOGUES} dialogues were checked for {short_list(fewer)}"
    rare = [name for name, each in known.items() if each.rare]
    if rare and most >= RARE_BELOW:
        yield (
            f"fewer than {RARE_BELOW} checked dialogues have, or lack, {short_list(rare)}. Such a "
            "figure rests on the people's labels alone: quote its interval, not its value"
        )
    drafts = field.predicted[field.checked_turn]
    drafted = np.logical_or.reduce([~np.isnan(each.values) for each in field.quantities])
    missing = int((~drafted[field.predicted]).sum())
    if missing and drafted[field.predicted].any():
        unpaired = len(drafts) and (~drafted[drafts]).mean() > _FEW
        if unpaired or missing > _FEW * len(field.predicted):
            yield (
                f"{missing:,} of {len(field.predicted):,} turns have no pre-tag. The figures hold, "
                "but pre-tagging those too, the checked ones above all, may narrow the intervals"
                + remedy
            )
    if len(drafts) >= _SUSPICIOUS_TURNS and (drafts == field.checked).all() and np.ptp(drafts):
        yield (
            "the model and the people agree on every checked turn. If either saw the other's "
            "labels, the figures do not hold"
        )


def about_groups(found: Estimates) -> Iterator[Notice]:
    """Yield warnings if a group of `--by` has few checked dialogues, or is the only group."""
    few = [
        f"{name} ({group.checked_dialogues})"
        for name, group in found.groups.items()
        if group.checked_dialogues < min(ENOUGH_DIALOGUES, group.dialogues)
    ]
    if few:
        reason = f"fewer than {ENOUGH_DIALOGUES} dialogues are checked in {short_list(few)}"
        yield Notice(f"--by {found.by}", f"{reason}, so those intervals are rough")
    if len(found.groups) == 1:
        yield Notice(f"--by {found.by}", "all dialogues are in one group, so nothing is compared")
