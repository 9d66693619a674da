"""The built-in rules for the persuasion scheme."""

from collections.abc import Iterator

from annotate.pretag.builtin.concerns import belief_change
from annotate.pretag.builtin.english import plain
from annotate.pretag.builtin.rulebook import Reading, Rulebook
from annotate.pretag.builtin.stance import read_reply
from annotate.pretag.builtin.strategies import strategies_by_rule
from schemas.beliefs import BeliefState, advance
from schemas.dialogue import Dialogue
from schemas.persuasion import PERSUASION, desire_by_rule


def _read(dialogue: Dialogue) -> Iterator[Reading]:
    state = BeliefState()
    for turn in PERSUASION.turns(dialogue):
        reply = read_reply(turn.reply.text)
        change = belief_change(state, turn.number, plain(turn.opening.text), reply).value()
        state = advance(state, turn.number, change)
        strategy = strategies_by_rule(turn.opening.text, turn.number)
        values = {"strategy": strategy, "beliefs": change, "desire": desire_by_rule(state) or 0}
        yield Reading(turn.number, values)


RULEBOOK = Rulebook(
    read=_read,
    caveats={
        "strategy": "They look for cue phrases, and are weak.",
        "beliefs": "They quote the persuadee's clauses and often misjudge whether a concern is "
        "resolved, so this field is weak.",
        "desire": "They count the drafted beliefs, so a missed concern makes it wrong.",
    },
)
