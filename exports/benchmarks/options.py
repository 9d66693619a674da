"""Giving each fact its options, so that they say as little as possible about the answer."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from random import Random

from exports.benchmarks.alike_texts import AlikeTexts
from exports.benchmarks.facts import Fact
from exports.benchmarks.quotations import quotes_a_later_message, reveals_a_later_message
from schemas.fields import is_placeholder
from schemas.identity import fold_of

OPTIONS = 4
"""The number of options that a question offers, if they are drawn and there are enough."""
_BALANCING_ROUNDS = 12
_GROUPS_TRIED = 30
"""How many unfilled groups a text tries to join. The limit keeps the time linear."""

_Pick = tuple[Fact, str]
"""A fact, with the one of its right answers that its question offers."""


@dataclass(frozen=True)
class Item:
    """A fact with the options that its question offers."""

    fact: Fact
    choices: tuple[str, ...]
    answer: int
    previous: frozenset[str]
    """The choices that were right at the speaker's previous turn."""
    borrowed: bool = False
    """Whether its wrong options are texts from other dialogues."""

    @property
    def changed(self) -> bool | None:
        """Whether the answer was not right at the previous turn, or None if that is not known."""
        return None if self.fact.before is None else self.choices[self.answer] not in self.previous


def with_options(facts: Sequence[Fact], random: Random) -> list[Item]:
    """Return an item for each of one kind's facts that has a right and a wrong option, in order."""
    facts = [fact for fact in facts if fact.answers.right]
    if not facts:
        return []
    if facts[0].form == "text":
        items = _from_other_turns(facts, random)
    elif facts[0].form == "some":
        items = _some_options([fact for fact in facts if fact.answers.wrong], random)
    else:
        items = [_named(x, x.answers.right[0], x.answers.wrong) for x in facts if x.answers.wrong]
    placed = {item.fact: item for item in _with_balanced_places(items, random)}
    return [placed[fact] for fact in facts if fact in placed]


def _named(fact: Fact, right: str, wrong: Iterable[str]) -> Item:
    return Item(fact, (right, *wrong), 0, frozenset(fact.before or ()))


def _some_options(facts: Sequence[Fact], random: Random) -> list[Item]:
    """Draw one right and some wrong options of a list, so that each is right as often as chance.

    Otherwise a common label would be right nearly whenever it is offered. After each round of
    drawing, an option that was right too often gets more weight as a wrong one, and less as a
    right one. A label that fits most turns cannot be balanced fully, and the audit shows that.
    """
    weights: dict[str, float] = defaultdict(lambda: 1.0)
    items: list[Item] = []
    for _ in range(_BALANCING_ROUNDS):
        items = []
        for fact in facts:
            right = max(fact.answers.right, key=lambda x: random.expovariate(weights[x]))
            wrong = sorted(fact.answers.wrong, key=lambda x: random.expovariate(weights[x]))
            items.append(_named(fact, right, wrong[: OPTIONS - 1]))
        as_right = Counter(item.choices[0] for item in items)
        as_wrong = Counter(choice for item in items for choice in item.choices[1:])
        for option in weights:
            weights[option] *= (
                ((OPTIONS - 1) * as_right[option] + 1) / (as_wrong[option] + 1)
            ) ** 0.5
    return items


def _from_other_turns(facts: Sequence[Fact], random: Random) -> list[Item]:
    """Put one speaker's turns in groups, whose texts are the options of all the group's questions.

    Each text is then right exactly once among the same options, so any rule that sees only the
    options scores exactly chance. If most turns find no group in their own dialogue, those are
    grouped across dialogues, within a fold so that the audit never learns from a group's answers.
    """
    alike = AlikeTexts(x for fact in facts for x in (*fact.answers.right, *(fact.before or ())))

    def was_right(fact: Fact, text: str) -> bool:
        return any(alike(text, earlier) for earlier in fact.before or ())

    def is_wrong(fact: Fact, text: str) -> bool:
        in_force = any(alike(text, right) for right in fact.answers.right)
        return not in_force and not quotes_a_later_message(text, fact.dialogue, fact.turn)

    def may_be_right(fact: Fact, text: str) -> bool:
        return not (is_placeholder(text) or reveals_a_later_message(text, fact.dialogue, fact.turn))

    picks = []
    for fact in random.sample(facts, len(facts)):
        if texts := [text for text in fact.answers.right if may_be_right(fact, text)]:
            new = [text for text in texts if not was_right(fact, text)]
            picks.append((fact, random.choice(new or texts)))
    groups = _groups(picks, lambda fact: (fact.dialogue.id, fact.speaker), is_wrong)
    grouped = {fact for group in groups for fact, _ in group}
    if len(grouped) < len(picks) / 2:
        rest = [pick for pick in picks if pick[0] not in grouped]
        groups += _groups(rest, lambda fact: (fold_of(fact.dialogue), fact.speaker), is_wrong)
    items = []
    for group in groups:
        choices = tuple(text for _, text in group)
        for answer, (fact, _) in enumerate(group):
            previous = frozenset(text for text in choices if was_right(fact, text))
            items.append(Item(fact, choices, answer, previous, borrowed=fact not in grouped))
    return items


def _groups(
    picks: Iterable[_Pick],
    source: Callable[[Fact], Hashable],
    is_wrong: Callable[[Fact, str], bool],
) -> list[list[_Pick]]:
    """Return groups of two or more picks of one source, whose texts are wrong for each other."""
    groups: list[list[_Pick]] = []
    unfilled: dict[Hashable, list[list[_Pick]]] = defaultdict(list)
    for fact, text in picks:
        candidates = unfilled[source(fact)]
        for group in candidates:
            if all(is_wrong(fact, theirs) and is_wrong(other, text) for other, theirs in group):
                group.append((fact, text))
                break
        else:
            groups.append([(fact, text)])
            candidates.append(groups[-1])
        candidates[:] = [group for group in candidates if len(group) < OPTIONS][-_GROUPS_TRIED:]
    return [group for group in groups if len(group) > 1]


def _with_balanced_places(items: Sequence[Item], random: Random) -> list[Item]:
    """Shuffle each item's choices, so that the answer is in each place equally often."""
    placed = []
    free: dict[int, list[int]] = defaultdict(list)
    for item in random.sample(items, len(items)):
        size = len(item.choices)
        free[size] = free[size] or random.sample(range(size), size)
        place, choices = free[size].pop(), list(item.choices)
        right = choices.pop(item.answer)
        random.shuffle(choices)
        choices.insert(place, right)
        placed.append(replace(item, choices=tuple(choices), answer=place))
    return placed
