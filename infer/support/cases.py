"""The turns to work on, with what a model may see kept apart from what it is scored against."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from annotate.corpora.reading import read_corpus
from exports.loading import load_dialogues
from schemas.dialogue import Dialogue, Example, Utterance, Values
from schemas.errors import InputError, Notice
from schemas.hashing import digest, draw
from schemas.identity import fingerprint, spell_split
from schemas.support import SUPPORT

PER_SCENARIO = 10
"""The paper's sample of ExTES."""


@dataclass(frozen=True)
class Context:
    """All that a reasoner or a generator gets of a turn: no reply, strategy or label."""

    dialogue_id: str
    turn: int
    said: tuple[Utterance, ...]
    """Up to the seeker's latest message."""

    @property
    def name(self) -> str:
        return f"{self.dialogue_id}, turn {self.turn}"

    def recent(self, history: int | None) -> "Context":
        """With only so many earlier turns, or with all for None."""
        if history is not None and history < 0:
            raise InputError("--history must be 0 or more.")
        return self if history is None else replace(self, said=self.said[-2 * history - 1 :])


@dataclass(frozen=True)
class Case:
    context: Context
    reference: str | None
    """The supporter's real reply. None for a last message that nobody has answered."""
    gold: Values
    dialogue: Dialogue = field(repr=False)


@dataclass(frozen=True)
class Selection:
    cases: list[Case]
    description: str
    skipped: list[Notice]

    @property
    def contexts(self) -> list[Context]:
        return [case.context for case in self.cases]

    @property
    def dialogues(self) -> list[Dialogue]:
        return list({case.dialogue.id: case.dialogue for case in self.cases}.values())


def select_cases(
    source: str | Path,
    *,
    split: str | None = None,
    limit: int | None = None,
    per_scenario: int = PER_SCENARIO,
    seed: int = 0,
    unanswered: bool = False,
) -> Selection:
    """The turns of an exported dataset, or of any file that `annotate import` reads.

    The split is `test` where the source has splits. Where dialogues name their scenario, as in
    ExTES, `per_scenario` of each are drawn; 0 keeps all. `unanswered` adds a closing message of
    the seeker's as a turn with no reference.
    """
    if (limit is not None and limit < 1) or per_scenario < 0:
        raise InputError("--limit must be above zero, and --per-scenario 0 or more.")
    source, wanted = Path(source), spell_split(split or "test")
    skipped: list[Notice] = []
    how = [str(source)]
    if source.is_dir():
        examples = load_dialogues(source, SUPPORT.name, wanted)
        how.append(f"{wanted} split")
    else:
        corpus = read_corpus(source)
        skipped = corpus.skipped
        dialogues = [d for d in corpus.dialogues if d.scheme == SUPPORT.name]
        if split or any(d.split for d in dialogues):
            dialogues = [d for d in dialogues if d.split == wanted]
            how.append(f"{wanted} split")
        examples = [Example(d, corpus.tracks.get(d.id, {})) for d in dialogues]
    if per_scenario and any("scenario" in e.dialogue.meta for e in examples):
        examples = sample_by_scenario(examples, per_scenario, seed)
        how.append(f"up to {per_scenario} dialogues for each scenario (seed {seed})")
    if limit is not None and limit < len(examples):
        examples = examples[:limit]
        how.append(f"the first {limit:,}")
    if not (cases := cases_of(examples, unanswered)):
        raise InputError(
            f"{', '.join(how)}: there is no turn of a support dialogue. The speakers must be "
            "seeker and supporter, and turns count from the second. Name another source or --split."
        )
    used = {case.dialogue.id for case in cases}
    short = [e.dialogue.id for e in examples if e.dialogue.id not in used]
    skipped += [Notice(name, "too short to have a second turn") for name in short]
    return Selection(cases, ", ".join(how), skipped)


def sample_by_scenario(examples: Sequence[Example], count: int, seed: int) -> list[Example]:
    """`count` dialogues of each scenario, or all of a smaller one, whatever the file's order."""
    scenarios = defaultdict(list)
    for example in examples:
        scenarios[example.dialogue.meta.get("scenario", "").casefold()].append(example.dialogue.id)
    kept = {
        name
        for names in scenarios.values()
        for name in sorted(names, key=lambda name: draw("scenario", seed, name))[:count]
    }
    return [example for example in examples if example.dialogue.id in kept]


def cases_of(examples: Iterable[Example], unanswered: bool = False) -> list[Case]:
    cases = []
    for example in examples:
        dialogue = example.dialogue
        said = tuple(Utterance(speaker=u.speaker, text=u.text) for u in dialogue.utterances)
        for turn in SUPPORT.turns(dialogue):
            context = Context(dialogue.id, turn.number, said[: len(turn.history) + 1])
            gold = example.track.get(turn.number, {})
            cases.append(Case(context, turn.reply.text, gold, dialogue))
        if unanswered and said[-1].speaker == dialogue.opener:
            context = Context(dialogue.id, len(dialogue.turns) + 1, said)
            cases.append(Case(context, None, {}, dialogue))
    return cases


def opening_hash(dialogue: Dialogue) -> str:
    """The same for a dialogue and its twins, from their first four utterances."""
    first = dialogue.replace(utterances=dialogue.utterances[: dialogue.lead_in + 4])
    return digest(fingerprint(first).trail)
