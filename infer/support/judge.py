"""G-Eval (Liu et al. 2023): a judge model rates each response, by the majority of its samples."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from annotate.llm.model import Model
from annotate.llm.protocol import CallFailedError, Request
from guidelines.builtin import SUPPORT
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.metrics.rows import ResponseRow, read_responses
from infer.metrics.scores import with_constant
from infer.row_files import check_out, write_rows
from infer.session import Session, StageProgress, Usage, no_progress
from infer.support.cases import Context
from infer.support.methods import chat
from schemas.dialogue import Dialogue
from schemas.errors import InputError, Notice
from schemas.estimates import Estimate, mean
from schemas.hashing import digest, draw
from schemas.results import short_repr

CRITERIA = ("supportiveness", "naturalness", "coherence")
AVERAGE = "average"
SAMPLES, TURNS = 20, 200
_TOKENS = 256
_RATING = re.compile(r"rating\W{0,8}?(-?\d+(?:\.\d+)?)( ?(?:[-–|]|or|to) ?\d)?", re.IGNORECASE)


@dataclass(frozen=True)
class JudgeSettings:
    model: str
    base_url: str | None = None
    turns: int = TURNS
    samples: int = SAMPLES
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.turns, self.samples) < 1:
            raise InputError("The judge needs at least one turn and one sample.")


@dataclass(frozen=True)
class JudgedSystem:
    system: str
    turns: int
    failed: int
    """Turns with no response, or with no rating on some criterion. They are in no mean."""
    failed_samples: int
    ratings: dict[str, Estimate]
    """From 1 to 3, for each criterion and their average."""
    sample_means: dict[str, float | None]
    """The mean of the samples in place of their majority, as the paper's code has it."""
    differences: dict[str, Estimate]
    """From the first system, on the turns that both have."""


@dataclass
class JudgeRatings:
    judge: str
    samples: int
    systems: list[JudgedSystem]
    errors: dict[str, int]
    file: Path
    """Every sample's rating."""


@dataclass
class JudgeResult(JudgeRatings, Usage):
    skipped: list[Notice]

    __repr__ = short_repr


def judge_responses(
    files: Sequence[str | Path],
    judge: JudgeSettings,
    *,
    out: str | Path | None = None,
    access: ModelAccess | None = None,
    guidelines: str | Path | None = None,
    progress: StageProgress = no_progress,
) -> JudgeResult:
    """Rate rows of `{history, response}`, beside a constant comforting reply.

    Every sample is a request of its own, so a server needs no `n`.
    """
    session, read = Session(access or ModelAccess(), progress), read_responses(files, "history")
    name = digest([[str(file) for file in files], vars(judge)], 8)
    path = check_out(Path(out or session.access.run_dir / f"ratings-{name}.jsonl"), *files)
    rows = [row for own in read.systems.values() for row in own]
    longest = {row.dialogue: row for row in sorted(rows, key=lambda row: len(row.said))}
    session.access.will_send(
        (
            Dialogue(id=name, scheme=SUPPORT.name, opener=SUPPORT.roles[0], utterances=row.said)
            for name, row in longest.items()
            if row.said
        ),
        (
            (row.dialogue, text)
            for row in rows
            for text in (row.response or "", *(one.text for one in row.said))
        ),
    )
    judged = rate(session, with_constant(read.systems), judge, Guidelines(guidelines), path)
    return JudgeResult(**vars(judged), skipped=read.skipped, **session.usage())


def rate(
    session: Session,
    systems: Mapping[str, Sequence[ResponseRow]],
    judge: JudgeSettings,
    guidelines: Guidelines,
    path: Path,
) -> JudgeRatings:
    """All systems are rated on the same seeded sample of the turns that they share."""
    shared = set.intersection(*({row.key for row in rows} for rows in systems.values()))
    if not shared:
        raise InputError("The systems have no turn in common. Judge their files one at a time.")
    chosen = set(sorted(shared, key=lambda key: draw("judge", judge.seed, key))[: judge.turns])
    rows = {name: [row for row in own if row.key in chosen] for name, own in systems.items()}
    limit = session.access.token_limit(judge.model, _TOKENS)

    async def sample(opened: Model, asked: tuple[ResponseRow, str, int]) -> int:
        row, criterion, number = asked

        async def ask(shown: Context) -> int:
            about = {"said": shown.said, "response": row.response, "criterion": criterion}
            messages = chat(guidelines, "judge_response", **about)
            request = Request(messages, None, 1.0, limit, number, usual_reply="{} {}\nRating: 2")
            return await opened.text(request, read_rating)

        return await Context(row.dialogue, 0, row.said).fitted(ask, session)

    answered = dict.fromkeys(row for own in rows.values() for row in own if row.response)
    asked = [(row, c, n) for row in answered for c in CRITERIA for n in range(judge.samples)]
    votes: dict[tuple[ResponseRow, str], list[int]] = {}
    errors: Counter[str] = Counter()
    outcomes = session.each("Judging", judge.model, asked, sample, judge.base_url)
    session.access.end_dry_run()
    for (row, criterion, _), outcome in zip(asked, outcomes, strict=True):
        if isinstance(outcome, CallFailedError):
            errors[outcome.cause] += 1
        else:
            votes.setdefault((row, criterion), []).append(outcome)
    rated = {
        name: [_rated(name, row, votes, judge.samples) for row in own] for name, own in rows.items()
    }
    write_rows(path, (row for own in rated.values() for row in own))
    first = next(iter(rated.values()))
    summaries = [_summary(name, own, first, judge.samples) for name, own in rated.items()]
    return JudgeRatings(session.weights[judge.model], judge.samples, summaries, dict(errors), path)


def read_rating(text: str) -> int:
    """The last rating in a reply, or a reply that is a rating alone."""
    found = _RATING.findall(text) or [(text.strip(" .*"), "")]
    number, unsure = found[-1]
    if unsure or number.removesuffix(".0") not in ("1", "2", "3"):
        raise ValueError('it must end with "Rating: 1", "Rating: 2" or "Rating: 3"')
    return int(number[0])


def majority(votes: Sequence[int]) -> int:
    """Of tied ratings, the nearest to the mean, and then the lower."""
    centre = fmean(votes)
    return min(set(votes), key=lambda rating: (-votes.count(rating), abs(rating - centre), rating))


def _rated(
    system: str, row: ResponseRow, votes: Mapping[tuple[ResponseRow, str], list[int]], samples: int
) -> dict[str, Any]:
    cast = {criterion: votes.get((row, criterion), []) for criterion in CRITERIA}
    ratings = None
    if all(len(own) > samples / 2 for own in cast.values()):
        ratings = {criterion: float(majority(own)) for criterion, own in cast.items()}
        ratings[AVERAGE] = fmean(ratings.values())
    about = {"system": system, "dialogue_id": row.dialogue, "turn": row.turn}
    return about | {"response": row.response, "ratings": ratings, "samples": cast}


def _summary(
    name: str, rows: list[dict[str, Any]], first: list[dict[str, Any]], samples: int
) -> JudgedSystem:
    good = [row for row in rows if row["ratings"]]
    theirs = {(row["dialogue_id"], row["turn"]): row["ratings"] for row in first}
    pairs = [(r, other) for r in good if (other := theirs[r["dialogue_id"], r["turn"]])]
    paired = [row["dialogue_id"] for row, _ in pairs]
    columns = (*CRITERIA, AVERAGE)
    cast = [len(own) for row in rows if row["response"] for own in row["samples"].values()]
    return JudgedSystem(
        name,
        len(rows),
        len(rows) - len(good),
        samples * len(cast) - sum(cast),
        {
            c: _rating([r["dialogue_id"] for r in good], [r["ratings"][c] for r in good])
            for c in columns
        },
        {c: fmean(fmean(r["samples"][c]) for r in good) if good else None for c in CRITERIA},
        {
            c: mean(paired, [r["ratings"][c] - other[c] for r, other in pairs], (-2, 2))
            for c in (columns if rows is not first else ())
        },
    )


def _rating(dialogues: Sequence[str], ratings: Sequence[float]) -> Estimate:
    """As a share of the scale, so that the interval stays on it and a few 3s are no certainty."""
    share = mean(dialogues, [(rating - 1) / 2 for rating in ratings])
    return Estimate(
        None if share.value is None else 1 + 2 * share.value,
        share.se and 2 * share.se,
        share.ci95 and (1 + 2 * share.ci95[0], 1 + 2 * share.ci95[1]),
        share.why,
    )
