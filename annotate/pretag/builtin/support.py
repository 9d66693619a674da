"""The built-in rules for the support scheme."""

from collections import Counter
from collections.abc import Iterator

from annotate.pretag.builtin.emotions import emotions_by_rule
from annotate.pretag.builtin.english import cue, plain
from annotate.pretag.builtin.rulebook import Evidence, Passage, Reading, Rulebook
from schemas.dialogue import Dialogue, Turn, Utterance
from schemas.support import SUPPORT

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
    "feels somewhat supported in dealing with {trouble}, and needs encouragement to carry on": cue(
        "thanks?|feel~ _ better|appreciate|bye|goodbye"
    ),
    "is open to taking a step forward with {trouble}, and needs encouragement to try it": cue(
        "i will (?:try|do|give)|(?:good|great) (?:idea|advice)|makes sense|you are right"
    ),
    "is feeling {feeling} about {trouble}, and is looking for guidance on what to do next": cue(
        "what (?:should|can|do) i|how (?:should|can|do) i|advice|suggestions?|not know (?:what|how)"
    ),
}
_OTHERWISE = "is feeling {feeling} about {trouble}, and needs understanding and reassurance"
_SUGGEST = "offer a practical way forward with {trouble}, so that the seeker feels more able to act"
_INTENTS = {
    "Question": "invite the seeker to say more about {trouble}, to understand their feelings and "
    "needs better",
    "Restatement or Paraphrasing": "say back what the seeker has told of {trouble}, so that they "
    "feel heard and can go on",
    "Reflection of Feelings": "acknowledge the seeker's feelings about {trouble}, so that they "
    "feel understood and supported",
    "Self-disclosure": "share an experience of their own, so that the seeker feels understood and "
    "less alone with {trouble}",
    "Affirmation and Reassurance": "reassure and encourage the seeker, so that they feel supported "
    "and more confident about {trouble}",
    "Providing Suggestions": _SUGGEST,
    "Providing Suggestions or Information": _SUGGEST,
    "Information": "give useful information, so that the seeker sees their options with {trouble}",
    "Others": "keep a warm connection, so that the seeker feels supported in facing {trouble}",
}
_MOVES = {
    "Providing Suggestions": cue("you (?:could|should|might)|try|suggest|recommend|how about"),
    "Question": cue("\\?"),
    "Self-disclosure": cue("i (?:was|had|went|felt|used to|have been)|me too|myself"),
    "Reflection of Feelings": cue("you (?:sound|seem|feel|must)|(?:sounds|seems) like"),
    "Affirmation and Reassurance": cue("sorry|understand|you (?:can|will|are|deserve)|proud"),
}


def _move(reply: Utterance, words: str) -> str:
    """The reply's own strategy, or a guess where it has none that we know."""
    guesses = (name for name, pattern in _MOVES.items() if pattern.search(words))
    return next((name for name in reply.strategy if name in _INTENTS), next(guesses, "Others"))


def _emotion_evidence(turn: Turn, seeker: str, reply: str, earlier: str) -> Evidence:
    signs = [*turn.reply.strategy, f"stage {min(turn.number, 12) // 2}"]
    passages = (Passage(reply, 1.2, 2), Passage(seeker, 0.8, 2), Passage(earlier, 0.5, 1))
    return Evidence(passages, dict.fromkeys(signs, 0.4))


def _read(dialogue: Dialogue) -> Iterator[Reading]:
    troubles: Counter[str] = Counter()
    feeling, seeker, reply = "troubled", "", ""
    for turn in dialogue.turns:
        earlier = f"{seeker} {reply}"
        seeker, reply = plain(turn.opening.text), plain(turn.reply.text)
        troubles.update(name for name, words in _TROUBLES.items() for _ in words.finditer(seeker))
        trouble = troubles.most_common(1)[0][0] if troubles else "their situation"
        feeling = next((name for name, words in _FEELINGS.items() if words.search(seeker)), feeling)
        if turn.number < SUPPORT.first_turn:
            continue
        stage = next((text for text, words in _STAGES.items() if words.search(seeker)), _OTHERWISE)
        belief = stage.format(trouble=trouble, feeling=feeling)
        intent = _INTENTS[_move(turn.reply, reply)].format(trouble=trouble)
        values = {
            "belief": f"The supporter believes the seeker {belief}.",
            "emotion": emotions_by_rule(turn.reply.text),
            "intent": f"The supporter intends to {intent}.",
        }
        evidence = _emotion_evidence(turn, seeker, reply, earlier)
        yield Reading(turn.number, values, {"emotion": evidence})


RULEBOOK = Rulebook(
    read=_read,
    caveats={
        "belief": "This field is weak: it is a template, so expect to rewrite it.",
        "emotion": "Only feelings put into words are scored, so it is weak until labels are "
        "accepted.",
        "intent": "This field is weak: it is a template, so expect to rewrite it.",
    },
)
