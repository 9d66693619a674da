"""Learning a server's dialect from its responses, and remembering it between commands."""

import json
from collections import Counter
from dataclasses import replace

from annotate.llm.cache import ReplyCache
from annotate.llm.dialect import Dialect, habits_of
from annotate.llm.protocol import Request
from annotate.llm.settings import ModelOptions
from schemas.hashing import digest

VOTES_TO_CHANGE = 3
"""How many requests must need a change of dialect before all requests get it.

One request that works without the change cancels that many.
"""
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
    """Keeps the dialect in which a server's requests start, and updates it from their results.

    A rejected request first changes only its own dialect. The shared one follows once that change
    has worked for several requests.
    """

    def __init__(self, options: ModelOptions, cache: ReplyCache | None) -> None:
        habits = habits_of(options.host)
        first = Dialect.of(options.name) if habits.openai_extras else Dialect()
        self._first = replace(first, ignores_schema=habits.ignores_schema)
        self._cache, self._key = cache, digest([options.server_identity, options.url], 32)
        self._votes: Counter[str] = Counter()
        learnt = json.loads((cache and cache.recall_server(self._key)) or "{}")
        self.dialect = replace(self._first, **learnt.get("dialect", {}))
        self.checked: bool = learnt.get("checked", False)
        """Whether a direct request has tested the dialect, which must happen before a batch is
        sent.
        """
        self.batch_tokens: int | None = learnt.get("batch_tokens")
        """The most tokens that the account may have in the batch queue, or None if not known."""
        self._learnt_notes = self._describe()
        self.notes = list(self._learnt_notes)
        """Sentences for the user on how requests were adapted. The back end may add its own."""

    def record(self, request: Request, start: Dialect, end: Dialect, *observed: str) -> None:
        """Learn from a request that began in the dialect `start` and was answered in `end`.

        `observed` names further attributes of the dialect that the reply itself revealed.
        """
        names = [*_ALWAYS, *observed]
        if request.options:
            names += _FOR_OPTIONS
        if request.schema:
            names.append("response_format")
        for name in names:
            if getattr(start, name) != getattr(self.dialect, name):
                continue  # Other requests have changed this attribute in the meantime.
            needed = getattr(end, name) != getattr(start, name)
            self._votes[name] = max(
                self._votes[name] + (1 if needed else -VOTES_TO_CHANGE), -VOTES_TO_CHANGE
            )
            if self._votes[name] >= VOTES_TO_CHANGE:
                self._votes[name] = 0
                self.dialect = replace(self.dialect, **{name: getattr(end, name)})
                self.save()

    def start_afresh(self) -> None:
        self.dialect = self._first

    def adopt(self, checked: Dialect) -> None:
        """Use and save a dialect that a test request has shown to work."""
        self.dialect, self.checked = replace(checked, room=None), True
        self.save()

    def save(self) -> None:
        """Store what was learnt in the reply cache, and bring `notes` up to date."""
        learnt = {"checked": self.checked, "batch_tokens": self.batch_tokens}
        others = [note for note in self.notes if note not in self._learnt_notes]
        self._learnt_notes = self._describe()
        self.notes[:] = self._learnt_notes + others
        if self._cache:
            text = json.dumps(learnt | {"dialect": vars(self.dialect)})
            self._cache.remember_server(self._key, text)

    def _describe(self) -> list[str]:
        """Return a sentence for each way in which the dialect differs from the one it started
        as.
        """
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
