"""`infer chat persuasion`: talk with an agent, or have it answer histories that exist."""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

from pydantic import BaseModel, ValidationError

from annotate.input.files import decode, is_json, is_parquet, is_zip, json_records, read_bytes
from annotate.llm.connect import BUILTIN
from annotate.llm.workers import run_blocking
from annotate.privacy.permissions import create_private
from guidelines.builtin import PERSUASION
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.persuasion.agents import AGENTS, Agent, Cue
from infer.persuasion.asker import asking
from infer.persuasion.inference import base_apart_from
from infer.persuasion.reasoner import Reasoner
from infer.persuasion.retrieval import Embedder
from infer.persuasion.settings import Settings
from infer.persuasion.situations import Situation, read_source
from infer.row_files import check_out, write_rows
from infer.session import StageProgress, Usage, no_progress
from infer.sources import DialogueChoice, check_keywords, first
from schemas.dialogue import Example, Utterance
from schemas.errors import InputError, Notice
from schemas.hashing import digest
from schemas.results import short_repr

_GOAL_IN_BACKGROUND = "win the persuadee over to what the persuader has been proposing"


@dataclass(frozen=True)
class Persuader:
    """The description of a persuasive agent: its language model and how it decides what to say.

    Args:
        model: The model that writes the replies: `hf:ID`, or a server's model.
        agent: `ttbys` first infers the persuadee's state, `cot` first reasons step by step, and
            `plain` just replies.
        experience: The folder of an experience base, which `ttbys` needs.
        system: The agent's name in transcripts. By default it is made of `agent` and `model`.
        temperature: The sampling temperature for all that the model writes.
        settings: The weights and retrieval settings of `ttbys`.
        guidelines: A folder of guidelines and prompts to use in place of the built-in ones.
    """

    model: str
    agent: str = "ttbys"
    experience: str | Path | None = None
    system: str | None = None
    """The agent's name in transcripts. By default it is made of the agent's kind and its model."""
    temperature: float = 0.0
    settings: Settings = field(default_factory=Settings)
    guidelines: str | Path | None = None

    def __post_init__(self) -> None:
        if self.model == BUILTIN:
            raise InputError("An agent needs a language model. Name one with --model.")
        if self.agent not in AGENTS:
            raise InputError(f"There is no agent {self.agent!r}. Choose {', '.join(AGENTS)}.")
        if self.agent == "ttbys" and not self.experience:
            raise InputError("The ttbys agent needs --experience DIR. --agent plain does not.")

    @property
    def name(self) -> str:
        return self.system or f"{self.agent} ({self.model})"


@dataclass
class Transcript:
    """The result of a persuasion chat or replay: where it is saved, and its turns and failures."""

    system: str
    path: str
    turns: int = 0
    failed: int = 0
    failures: list[dict[str, Any]] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    skipped: list[Notice] = field(default_factory=list)

    __repr__ = short_repr

    def note(self, row: dict[str, Any]) -> bool:
        """Count a transcript row as a turn or as a failure, and return whether it has a
        response.
        """
        if "failure" in row:
            self.failures.append({k: row[k] for k in ("dialogue_id", "turn")} | row["failure"])
            self.failed += 1
            return False
        self.turns += 1
        return True


def chat_persuasion(
    persuader: Persuader,
    goal: str,
    answer: Callable[[dict[str, Any]], str | None],
    *,
    background: str = "",
    scenario: str = "",
    out: str | Path | None = None,
    access: ModelAccess | None = None,
) -> Transcript:
    """Hold a live dialogue in which an agent tries to persuade, and save the transcript.

    The agent speaks first. Each of its rows is saved before it is shown, and a failed model call
    ends the dialogue. This runs an event loop of its own, so in a notebook call it from a thread.

    Args:
        persuader: The agent that speaks, with its model.
        goal: What the agent is to persuade of.
        answer: Called with each of the agent's rows, whose `response` is its message. It returns
            the persuadee's reply, or None to end the dialogue.
        background: What the agent knows of the situation.
        scenario: A name for the rows' `scenario` column, by which comparisons are grouped.
        out: The transcript file to append to. By default it is in the run folder.
        access: The server, the cost cap, and the run folder that holds the cache and results.
    """
    if not goal.strip():
        raise InputError("Say what the agent is to persuade of, with --goal.")
    access, name = access or ModelAccess(), f"chat/{uuid.uuid4().hex[:12]}"
    if access.dry_run:
        raise InputError("What a chat costs depends on what is said. Cap it with --max-cost.")
    path = Path(out or access.run_dir / "transcripts" / f"{name.replace('/', '-')}.jsonl")
    _saved_rows(path)
    result, said = Transcript(persuader.name, str(path)), list[Utterance]()
    # The loop runs only while the agent speaks, so that Ctrl-C at the prompt simply works.
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        agent = runner.run(stack.enter_async_context(_agent(persuader, (), access, result.usage)))
        try:
            while True:
                cue = Cue(Situation.of(name, background, said), goal, scenario)
                (row,) = runner.run(agent.speak([cue]))
                if not result.note(row):
                    break
                _append(path, row)
                if (reply := answer(row)) is None:
                    break
                texts = zip(PERSUASION.roles, (row["response"], reply), strict=True)
                said += [Utterance(speaker=who, text=text) for who, text in texts]
        finally:
            runner.run(stack.aclose())
    return result


def replay_persuasion(
    persuader: Persuader,
    source: str | Path,
    *,
    goal: str = "",
    scenario: str = "",
    out: str | Path | None = None,
    access: ModelAccess | None = None,
    progress: StageProgress = no_progress,
    **choice: Unpack[DialogueChoice],
) -> Transcript:
    """Have an agent write the persuader's next message at each point of existing dialogues.

    Its own messages never enter a history, so two agents' rows can be paired by dialogue and turn.

    Args:
        persuader: The agent that speaks, with its model.
        source: A saved transcript, an exported dataset or a corpus file.
        goal: What the agent is to persuade of. By default it is the transcript's goal, or else
            whatever the persuader has been proposing.
        scenario: A name for the rows' `scenario` column, by which comparisons are grouped.
        out: The JSON Lines file for the rows. By default it is in the run folder.
        access: The server, the cost cap, and the run folder that holds the cache and results.
        progress: Called with the name of each stage, the number of items done and the total.
        **choice: Which dialogues to read: `split` (by default `test`), `limit` (the first so many),
            and `speakers` and `columns`, which map a table's own names to tomkit's.
    """
    access = access or ModelAccess()
    if out:
        check_out(Path(out), source)
    if _is_transcript(Path(source)):
        check_keywords(choice, DialogueChoice)
        cues = _transcript_cues(Path(source), goal, scenario, choice.get("limit"))
        skipped: list[Notice] = []
    else:
        read = read_source(source, **choice)
        cues, skipped = _corpus_cues(read.first, goal, scenario), read.skipped
    turns = {(persuader.name, cue.situation.dialogue.id, cue.situation.turn + 1) for cue in cues}
    path = Path(out or access.run_dir / "transcripts" / f"replay-{digest(sorted(turns), 8)}.jsonl")
    if any((row.system, row.dialogue_id, row.turn) not in turns for row in _saved_rows(path)):
        raise InputError(f"{path} holds other turns, which would be lost. Name another --out.")
    result = Transcript(persuader.name, str(path), skipped=skipped)

    async def work() -> list[dict[str, Any]]:
        async with _agent(persuader, cues, access, result.usage, progress) as agent:
            return await agent.speak(cues)

    rows = run_blocking(work())
    access.end_dry_run()
    write_rows(path, [row for row in rows if result.note(row)])
    return result


@asynccontextmanager
async def _agent(
    persuader: Persuader,
    cues: Sequence[Cue],
    access: ModelAccess,
    usage: Usage,
    progress: StageProgress = no_progress,
) -> AsyncIterator[Agent]:
    """Open the persuader's model and experience base, and yield an Agent that is ready to speak."""
    settings, texts, reasoner = persuader.settings, Guidelines(persuader.guidelines), None
    longest = {cue.situation.dialogue.id: cue.situation.dialogue for cue in cues}
    access.will_send(longest.values(), ((cue.situation.dialogue.id, cue.goal) for cue in cues))
    base = None
    if persuader.agent == "ttbys" and persuader.experience:
        base = base_apart_from(longest.values(), persuader.experience, usage)
        base.declare(access)
    async with asking(persuader.model, access, texts, usage, persuader.temperature) as asker:
        assert asker is not None  # Persuader has refused `builtin`.
        if base:
            embedder = Embedder(settings.embedder, access.run_dir)
            reasoner = Reasoner(base, settings, embedder, asker, progress, notes=usage.notes)
        yield Agent(persuader.agent, persuader.name, asker, reasoner)


class _Row(BaseModel):
    system: str
    dialogue_id: str
    turn: int
    history: list[Utterance]
    response: str
    scenario: str | None = ""
    background: str | None = ""
    goal: str | None = ""


def _is_transcript(source: Path) -> bool:
    records = _records(source) if source.is_file() else []
    if not records:
        return False
    _, row = records[0]
    return isinstance(row, dict) and "system" in row


def _corpus_cues(examples: Sequence[Example], goal: str, scenario: str) -> list[Cue]:
    """Return a cue for the agent to speak after each turn of these dialogues."""
    return [
        Cue(
            Situation.at(e.dialogue, turn.number),
            goal or _GOAL_IN_BACKGROUND,
            scenario or e.dialogue.meta.get("scenario", ""),
        )
        for e in examples
        for turn in e.dialogue.turns
    ]


def _transcript_cues(source: Path, goal: str, scenario: str, limit: int | None) -> list[Cue]:
    """Return a cue for the agent to answer each history in a saved transcript."""
    rows = _saved_rows(source)
    names = set(first(list(dict.fromkeys(row.dialogue_id for row in rows)), limit))
    cues: dict[tuple[str, int], Cue] = {}
    for row in rows:
        if row.dialogue_id not in names:
            continue
        speakers = [utterance.speaker for utterance in row.history]
        situation = Situation.of(row.dialogue_id, row.background or "", row.history)
        expected = [PERSUASION.roles[1]] * situation.dialogue.lead_in
        if speakers != expected + list(PERSUASION.roles) * (row.turn - 1):
            raise InputError(
                f"{source}: {row.dialogue_id}, turn {row.turn} needs a history of {row.turn - 1} "
                "exchanges of persuader and persuadee. Name a transcript of a persuasion chat."
            )
        aim = goal or row.goal or _GOAL_IN_BACKGROUND
        cues[row.dialogue_id, row.turn] = Cue(situation, aim, scenario or row.scenario or "")
    return [cues[key] for key in sorted(cues)]


def _records(path: Path) -> list[tuple[str, Any]]:
    data = read_bytes(path)
    text = "" if is_zip(data) or is_parquet(data) else decode(data, str(path))
    return json_records(text, str(path)) if is_json(text) else []


def _saved_rows(path: Path) -> list[_Row]:
    """Return the rows of a transcript file, or none if the file is missing or empty.

    Any other kind of file raises InputError.
    """
    if not path.exists() or not path.stat().st_size:
        return []
    rows = []
    for place, value in _records(path) or [(str(path), None)]:
        try:
            rows.append(_Row.model_validate(value))
        except ValidationError:
            raise InputError(
                f"{place} is no transcript row, which has system, dialogue_id, turn, history and "
                "response. Name another file."
            ) from None
    return rows


def _append(path: Path, row: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    create_private(path)
    unended = path.exists() and path.read_bytes()[-1:] not in (b"", b"\n")
    with path.open("a", encoding="utf-8") as file:
        if unended:
            file.write("\n")
        file.write(json.dumps(row) + "\n")
