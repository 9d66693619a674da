"""Twins, splits and folds: what keeps a dialogue from being learned from and scored on."""

from collections.abc import Iterable, Iterator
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
_ENOUGH = 4 * _STEP


@dataclass(frozen=True)
class Fingerprint:
    """All that is needed to recognise a dialogue's twins."""

    id: str
    trail: str
    """One hash for each utterance from the first exchange on, joined: prefixes stay prefixes."""
    setting: str
    """A hash of the background, or empty if there is none."""


def fingerprint(dialogue: Dialogue) -> Fingerprint:
    said = dialogue.utterances[dialogue.lead_in :]
    background = normalise(dialogue.background)
    return Fingerprint(
        dialogue.id,
        "".join(digest([u.speaker, normalise(u.text)], _STEP) for u in said),
        digest(background, _STEP) if background else "",
    )


def twin_groups(prints: Iterable[Fingerprint]) -> dict[str, str]:
    """Each dialogue's twin group, named after its smallest id.

    Two dialogues are twins when one is a prefix of the other and has four utterances, or fewer
    and the same background. Twins of twins share the group.
    """
    known = list(prints)
    parent = {p.id: p.id for p in known}

    def root(name: str) -> str:
        while parent[name] != name:
            parent[name] = parent[parent[name]]
            name = parent[name]
        return name

    by_words = [(p.trail, p.id) for p in known if len(p.trail) >= _ENOUGH]
    by_setting = [(p.setting + p.trail, p.id) for p in known if p.setting and p.trail]
    for pair in (*_prefix_pairs(by_words), *_prefix_pairs(by_setting)):
        first, second = sorted(map(root, pair))
        parent[second] = first
    return {name: root(name) for name in parent}


def _prefix_pairs(keyed: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """In sorted order, all that start with a key come right after it."""
    head: tuple[str, str] | None = None
    for key, name in sorted(keyed):
        if head and key.startswith(head[0]):
            yield head[1], name
        else:
            head = key, name


def hashed_split(dialogue: Fingerprint) -> str:
    """80% train, 10% validation and 10% test, by the opening words and not by id or position."""
    number = draw("split", dialogue.trail[:_ENOUGH] or dialogue.id)
    return "train" if number < 0.8 else "validation" if number < 0.9 else "test"


def spell_split(name: str) -> str:
    if normalise(name) not in SPLIT_SPELLINGS:
        raise InputError(f"There is no split {name!r}. Choose {', '.join(SPLITS)}.")
    return SPLIT_SPELLINGS[normalise(name)]


def fold_of(dialogue: Dialogue) -> int:
    """The cross-fitting fold, which twins share."""
    return fold_of_group(dialogue.group)


def fold_of_group(twin_group: str) -> int:
    return int(draw("fold", twin_group) * FOLDS)
