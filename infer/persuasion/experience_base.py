"""The experience base: loading it, and keeping it apart from the dialogues that it serves."""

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
    folder: Path
    summariser: str
    everything: list[Experience]
    rows: Sequence[int]
    """Which of `everything` are in use. Vectors are made for all, so that parts share them."""

    @property
    def by_rules(self) -> bool:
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
        """Tell `access` that prompts may quote any of these experiences."""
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
        """A seeded, uniform sample. A smaller one lies within a larger one."""
        return self._only(sorted(self.dialogue_ids, key=lambda n: draw("base", n))[:dialogues])

    def twins_of(self, dialogues: Iterable[Dialogue]) -> dict[str, str]:
        """For each dialogue here that is one of `dialogues` or its twin, which one."""
        last = {e.dialogue_id: e for e in sorted(self.experiences, key=lambda e: e.turn)}
        ours = [fingerprint(situation_of(e).dialogue) for e in last.values()]
        # An id alone proves nothing: two users' tables may both have a dialogue 1.
        theirs = [replace(fingerprint(d), id=f"\0{d.id}") for d in dialogues]
        twins = Twins([*ours, *theirs])
        groups = twins.groups
        met = {group: one.id[1:] for one in theirs for group in twins.related(one.id)}
        found = {one.id: met[groups[one.id]] for one in ours if groups[one.id] in met}
        hashes = {one.id[1:]: one.utterance_hashes for one in theirs}
        for one in (one for one in ours if one.id in hashes):  # It may be too short for a twin.
            if one.utterance_hashes.startswith(hashes[one.id]) or hashes[one.id].startswith(
                one.utterance_hashes
            ):
                found[one.id] = one.id
        return found

    def refuse_twins(self, dialogues: Iterable[Dialogue]) -> None:
        if twins := self.twins_of(dialogues):
            ours, theirs = next(iter(twins.items()))
            case = ours if ours == theirs else f"{ours}, a twin of {theirs}"
            raise InputError(
                f"The experience base {self.folder} holds {len(twins):,} of the dialogues to "
                f"score or their twins, such as {case}. The scores would mean nothing. Export "
                "the base and the dataset from one workspace, the base with --split train."
            )

    def without(self, names: Iterable[str]) -> "Base":
        kept = self._only(set(self.dialogue_ids) - set(names))
        if not kept.rows:
            raise InputError(f"{self.folder} holds only these very dialogues. Name another base.")
        return kept

    def _only(self, names: Iterable[str]) -> "Base":
        kept = set(names)
        return replace(self, rows=[r for r in self.rows if self.everything[r].dialogue_id in kept])


def load_base(folder: str | Path) -> Base:
    experiences = load_experiences(folder)
    if any(experience.split == "test" for experience in experiences):
        raise InputError(
            f"The experience base {folder} holds the test split, which nothing may learn from. "
            "Export it with --split train."
        )
    summariser = str(read_manifest(Path(folder)).get("summariser", ""))
    return Base(Path(folder), summariser, experiences, range(len(experiences)))


def fold_of_experience(experience: Experience) -> int:
    return fold_of_group(experience.twin_group)


def situation_of(experience: Experience) -> Situation:
    exchange = zip(PERSUASION.roles, (experience.persuader, experience.persuadee), strict=True)
    said = [*experience.history, *(Utterance(speaker=who, text=text) for who, text in exchange)]
    fold = fold_of_experience(experience)
    return Situation.of(experience.dialogue_id, experience.background, said, fold)
