"""Finding personal details in text, offline: telephone numbers, e-mail addresses and the like."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from schemas.dialogue import Dialogue
from schemas.errors import InputError
from schemas.hashing import digest

if TYPE_CHECKING:
    from phonenumbers import PhoneNumberMatch

REGIONS = ("US", "GB")
"""The countries whose local telephone numbers are looked for by default."""
STOPPING_KINDS = frozenset(
    {"telephone number", "e-mail address", "card number", "bank account", "social security number"}
)
"""The kinds of personal detail that stop an export or a remote model's run.

Other kinds are only reported.
"""

_CLUE = re.compile(r"@|://|www\.|\d(?:\D{0,3}\d){3}", re.IGNORECASE)
"""A quick pattern that every personal detail matches, used to skip texts that can hold none."""
_ADDRESS = re.compile(r"(?<![\w.+'-])[\w.+'-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}\b")
_LINK = re.compile(r"\b(?:https?://|www\.)[^\s<>\"]{1,2000}[\w/]", re.IGNORECASE)
_HANDLE = re.compile(r"(?<![\w@.])@[A-Za-z]\w{2,29}\b(?![.@]\w)")
_IP = re.compile(r"(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?!\w|\.\d)")
_CARD = re.compile(r"(?<![\w-])[2-6]\d{3}(?:[ -]?\d){9,15}(?![\w-])")
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b")
_SSN = re.compile(r"(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])")
_DIALLED = re.compile(r"\(?[+0].*|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}")
"""No sum is written so: with a plus or a zero in front, or in North America's three groups."""
_CALL_BEFORE = re.compile(
    r"\b(?:call|(?:tele|cell)?phone|tel|mobile|cell|dial|fax|whatsapp|(?:text|ring|reach) me|"
    r"my number)\b\D{0,20}$",
    re.IGNORECASE,
)
_MONEY_BEFORE = re.compile(r"(?:[$€£¥₹]|\b(?:USD|EUR|GBP)) ?$")
_MONEY_AFTER = re.compile(r" ?(?:[$€£¥₹%]|(?:dollars|euros|pounds|USD|EUR|GBP)\b)")


@dataclass(frozen=True)
class Detail:
    kind: str
    text: str
    """The personal detail exactly as it is written in the text."""
    same: str
    """The detail in a standard form that all its spellings share, so that they get one stand-in."""

    @property
    def mark(self) -> str:
        """A hash of the detail, under which the workspace stores the lead's choice to keep it."""
        return digest([self.kind, self.same], 24)


def may_hold_details(text: str) -> bool:
    """Tell quickly whether a text might hold a personal detail. False means that it holds none."""
    return bool(_CLUE.search(text))


def details_in(text: str, regions: Iterable[str] = REGIONS) -> list[Detail]:
    """Return the telephone numbers, e-mail addresses and other personal details in a text, in
    order.

    People's names are not among them: `annotate redact --names` finds those.
    """
    if not may_hold_details(text):
        return []
    taken = bytearray(len(text))
    found: dict[int, Detail] = {}
    for kind, start, end, same in _matches(text, regions):
        if not any(taken[start:end]):
            taken[start:end] = b"\1" * (end - start)
            found[start] = Detail(kind, text[start:end], same)
    return [found[start] for start in sorted(found)]


def spoken_texts(dialogue: Dialogue) -> Iterator[str]:
    """Yield a dialogue's background, and each message's speaker name and text."""
    yield dialogue.background
    for utterance in dialogue.utterances:
        yield from (utterance.name, utterance.text)


def texts_of(dialogue: Dialogue) -> Iterator[str]:
    """Yield a dialogue's background, speaker names and messages, and its extra columns' values."""
    yield from spoken_texts(dialogue)
    yield from dialogue.meta.values()


def checked_regions(regions: Iterable[str]) -> tuple[str, ...]:
    """Return the country codes in capitals. Raise InputError if one is unknown."""
    from phonenumbers import SUPPORTED_REGIONS

    codes = tuple(region.strip().upper() for region in regions)
    if unknown := [code for code in codes if code not in SUPPORTED_REGIONS]:
        raise InputError(f"There is no region {unknown[0]!r}. Give two letters, such as DE or GB.")
    return codes


def _matches(text: str, regions: Iterable[str]) -> Iterator[tuple[str, int, int, str]]:
    """Yield (kind, start, end, standard form) for each possible personal detail in a text.

    The surest kinds come first, since the first match of a stretch of text wins.
    """
    import phonenumbers
    from stdnum import iban, luhn
    from stdnum.us import ssn

    checked = (
        ("e-mail address", _ADDRESS, bool),
        ("web address", _LINK, bool),
        ("user name", _HANDLE, bool),
        ("bank account", _IBAN, iban.is_valid),
        ("card number", _CARD, lambda number: luhn.is_valid(re.sub(r"\D", "", number))),
        ("social security number", _SSN, ssn.is_valid),
        ("IP address", _IP, _is_ip_address),
    )
    for kind, pattern, is_valid in checked:
        for match in pattern.finditer(text):
            if is_valid(match[0]):
                yield kind, *match.span(), re.sub(r"[ -]", "", match[0]).casefold()
    for region in regions:
        for number in phonenumbers.PhoneNumberMatcher(text, region, phonenumbers.Leniency.POSSIBLE):
            if _is_telephone_number(text, number):
                same = str(number.number.national_number)
                yield "telephone number", number.start, number.end, same


def _is_ip_address(address: str) -> bool:
    """Tell whether four dotted numbers are an IP address, and not a version such as 1.2.3.4."""
    return 9 < max(map(int, address.split("."))) < 256


def _is_telephone_number(text: str, match: "PhoneNumberMatch") -> bool:
    """Tell a telephone number from a sum, a date or an order number of the same length.

    An assigned number counts if it has all the digits that one would dial. An unassigned one may
    be someone's, mistyped, and counts if its form or the words before it show what it is.
    """
    import phonenumbers

    before = text[max(match.start - 40, 0) : match.start]
    if _MONEY_BEFORE.search(before) or _MONEY_AFTER.match(text, match.end):
        return False
    digits = phonenumbers.normalize_digits_only(match.raw_string)
    if phonenumbers.is_valid_number(match.number):
        national = phonenumbers.format_number(match.number, phonenumbers.PhoneNumberFormat.NATIONAL)
        international = f"{match.number.country_code}{match.number.national_number}"
        if phonenumbers.normalize_digits_only(national) in digits or international in digits:
            return True
    if _CALL_BEFORE.search(before) and len(digits) >= 10:
        return True
    return len(digits) >= 10 and bool(_DIALLED.fullmatch(match.raw_string))
