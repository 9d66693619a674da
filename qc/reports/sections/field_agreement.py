"""Agreement between annotators, measured as each kind of field needs."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, assert_never

import numpy as np

from qc.reports.sections.closeness import edited, f1, words_changed, words_of
from qc.reports.sections.field_evidence import BLIND, IMPORTED, PREFILLED, Measured, measured
from qc.reports.sections.judgements import WORKS, Judgement, Study, rivals
from qc.stats.agreement import measure, measure_scale, summarise
from qc.stats.coefficients import TITLES
from qc.stats.ratings import Ratings, Record, code_ratings, code_sets
from schemas.estimates import SHARE, Estimate, jackknife, mean, ratio
from schemas.fields import BeliefList, Choice, Choices, Field, Scale, Sentence
from schemas.ledger import wording

ENOUGH_BLIND_TURNS = 30
"""With this many shared blind turns, the headline is the blind figure whatever else there is."""
Works = dict[str, Measured]


def measure_fields(study: Study) -> dict[str, Works]:
    """By field and then by kind of work. Different kinds of work are never pooled."""
    found: dict[str, Works] = {}
    by_work = {work: study.of(work) for work in WORKS}
    for field in study.scheme.fields:
        for work, judgements in by_work.items():
            if given := [j for j in judgements if j.view.has(field)]:
                own = _measure(field, given)
                own = replace(own, agreement=replace(own.agreement, work=work))
                found.setdefault(field.name, {})[work] = own
    return found


def headline_of(works: Mapping[str, Measured]) -> Measured:
    """The most independent work, unless there is too little of it to contradict the next."""
    best, *rest = (works[work] for work in (PREFILLED, IMPORTED, BLIND) if work in works)
    for each in rest:
        new, old = each.agreement, best.agreement
        enough = new.shared_items >= min(ENOUGH_BLIND_TURNS, old.shared_items)
        enough = enough or new.coefficient().surely_below(old.coefficient().value or -1)
        usable = new.coefficient().ci95 is not None or old.coefficient().ci95 is None
        if enough and usable and (new.shared_items or not old.shared_items):
            best = each
    return best


def _measure(field: Field, given: Sequence[Judgement]) -> Measured:
    match field:
        case Choice():
            return _options(field, given)
        case Choices():
            return _sets(field, given)
        case Scale():
            return _scores(field, given)
        case Sentence():
            return _sentences(field, given)
        case BeliefList():
            return _ledgers(field, given)
        case _:
            assert_never(field)


def _records(
    field: Field, given: Sequence[Judgement], label: Callable[[Judgement], Any]
) -> list[tuple[str, Hashable, str, Any]]:
    return [
        (j.dialogue, j.question(field), j.annotator, x)
        for j in given
        if (x := label(j)) is not None
    ]


def _either(records: Sequence[Record], no: str, yes: str) -> Ratings:
    return code_ratings(records, (False, True), names=(no, yes))


def _with(own: Measured, **changes: Any) -> Measured:
    return replace(own, agreement=replace(own.agreement, **changes))


def _options(field: Choice, given: Sequence[Judgement]) -> Measured:
    places = {o: o if field.numeric else at for at, o in enumerate(field.options)}
    records = _records(field, given, lambda j: places[j.view.values[field.name]])
    names = [field.describe(option) for option in field.options]
    ratings = code_ratings(records, [*places.values()], names=names, ordered=field.ordered)
    what = "each turn's level, as ordered" if field.ordered else "each turn's option"
    return _with(measured(ratings, ordered=field.ordered), measured=what)


def _sets(field: Choices, given: Sequence[Judgement]) -> Measured:
    records = _records(field, given, lambda j: j.view.values[field.name])
    own = measured(code_sets(records, field.options, empty_allowed=field.allow_none))
    parts = dict(own.agreement.parts)
    for option in {option for j in given for option in j.unknown[field.name]}:
        offered = np.array([option not in j.unknown[field.name] for j in given])
        parts[str(option)] = measure(own.ratings.keep(offered).presence(str(option)))
    shares = {option: part.shares["present"] for option, part in parts.items() if part.ratings}
    what = "each turn's whole set; only MASI gives part credit for overlap"
    return _with(own, measured=what, parts=parts, shares=shares)


def _scores(field: Scale, given: Sequence[Judgement]) -> Measured:
    """Where 0 means "not there", percent and AC1 leave out what everyone scored 0."""
    records: list[Record] = [(j.dialogue, j.turn, j.annotator, field.levels[0]) for j in given]
    turns = code_ratings(records, field.levels, ordered=True)
    codes = {level: code for code, level in enumerate(field.levels)}
    scores = np.array(
        [[codes.get(j.view.values[field.name].get(i), -1) for i in field.items] for j in given]
    )
    items = {
        item: _scored(replace(turns, label=own))
        for item, own in zip(field.items, scores.T, strict=True)
    }
    wide = len(field.items)
    stacked = replace(
        turns,
        item=(turns.item[:, None] * wide + np.arange(wide)).ravel(),
        rater=turns.rater.repeat(wide),
        label=scores.ravel(),
        dialogue=np.repeat(np.asarray(turns.dialogue), wide),
    )
    counted = stacked.label >= 0
    if field.levels[0] != 0:
        return Measured(measure_scale(items), stacked.keep(counted), items)
    stacked = stacked.keep(counted & np.isin(stacked.item, stacked.item[stacked.label > 0]))
    plain = measure(stacked)
    return _with(
        Measured(measure_scale(items), stacked, items),
        percent=plain.percent,
        gwet_ac1=plain.gwet_ac1,
        skew=None,
        measured="all of a turn's scores, with each item at its own chance level; percent and "
        "AC1 leave out what everyone scored 0",
    )


def _scored(ratings: Ratings) -> Ratings:
    """Without the missing scores. Where none is missing, a scale's items share their arrays."""
    given = ratings.label >= 0
    return ratings if given.all() else ratings.keep(given)


def _sentences(field: Sentence, given: Sequence[Judgement]) -> Measured:
    if given[0].work != PREFILLED:
        ratings = code_ratings(_records(field, given, lambda _: True), (True,))
        reason = "sentences that people wrote themselves have no labels to count"
        overlap = _word_overlap(rivals(given, field), lambda j: j.view.values[field.name])
        return _with(
            Measured(summarise(ratings, dict.fromkeys(TITLES, reason)), ratings),
            measured="the words of each sentence",
            shares={},
            confusion=None,
            wording={"word_overlap": overlap},
        )
    drafted = [(j, j.draft) for j in given if j.draft and j.draft.has(field)]
    records = [(j.dialogue, j.turn, j.annotator, edited(field, j.view, d)) for j, d in drafted]
    amounts = [words_changed(j.view.values[field.name], d.values[field.name]) for j, d in drafted]
    dialogues, ratings = [j.dialogue for j, _ in drafted], _either(records, "kept", "edited")
    return _with(
        Measured(measure(ratings), ratings),
        measured="whether the drafted sentence was edited",
        wording={
            "edited": mean(dialogues, [record[3] for record in records]),
            "words_changed": mean(dialogues, amounts),
        },
    )


def _ledgers(field: BeliefList, given: Sequence[Judgement]) -> Measured:
    """As `Ledger.agrees` compares: first the turns in any wording, and then the words."""
    records = _records(field, given, lambda j: j.view.changes)
    kinds = sorted({record[3] for record in records})
    names = [describe_changes(field, kind) for kind in kinds]
    ratings = code_ratings(records, kinds, names=names, possible=max(len(kinds), 2))
    fates: list[Record] = [
        (j.dialogue, (j.turn, *key), j.annotator, closed)
        for j in given
        for key, closed in {
            (c.since_turn, wording(c.text)): c not in j.view.state.concerns
            for c in j.view.before.concerns
        }.items()
    ]
    shared = _either(fates, "stays open", field.resolved)
    any_open = _records(field, given, lambda j: bool(j.view.state.concerns))
    parts = {
        f"any {field.concern} open": measure(_either(any_open, "none open", "open")),
        f"fate of a shared {field.concern}": measure(shared.keep(shared.size[shared.item] > 1)),
    }
    if field.positive:
        held = _records(field, given, lambda j: bool(j.view.state.positive))
        parts[f"any {field.positive}"] = measure(_either(held, "none", "some"))
    raising = rivals([j for j in given if j.view.raised], field)
    alike = [Counter(j.view.raised_words for j in group).values() for group in raising]
    same = [sum(n * (n - 1) for n in own) / (sum(own) * (sum(own) - 1)) for own in alike]
    return _with(
        measured(ratings),
        measured=f"the turns at which each {field.concern} is {field.raised} and "
        f"{field.resolved}, in any words",
        parts=parts,
        wording={
            "same_words": mean([group[0].dialogue for group in raising], same),
            "word_overlap": _word_overlap(
                raising, lambda j: " ".join(e.text for e in j.view.raised)
            ),
        },
    )


def describe_changes(field: BeliefList, changes: tuple[int, tuple[int, ...]]) -> str:
    raised, resolved = changes
    parts = [f"{raised} {field.raised}"] if raised else []
    if resolved:
        parts.append(f"{field.resolved}, from turn {', '.join(map(str, resolved))}")
    return "; ".join(parts) or "no change"


def _word_overlap(
    groups: Sequence[Sequence[Judgement]], text: Callable[[Judgement], str]
) -> Estimate:
    """The mean F1 of the words, over the pairs within each group."""
    rows = []
    for group in groups:
        words = [set(words_of(text(j))) for j in group]
        overlaps = [f1(*pair) for pair in combinations(words, 2)]
        rows.append((sum(overlaps), len(overlaps)))
    return jackknife([group[0].dialogue for group in groups], rows, ratio, SHARE).estimate()
