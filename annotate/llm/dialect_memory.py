"""What is learnt about a server: on what evidence, and how it is kept between commands."""

import json
from collections import Counter
from dataclasses import replace

from annotate.llm.cache import ReplyCache
from annotate.llm.dialect import Dialect, habits_of
from annotate.llm.protocol import Request
from annotate.llm.settings import ModelOptions
from schemas.hashing import digest

EVIDENCE = 3
"""Requests that must need a change before all get it. One that does without undoes as many."""
_ALWAYS = ("temperature", "token_limit", "system_role", "explicit_cache", "most_tokens", "context")
_FOR_OPTIONS = ("top_logprobs", "stop_thinking", "option_tokens")
_NOTES = {
    "temperature": "The model takes no temperature, so its replies may vary between runs.",
    "token_limit": "The server rejects max_tokens, so {limit} is sent.",
    "system_role": "The model takes no system message, so that text joins the user's.",
    "explicit_cache": "The model takes no cache breakpoints.",
    "most_tokens": "The model writes at most {most_tokens} tokens, so no more are asked for.",
    "context": "The context holds {context} tokens, so a reply gets what the prompt leaves.",
    "response_format": "Requests with a schema fail, so it is in the prompt and checked here.",
    "ignores_schema": "The server ignores the schema, so it is in the prompt and checked here.",
    "opens_thinking": "The model's replies start inside its reasoning, which is set aside.",
    "top_logprobs": "The server gives {logprobs}.",
    "stop_thinking": "The model's thinking is switched off where it picks an option.",
    "option_tokens": "The model refuses to write one token, so an option gets {option_tokens}.",
}


class DialectLearner:
    """A request that is rejected adapts on its own. The run follows only once that has worked."""

    def __init__(self, options: ModelOptions, cache: ReplyCache | None) -> None:
        habits = habits_of(options.host)
        first = Dialect.of(options.name) if habits.openai_extras else Dialect()
        self._first = replace(first, ignores_schema=habits.ignores_schema)
        self._cache, self._key = cache, digest([options.server_identity, options.url], 32)
        self._votes: Counter[str] = Counter()
        learnt = json.loads((cache and cache.recall_server(self._key)) or "{}")
        self.dialect = replace(self._first, **learnt.get("dialect", {}))
        self.checked: bool = learnt.get("checked", False)
        """Whether a direct request has tried the dialect, as must happen before a batch."""
        self.batch_tokens: int | None = learnt.get("batch_tokens")
        """The account's limit on the tokens in its batch queue, once the provider has named it."""
        self._learnt_notes = self._describe()
        self.notes = list(self._learnt_notes)
        """Kept up to date with the dialect. Others may add their own."""

    def record(self, request: Request, start: Dialect, end: Dialect, *observed: str) -> None:
        """Count a request that began in the dialect `start` and was answered in `end`."""
        names = _ALWAYS + observed + _FOR_OPTIONS * bool(request.options)
        for name in names + ("response_format",) * bool(request.schema):
            if getattr(start, name) != getattr(self.dialect, name):
                continue  # Requests beside this one have settled it.
            needed = getattr(end, name) != getattr(start, name)
            self._votes[name] = max(self._votes[name] + (1 if needed else -EVIDENCE), -EVIDENCE)
            if self._votes[name] >= EVIDENCE:
                self._votes[name] = 0
                self.dialect = replace(self.dialect, **{name: getattr(end, name)})
                self.save()

    def start_afresh(self) -> None:
        self.dialect = self._first

    def adopt(self, checked: Dialect) -> None:
        self.dialect, self.checked = replace(checked, room=None), True
        self.save()

    def save(self) -> None:
        learnt = {"checked": self.checked, "batch_tokens": self.batch_tokens}
        others = [note for note in self.notes if note not in self._learnt_notes]
        self._learnt_notes = self._describe()
        self.notes[:] = self._learnt_notes + others
        if self._cache:
            text = json.dumps(learnt | {"dialect": vars(self.dialect)})
            self._cache.remember_server(self._key, text)

    def _describe(self) -> list[str]:
        """A sentence for each way in which the server is not asked as it was at first."""
        now = self.dialect
        sampled = "no logprobs for the answer, so options are estimated by sampling"
        words = vars(now) | {
            "limit": now.token_limit or "no limit",
            "logprobs": f"only {now.top_logprobs} logprobs" if now.top_logprobs else sampled,
        }
        moot: tuple[str, ...] = () if now.top_logprobs else ("stop_thinking", "option_tokens")
        moot += () if now.response_format == "json_schema" else ("ignores_schema",)
        changed = (n for n in _NOTES if words[n] != getattr(self._first, n) and n not in moot)
        return [_NOTES[name].format(**words) for name in changed]
