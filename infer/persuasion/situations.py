"""The persuasion turns to predict: a method's input, kept apart from the gold labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from annotate.pretag.taggers.requests import lines, one_line
from guidelines.builtin import BELIEFS, PERSUASION
from infer.sources import DialogueChoice, SourceSplit, check_keywords, read_split
from schemas.dialogue import Dialogue, Example, Utterance
from schemas.errors import InputError, Notice


@dataclass(frozen=True)
class Situation:
    """The input of a persuasion method: a dialogue up to a reply of the persuadee,
    without labels.
    """

    dialogue: Dialogue
    fold: int | None = None
    """The cross-validation fold that must not be learned from when predicting this turn.

    It is None unless the turn is itself from the experience base.
    """

    @classmethod
    def of(
        cls, name: str, background: str, said: Sequence[Utterance], fold: int | None = None
    ) -> "Situation":
        """Build a situation from utterances, keeping only their speakers and texts."""
        words = tuple(Utterance(speaker=u.speaker, text=u.text) for u in said)
        scheme, opener = PERSUASION.name, PERSUASION.roles[0]
        return cls(
            Dialogue(
                id=name, scheme=scheme, opener=opener, utterances=words, background=background
            ),
            fold,
        )

    @classmethod
    def at(cls, dialogue: Dialogue, turn: int) -> "Situation":
        """Build the situation of a dialogue at the end of the given turn."""
        said = dialogue.utterances[: dialogue.lead_in + 2 * turn]
        return cls.of(dialogue.id, dialogue.background, said)

    @property
    def turn(self) -> int:
        return (len(self.dialogue.utterances) - self.dialogue.lead_in) // 2

    @property
    def context(self) -> dict[str, object]:
        """The dialogue's background and utterances, as variables for a prompt template."""
        said = lines(self.dialogue.utterances)
        return {"background": one_line(self.dialogue.background), "said": said}


@dataclass(frozen=True)
class Gold:
    """The correct desire, belief and next strategy of one turn, which predictions are scored on.

    A value that the dataset lacks is None or empty, and is not scored.
    """

    desire: int | None
    belief: str | None
    strategy: tuple[str, ...]
    """The strategies that the persuader uses in the next turn."""


def read_source(source: str | Path, **choice: Unpack[DialogueChoice]) -> SourceSplit:
    """Read the persuasion dialogues of a dataset or file, skipping those with no complete turn."""
    check_keywords(choice, DialogueChoice)
    read = read_split(source, PERSUASION, choice)
    if not (examples := [example for example in read.examples if example.dialogue.turns]):
        raise InputError(
            f"{read.description}: there is no turn of a persuasion dialogue. The speakers must be "
            "persuader and persuadee. Name another source or --split."
        )
    short = [e.dialogue.id for e in read.examples if not e.dialogue.turns]
    skipped = [Notice(name, "the persuadee never replies") for name in short]
    return SourceSplit(examples, read.description, read.skipped + skipped, read.limit)


def labelled_turns(examples: Sequence[Example]) -> tuple[list[Situation], list[Gold]]:
    """Return a method's input and the gold labels for every labelled turn, as two
    parallel lists.
    """
    situations, golds = [], []
    for example in examples:
        states = BELIEFS.states(example.dialogue, example.track)
        for number, values in sorted(example.track.items()):
            belief = None if values.get("beliefs") is None else states[number].text or None
            following = example.track.get(number + 1, {}).get("strategy") or ()
            situations.append(Situation.at(example.dialogue, number))
            golds.append(Gold(values.get("desire"), belief, tuple(dict.fromkeys(following))))
    return situations, golds
