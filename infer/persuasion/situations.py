"""The turns to reason about, with what a method may see kept apart from what it is scored on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from annotate.corpora.reading import read_corpus
from annotate.pretag.requests import lines, one_line
from exports.loading import load_dialogues
from schemas.dialogue import Dialogue, Example, Utterance
from schemas.errors import InputError, Notice
from schemas.identity import spell_split
from schemas.persuasion import PERSUASION


@dataclass(frozen=True)
class Situation:
    """All that a method gets: a dialogue up to a reply of the persuadee's, and no label."""

    dialogue: Dialogue
    fold: int | None = None
    """For a turn of the experience base: the fold that must not be used for it."""

    @classmethod
    def of(
        cls, name: str, background: str, said: Sequence[Utterance], fold: int | None = None
    ) -> "Situation":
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
        said = dialogue.utterances[: dialogue.lead_in + 2 * turn]
        return cls.of(dialogue.id, dialogue.background, said)

    @property
    def turn(self) -> int:
        return (len(self.dialogue.utterances) - self.dialogue.lead_in) // 2

    @property
    def context(self) -> dict[str, object]:
        """For a prompt template."""
        said = lines(self.dialogue.utterances)
        return {"background": one_line(self.dialogue.background), "said": said}


@dataclass(frozen=True)
class Gold:
    """A value that the label lacks is None or empty, and is not scored."""

    desire: int | None
    belief: str | None
    strategy: tuple[str, ...]
    """Those of the next turn's persuader."""


@dataclass(frozen=True)
class Source:
    examples: list[Example]
    description: str
    skipped: list[Notice]

    def first(self, limit: int | None) -> list[Example]:
        if limit is not None and limit < 1:
            raise InputError("--limit must be 1 or more.")
        return self.examples[:limit]


def read_source(source: str | Path, split: str | None = None) -> Source:
    """The dialogues of an exported dataset, or of any file that `annotate import` reads.

    The split is `test` unless one is named. A file without splits is taken whole.
    """
    path, wanted = Path(source), spell_split(split or "test")
    description, skipped = f"{path}, {wanted} split", []
    if path.is_dir():
        examples = load_dialogues(path, PERSUASION.name, wanted)
    else:
        corpus = read_corpus(path)
        dialogues = [d for d in corpus.dialogues if d.scheme == PERSUASION.name]
        if split or any(d.split for d in dialogues):
            dialogues = [d for d in dialogues if d.split == wanted]
        else:
            description = str(path)
        short = [Notice(d.id, "the persuadee never replies") for d in dialogues if not d.turns]
        examples = [Example(d, corpus.tracks.get(d.id, {})) for d in dialogues if d.turns]
        skipped = corpus.skipped + short
    if not examples:
        raise InputError(
            f"{description}: there is no turn of a persuasion dialogue. The speakers must be "
            "persuader and persuadee. Name another source or --split."
        )
    return Source(examples, description, skipped)


def labelled_turns(examples: Sequence[Example]) -> tuple[list[Situation], list[Gold]]:
    situations, golds = [], []
    for example in examples:
        states = PERSUASION.states(example.dialogue, example.track)
        for number, values in sorted(example.track.items()):
            belief = None if values.get("beliefs") is None else states[number].text or None
            following = example.track.get(number + 1, {}).get("strategy") or ()
            situations.append(Situation.at(example.dialogue, number))
            golds.append(Gold(values.get("desire"), belief, tuple(dict.fromkeys(following))))
    return situations, golds
