"""The built-in rules for the support scheme."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from annotate.pretag.builtin.emotions import emotions_as_released, emotions_by_rule
from annotate.pretag.builtin.english import cue, plain
from annotate.pretag.builtin.rulebook import Clues, Passage, Reading, Rulebook
from guidelines.builtin import SUPPORT
from schemas.dialogue import Dialogue, Turn, Utterance

_TROUBLES = {
    "their work": cue("jobs?|boss|work|fired|laid off|unemploy~|co ?workers?|career|manager"),
    "their relationship": cue(
        "(?:boy|girl)friend|partner|husband|wife|broke up|break ?up|divorce~|ex|cheat~|marriage"
    ),
    "their studies": cue("school|exams?|class(?:es)?|college|universit~|grades?|stud(?:y|ies)~"),
    "their friendships": cue("friends?|friendships?|roommates?|flatmates?"),
    "their family": cue("family|mother|mom|mum|father|dad|parents?|sister|brother|son|daughter"),
    "money": cue("money|bills?|rent|debts?|afford|financ~|income"),
    "their health": cue("health|ill|illness|sick|pain|doctors?|hospital|diagnos~|sleep~|drinking"),
    "a loss": cue("died|death|passed away|funeral|grie[fv]~"),
    "the pandemic": cue("covid~|pandemic|lockdown|quarantine~|virus"),
}
_FEELINGS = {
    "anxious": cue("anxi~|worr~|nervous|scared|afraid|fear~|panic~|terrified"),
    "low": cue("sad~|depress~|feel~ _ (?:down|low)|cry~|hopeless|miserable|unhappy"),
    "overwhelmed": cue("stress~|overwhelm~|pressure|exhaust~|too much|burn~ out"),
    "frustrated": cue("angry|anger|mad|furious|frustrat~|annoy~|unfair"),
    "lonely": cue("lonely|alone|isolat~|no one|nobody|left out"),
    "hurt": cue("hurt~|betray~|heartbroken|upset|devastated"),
    "ashamed": cue("ashamed|shame|guilt~|embarrass~|my fault"),
}
_STAGES = {
    "feels supported and is open to a way forward with {trouble}, but may need reassurance": cue(
        "thanks?|feel~ _ better|appreciate|bye|goodbye"
    ),
    "feels ready to take a step with {trouble}, and is open to support in their efforts": cue(
        "i will (?:try|do|give)|(?:good|great) (?:idea|advice)|makes sense|you are right"
    ),
    "feels {feeling} about {trouble}, and is seeking guidance on a way to cope": cue(
        "what (?:should|can|do) i|how (?:should|can|do) i|advice|suggestions?|not know (?:what|how)"
    ),
}
_OTHERWISE = "feels {feeling} about {trouble}, and is in need of emotional support to cope"
_SUGGEST = (
    "encourage the seeker's sense of what is possible in {trouble}, and provide a practical "
    "idea to help, while fostering their emotional balance"
)
_INTENTS = {
    "Question": "encourage the seeker's account of their feelings about {trouble}, fostering a "
    "sense of what emotional support is needed and how to provide it",
    "Restatement or Paraphrasing": "validate the seeker's feelings about {trouble} by a summary "
    "of what is said, and to help and encourage them in their emotional situation",
    "Reflection of Feelings": "acknowledge and validate the seeker's feelings about {trouble}, "
    "and to provide a sense of emotional support, so their pain is understood",
    "Self-disclosure": "empathize with and validate the seeker's feelings about {trouble} by "
    "sharing a personal experience, so their sense of emotional connection is stronger",
    "Affirmation and Reassurance": "validate the seeker's feelings and encourage them in "
    "{trouble}, and to provide reassurance, which is a source of emotional support",
    "Providing Suggestions": _SUGGEST,
    "Providing Suggestions or Information": _SUGGEST,
    "Information": _SUGGEST.replace("a practical idea", "a useful fact"),
    "Others": "acknowledge the seeker's words and provide a sense of emotional support with "
    "{trouble}, so their conversation is positive",
}
_MOVES = {
    "Providing Suggestions": cue("you (?:could|should|might)|try|suggest|recommend|how about"),
    "Question": cue("\\?"),
    "Self-disclosure": cue("i (?:was|had|went|felt|used to|have been)|me too|myself"),
    "Reflection of Feelings": cue("you (?:sound|seem|feel|must)|(?:sounds|seems) like"),
    "Affirmation and Reassurance": cue("sorry|understand|you (?:can|will|are|deserve)|proud"),
}


def _move(reply: Utterance, words: str) -> str:
    """Return the supporter's strategy: the one recorded with the reply, or else a guess from its
    words.
    """
    guesses = (name for name, pattern in _MOVES.items() if pattern.search(words))
    return next((name for name in reply.strategy if name in _INTENTS), next(guesses, "Others"))


def _emotion_clues(turn: Turn, seeker: str, reply: str, earlier: str) -> Clues:
    signs = [*turn.reply.strategy, f"stage {min(turn.number, 12) // 2}"]
    passages = (Passage(reply, 1.2, 2), Passage(seeker, 0.8, 2), Passage(earlier, 0.5, 1))
    return Clues(passages, dict.fromkeys(signs, 0.4))


def _read(dialogue: Dialogue, *, released: bool = False) -> Iterator[Reading]:
    troubles: Counter[str] = Counter()
    feeling, seeker, reply = "troubled", "", ""
    for turn in dialogue.turns:
        earlier = f"{seeker} {reply}"
        seeker, reply = plain(turn.opening.text), plain(turn.reply.text)
        troubles.update(name for name, words in _TROUBLES.items() for _ in words.finditer(seeker))
        trouble = troubles.most_common(1)[0][0] if troubles else "their situation"
        feeling = next((name for name, words in _FEELINGS.items() if words.search(seeker)), feeling)
        stage = next((text for text, words in _STAGES.items() if words.search(seeker)), _OTHERWISE)
        belief = stage.format(trouble=trouble, feeling=feeling)
        move = _move(turn.reply, reply)
        intent = _INTENTS[move].format(trouble=trouble)
        values = {
            "belief": f"The supporter believes the seeker {belief}.",
            "emotion": (
                emotions_as_released(turn.reply.text, move)
                if released
                else emotions_by_rule(turn.reply.text)
            ),
            "intent": f"The supporter intends to {intent}.",
        }
        clues = _emotion_clues(turn, seeker, reply, earlier)
        yield Reading(turn.number, values, {"emotion": clues})


RULEBOOK = Rulebook(
    scheme=SUPPORT,
    read=_read,
    caveats={
        "belief": "This field is weak: it is a template, so expect to rewrite it.",
        "emotion": "Only feelings put into words are scored, so it is weak until labels are "
        "accepted.",
        "intent": "This field is weak: it is a template, so expect to rewrite it.",
    },
)
RELEASED_RULEBOOK = Rulebook(
    scheme=SUPPORT,
    read=partial(_read, released=True),
    caveats={**RULEBOOK.caveats, "emotion": "It gives the tutorial's starting scores."},
)
