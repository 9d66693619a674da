"""Finding duplicated dialogues (twins), and assigning splits and folds that keep them together."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from schemas.dialogue import Dialogue
from schemas.errors import InputError
from schemas.hashing import digest, draw, normalise

SPLITS = ("train", "validation", "test")
SPLIT_SPELLINGS = {name: name for name in SPLITS} | dict.fromkeys(
    ("dev", "valid", "val"), SPLITS[1]
)
FOLDS = 5
_STEP = 12
"""The number of hex digits in the hash of one message."""
_ENOUGH = 4 * _STEP
"""The length of four messages' hashes, which is the least that two duplicates must share."""
_FEW = 4
"""The most dialogues that can begin alike and still be taken for edits of one dialogue.

An opening that more of them share is taken for a scripted greeting.
"""
_Key = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """The hashes of a dialogue's messages and background, by which its duplicates are found."""

    id: str
    utterance_hashes: str
    """The hashes of the messages from the first exchange on, joined into one string.

    The string of a dialogue that was cut short is a prefix of the whole dialogue's.
    """
    setting: str
    """A hash of the dialogue's background text, or "" if it has none."""


def fingerprint(dialogue: Dialogue) -> Fingerprint:
    said = dialogue.utterances[dialogue.lead_in :]
    background = normalise(dialogue.background)
    return Fingerprint(
        dialogue.id,
        "".join(digest([u.speaker, normalise(u.text)], _STEP) for u in said),
        digest(background, _STEP) if background else "",
    )


class Twins:
    """An index of which dialogues are duplicates (twins) of each other, whole or cut shorter.

    Two dialogues are twins when one is a prefix of the other and has four utterances, or fewer
    and the same background. A group is a dialogue that nothing continues, with its copies and the
    prefixes that lead to it alone. A prefix of dialogues that part ways is a *shared opening*. It
    joins none of them, or one scripted greeting would make a whole corpus one group.
    """

    def __init__(self, prints: Iterable[Fingerprint]) -> None:
        self._prints = {one.id: one for one in prints}
        later = _continuations(self._prints.values())
        head: dict[_Key, _Key] = {}
        for key in sorted(later, key=lambda key: -len(key[1])):
            heads = {head[one] for one in later[key]}
            head[key] = heads.pop() if len(heads) == 1 else key
        names: dict[_Key, str] = {}
        self.groups: dict[str, str] = {}
        """The name of each dialogue's group of duplicates, by dialogue id.

        A group is named after the smallest id in it.
        """
        for name in sorted(self._prints):
            names.setdefault(head[_key(self._prints[name])], name)
        for name, one in self._prints.items():
            self.groups[name] = names[head[_key(one)]]
        self.openings: dict[str, set[str]] = {}
        """For each group with which several different dialogues begin, the groups that continue it.
        """
        self._earlier: dict[str, set[str]] = {}
        for key, following in later.items():
            opening = names[head[key]]
            for group in {names[head[longer]] for longer in following} - {opening}:
                self.openings.setdefault(opening, set()).add(group)
                self._earlier.setdefault(group, set()).add(opening)
        self._ends = sorted(key[1] for key in later if not later[key])

    def continuing(self, group: str) -> set[str]:
        """Return the groups of all longer dialogues that begin with this group's dialogue."""
        return _reached(self.openings, group)

    def related(self, name: str) -> set[str]:
        """Return a dialogue's group, the groups that it begins with and those that continue it."""
        group = self.groups[name]
        return {group, *self.continuing(group), *_reached(self._earlier, group)}

    def hashed_split(self, name: str) -> str:
        """Return the split that a hash of a dialogue's opening messages assigns to it.

        The hash covers as many messages as set the dialogue apart from all but a few others. So
        dialogues that differ only late, as two edits of one do, get the same split.
        """
        one = self._prints[name]

        def few_share(length: int) -> bool:
            position = bisect_left(self._ends, one.utterance_hashes[:length]) + _FEW
            return position >= len(self._ends) or not self._ends[position].startswith(
                one.utterance_hashes[:length]
            )

        lengths = range(_ENOUGH, len(one.utterance_hashes), _STEP)
        return hashed_split(one, _ENOUGH + _STEP * bisect_left(lengths, True, key=few_share))


def _reached(links: Mapping[str, set[str]], start: str) -> set[str]:
    found: set[str] = set()
    waiting = {start}
    while waiting:
        waiting = {one for group in waiting for one in links.get(group, ())} - found
        found |= waiting
    return found


def _key(one: Fingerprint) -> _Key:
    """Return a key that exact copies of a dialogue share.

    A dialogue of under four messages with no background gets a key of its own.
    """
    if len(one.utterance_hashes) >= _ENOUGH:
        return "", one.utterance_hashes
    return (
        (one.setting, one.utterance_hashes)
        if one.setting and one.utterance_hashes
        else (f"/{one.id}", "")
    )


def _continuations(prints: Collection[Fingerprint]) -> dict[_Key, list[_Key]]:
    """Map each dialogue's key to the keys of the next longer dialogues that begin with it."""
    later: dict[_Key, list[_Key]] = {_key(one): [] for one in prints}
    settings = {setting for setting, hashes in later if setting and hashes}
    by_words = {("", key[1], key) for key in later if not key[0]}
    by_setting = {
        (p.setting, p.utterance_hashes, _key(p))
        for p in prints
        if p.setting in settings and p.utterance_hashes
    }
    # In sorted order, all that start with another's hashes come right after it.
    before: list[tuple[str, str, _Key]] = []
    for setting, hashes, key in sorted(by_words | by_setting):
        while before and not (before[-1][0] == setting and hashes.startswith(before[-1][1])):
            before.pop()
        if before:
            later[before[-1][2]].append(key)
        if setting == key[0]:
            before.append((setting, hashes, key))
    return later


def hashed_split(dialogue: Fingerprint, length: int = _ENOUGH) -> str:
    """Return train (80%), validation (10%) or test (10%), by a hash of the opening messages."""
    number = draw("split", dialogue.utterance_hashes[:length] or dialogue.id)
    return "train" if number < 0.8 else "validation" if number < 0.9 else "test"


def spell_split(name: str) -> str:
    if normalise(name) not in SPLIT_SPELLINGS:
        raise InputError(f"There is no split {name!r}. Choose {', '.join(SPLITS)}.")
    return SPLIT_SPELLINGS[normalise(name)]


def fold_of(dialogue: Dialogue) -> int:
    """Return a dialogue's cross-validation fold, from 0 to 4. Duplicates get the same fold."""
    return fold_of_group(dialogue.group)


def fold_of_group(twin_group: str) -> int:
    return int(draw("fold", twin_group) * FOLDS)
