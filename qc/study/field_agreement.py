"""Agreement between annotators, measured as each kind of field needs."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, assert_never

import numpy as np

from qc.stats.agreement import measure, measure_scale, summarise
from qc.stats.closeness import TurnBeliefs, edited, f1, words_changed, words_of
from qc.stats.coefficients import TITLES
from qc.stats.measured_field import MeasuredField, measured
from qc.stats.ratings import Ratings, Record, code_ratings, code_sets
from qc.study.answers import Study, TurnAnswer, comparable_groups
from qc.study.link_agreement import measure_links
from qc.study.work_kinds import BLIND, IMPORTED, PREFILLED, WORKS
from schemas.estimates import SHARE, Estimate, jackknife, mean, ratio
from schemas.fields import NO_VALUE, BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.ledger import wording

ENOUGH_BLIND_TURNS = 30
"""The number of shared turns from which blind work gives the figure that the report quotes."""
Works = dict[str, MeasuredField]
"""One field's agreement, by kind of work: blind, imported or pre-filled."""


def measure_fields(study: Study) -> dict[str, Works]:
    """Measure the agreement on each field of a study, separately for each kind of work."""
    found: dict[str, Works] = {}
    by_work = {work: study.of(work) for work in WORKS}
    for field in study.scheme.fields:
        for work, answers in by_work.items():
            if given := [answer for answer in answers if answer.view.has(field)]:
                own = _measure(field, given)
                further = own.agreement.further | _on_groups(field, given)
                further |= _on_levels(field, given) | _on_changes(field, given)
                own = _with_agreement(own, work=work, further=further)
                found.setdefault(field.name, {})[work] = own
    return found


def headline_of(works: Mapping[str, MeasuredField]) -> MeasuredField:
    """Choose which kind of work gives the agreement figure that the report quotes for a field.

    Blind work comes before imported work, and that before pre-filled work, unless it has too few
    shared turns and does not contradict the other.
    """
    best, *rest = (works[work] for work in (PREFILLED, IMPORTED, BLIND) if work in works)
    for each in rest:
        new, old = each.agreement, best.agreement
        enough = new.shared_items >= min(ENOUGH_BLIND_TURNS, old.shared_items)
        enough = enough or new.coefficient().surely_below(old.coefficient().value or -1)
        usable = new.coefficient().ci95 is not None or old.coefficient().ci95 is None
        if enough and usable and (new.shared_items or not old.shared_items):
            best = each
    return best


def _measure(field: Field, given: Sequence[TurnAnswer]) -> MeasuredField:
    """Measure the agreement among answers to one field, in the way that suits its kind."""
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
        case Link():
            return measure_links(field, given)
        case _:
            assert_never(field)


def _on_groups(field: Field, given: Sequence[TurnAnswer]) -> dict[str, Estimate]:
    """Measure the agreement on the upper level of a tag set, where the field is one."""
    if not (isinstance(field, Choice) and field.groups):
        return {}
    records = _records(field, given, lambda a: field.group_of(a.view.values[field.name]) or "")
    ratings = code_ratings(records, sorted({record[3] for record in records}))
    return {"alpha on the groups": measure(ratings).krippendorff_alpha_nominal}


def _on_levels(field: Field, given: Sequence[TurnAnswer]) -> dict[str, Estimate]:
    """Measure the agreement on an optional scale's levels, among the answers that give one."""
    if not (isinstance(field, Choice) and field.ordered_but_for_none):
        return {}
    places = {option: at for at, option in enumerate(field.options) if option != NO_VALUE}
    if not (records := _records(field, given, lambda a: places.get(a.view.values[field.name]))):
        return {}
    ratings = code_ratings(records, [*places.values()], ordered=True)
    return {"ordinal alpha where a level was given": measure(ratings).krippendorff_alpha_ordinal}


def _on_changes(field: Field, given: Sequence[TurnAnswer]) -> dict[str, Estimate]:
    """Measure the agreement on when a value that carries changes.

    Most such values only repeat, which makes agreement on the values alone look better than it is.
    """
    if not (records := _records(field, given, lambda answer: answer.view.repeats(field))):
        return {}
    ratings = _yes_or_no_ratings(records, "changed", "same")
    return {
        "alpha on whether it changed": measure(ratings).krippendorff_alpha_nominal,
        "share of values that are the same as before": mean(
            [record[0] for record in records], [record[3] for record in records]
        ),
    }


def _records(
    field: Field, given: Sequence[TurnAnswer], label: Callable[[TurnAnswer], Any]
) -> list[tuple[str, Hashable, str, Any]]:
    """Return (dialogue, question, annotator, label) for each answer to which `label` gives one."""
    return [
        (answer.dialogue, answer.question(field), answer.annotator, x)
        for answer in given
        if (x := label(answer)) is not None
    ]


def _yes_or_no_ratings(records: Sequence[Record], no: str, yes: str) -> Ratings:
    """Code records whose labels are False or True as ratings, with the names `no` and `yes`."""
    return code_ratings(records, (False, True), names=(no, yes))


def _with_agreement(own: MeasuredField, **changes: Any) -> MeasuredField:
    """Return a copy of a measured field with some attributes of its agreement replaced."""
    return replace(own, agreement=replace(own.agreement, **changes))


def _options(field: Choice, given: Sequence[TurnAnswer]) -> MeasuredField:
    """Measure the agreement on a field in which one option is chosen."""
    places = {o: o if field.numeric else index for index, o in enumerate(field.options)}
    records = _records(field, given, lambda answer: places[answer.view.values[field.name]])
    names = [field.describe(option) for option in field.options]
    ratings = code_ratings(records, [*places.values()], names=names, ordered=field.ordered)
    what = "each turn's level, as ordered" if field.ordered else "each turn's option"
    return _with_agreement(measured(ratings, ordered=field.ordered), measured=what)


def _sets(field: Choices, given: Sequence[TurnAnswer]) -> MeasuredField:
    """Measure the agreement on a field with several choices: on the whole set, and on
    each option.
    """
    records = _records(field, given, lambda answer: answer.view.values[field.name])
    own = measured(code_sets(records, field.options, empty_allowed=field.allow_none))
    parts = dict(own.agreement.parts)
    for option in {option for answer in given for option in answer.unknown[field.name]}:
        offered = np.array([option not in answer.unknown[field.name] for answer in given])
        parts[str(option)] = measure(own.ratings.keep(offered).presence(str(option)))
    shares = {option: part.shares["present"] for option, part in parts.items() if part.ratings}
    what = "each turn's whole set; only MASI gives part credit for overlap"
    return _with_agreement(own, measured=what, parts=parts, shares=shares)


def _scores(field: Scale, given: Sequence[TurnAnswer]) -> MeasuredField:
    """Measure the agreement on a scale field, pooled over all of its items.

    Where 0 means "not there", percent agreement and AC1 leave out what everyone scored 0.
    """
    records: list[Record] = [
        (answer.dialogue, answer.turn, answer.annotator, field.levels[0]) for answer in given
    ]
    turns = code_ratings(records, field.levels, ordered=True)
    codes = {level: code for code, level in enumerate(field.levels)}
    scores = np.array(
        [
            [codes.get(answer.view.values[field.name].get(i), -1) for i in field.items]
            for answer in given
        ]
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
        return MeasuredField(measure_scale(items), stacked.keep(counted), items)
    stacked = stacked.keep(counted & np.isin(stacked.item, stacked.item[stacked.label > 0]))
    plain, pooled = measure(stacked), measure_scale(items)
    on_shared = {
        name: plain.shown(name) for name in ("percent", "gwet_ac1") if pooled.on_shared_items
    }
    return _with_agreement(
        MeasuredField(pooled, stacked, items),
        on_shared_items=pooled.on_shared_items | on_shared,
        percent=plain.percent,
        gwet_ac1=plain.gwet_ac1,
        skew=None,
        measured="all of a turn's scores, with each item at its own chance level; percent and "
        "AC1 leave out what everyone scored 0",
    )


def _scored(ratings: Ratings) -> Ratings:
    """Return the ratings without those whose score is missing. They are not copied if none is."""
    given = ratings.label >= 0
    return ratings if given.all() else ratings.keep(given)


def _sentences(field: Sentence, given: Sequence[TurnAnswer]) -> MeasuredField:
    """Measure the agreement on a sentence field.

    In pre-filled work that is agreement on whether to edit the draft. Otherwise it is the overlap
    of the words.
    """
    if given[0].work != PREFILLED:
        ratings = code_ratings(_records(field, given, lambda _: True), (True,))
        reason = "sentences that people wrote themselves have no labels to count"
        overlap = _word_overlap(
            comparable_groups(given, field), lambda answer: answer.view.values[field.name]
        )
        return _with_agreement(
            MeasuredField(summarise(ratings, dict.fromkeys(TITLES, reason), {}), ratings),
            measured="the words of each sentence",
            shares={},
            confusion=None,
            wording={"word_overlap": overlap},
        )
    drafted = [
        (answer, answer.draft) for answer in given if answer.draft and answer.draft.has(field)
    ]
    records = [
        (answer.dialogue, answer.turn, answer.annotator, edited(field, answer.view, d))
        for answer, d in drafted
    ]
    amounts = [
        words_changed(answer.view.values[field.name], d.values[field.name]) for answer, d in drafted
    ]
    dialogues, ratings = (
        [answer.dialogue for answer, _ in drafted],
        _yes_or_no_ratings(records, "kept", "edited"),
    )
    return _with_agreement(
        MeasuredField(measure(ratings), ratings),
        measured="whether the drafted sentence was edited",
        wording={
            "edited": mean(dialogues, [record[3] for record in records]),
            "words_changed": mean(dialogues, amounts),
        },
    )


def _ledgers(field: BeliefList, given: Sequence[TurnAnswer]) -> MeasuredField:
    """Measure the agreement on a beliefs field: on when concerns are raised and resolved.

    How alike their words are is measured separately.
    """

    def beliefs(answer: TurnAnswer) -> TurnBeliefs:
        return answer.view.beliefs_in(field)

    records = _records(field, given, lambda answer: beliefs(answer).changes)
    kinds = sorted({record[3] for record in records})
    names = [describe_changes(field, kind) for kind in kinds]
    ratings = code_ratings(records, kinds, names=names, possible=max(len(kinds), 2))
    fates: list[Record] = [
        (answer.dialogue, (answer.turn, *key), answer.annotator, closed)
        for answer in given
        for key, closed in {
            (c.since_turn, wording(c.text)): c not in beliefs(answer).state.concerns
            for c in beliefs(answer).before.concerns
        }.items()
    ]
    shared = _yes_or_no_ratings(fates, "stays open", field.resolved)
    any_open = _records(field, given, lambda answer: beliefs(answer).any_open)
    parts = {
        f"any {field.concern} open": measure(_yes_or_no_ratings(any_open, "none open", "open")),
        f"fate of a shared {field.concern}": measure(shared.of_shared_items()),
    }
    if field.positive:
        held = _records(field, given, lambda answer: bool(beliefs(answer).state.positive))
        parts[f"any {field.positive}"] = measure(_yes_or_no_ratings(held, "none", "some"))
    raising = comparable_groups([answer for answer in given if beliefs(answer).raised], field)
    alike = [Counter(beliefs(one).raised_words for one in group).values() for group in raising]
    same = [sum(n * (n - 1) for n in own) / (sum(own) * (sum(own) - 1)) for own in alike]
    return _with_agreement(
        measured(ratings),
        measured=f"the turns at which each {field.concern} is {field.raised} and "
        f"{field.resolved}, in any words",
        parts=parts,
        wording={
            "same_words": mean([group[0].dialogue for group in raising], same),
            "word_overlap": _word_overlap(
                raising, lambda answer: " ".join(e.text for e in beliefs(answer).raised)
            ),
        },
    )


def describe_changes(field: BeliefList, changes: tuple[int, tuple[int, ...]]) -> str:
    """Return a phrase for how many concerns a turn raises, and which earlier ones it resolves."""
    raised, resolved = changes
    parts = [f"{raised} {field.raised}"] if raised else []
    if resolved:
        parts.append(f"{field.resolved}, from turn {', '.join(map(str, resolved))}")
    return "; ".join(parts) or "no change"


def _word_overlap(
    groups: Sequence[Sequence[TurnAnswer]], text: Callable[[TurnAnswer], str]
) -> Estimate:
    """Return the mean word overlap (F1) between each two texts that answer the same question."""
    rows = []
    for group in groups:
        words = [set(words_of(text(answer))) for answer in group]
        overlaps = [f1(*pair) for pair in combinations(words, 2)]
        rows.append((sum(overlaps), len(overlaps)))
    return jackknife([group[0].dialogue for group in groups], rows, ratio, SHARE).estimate()
