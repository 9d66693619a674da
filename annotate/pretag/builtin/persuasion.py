"""The built-in rules for the persuasion scheme, and what its fitted models see."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import log1p

from annotate.pretag.builtin import concerns, mitigation
from annotate.pretag.builtin.english import plain, sentences
from annotate.pretag.builtin.rulebook import Clues, Passage, Reading, Rulebook
from annotate.pretag.builtin.stance import CONDITION, Clause, read_reply
from annotate.pretag.builtin.strategies import CUES, strategies_as_labelled, strategies_by_rule
from guidelines.builtin import PERSUASION
from schemas.beliefs import BeliefChange, BeliefState, advance
from schemas.dialogue import Dialogue
from schemas.persuasion import desire_by_rule

Changes = Callable[[BeliefState, int, str, Sequence[Clause]], BeliefChange]
Strategies = Callable[[Sequence[str], int], list[str]]


def _read(dialogue: Dialogue, changes: Changes, strategies: Strategies) -> Iterator[Reading]:
    state = BeliefState()
    earlier: list[Clause] = []
    for turn in dialogue.turns:
        number, before = turn.number, state
        opening = [plain(sentence) for sentence in sentences(turn.opening.text)]
        answer, reply = " ".join(opening), read_reply(turn.reply.text, number)
        change = changes(before, number, answer, reply).value()
        state = advance(before, number, change)
        strategy = strategies(opening, number)
        yield Reading(
            number,
            {"strategy": strategy, "beliefs": change, "desire": desire_by_rule(state) or 0},
            {
                "strategy": _strategy_clues(number, opening, strategy),
                "desire": _desire_clues(number, answer, reply, earlier, before, state),
            },
        )
        earlier = reply


def _strategy_clues(turn: int, opening: Sequence[str], by_rule: Sequence[str]) -> Clues:
    words = " ".join(opening)
    # How a sentence starts says most about its strategy, and least about the topic.
    starts = " ^ ".join(" ".join(sentence.split()[:4]) for sentence in opening)
    signs = [
        *by_rule,
        *(f"cue of {name}" for name, pattern in CUES.items() if pattern.search(words)),
        f"{min(len(opening), 4)} sentences",
        f"asks {'?' in words}",
    ]
    return Clues(
        (Passage(words), Passage(starts, 0.6), *_ends(opening)),
        dict.fromkeys(signs, 0.25) | {f"turn {min(turn, 5)}": 0.5, "length": _length(words)},
    )


def _desire_clues(
    turn: int,
    answer: str,
    reply: Sequence[Clause],
    earlier: Sequence[Clause],
    before: BeliefState,
    after: BeliefState,
) -> Clues:
    parts, kinds = [clause.words for clause in reply], [clause.kind for clause in reply]
    words = " ".join(parts)
    signs = [
        *kinds,
        f"starts {kinds[:1]}",
        f"ends {kinds[-1:]}",
        f"alone {any(clause.positive for clause in reply) - ('concern' in kinds)}",
        f"rule {desire_by_rule(after)}",
        f"rule before {desire_by_rule(before)}",
        f"hedged {bool(CONDITION.search(words))}",
    ]
    # The same words mean less at the start of a dialogue than after some give and take.
    signs += [f"{sign} at stage {min(turn, 4)}" for sign in signs]
    last_reply = " ".join(clause.words for clause in earlier)
    return Clues(
        (Passage(words), *_ends(parts), Passage(last_reply, 0.4), Passage(answer, 0.4)),
        dict.fromkeys(signs, 0.25) | {f"turn {min(turn, 5)}": 1.0, "length": _length(words)},
    )


def _ends(parts: Sequence[str]) -> tuple[Passage, Passage]:
    return Passage("".join(parts[:1]), 0.5), Passage("".join(parts[-1:]), 0.5)


def _length(words: str) -> float:
    return 0.3 * (min(log1p(words.count(" ")), 5) - 3)


RULEBOOK = Rulebook(
    scheme=PERSUASION,
    read=partial(_read, changes=mitigation.belief_change, strategies=strategies_as_labelled),
    caveats={
        "strategy": "Cue phrases are a weak guide until labels are accepted.",
        "beliefs": "This field is weak: it quotes the persuadee's clauses, and often misjudges "
        "whether a concern is resolved.",
        "desire": "It counts the drafted beliefs, and is weak until labels are accepted.",
    },
)
RULEBOOK_1 = replace(
    RULEBOOK, read=partial(_read, changes=concerns.belief_change, strategies=strategies_by_rule)
)
