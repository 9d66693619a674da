"""Matching concerns by their subjects, and the belief rules of the rulebook `persuasion-1`."""

from collections.abc import Sequence
from functools import lru_cache

from annotate.pretag.builtin.english import cue, plain, statement, topic
from annotate.pretag.builtin.stance import PERSISTENCE, Clause
from schemas.beliefs import Belief, BeliefChange, BeliefState, change_from

MOST_BELIEFS = 4
"""The most concerns, and the most positive beliefs, that the rules take from one reply."""
MOST_WORDS = 40
"""The most words of a drafted belief. A longer clause is shortened."""
MOST_OPEN = 20
"""The most concerns that the rules keep open at once in a dialogue.

More could not be reviewed, and every turn compares its clauses with all that are open.
"""
# A concern and its answer seldom share a word ("expensive", "free"), but they share a theme.
_THEMES = {
    "money": cue(
        "cost~|pric~|expens~|afford~|money|cash|budget~|cheap~|free|fees?|pay~|paid|fortune|dear",
        "discount~|dollars?|pounds?|euros?|financ~|salary|spend~|loan|rent|bills?|funds?|grant",
    ),
    "time": cue(
        "time|busy|schedul~|hours?|minutes?|deadlines?|swamped|quick~|flexib~|weekends?|evenings?",
        "commitments?|workload|behind",
    ),
    "safety": cue("safe~|unsafe|danger~|risk~|injur~|hurt|accident~|secur~|priva~|protect~|insur~"),
    "skill": cue(
        "beginner~|experience|skill~|good (?:at|enough)|hopeless|learn~|teach~|complicated|easy",
        "simple|difficult|train~|lessons?|show you",
    ),
    "people": cue(
        "embarrass~|ridiculous|silly|awkward|shy|strangers?|judg~|watching|laugh~|friendly|crowd~"
    ),
    "travel": cue("far|distance|miles?|driv~|bus|transport~|commut~|lift|ride|parking|travel~"),
}


def belief_change(
    before: BeliefState, turn: int, answer: str, reply: Sequence[Clause]
) -> BeliefChange:
    """Return the positive beliefs, new concerns and resolved concerns in the persuadee's reply.

    `answer` is what the persuader has just said, normalised by `plain`.
    """
    worries = [clause for clause in reply if clause.kind == "concern"]
    # "No thanks" beside a reason is no second concern, and no answer could resolve it.
    worries = ([clause for clause in worries if topic(clause.words)] or worries)[:MOST_BELIEFS]
    repeats = [repeated(clause, before.concerns) for clause in worries]
    new = [clause for clause, concern in zip(worries, repeats, strict=True) if concern is None]
    del new[max(MOST_OPEN - len(before.concerns), 0) :]
    positive = [clause for clause in reply if clause.positive][:MOST_BELIEFS]
    closed = _resolved(before.concerns, turn, answer, positive)
    return change_from(
        before,
        turn,
        positive=(statement(clause.text, MOST_WORDS) for clause in positive),
        raised=(statement(clause.text, MOST_WORDS) for clause in new),
        resolved=(concern.id for concern in closed if concern.id and concern not in repeats),
    )


def subjects_in(words: str) -> set[str]:
    """Return the word stems and themes, such as `#money`, of text that `plain` has normalised."""
    return topic(words) | {f"#{name}" for name, theme in _THEMES.items() if theme.search(words)}


@lru_cache(maxsize=4096)
def subjects_of(concern: str) -> frozenset[str]:
    """Return the word stems and themes, such as `#money`, of a concern's text."""
    return frozenset(subjects_in(plain(concern)))


def closest(subjects: set[str], concerns: Sequence[Belief]) -> Belief | None:
    """Return the concern that shares the most subjects with these, or None if none shares any.

    The latest concern wins a tie.
    """
    best = max(reversed(concerns), key=lambda c: len(subjects & subjects_of(c.text)), default=None)
    return best if best and subjects & subjects_of(best.text) else None


def repeated(clause: Clause, concerns: Sequence[Belief]) -> Belief | None:
    """Return the open concern that a clause says again, or None if the clause raises a new one."""
    subjects = subjects_in(clause.words)
    if nearest := closest(subjects, concerns):
        return nearest
    if concerns and (PERSISTENCE.search(clause.words) or not subjects):
        return concerns[-1]
    return None


def _resolved(
    concerns: Sequence[Belief], turn: int, answer: str, positive: Sequence[Clause]
) -> list[Belief]:
    """Return the open concerns that a reply resolves.

    A commitment resolves all. Otherwise the reply withdraws a concern, or welcomes the answer to
    it.
    """
    if not concerns or not positive:
        return []
    if any(clause.kind == "commitment" for clause in positive):
        return list(concerns)
    answered = closest(subjects_in(answer), concerns)
    closed = []
    for clause in positive:
        named = closest(subjects_in(clause.words), concerns)
        if clause.kind == "relief":
            closed.append(named or answered or concerns[-1])
        elif answered and (named == answered or answered.since_turn == turn - 1):
            closed.append(answered)
    return closed
