"""The wording of a reasoner's answers as the full sentences that a generator is given."""

from collections.abc import Mapping

from annotate.output.phrases import listed
from schemas.dialogue import Values
from schemas.support import BASIC, MIXED

_STRENGTHS = {1: "slight", 2: "clear", 3: "strong"}
_NOUNS = {"sentimental": "sentimentality", "gratitude": "caring"}
_LEADS = {
    "cause": "What lies behind the seeker's last message",
    "subsequent_event": "What may happen next",
    "reaction": "How the seeker feels",
    "intention": "What the supporter aims at",
    "prerequisite": "What had to be so before the seeker's last message",
    "motivation": "What moves the seeker to say it",
    "listener_reaction": "How the supporter may feel on hearing it",
}


def emotion_sentence(scores: Mapping[str, int | None]) -> str:
    """Describe emotion scores in one sentence about what the supporter feels.

    It names the mixed emotions above 0, weakest first, or the basic ones if there are none.
    """
    felt = [name for name in MIXED if scores.get(name)] or [n for n in BASIC if scores.get(n)]
    groups = []
    for level, strength in _STRENGTHS.items():
        nouns = [_NOUNS.get(name, name) for name in felt if scores[name] == level]
        if nouns:
            groups.append(f"{strength} {listed(nouns)}")
    return (
        f"Hearing the seeker, the supporter feels {'; '.join(groups) or 'no particular emotion'}."
    )


def as_sentences(known: Values) -> list[str]:
    """Turn a reasoner's answers for one turn into the sentences that a generator is given.

    Belief and Intent are kept as they are, and other answers get an opening that says what they
    are.
    """
    sentences = []
    for kind, value in known.items():
        if isinstance(value, Mapping):
            sentences.append(emotion_sentence(value))
        elif kind in _LEADS:
            sentences.append(f"{_LEADS[kind]}: {value}")
        else:
            sentences.append(value)
    return sentences
