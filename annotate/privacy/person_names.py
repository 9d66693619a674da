"""Finding people's names in what was typed about them, such as the name of a file or a round."""

import re
import unicodedata
from collections.abc import Mapping


class NameMasker:
    """A replacer of given people's names in a text, which ignores letter case and accents.

    It also replaces a part of a name or of an e-mail address, such as a first name alone.
    """

    def __init__(self, stand_ins: Mapping[str, str]) -> None:
        self._words: dict[str, str] = {}
        for name, stand_in in stand_ins.items():
            whole = _unaccented(unicodedata.normalize("NFC", name))
            without_domain = whole.partition("@")[0]
            for word in (whole, without_domain, *re.findall(r"[^\W\d_]{3,}", without_domain)):
                if len(word) > 1 and not word.isdigit() and word.casefold() != "annotator":
                    self._words[word.casefold()] = stand_in
        words = "|".join(map(re.escape, sorted(self._words, key=len, reverse=True))) or "(?!)"
        # A word also ends where a capital or a number begins, as in LabelsAnna2.
        seam = r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)"
        self._names = re.compile(rf"(?:(?<![^\W_])|{seam})(?i:{words})(?:(?![^\W_])|{seam})")

    def mask(self, text: str) -> str:
        masked = unicodedata.normalize("NFC", text)
        found = list(self._names.finditer(_unaccented(masked)))
        for name in reversed(found):
            stand_in = self._words.get(name[0].casefold(), "annotator")
            masked = masked[: name.start()] + stand_in + masked[name.end() :]
        return masked if found else text

    def finds(self, text: str) -> bool:
        return self.mask(text) != text


def _unaccented(text: str) -> str:
    """Return a text without its accents, with every character still in its position."""
    parts = ((char, unicodedata.normalize("NFD", char)) for char in text)
    return "".join(split[0] if unicodedata.combining(split[-1]) else char for char, split in parts)
