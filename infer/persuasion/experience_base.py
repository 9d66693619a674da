"""The experience base: the labelled persuasion turns that methods retrieve and learn from.

It is kept apart from the dialogues to predict, and from their twins, which are copies of the same
dialogue, whole or cut shorter.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from exports.folder import read_manifest
from exports.reader import load_experiences
from guidelines.builtin import PERSUASION
from infer.access import ModelAccess
from infer.persuasion.situations import Gold, Situation
from schemas.dialogue import Dialogue, Utterance
from schemas.errors import InputError
from schemas.experience import Experience
from schemas.hashing import draw
from schemas.identity import Twins, fingerprint, fold_of_group


@dataclass(frozen=True)
class Base:
    """An experience base, or a part of one: the labelled persuasion turns that methods
    learn from.
    """

    folder: Path
    summariser: str
    everything: list[Experience]
    rows: Sequence[int]
    """The positions in `everything` of the experiences that are in use.

    Embeddings are made for all experiences, so that different parts of one base can share them.
    """

    @property
    def by_rules(self) -> bool:
        """Whether the base's summaries were written by the built-in rules, and not by a model."""
        return self.summariser.startswith("builtin-")

    @cached_property
    def experiences(self) -> list[Experience]:
        return [self.everything[row] for row in self.rows]

    @cached_property
    def situations(self) -> list[Situation]:
        return [situation_of(experience) for experience in self.experiences]

    @cached_property
    def golds(self) -> list[Gold]:
        return [
            Gold(e.desire, e.belief or None, tuple(dict.fromkeys(e.next_strategy)))
            for e in self.experiences
        ]

    @cached_property
    def dialogue_ids(self) -> list[str]:
        return list(dict.fromkeys(e.dialogue_id for e in self.experiences))

    def declare(self, access: ModelAccess) -> None:
        """Register the base's dialogues, summaries and beliefs for the check on personal
        details.
        """
        last = {e.dialogue_id: e for e in sorted(self.experiences, key=lambda e: e.turn)}
        access.will_send(
            (situation_of(e).dialogue for e in last.values()),
            (
                (e.dialogue_id, text)
                for e in self.experiences
                for text in (e.summary, e.belief or "")
            ),
        )

    def sample(self, dialogues: int) -> "Base":
        """Return the base cut down to a seeded random sample of so many dialogues.

        A smaller sample is always part of a larger one.
        """
        return self._with_dialogues(
            sorted(self.dialogue_ids, key=lambda n: draw("base", n))[:dialogues]
        )

    def twins_of(self, dialogues: Iterable[Dialogue]) -> dict[str, str]:
        """Find the base's dialogues that duplicate any of `dialogues`, whole or cut shorter.

        The result maps the id of each to the id of the dialogue that it duplicates.
        """
        last = {e.dialogue_id: e for e in sorted(self.experiences, key=lambda e: e.turn)}
        ours = [fingerprint(situation_of(e).dialogue) for e in last.values()]
        # An id alone proves nothing: two users' tables may both have a dialogue 1.
        theirs = [replace(fingerprint(d), id=f"\0{d.id}") for d in dialogues]
        twins = Twins([*ours, *theirs])
        groups = twins.groups
        met = {group: one.id[1:] for one in theirs for group in twins.related(one.id)}
        found = {one.id: met[groups[one.id]] for one in ours if groups[one.id] in met}
        hashes = {one.id[1:]: one.utterance_hashes for one in theirs}
        for one in ours:  # A dialogue that is too short to have a twin is matched by its id.
            if one.id not in hashes:
                continue
            here, there = one.utterance_hashes, hashes[one.id]
            if here.startswith(there) or there.startswith(here):
                found[one.id] = one.id
        return found

    def refuse_twins(self, dialogues: Iterable[Dialogue]) -> None:
        """Raise InputError if the base holds any of these dialogues, or a duplicate of one."""
        if twins := self.twins_of(dialogues):
            ours, theirs = next(iter(twins.items()))
            case = ours if ours == theirs else f"{ours}, a twin of {theirs}"
            raise InputError(
                f"The experience base {self.folder} holds {len(twins):,} of the dialogues to "
                f"score or their twins, such as {case}. The scores would mean nothing. Export "
                "the base and the dataset from one workspace, the base with --split train."
            )

    def without_dialogues(self, names: Iterable[str]) -> "Base":
        """Return the base without the named dialogues, or raise InputError if none would
        be left.
        """
        kept = self._with_dialogues(set(self.dialogue_ids) - set(names))
        if not kept.rows:
            raise InputError(f"{self.folder} holds only these very dialogues. Name another base.")
        return kept

    def _with_dialogues(self, names: Iterable[str]) -> "Base":
        kept = set(names)
        return replace(self, rows=[r for r in self.rows if self.everything[r].dialogue_id in kept])


def load_base(folder: str | Path) -> Base:
    """Load an exported experience base, and refuse one that holds the test split."""
    experiences = load_experiences(folder)
    if any(experience.split == "test" for experience in experiences):
        raise InputError(
            f"The experience base {folder} holds the test split, which nothing may learn from. "
            "Export it with --split train."
        )
    summariser = str(read_manifest(Path(folder)).get("summariser", ""))
    return Base(Path(folder), summariser, experiences, range(len(experiences)))


def fold_of_experience(experience: Experience) -> int:
    """Return the cross-validation fold of an experience, which duplicated dialogues share."""
    return fold_of_group(experience.twin_group)


def situation_of(experience: Experience) -> Situation:
    """Return an experience's dialogue up to and including its turn, without labels."""
    exchange = zip(PERSUASION.roles, (experience.persuader, experience.persuadee), strict=True)
    said = [*experience.history, *(Utterance(speaker=who, text=text) for who, text in exchange)]
    fold = fold_of_experience(experience)
    return Situation.of(experience.dialogue_id, experience.background, said, fold)
