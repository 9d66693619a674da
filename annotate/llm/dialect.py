"""How a request is put to a server, and what is known of each provider beforehand."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from annotate.llm.protocol import Request
from schemas.hashing import digest


@dataclass(frozen=True)
class Habits:
    hosts: str
    """A pattern for the whole host name."""
    source: str
    needs_key: bool = True
    key_header: str | None = None
    """A header that carries the key, besides `Authorization`."""
    openai_extras: bool = False
    """It takes `store` and `prompt_cache_key`."""
    ignores_schema: bool = False


HABITS = (
    Habits(
        r"(\w+\.)?api\.openai\.com",
        "OpenAI's data controls guide: regional hosts such as eu. take the same parameters",
        openai_extras=True,
    ),
    Habits(
        r".+\.(openai|cognitiveservices|services\.ai)\.azure\.com",
        "Azure OpenAI's REST reference: outside /openai/v1, a bearer must be an Entra token",
        key_header="api-key",
    ),
    Habits(
        r"api\.anthropic\.com",
        "Anthropic's page on OpenAI SDK compatibility lists response_format as ignored",
        ignores_schema=True,
    ),
    Habits(r"generativelanguage\.googleapis\.com", "Gemini's page on OpenAI compatibility"),
    Habits(r"openrouter\.ai", "OpenRouter's page on authentication"),
)
_OTHERS = Habits(".*", "vLLM, Ollama and llama.cpp need no key by default", needs_key=False)


def habits_of(host: str | None) -> Habits:
    name = (host or "").casefold().removesuffix(":443")
    return next((one for one in HABITS if re.fullmatch(one.hosts, name)), _OTHERS)


THINKING_SWITCHES: tuple[dict[str, Any], ...] = (
    {},
    {"chat_template_kwargs": {"enable_thinking": False}},  # vLLM, llama.cpp
    {"reasoning_effort": "none"},  # Ollama, which ignores the other; GPT-5.x; Gemini Flash
)
OPTION_TOKENS = 16
"""For a model that refuses to write only one. GPT-5.x gives logprobs from four."""
LEAST_ROOM, LEAST_ROOM_TO_CUT, AMPLE_ROOM = 64, 256, 1024
"""Tokens for the reply. A prompt that leaves less than the least is too long."""
_ABOUT_SCHEMAS = re.compile(r"response[_ ]format|schema|json[_ ](object|mode)|grammar|structured")
_NO_SYSTEM = re.compile(
    r"system (role|message|prompt)s? .{0,12}not (supported|allowed)|support 'system'"  # vLLM, o1
    r"|roles must alternate|developer instruction is not enabled"  # Mistral's template, Gemini
)
_CONTEXT = re.compile(r"context (?:length|size) (?:is|of) (?:only )?(\d{1,9})")  # vLLM, OpenAI
_PROMPT = re.compile(r"(?<!at least )\b(\d{1,9}) (?:in the messages|input tokens|of text input)")
_MOST_TOKENS = re.compile(  # OpenAI, Groq, Anthropic, DeepSeek
    r"max_\w*tokens.{0,80}?(?:at most |or equal to `?|\d > |\[1, )(\d{1,9})"
)


@dataclass(frozen=True)
class Dialect:
    """Batch records hold these attributes by name, so none can be renamed."""

    temperature: bool = True
    token_limit: str | None = "max_tokens"  # First, since Ollama silently ignores the newer name.
    response_format: str | None = "json_schema"
    top_logprobs: int = 20  # The most that OpenAI and vLLM give. Zero if the server gives none.
    stop_thinking: int = 0  # For options: the place in THINKING_SWITCHES.
    openai_extras: bool = False
    explicit_cache: bool = False
    system_role: bool = True
    ignores_schema: bool = False
    opens_thinking: bool = False  # Its template opens the reasoning, so a reply starts inside it.
    option_tokens: int = 1
    most_tokens: int | None = None  # For a reply.
    context: int | None = None  # For the prompt and the reply together.
    room: int | None = None  # What one prompt leaves of the context.

    @classmethod
    def of(cls, model: str) -> "Dialect":
        """For OpenAI's own server. From GPT-5.6 it charges extra to cache each whole prompt."""
        release = re.match(r"gpt-(\d+(?:\.\d)?)", model)
        return cls(openai_extras=True, explicit_cache=bool(release and float(release[1]) >= 5.6))

    @property
    def enforces_schema(self) -> bool:
        return self.response_format == "json_schema" and not self.ignores_schema

    def fitted(self, request: Request) -> Request:
        """The messages and the token limit as they are sent."""
        messages = request.messages
        if request.schema and (not self.enforces_schema or is_follow_up(request)):
            messages = _with_schema(messages, request.schema)
        if not self.system_role and len(messages) > 1 and messages[0]["role"] == "system":
            joined = f"{messages[0]['content']}\n\n{messages[1]['content']}"
            messages = ({"role": "user", "content": joined}, *messages[2:])
        limit = self.option_tokens if request.options else request.max_tokens
        limit = min(limit, self.most_tokens or limit, self.room or limit)
        if self.context and not self.room:
            left = self.context - sum(len(one["content"].encode()) for one in messages) // 3
            limit = min(limit, max(left, AMPLE_ROOM))  # If that is too much, the server says so.
        if messages is request.messages and limit == request.max_tokens:
            return request
        return replace(request, messages=messages, max_tokens=limit)

    def body(self, request: Request) -> dict[str, Any]:
        """For a request that is `fitted`."""
        body: dict[str, Any] = {"messages": list(request.messages)}
        if self.temperature:
            body["temperature"] = request.temperature
        if self.token_limit:
            body[self.token_limit] = request.max_tokens
        if request.schema and self.response_format:
            body["response_format"] = {"type": self.response_format}
            if self.response_format == "json_schema":
                bound = {"name": "answer", "strict": True, "schema": request.schema}
                body["response_format"]["json_schema"] = bound
        if request.options:
            body |= {"logprobs": True, "top_logprobs": self.top_logprobs}
            body |= THINKING_SWITCHES[self.stop_thinking]
        if self.openai_extras:
            # Left out, `store` follows the account's logging, and these dialogues are sensitive.
            body |= {"store": False, "prompt_cache_key": digest(request.messages[0]["content"])}
        if self.explicit_cache:
            fixed, *rest = request.messages
            end = {"prompt_cache_breakpoint": {"mode": "explicit"}}
            parts = [{"type": "text", "text": fixed["content"]} | end]
            body["messages"] = [{"role": fixed["role"], "content": parts}, *rest]
            body["prompt_cache_options"] = {"mode": "explicit"}
        return body

    def without(self, complaint: str, request: Request) -> "Dialect | None":
        """The dialect that avoids what a server's error names. Each step is taken only once."""
        if request.options and (other := self._for_options(complaint)):
            return other
        if self.explicit_cache and "prompt_cache" in complaint:
            return replace(self, explicit_cache=False)
        if self.system_role and _NO_SYSTEM.search(complaint):
            return replace(self, system_role=False)
        if self.temperature and "temperature" in complaint:
            return replace(self, temperature=False)
        if most := _MOST_TOKENS.search(complaint):
            lower = 0 < int(most[1]) < self.fitted(request).max_tokens
            return replace(self, most_tokens=int(most[1])) if lower else None
        if self.token_limit and self.token_limit in complaint and "was reached" not in complaint:
            other_name = "max_completion_tokens" if self.token_limit == "max_tokens" else None
            return replace(self, token_limit=other_name)
        if request.schema and self.response_format and _ABOUT_SCHEMAS.search(complaint):
            looser = "json_object" if self.response_format == "json_schema" else None
            return replace(self, response_format=looser)
        return None

    def with_room(self, complaint: str, request: Request) -> "Dialect | None":
        """A lower token limit, if the error is that the prompt and the limit do not both fit."""
        if not (self.token_limit and (context := _CONTEXT.search(complaint))):
            return None
        asked, prompt = self.fitted(request).max_tokens, _PROMPT.search(complaint)
        # Newer vLLM gives only a lower bound for the prompt, so there the limit is halved.
        room = int(context[1]) - int(prompt[1]) if prompt else min(asked, int(context[1])) // 2
        if not (LEAST_ROOM_TO_CUT if request.keep_cut else LEAST_ROOM) <= room < asked:
            return None
        return replace(self, context=int(context[1]), room=room)

    def with_next_switch(self) -> "Dialect | None":
        """The next way to keep a model from thinking before it picks an option."""
        left = self.stop_thinking + 1 < len(THINKING_SWITCHES)
        return replace(self, stop_thinking=self.stop_thinking + 1) if left else None

    def with_more_tokens(self) -> "Dialect":
        """For a model that wrote nothing within the limit for an option."""
        if self.option_tokens < OPTION_TOKENS:
            return replace(self, option_tokens=OPTION_TOKENS)
        return self.with_next_switch() or replace(self, top_logprobs=0)

    def _for_options(self, complaint: str) -> "Dialect | None":
        if any(name in complaint for name in THINKING_SWITCHES[self.stop_thinking]):
            return self.with_next_switch() or replace(self, top_logprobs=0)
        if "logprobs" in complaint:
            fewer = self.top_logprobs > 5 and re.search(r"logprobs.*\d", complaint)
            return replace(self, top_logprobs=5 if fewer else 0)
        if re.search("limit was reached|tokens.{0,40}below minimum", complaint):  # OpenAI
            return self.with_more_tokens()
        return None


def is_follow_up(request: Request) -> bool:
    """A repair, which shows the schema to any server: the first reply did not keep to it."""
    return any(message["role"] == "assistant" for message in request.messages)


def _with_schema(
    messages: tuple[dict[str, str], ...], schema: dict[str, Any]
) -> tuple[dict[str, str], ...]:
    compact = json.dumps(schema, separators=(",", ":"))
    forms = compact, json.dumps(schema)
    at = next((at for at, one in enumerate(messages) if one["role"] == "user"), None)
    if at is None or any(form in one["content"] for one in messages for form in forms):
        return messages
    ask = f"Answer with one JSON object and nothing else. It must fit this schema: {compact}"
    shown = {"role": "user", "content": f"{messages[at]['content']}\n\n{ask}"}
    return (*messages[:at], shown, *messages[at + 1 :])
