"""An experiment: the labelled turns to score, and an experience base that does not overlap them."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from guidelines.builtin import PERSUASION
from guidelines.folder import BUILT_IN
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.persuasion.experience_base import Base, load_base
from infer.persuasion.scores import TurnScorer
from infer.persuasion.situations import Gold, Situation, labelled_turns
from infer.sources import SourceSplit
from schemas.errors import InputError, Notice
from schemas.hashing import digest


@dataclass(frozen=True)
class Experiment:
    """The turns to score, their gold labels, and the experience base that methods may
    learn from.
    """

    base: Base
    situations: list[Situation]
    golds: list[Gold]
    description: str
    skipped: list[Notice]

    @property
    def dialogues(self) -> int:
        return len({situation.dialogue.id for situation in self.situations})

    def declare(self, access: ModelAccess) -> None:
        """Register the dialogues, gold beliefs and experiences for the check on personal
        details.
        """
        self.base.declare(access)
        longest = {one.dialogue.id: one.dialogue for one in self.situations}
        pairs = zip(self.situations, self.golds, strict=True)
        access.will_send(longest.values(), ((s.dialogue.id, g.belief or "") for s, g in pairs))

    def scorer(self) -> TurnScorer:
        return TurnScorer([situation.dialogue.id for situation in self.situations], self.golds)

    def folder(self, access: ModelAccess, kind: str, settings: Any, texts: Guidelines) -> Path:
        """Return the folder for this experiment's results.

        Its name is a hash of the data, prompts and settings, so that it replaces no other
        experiment's results.
        """
        prompts = sorted(p.name for p in (BUILT_IN / "persuasion" / "prompts").glob("*.j2"))
        identity = [
            settings,
            [access.max_tokens, dict(access.extra_body)],
            [texts.version(PERSUASION), *(texts.text(f"persuasion/prompts/{n}") for n in prompts)],
            [[s.dialogue.id, s.dialogue.utterances[-1].text] for s in self.situations],
            [asdict(gold) for gold in (*self.golds, *self.base.golds)],
            [experience.summary for experience in self.base.experiences],
        ]
        return access.run_dir / f"{kind}-{digest(identity, 8)}"


def load_experiment(source: SourceSplit, experience: str | Path) -> Experiment:
    """Load the turns to score and the experience base, and refuse a base that overlaps them.

    The base is checked against the whole split, however few of its dialogues are scored.
    """
    base = load_base(experience)
    base.refuse_twins(example.dialogue for example in source.examples)
    examples = source.first
    situations, golds = labelled_turns(examples)
    if not any(gold.desire is not None or gold.belief or gold.strategy for gold in golds):
        raise InputError(
            f"{source.description} has no label to score against. Name an exported dataset, or "
            "use `infer predict persuasion` for dialogues without labels."
        )
    cut = (
        f", the first {len(examples):,} of {len(source.examples):,} dialogues"
        if len(examples) < len(source.examples)
        else ""
    )
    bare = [Notice(e.dialogue.id, "it has no label") for e in examples if not e.track]
    return Experiment(base, situations, golds, source.description + cut, source.skipped + bare)
