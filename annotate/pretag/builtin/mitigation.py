"""The belief rules of the rulebook `persuasion`: which concerns a reply raises and resolves.

Interest still holds at later turns, a question is a doubt, and a concern ends once the persuader
has addressed it and the reply moves on.
"""

from collections.abc import Sequence, Set

from annotate.pretag.builtin.concerns import (
    MOST_BELIEFS,
    MOST_OPEN,
    MOST_WORDS,
    closest,
    subjects_in,
    subjects_of,
)
from annotate.pretag.builtin.english import cue, statement, topic
from annotate.pretag.builtin.stance import DENIAL, PERSISTENCE, Clause
from schemas.beliefs import Belief, BeliefChange, BeliefState, change_from

_TENTATIVE = cue(
    "(?:could|can|might|will|would|should|willing to) % "
    "(?:try|give (?:it|this|that|them)(?! _ thought))",
    "let us see|(?:send|give) (?:me|us) the|^(?:yes|all right|alright|okay|ok|fine) then",
    "worth (?:a (?:try|shot|go|look)|trying|exploring)|not hurt to|no harm in",
)
_CONDITION = cue("only if|if|as long as|provided|unless")
_UNDECIDED = cue(
    "think (?:about|it over)|consider (?:it|that|this)|some thought|sleep on it|get back to you",
    "we will see|let you know|keep (?:it|that) in mind|not _ (?:convinced|sold)|if you say so",
    "need (?:some |more )?time|^i do not know$|^i am not sure$|^maybe$",
)
_INTEREST = cue("^(?:hmm |oh |well )?(?:really|wow|i see)|tell me more|see your point|i guess")
_ANOTHER = cue("^(?:and|also|plus|besides)")
_TURNING = cue("but|though|however|\\?")
_CHALLENGE = cue("^but|^what if|really")


def agrees(reply: Sequence[Clause]) -> bool:
    """Return whether the reply agrees to the proposal, even tentatively, with no condition."""
    return any(
        (clause.kind == "commitment" or _TENTATIVE.search(clause.words))
        and not (_CONDITION.search(clause.words) or clause.words.endswith("?"))
        for clause in reply
    )


def holds_back(reply: Sequence[Clause]) -> bool:
    """Return whether the reply says that the persuadee is still undecided or unconvinced."""
    return any(_UNDECIDED.search(clause.words) for clause in reply)


def said_again(reply: Sequence[Clause], concerns: Sequence[Belief]) -> dict[Clause, Belief | None]:
    """Return each doubt in the reply with the open concern that it repeats, or None if it is
    new.
    """
    doubts = [clause for clause in reply if clause.kind in ("concern", "question")]
    # "No thanks" beside a reason is no second concern, and no answer could resolve it.
    doubts = ([clause for clause in doubts if topic(clause.words)] or doubts)[:MOST_BELIEFS]
    found = {}
    for clause in doubts:
        subjects = subjects_in(clause.words)
        found[clause] = closest(subjects, concerns)
        if concerns and not found[clause] and (PERSISTENCE.search(clause.words) or not subjects):
            found[clause] = concerns[-1]
    return found


def resolves(concern: Belief, turn: int, answer: str, reply: Sequence[Clause]) -> bool:
    """Return whether this turn resolves an open concern.

    `answer` is what the persuader has just said, normalised by `plain`.
    """
    if agrees(reply):
        return True
    if holds_back(reply) or concern in said_again(reply, [concern]).values():
        return False
    own, said = subjects_of(concern.text), subjects_in(answer)
    if all(_presses(clause, own) for clause in reply):
        return False
    welcomed = [subjects_in(clause.words) for clause in reply if clause.kind == "relief"]
    if own & said.union(*welcomed):
        return True
    # An answer need not repeat the concern's words, but one on another theme does not address it.
    if _apart(own, said.union(*welcomed)):
        return False
    if welcomed or concern.since_turn < turn - 1:
        return bool(welcomed)
    # Mere praise or politeness does not show that the persuadee has dropped the concern.
    return any(clause.kind not in ("approval", "courtesy") for clause in reply)


def _presses(clause: Clause, subjects: Set[str]) -> bool:
    """Return whether a clause keeps to a concern: it concedes nothing and raises no other theme."""
    return (
        clause.kind in ("concern", "neutral", "courtesy")
        and not _TURNING.search(clause.words)
        and not _apart(subjects, subjects_in(clause.words))
    )


def _apart(first: Set[str], second: Set[str]) -> bool:
    """Return whether two sets of subjects each have a theme, such as money, and share none."""
    return bool(_themes(first) and _themes(second)) and not _themes(first & second)


def _themes(subjects: Set[str]) -> set[str]:
    return {subject for subject in subjects if subject.startswith("#")}


def belief_change(
    before: BeliefState, turn: int, answer: str, reply: Sequence[Clause]
) -> BeliefChange:
    """Return the positive beliefs, new concerns and resolved concerns in the persuadee's reply."""
    agreed = agrees(reply)
    doubts = {} if agreed else said_again(reply, before.concerns)
    closed = [c for c in before.concerns if resolves(c, turn, answer, reply)]
    still_open = len(before.concerns) - len(closed)
    new = [clause for clause, concern in doubts.items() if concern is None or concern in closed]
    # A question that follows a doubt mostly asks about that same doubt.
    new = [clause for clause in new if clause.kind == "concern"] or new[:1]
    new = _joined(new)
    if not (agreed or new or still_open):
        new = [clause for clause in reply if _UNDECIDED.search(clause.words)][:1]
    # In the first turn, a question beside an objection is part of it, and shows no interest.
    curious = turn > 1 or all(clause.kind != "concern" for clause in reply)
    positive = [clause for clause in reply if _shows_interest(clause, curious)][:MOST_BELIEFS]
    held = [belief.text for belief in before.positive]
    return change_from(
        before,
        turn,
        positive=[statement(clause.text, MOST_WORDS) for clause in positive] or held,
        raised=(statement(c.text, MOST_WORDS) for c in new[: max(MOST_OPEN - still_open, 0)]),
        resolved=(concern.id for concern in closed if concern.id),
    )


def _joined(doubts: Sequence[Clause]) -> list[Clause]:
    """Merge consecutive clauses that voice one doubt, and return the separate doubts.

    A clause starts another doubt if it opens with a word such as "and", or has another theme.
    """
    joined = list(doubts[:1])
    for clause in doubts[1:]:
        last = joined[-1]
        other_theme = _apart(subjects_in(last.words), subjects_in(clause.words))
        if _ANOTHER.search(clause.words) or other_theme:
            joined.append(clause)
        else:
            text = " ".join(statement(one.text, MOST_WORDS) for one in (last, clause))
            joined[-1] = Clause(text, f"{last.words} {clause.words}", last.kind)
    return joined


def _shows_interest(clause: Clause, curious: bool) -> bool:
    words = clause.words
    if clause.positive or (_TENTATIVE.search(words) and not words.endswith("?")):
        return True
    if clause.kind == "question" and curious and not _CHALLENGE.search(words):
        return True
    return bool(_INTEREST.search(words)) and not DENIAL.search(words)
