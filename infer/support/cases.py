"""The support turns that a command works on, with a model's input kept apart from the answers."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar, Unpack

from annotate.llm.protocol import CallFailedError
from guidelines.builtin import SUPPORT
from infer.session import Usage
from infer.sources import DialogueChoice, check_keywords, first, read_split
from schemas.dialogue import Dialogue, Example, Utterance, Values
from schemas.errors import InputError, Notice
from schemas.hashing import digest, draw
from schemas.identity import fingerprint

T = TypeVar("T")
PER_SCENARIO = 10
"""How many dialogues are sampled from each scenario by default, as the paper does for ExTES."""


class TurnChoice(DialogueChoice, total=False):
    """The keyword arguments that choose which support dialogues to read, and how to sample them."""

    per_scenario: int
    """How many dialogues to sample from each scenario, in a corpus that has scenarios. 0
    keeps all.
    """
    seed: int


@dataclass(frozen=True)
class Context:
    """The input that a model gets for one support turn: the dialogue so far, and no reply
    or label.
    """

    dialogue_id: str
    turn: int
    said: tuple[Utterance, ...]
    """The dialogue's utterances, up to and including the seeker's latest message."""

    @property
    def name(self) -> str:
        return f"{self.dialogue_id}, turn {self.turn}"

    def recent(self, history: int | None) -> "Context":
        """Return this context with only the last `history` earlier turns, or with all for None."""
        if history is not None and history < 0:
            raise InputError("--history must be 0 or more.")
        return self if history is None else replace(self, said=self.said[-2 * history - 1 :])

    async def ask_within_limit(self, ask: Callable[["Context"], Awaitable[T]], usage: Usage) -> T:
        """Call `ask` with this context, dropping the older half of its turns while it is
        too long.
        """
        shown = self
        while True:
            try:
                return await ask(shown)
            except CallFailedError as error:
                if error.cause != "prompt_too_long" or len(shown.said) == 1:
                    raise
            shown = shown.recent(len(shown.said) // 2 // 2)
            usage.note("Some dialogues were too long for the model, and lost their oldest turns.")


@dataclass(frozen=True)
class SupportTurn:
    """One turn of a support dialogue: a model's input, the real reply and the gold labels."""

    context: Context
    reference: str | None
    """The supporter's real reply, or None for a last message that nobody has answered."""
    gold: Values
    dialogue: Dialogue = field(repr=False)


@dataclass(frozen=True)
class ChosenTurns:
    """The support turns that a command works on, how they were chosen, and what was skipped."""

    cases: list[SupportTurn]
    description: str
    skipped: list[Notice]

    @property
    def contexts(self) -> list[Context]:
        return [case.context for case in self.cases]

    @property
    def dialogues(self) -> list[Dialogue]:
        return list({case.dialogue.id: case.dialogue for case in self.cases}.values())


def select_cases(
    source: str | Path, *, unanswered: bool = False, **choice: Unpack[TurnChoice]
) -> ChosenTurns:
    """Read and sample the support turns of an exported dataset, a corpus file or a table.

    With `unanswered`, a seeker's closing message is also a turn, which has no reference reply.
    """
    check_keywords(choice, TurnChoice)
    per_scenario, seed = choice.get("per_scenario", PER_SCENARIO), choice.get("seed", 0)
    if per_scenario < 0:
        raise InputError("--per-scenario must be 0 or more.")
    read = read_split(source, SUPPORT, choice)
    examples, how, skipped = read.examples, [read.description], read.skipped
    if per_scenario and any("scenario" in e.dialogue.meta for e in examples):
        examples = sample_by_scenario(examples, per_scenario, seed)
        how.append(f"up to {per_scenario} dialogues for each scenario (seed {seed})")
    if len(kept := first(examples, read.limit)) < len(examples):
        examples = kept
        how.append(f"the first {len(kept):,}")
    if not (cases := cases_of(examples, unanswered)):
        raise InputError(
            f"{', '.join(how)}: there is no turn of a support dialogue. The speakers must be "
            "seeker and supporter, and turns count from the second. Name another source or --split."
        )
    used = {case.dialogue.id for case in cases}
    short = [e.dialogue.id for e in examples if e.dialogue.id not in used]
    skipped += [Notice(name, "too short to have a second turn") for name in short]
    return ChosenTurns(cases, ", ".join(how), skipped)


def sample_by_scenario(examples: Sequence[Example], count: int, seed: int) -> list[Example]:
    """Return a seeded sample of up to `count` dialogues from each scenario.

    The sample does not depend on the order of the dialogues.
    """
    scenarios = defaultdict(list)
    for example in examples:
        scenarios[example.dialogue.meta.get("scenario", "").casefold()].append(example.dialogue.id)
    kept = {
        name
        for names in scenarios.values()
        for name in sorted(names, key=lambda name: draw("scenario", seed, name))[:count]
    }
    return [example for example in examples if example.dialogue.id in kept]


def cases_of(examples: Iterable[Example], unanswered: bool = False) -> list[SupportTurn]:
    """Return the turns of support dialogues, each with its context, real reply and labels."""
    cases = []
    for example in examples:
        dialogue = example.dialogue
        said = tuple(Utterance(speaker=u.speaker, text=u.text) for u in dialogue.utterances)
        for turn in SUPPORT.turns(dialogue):
            context = Context(dialogue.id, turn.number, said[: len(turn.history) + 1])
            gold = example.track.get(turn.number, {})
            cases.append(SupportTurn(context, turn.reply.text, gold, dialogue))
        if unanswered and said[-1].speaker == dialogue.opener:
            context = Context(dialogue.id, len(dialogue.turns) + 1, said)
            cases.append(SupportTurn(context, None, {}, dialogue))
    return cases


def opening_hash(dialogue: Dialogue) -> str:
    """Return a hash of a dialogue's first four utterances, which shortened copies of it share."""
    opening = dialogue.replace(utterances=dialogue.utterances[: dialogue.lead_in + 4])
    return digest(fingerprint(opening).utterance_hashes)
