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
    """The model that rates support responses, and how many ratings it is asked for.

    Args:
        model: The judge: `hf:ID`, or a server's model.
        base_url: The judge's server, if it is not the main one.
        turns: How many turns to draw and rate.
        samples: How many times each response is rated on each criterion. The majority counts.
        seed: The seed with which the turns are drawn.
    """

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
    """A judge model's mean ratings of one system's responses, with their intervals."""

    system: str
    turns: int
    failed: int
    """The number of turns left out of the means, for lacking a response or one of its ratings."""
    failed_samples: int
    ratings: dict[str, Estimate]
    """The mean rating from 1 to 3 on each criterion, and on the average of the criteria."""
    sample_means: dict[str, float | None]
    """Each criterion's mean rating if a turn's samples are averaged, as the paper's code does.

    The main ratings take the samples' majority instead.
    """
    differences: dict[str, Estimate]
    """This system's ratings minus the first system's, on the turns that were rated for both."""


@dataclass
class JudgeRatings:
    """A judge model's ratings of several systems' responses, and its failures by cause."""

    judge: str
    samples: int
    systems: list[JudgedSystem]
    errors: dict[str, int]
    file: Path
    """The path of the file that holds every individual rating that the judge gave."""


@dataclass
class JudgeResult(JudgeRatings, Usage):
    """The result of `judge_responses`: the ratings, their cost, and the rows that were skipped."""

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
    """Have a model rate responses from 1 to 3 for supportiveness, naturalness and coherence.

    A baseline that always gives one comforting reply is rated too. Every sample is a request of its
    own, so the server need not support the parameter `n`.

    Args:
        files: JSON Lines files whose rows have `history` and `response`.
        judge: The judge model, and how many turns and samples it rates.
        out: The JSON Lines file for the rows. By default it is in the run folder.
        access: The server, the cost cap, and the run folder that holds the cache and results.
        guidelines: A folder of guidelines and prompts to use in place of the built-in ones.
        progress: Called with the stage's name, the number of items done and the total.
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
    """Have the judge model rate each system's responses, save the ratings, and return their means.

    All systems are rated on the same seeded sample of the turns that they share.
    """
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

        return await Context(row.dialogue, 0, row.said).ask_within_limit(ask, session)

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
        name: [_rating_row(name, row, votes, judge.samples) for row in own]
        for name, own in rows.items()
    }
    write_rows(path, (row for own in rated.values() for row in own))
    first = next(iter(rated.values()))
    summaries = [_summary(name, own, first, judge.samples) for name, own in rated.items()]
    return JudgeRatings(session.weights[judge.model], judge.samples, summaries, dict(errors), path)


def read_rating(text: str) -> int:
    """Extract the rating of 1, 2 or 3 from a judge's reply, or raise ValueError.

    It is the last rating in the reply, or the whole reply if that is a bare number.
    """
    found = _RATING.findall(text) or [(text.strip(" .*"), "")]
    number, unsure = found[-1]
    if unsure or number.removesuffix(".0") not in ("1", "2", "3"):
        raise ValueError('it must end with "Rating: 1", "Rating: 2" or "Rating: 3"')
    return int(number[0])


def majority(votes: Sequence[int]) -> int:
    """Return the most frequent rating. Of tied ones, take the nearest to the mean, then
    the lower.
    """
    centre = fmean(votes)
    return min(set(votes), key=lambda rating: (-votes.count(rating), abs(rating - centre), rating))


def _rating_row(
    system: str, row: ResponseRow, votes: Mapping[tuple[ResponseRow, str], list[int]], samples: int
) -> dict[str, Any]:
    """Return the output row of one response, with the judge's votes and its majority ratings.

    It has ratings only if more than half of the samples succeeded on every criterion.
    """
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
    """Return one system's mean ratings, and their differences from those of the first system."""
    good = [row for row in rows if row["ratings"]]
    theirs = {(row["dialogue_id"], row["turn"]): row["ratings"] for row in first}
    pairs = [(r, other) for r in good if (other := theirs[r["dialogue_id"], r["turn"]])]
    paired = [row["dialogue_id"] for row, _ in pairs]
    columns = (*CRITERIA, AVERAGE)
    cast = [len(own) for row in rows if row["response"] for own in row["samples"].values()]
    differences = {}
    if rows is not first:
        for column in columns:
            gaps = [row["ratings"][column] - other[column] for row, other in pairs]
            differences[column] = mean(paired, gaps, (-2, 2))
    return JudgedSystem(
        name,
        len(rows),
        len(rows) - len(good),
        samples * len(cast) - sum(cast),
        {
            c: _mean_rating([r["dialogue_id"] for r in good], [r["ratings"][c] for r in good])
            for c in columns
        },
        {c: fmean(fmean(r["samples"][c]) for r in good) if good else None for c in CRITERIA},
        differences,
    )


def _mean_rating(dialogues: Sequence[str], ratings: Sequence[float]) -> Estimate:
    """Return the mean of ratings from 1 to 3, with an interval by dialogue.

    It is computed as a share of the scale, so that the interval stays on the scale and a few 3s
    give no false certainty.
    """
    share = mean(dialogues, [(rating - 1) / 2 for rating in ratings])
    return Estimate(
        None if share.value is None else 1 + 2 * share.value,
        share.se and 2 * share.se,
        share.ci95 and (1 + 2 * share.ci95[0], 1 + 2 * share.ci95[1]),
        share.why,
    )
