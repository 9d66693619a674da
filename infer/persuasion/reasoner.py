"""The steps that persuasion methods are made of, such as summarising and retrieving.

Each step handles all turns at once, so that model calls can be batched.
"""

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import Any

from annotate.llm.protocol import CallFailedError
from annotate.llm.workers import work_through
from annotate.pretag.taggers.requests import one_line
from annotate.pretag.taggers.summaries import summarize_by_rule
from exports.reader import load_vectors
from guidelines.builtin import DESIRE
from infer.persuasion.asker import LINE_TOKENS, Asker
from infer.persuasion.classifier import Classifier
from infer.persuasion.experience_base import Base, fold_of_experience
from infer.persuasion.labels import LETTERS, votes
from infer.persuasion.predictions import Prediction, Stopwatch
from infer.persuasion.retrieval import Embedder, Index
from infer.persuasion.settings import Settings
from infer.persuasion.situations import Situation
from infer.session import StageProgress, no_progress
from schemas.errors import InputError

NEIGHBOURS = {"desire": 5, "belief": 5, "strategy": 10}
"""How many similar experiences are retrieved for each step."""


@dataclass
class Reasoner:
    """Carries out the steps of a persuasion method, with an experience base and an
    optional model.
    """

    base: Base
    settings: Settings
    embedder: Embedder
    asker: Asker | None = None
    progress: StageProgress = no_progress
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    notes: list[str] = field(default_factory=list)
    _index: Index | None = field(default=None, init=False)
    _classifiers: dict[str, Classifier] = field(default_factory=dict, init=False)

    @property
    def ask(self) -> Asker:
        """The language model to ask. Raises InputError if none was named."""
        if self.asker is None:
            raise InputError("This needs a language model. Name one with --model.")
        return self.asker

    async def each(
        self,
        stage: str,
        predictions: Sequence[Prediction],
        work: Callable[[Prediction], Awaitable[None]],
    ) -> None:
        """Run `work`, which asks the model, concurrently on each prediction that has not failed.

        A failed call is recorded on its prediction, and the time is counted towards `stage`.
        """
        model, done = self.ask.model, count(1)
        active = [prediction for prediction in predictions if not prediction.failure]

        async def attempt(prediction: Prediction) -> None:
            try:
                await work(prediction)
            except CallFailedError as error:
                prediction.failure = error.at(stage)
            self.progress(stage, next(done), len(active))

        self.progress(stage, 0, len(active))
        cached, loading, start = model.cached, _seconds_loading(model), time.perf_counter()
        await work_through(active, attempt, model.concurrency)
        loading = _seconds_loading(model) - loading
        self.stopwatch.add(stage, "model", time.perf_counter() - start - loading)
        self.stopwatch.add(stage, "cached", model.cached - cached)
        if loading:
            self.stopwatch.add("setup", "model", loading)

    async def summarize(self, predictions: Sequence[Prediction]) -> None:
        """Write for each turn the summary by which similar experiences are searched for.

        It is made in the same way as the summaries in the experience base.
        """
        await self.index()
        await self._write_keys(predictions, self._summary_source())

    async def retrieve(self, step: str, predictions: Sequence[Prediction]) -> None:
        """Find the experiences most like each turn for one step, and record them and
        their votes.
        """
        index, wanted = await self.index(), NEIGHBOURS[step]
        active = [prediction for prediction in predictions if not prediction.failure]
        with self.stopwatch.timing(step, "retrieval"):
            keys = self.embedder.embed([one.key for one in active])
            folds = [one.situation.fold for one in active]
            desires = [one.desire or 0 for one in active]
            if step == "desire":
                results = index.for_desire(keys, wanted, folds)
            elif step == "belief" and self._summary_source() == "rules":
                # The rules' stock phrases outweigh the concern, so the reply itself is searched by.
                said = [one.situation.dialogue.utterances[-1].text for one in active]
                results = index.for_reply(self.embedder.embed(said), desires, wanted, folds)
            elif step == "belief":
                results = index.for_belief(keys, desires, wanted, folds)
            else:
                beliefs = self.embedder.embed([one.belief or "" for one in active])
                results = index.for_strategy(keys, beliefs, wanted, folds)
            for one, found in zip(active, results, strict=True):
                if step == "desire":
                    one.parts[step]["experiences"] = votes(step, (e.desire for e, _ in found))
                elif step == "strategy":
                    used = (name for e, _ in found for name in set(e.next_strategy))
                    one.parts[step]["experiences"] = votes(step, used)
                one.found[step] = found

    async def weigh(self, step: str, predictions: Sequence[Prediction]) -> None:
        """Ask the model for each turn's desire or strategy probabilities, and record them."""

        async def work(one: Prediction) -> None:
            request = self.ask.request(f"infer_{step}", context_of(one, step))
            weighed = await self.ask.weigh(request, list(LETTERS[step]))
            shares = weighed.probabilities
            one.parts[step]["model"] = {LETTERS[step][k]: share for k, share in shares.items()}
            one.evidence[step] |= {"source": weighed.source, "coverage": round(weighed.coverage, 4)}

        await self.each(step, predictions, work)

    async def write_beliefs(self, predictions: Sequence[Prediction]) -> None:
        """Ask the model to write the persuadee's belief for each turn, and record it."""

        async def work(one: Prediction) -> None:
            request = self.ask.request("infer_belief", context_of(one, "belief"), LINE_TOKENS)
            one.belief = await self.ask.line(request, "Belief")

        await self.each("belief", predictions, work)

    def classify(self, step: str, predictions: Sequence[Prediction]) -> None:
        """Record the fitted classifier's desire or strategy probabilities for each turn."""
        if step not in self._classifiers:
            with self.stopwatch.timing("setup", "fitted"):
                self._classifiers[step] = Classifier(self.base, step)
        situations = [one.situation for one in predictions]
        with self.stopwatch.timing("setup", "fitted"):
            self._classifiers[step].fit({situation.fold for situation in situations})
        with self.stopwatch.timing(step, "fitted"):
            shares = self._classifiers[step].shares(situations)
        for one, part in zip(predictions, shares, strict=True):
            one.parts[step]["fitted"] = part

    async def index(self) -> Index:
        """Return the search index of the experience base, building it on first use."""
        if self._index is None:
            with self.stopwatch.booking_as("setup"):
                texts = await self._keys_of_base()
            base, embedder = self.base, self.embedder
            with self.stopwatch.timing("setup", "retrieval"):
                # Load the embedder now, so that this is not timed as part of the first turn.
                embedder.embed([""])
                stored = load_vectors(base.folder, embedder.name) or {}
                if "summary" in stored and texts == [e.summary for e in base.everything]:
                    keys = stored["summary"]
                else:
                    keys = embedder.embed_once(texts, partial(self.progress, "embedding summaries"))
                beliefs = stored.get("belief")
                if beliefs is None:
                    beliefs = embedder.embed_once(
                        [e.belief or "" for e in base.everything],
                        partial(self.progress, "embedding beliefs"),
                    )
                folds = [fold_of_experience(experience) for experience in base.experiences]
                rows, shown = list(base.rows), list(base.experiences)
                if self._summary_source() != "none":
                    for position, row in enumerate(rows):
                        if texts[row] != shown[position].summary:
                            shown[position] = shown[position].model_copy(
                                update={"summary": texts[row]}
                            )
                self._index = Index(shown, folds, keys[rows], beliefs[rows])
        return self._index

    def _summary_source(self) -> str:
        """Return what writes the summaries that are searched by: `model`, `rules` or `none`."""
        if self.settings.summaries != "base":
            return self.settings.summaries
        return "rules" if self.base.by_rules or self.asker is None else "model"

    async def _keys_of_base(self) -> list[str]:
        """Return the text that each experience is found by, summarising the base anew if needed."""
        by, base = self._summary_source(), self.base
        stored = [experience.summary for experience in base.everything]
        if by == "rules" and base.by_rules:
            self.notes.append("Summaries are by the built-in rules, as the base's are.")
            return stored
        if by == "model" and self.settings.summaries == "base":
            self.notes.append(
                f"The base's summaries are by {base.summariser}, and the others by {self.ask.name}."
            )
            return stored
        if by == "rules":
            self.notes.append("Without a model, the built-in rules summarise the base anew.")
        whole = replace(base, rows=range(len(stored)))
        predictions = [Prediction(situation) for situation in whole.situations]
        await self._write_keys(predictions, by, greedy=True)
        if failed := sum(bool(one.failure) for one in predictions):
            self.notes.append(f"{failed:,} summaries of the base failed; the stored ones stand in.")
        return [one.key or summary for one, summary in zip(predictions, stored, strict=True)]

    async def _write_keys(
        self, predictions: Sequence[Prediction], by: str, greedy: bool = False
    ) -> None:
        """Set each prediction's search text: a summary by the model or by rules, or the history."""

        async def work(one: Prediction) -> None:
            asker = replace(self.ask, temperature=0.0) if greedy else self.ask
            one.key = await asker.summary(one.situation)

        if by == "model":
            await self.each("summary", predictions, work)
        else:
            with self.stopwatch.timing("summary", "retrieval"):
                for one in predictions:
                    one.key = _key_without_model(one.situation, by)
        if by != "none":
            for one in predictions:
                one.evidence["summary"] = {"text": one.key, "by": by}


def context_of(prediction: Prediction, step: str) -> dict[str, Any]:
    """Return the variables for a step's prompt: the dialogue so far and the earlier predictions."""
    context: dict[str, Any] = dict(prediction.situation.context)
    context["notes"] = prediction.evidence.get("hypotheses", {}).get("used", ())
    if step != "desire":
        context["desire"] = DESIRE.titles[prediction.desire or 0]
    if step == "strategy":
        context["belief"] = prediction.belief
    if step != "belief":
        return context | {"letters": LETTERS[step]}
    shown = ("persuader", "persuadee", "summary", "belief")
    # The most similar experience comes last, next to the dialogue in the prompt.
    found = reversed(prediction.found.get("belief", ()))
    return context | {
        "experiences": [{name: one_line(getattr(e, name)) for name in shown} for e, _ in found]
    }


def _key_without_model(situation: Situation, by: str) -> str:
    if by == "rules":
        return summarize_by_rule(situation.dialogue)[situation.turn]
    return "\n".join(f"{u.speaker}: {u.text}" for u in situation.dialogue.utterances)


def _seconds_loading(model: Any) -> float:
    """Return the seconds that a model has spent on loading its weights."""
    return float(getattr(model.backend, "seconds_loading", 0.0))
