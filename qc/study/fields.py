"""Agreement between annotators, measured as each kind of field needs."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from qc.stats import distances
from qc.stats.agreement import Agreement, measure, summarise
from qc.stats.coefficients import TITLES, Coefficient, fit_all, pooled
from qc.stats.estimates import Estimate, mean
from qc.stats.ratings import Ratings, Record, code_ratings
from qc.study.comparing import closeness, edited, scored_pairs, words_changed
from qc.study.judgements import BLIND, PREFILLED, Judgement, Study, by_turn
from schemas.fields import BeliefList, Choice, Choices, Field, Scale, Sentence

ENOUGH_BLIND_TURNS = 30
"""With this many shared blind turns, the headline is the blind figure whatever else there is."""
_POOLED = (
    "fleiss_kappa",
    "conger_kappa",
    "krippendorff_alpha_nominal",
    "krippendorff_alpha_interval",
)


@dataclass(frozen=True)
class Measured:
    agreement: Agreement
    ratings: Ratings
    """Those behind its AC1."""


def measure_fields(study: Study) -> dict[str, dict[str, Measured]]:
    """By field and then by kind of work. Blind and pre-filled labels are never pooled."""
    found: dict[str, dict[str, Measured]] = {}
    for work in (BLIND, PREFILLED):
        for field in study.scheme.fields:
            if given := [j for j in study.of(work) if j.view.has(field)]:
                agreement, ratings = _measure(field, given)
                if agreement.coefficient().value is None:
                    agreement = replace(agreement, headline="gwet_ac1")
                measured = Measured(replace(agreement, work=work), ratings)
                found.setdefault(field.name, {})[work] = measured
    return {field.name: found[field.name] for field in study.scheme.fields if field.name in found}


def headline_of(works: dict[str, Measured]) -> Measured:
    """The blind figure, unless there is too little of it to contradict the pre-filled one."""
    if len(works) == 1:
        return next(iter(works.values()))
    blind, prefilled = works[BLIND].agreement, works[PREFILLED].agreement
    enough = blind.shared_items >= min(ENOUGH_BLIND_TURNS, prefilled.shared_items)
    enough = enough or blind.coefficient().surely_below(prefilled.coefficient().value or -1)
    usable = blind.coefficient().ci95 is not None or prefilled.coefficient().ci95 is None
    return works[BLIND if blind.shared_items and enough and usable else PREFILLED]


def _measure(field: Field, given: Sequence[Judgement]) -> tuple[Agreement, Ratings]:
    match field:
        case Choice():
            return _levels(field, given)
        case Choices():
            return _sets(field, given)
        case Scale():
            return _scores(field, given)
        case Sentence():
            return _sentences(field, given)
        case BeliefList():
            return _concerns(given)


def _records(given: Sequence[Judgement], label: Callable[[Judgement], Hashable]) -> list[Record]:
    return [(j.dialogue, j.turn, j.annotator, x) for j in given if (x := label(j)) is not None]


def _either(records: Sequence[Record], no: str, yes: str) -> Ratings:
    return code_ratings(records, (False, True), names=(no, yes))


def _levels(field: Choice, given: Sequence[Judgement]) -> tuple[Agreement, Ratings]:
    records = _records(given, lambda j: j.view.values[field.name])
    names = [field.describe(level) for level in field.levels]
    ratings = code_ratings(records, field.levels, names=names, ordered=True)
    headline, measured = "krippendorff_alpha_ordinal", "each turn's level, as ordered"
    return replace(measure(ratings), headline=headline, measured=measured), ratings


def _sets(field: Choices, given: Sequence[Judgement]) -> tuple[Agreement, Ratings]:
    chosen = [tuple(o for o in field.options if o in j.view.values[field.name]) for j in given]
    records = [(j.dialogue, j.turn, j.annotator, s) for j, s in zip(given, chosen, strict=True)]
    sets = sorted(set(chosen))
    names, possible = [" + ".join(s) for s in sets], 2 ** len(field.options) - 1
    ratings = code_ratings(records, sets, names=names, possible=possible)
    parts = {
        option: measure(_either([(*r[:3], option in r[3]) for r in records], "absent", "present"))
        for option in field.options
    }
    agreement = replace(
        measure(ratings, distances.masi([set(s) for s in sets])),
        headline="krippendorff_alpha_masi",
        measured="each turn's whole set; only MASI gives part credit for overlap",
        shares={option: part.shares["present"] for option, part in parts.items()},
        confusion=None,
        parts=parts,
    )
    return agreement, ratings


def _scores(field: Scale, given: Sequence[Judgement]) -> tuple[Agreement, Ratings]:
    """Percent and AC1 leave out shared zeros. Kappas and alphas are pooled over the items."""
    dialogues = {j.dialogue for j in given}
    parts, fits = {}, []
    for item in field.items:
        scores = ((j, j.view.values[field.name].get(item)) for j in given)
        records = [(j.dialogue, j.turn, j.annotator, s) for j, s in scores if s is not None]
        each = code_ratings(records, field.levels, ordered=True, dialogues=dialogues)
        fits.append(fit_all(each))
        parts[item] = replace(summarise(each, fits[-1]), headline="krippendorff_alpha_ordinal")
    turns = by_turn(given)
    pairs: list[Record] = [
        (j.dialogue, (j.turn, item, a.annotator, b.annotator), j.annotator, score)
        for group in turns.values()
        for a, b in combinations(group, 2)
        for item, x, y in scored_pairs(field, a.view.values[field.name], b.view.values[field.name])
        for j, score in ((a, x), (b, y))
    ]
    ratings = code_ratings(pairs, field.levels)
    used = measure(ratings)
    coefficients: dict[str, Any] = dict.fromkeys(TITLES, Coefficient(why="it is given per item"))
    coefficients |= {name: pooled([fit[name] for fit in fits]) for name in _POOLED}
    coefficients |= {"percent": used.percent, "gwet_ac1": used.gwet_ac1}
    shared = [key for key, group in turns.items() if len(group) > 1]
    if shared and not pairs:
        nothing = Coefficient(why="every shared score is zero")
        coefficients |= {"percent": nothing, "gwet_ac1": nothing}
    raters = tuple(sorted({j.annotator for j in given}))
    agreement = replace(
        used,
        **coefficients,
        items=len(turns),
        shared_items=len(shared),
        shared_dialogues=len({dialogue for dialogue, _ in shared}),
        raters=len(raters),
        rater_names=raters,
        ratings=len(given),
        measured="pairs of scores of which at least one is not zero; kappa and alpha are pooled",
        skew=None,
        parts=parts,
    )
    return agreement, ratings


def _sentences(field: Sentence, given: Sequence[Judgement]) -> tuple[Agreement, Ratings]:
    wording: dict[str, Estimate] = {}
    if given[0].work == BLIND:
        groups = by_turn(given)
        met = [pair for group in groups.values() for pair in combinations(group, 2)]
        overlap = [closeness(field, a.view, b.view) or 0.0 for a, b in met]
        wording["word_overlap"] = mean([a.dialogue for a, _ in met], overlap)
        ratings = code_ratings(_records(given, lambda _: True), (True,))
        reason = "sentences written blind have no labels to count; see their word overlap"
        agreement = summarise(ratings, dict.fromkeys(TITLES, reason))
        changes: dict[str, Any] = {"shares": {}, "confusion": None, "wording": wording}
        return replace(agreement, measured="the words of each sentence", **changes), ratings
    drafted = [(j, j.draft) for j in given if j.draft and j.draft.has(field)]
    records = [(j.dialogue, j.turn, j.annotator, edited(field, j.view, d)) for j, d in drafted]
    amounts = [words_changed(j.view.values[field.name], d.values[field.name]) for j, d in drafted]
    dialogues = [j.dialogue for j, _ in drafted]
    wording["edited"] = mean(dialogues, [record[3] for record in records])
    wording["words_changed"] = mean(dialogues, amounts)
    ratings = _either(records, "kept", "edited")
    measured = "whether the drafted sentence was edited"
    return replace(measure(ratings), measured=measured, wording=wording), ratings


def _concerns(given: Sequence[Judgement]) -> tuple[Agreement, Ratings]:
    ratings = _either(_records(given, lambda j: bool(j.view.state.concerns)), "none open", "open")
    fates: list[Record] = [
        (j.dialogue, (j.turn, concern), j.annotator, closed)
        for j in given
        for concern, closed in j.view.fates.items()
    ]
    shared = _either(fates, "stays open", "resolved")
    positive = _records(given, lambda j: bool(j.view.state.positive))
    parts = {
        "fate of a shared concern": measure(shared.keep(shared.size[shared.item] > 1)),
        "any positive belief": measure(_either(positive, "none", "some")),
    }
    return replace(measure(ratings), measured="whether any concern is open", parts=parts), ratings
