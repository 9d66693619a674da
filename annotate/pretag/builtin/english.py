"""Splitting English into words, sentences and clauses, matching cue phrases, and detecting
English.
"""

import re

from schemas.dialogue import Dialogue

# In Thai, Lao, Burmese, Khmer, Japanese and Chinese no space parts words, so a letter is one.
UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"  # With India's vowel signs.
_WORD = re.compile(rf"[{UNSPACED}]|{_LETTER}+(?:'\w+)?|[?!]")
_IN_FULL = {
    "can't": "can not",
    "cannot": "can not",
    "won't": "will not",
    "shan't": "shall not",
    "let's": "let us",
    **{f"{w}'s": f"{w} is" for w in ("it", "that", "there", "here", "what", "who", "he", "she")},
    # As people type in a chat.
    **{f"{w}nt": f"{w} not" for w in ("do", "does", "did", "is", "would", "could", "have")},
    "cant": "can not",
    "im": "i am",
    "ive": "i have",
    "thats": "that is",
}
_ENDINGS = {
    "n't": " not",
    "'m": " am",
    "'re": " are",
    "'ve": " have",
    "'ll": " will",
    "'d": " would",
}
_GAP = r"(?:(?!not |never )\w{1,20} )"
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bMrs\.) |\n")
_CLAUSE_END = re.compile(
    r"; |,? (?=(?:but|although|however|whereas)\b)|, (?=(?:and|yet|though) \w+.{8})", re.IGNORECASE
)
_LINK = re.compile(
    r"(?:(?:but|and|yet|although|though|however|well|oh|hm+|so|plus|also|besides)\b[, ]*)+",
    re.IGNORECASE,
)
_FUNCTION_WORDS = re.compile(
    "about|all|also|and|any|are|been|being|bit|but|can|could|did|does|even|feel|for|from|get|going"
    "|had|has|have|her|him|his|how|into|its|just|know|like|little|may|maybe|might|more|much|not|now"
    "|one|our|out|really|she|should|some|something|sounds?|still|sure|than|that|the|their|them|then"
    "|there|they|things?|think|this|though|too|very|want|was|were|what|when|who|will|with|would"
    "|you|your|worried|concerned|thanks?|sorry|convinced"
)


def plain(text: str) -> str:
    """Return `text` as lower-case words, with contractions spelled out and only ? and ! kept."""
    found = _WORD.findall(text.lower().replace("’", "'").replace("\uff1f", "?"))
    words = " ".join([_IN_FULL.get(word, word) for word in found]) + " "
    for ending, word in _ENDINGS.items():
        words = words.replace(f"{ending} ", f"{word} ")
    return words.replace("'", " ").strip()


def sentences(text: str) -> list[str]:
    lines = "\n".join(" ".join(line.split()) for line in text.splitlines())
    return [part for part in _SENTENCE_END.split(lines) if any(map(str.isalnum, part))]


def clauses(text: str) -> list[str]:
    """Split `text` into sentences, and those again where a word such as "but" starts a new idea."""
    parts = (part for sentence in sentences(text) for part in _CLAUSE_END.split(sentence))
    return [part for part in parts if any(map(str.isalnum, part))]


def cue(*phrases: str) -> re.Pattern[str]:
    """Compile a regular expression that finds any of these phrases, as whole words, in `plain`
    text.

    In a phrase, `~` ends a word in any way, `%` stands for at most one word and `_` for at most
    three. Neither gap passes over "not" or "never". All are bounded, so a search takes linear time.
    """
    body = "|".join(phrases).replace("~", r"\w{0,8}")
    body = body.replace("% ", f"{_GAP}?").replace("_ ", f"{_GAP}{{0,3}}")
    return re.compile(rf"(?<![^ ])(?:{body})(?![^ ])")


def topic(words: str) -> set[str]:
    """Return rough stems of the content words in text that `plain` has normalised."""
    content = (w for w in words.split() if len(w) > 2 and not _FUNCTION_WORDS.fullmatch(w))
    return {word.removesuffix("ing").removesuffix("s")[:6] for word in content}


def _shorten(text: str, limit: int) -> str:
    words = text.split()
    return " ".join(words[:limit]) + ("…" if len(words) > limit else "")


def statement(clause: str, limit: int) -> str:
    """Return a clause as a sentence of at most `limit` words, without a leading word such as
    "but".
    """
    link = _LINK.match(clause)
    rest = clause[link.end() if link else 0 :]
    text = _shorten((rest if any(map(str.isalnum, rest)) else clause).strip(" ,."), limit)
    return text[0].upper() + text[1:] + ("" if text[-1] in ".!?…" else ".")


_ENGLISH = frozenset(
    "the and you your that this it not have are with for of to but what how about can could "  # noqa: SIM905
    "would should they we my be been just like know think really there very too yes thanks thank "
    "from at if or some more when why good hello hi sure okay please he she did does has".split()
)
# Frequent words of Spanish, French, German, Italian, Portuguese and Dutch that English lacks.
_OTHER = frozenset(
    "que el los las una por para pero muy es lo mi gracias hola estoy tengo puedo como del "  # noqa: SIM905
    "je tu vous nous le les une est et pas mais pour avec merci bonjour ne du des oui suis "
    "ich und nicht das ist der sie wir aber ein eine zu mit danke hallo habe sehr nein mir "
    "che non sono di il molto grazie ciao anche perche uma eu com mas muito obrigado isso "
    "ik het een niet maar dat jij voor heb zijn de la en un se te".split()
)
_ENOUGH_WORDS = 20
_LEAST_SHARE = 0.06
"""The least share of a dialogue's words that must be common English ones for it to be English.

In real English talk the share is about a third.
"""
_WORDS_READ = 4000


def is_english(dialogue: Dialogue) -> bool:
    """Return whether a dialogue seems to be in English. One too short to tell counts as English."""
    text = " ".join(utterance.text for utterance in dialogue.utterances)[: 6 * _WORDS_READ]
    words = [word for word in plain(text).split() if not word.isdigit() and word not in "?!"]
    english = sum(word in _ENGLISH for word in words)
    other = sum(word in _OTHER or not word.isascii() for word in words)
    unlike = len(set(words)) >= _ENOUGH_WORDS and english < _LEAST_SHARE * len(words)
    return other <= english and not unlike
