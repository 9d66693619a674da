"""Scoring predicted beliefs: by a judge model, or else by the cosine of their embeddings."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.util import find_spec
from itertools import count
from typing import Any

from annotate.llm.protocol import CallFailedError, Request
from annotate.llm.workers import work_through
from annotate.pretag.taggers.requests import messages, one_line
from guidelines.builtin import PERSUASION
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.persuasion.asker import asking
from infer.persuasion.retrieval import Embedder
from infer.session import StageProgress, Usage

Pair = tuple[str | None, str | None]
"""A turn's gold belief and its predicted belief, either of which may be missing."""
MATCH_SCORES = {"full": 1.0, "polarity": 0.5, "none": 0.0}
"""The score for each answer of the judge model on how well a predicted belief matches."""
_SCHEMA = {
    "type": "object",
    "properties": {"match": {"type": "string", "enum": list(MATCH_SCORES)}},
    "required": ["match"],
    "additionalProperties": False,
}


@dataclass
class BeliefScores:
    """The score of each predicted belief against the gold one, and how it was measured."""

    measure: str | None
    """How beliefs were scored: `judge`, `embedding_cosine`, or None if neither was available."""
    by: str | None
    """The name of the judge model or the embedding model that scored the beliefs."""
    scores: dict[Pair, float] = field(default_factory=dict)
    failures: dict[Pair, dict[str, str]] = field(default_factory=dict)

    def of(self, pair: Pair) -> float | None:
        """Return the score of a predicted belief against the gold one, or None if it is not scored.

        A missing prediction and a failed call to the judge both score 0.
        """
        return self.scores.get(pair, 0.0) if self.measure and pair[0] else None


async def score_beliefs(
    pairs: Iterable[Pair],
    embedder: Embedder,
    judge: str | None,
    judge_base_url: str | None,
    access: ModelAccess,
    guidelines: Guidelines,
    usage: Usage,
    progress: StageProgress,
) -> BeliefScores:
    """Score predicted beliefs against gold ones, by a judge model or else by embedding cosine."""
    wanted = [(gold, said) for gold, said in dict.fromkeys(pairs) if gold and said]
    if judge is None:
        access.end_dry_run()
        return _by_embedding(wanted, embedder, usage)
    result, done = BeliefScores("judge", judge), count(1)
    async with asking(judge, access, guidelines, usage, base_url=judge_base_url) as asker:
        assert asker is not None  # ModelAccess.check has refused `builtin`.

        async def work(pair: tuple[str, str]) -> None:
            texts = {"reference": one_line(pair[0]), "predicted": one_line(pair[1])}
            prompt = guidelines.prompt(
                PERSUASION, "judge_belief", reply_schema=json.dumps(_SCHEMA), **texts
            )
            request = Request(messages(*prompt), _SCHEMA, max_tokens=access.token_limit(judge, 32))
            try:
                result.scores[pair] = await asker.model.json(request, _match_score)
            except CallFailedError as e:
                result.failures[pair] = e.at("judge")
            progress("judge", next(done), len(wanted))

        await work_through(wanted, work, asker.model.concurrency)
    return result


def _match_score(reply: dict[str, Any]) -> float:
    match = str(reply.get("match")).strip().casefold()
    if match not in MATCH_SCORES:
        raise ValueError(f"`match` must be one of {', '.join(MATCH_SCORES)}")
    return MATCH_SCORES[match]


def _by_embedding(pairs: list[tuple[str, str]], embedder: Embedder, usage: Usage) -> BeliefScores:
    if find_spec("sentence_transformers") is None:
        usage.notes.append("Beliefs are not scored: that takes --judge or the infer extra.")
        return BeliefScores(None, None)
    result = BeliefScores("embedding_cosine", embedder.name)
    if pairs:
        gold, said = (embedder.embed(texts) for texts in zip(*pairs, strict=True))
        result.scores = dict(zip(pairs, (gold * said).sum(axis=1).tolist(), strict=True))
    return result
