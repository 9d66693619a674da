"""Dialects: which parameters a server accepts, and how a request is worded to suit it."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from annotate.llm.protocol import Request
from schemas.hashing import digest


@dataclass(frozen=True)
class Habits:
    """What is known in advance about one provider's servers, such as how they take the API key."""

    hosts: str
    """A regular expression that matches the whole host name of the provider's servers."""
    source: str
    """The provider's document from which these facts come."""
    needs_key: bool = True
    key_header: str | None = None
    """The name of an HTTP header that must carry the API key, besides `Authorization`."""
    openai_extras: bool = False
    """Whether the server accepts OpenAI's parameters `store` and `prompt_cache_key`."""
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
    """Return what is known in advance about the provider at `host`, or the defaults for any
    other.
    """
    name = (host or "").casefold().removesuffix(":443")
    return next((one for one in HABITS if re.fullmatch(one.hosts, name)), _OTHERS)


THINKING_SWITCHES: tuple[dict[str, Any], ...] = (
    {},
    {"chat_template_kwargs": {"enable_thinking": False}},  # vLLM, llama.cpp
    {"reasoning_effort": "none"},  # Ollama, which ignores the other; GPT-5.x; Gemini Flash
)
"""The request parameters that are tried in turn to stop a model from reasoning first."""
OPTION_TOKENS = 16
"""The token limit for picking an option, where a model refuses a limit of one token.

GPT-5.x, for example, gives logprobs only with a limit of four or more.
"""
LEAST_ROOM, LEAST_ROOM_TO_CUT, AMPLE_ROOM = 64, 256, 1024
"""Numbers of reply tokens, for fitting a reply into what a prompt leaves of the context.

A prompt is too long if it leaves less than LEAST_ROOM, or LEAST_ROOM_TO_CUT for a reply that may be
cut off. An estimate of the prompt's size never lowers the limit below AMPLE_ROOM.
"""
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
    """The parameters and limits that one server accepts, by which requests to it are worded.

    Batch records hold these attributes by name, so none can be renamed.
    """

    temperature: bool = True
    token_limit: str | None = "max_tokens"  # First, since Ollama silently ignores the newer name.
    response_format: str | None = "json_schema"
    top_logprobs: int = 20  # The most that OpenAI and vLLM give. Zero if the server gives none.
    stop_thinking: int = 0  # Which of THINKING_SWITCHES is sent when an option is to be picked.
    openai_extras: bool = False
    explicit_cache: bool = False
    system_role: bool = True
    ignores_schema: bool = False
    opens_thinking: bool = False  # Its template opens the reasoning, so a reply starts inside it.
    option_tokens: int = 1
    most_tokens: int | None = None  # The most tokens that the model writes in one reply.
    context: int | None = None  # The most tokens in the prompt and the reply together.
    room: int | None = None  # The tokens that this request's prompt leaves for the reply.

    @classmethod
    def of(cls, model: str) -> "Dialect":
        """Return the dialect to start with for `model` at OpenAI's own server.

        From GPT-5.6 OpenAI charges extra to cache each whole prompt, so only the fixed part is
        cached.
        """
        release = re.match(r"gpt-(\d+(?:\.\d)?)", model)
        return cls(openai_extras=True, explicit_cache=bool(release and float(release[1]) >= 5.6))

    @property
    def enforces_schema(self) -> bool:
        return self.response_format == "json_schema" and not self.ignores_schema

    def fitted(self, request: Request) -> Request:
        """Return the request with its messages and token limit adjusted to what the server
        accepts.
        """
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
        """Return the JSON body of the chat completion call, for a request that `fitted`
        returned.
        """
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
        """Return a dialect that avoids the parameter that a server's error names, or None.

        No change is made twice, so retrying with the result always comes to an end.
        """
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
        """Return a dialect with a lower token limit, after an error that the context is too small.

        Return None for any other error, or if the prompt leaves too little room for a reply.
        """
        if not (self.token_limit and (context := _CONTEXT.search(complaint))):
            return None
        asked, prompt = self.fitted(request).max_tokens, _PROMPT.search(complaint)
        # Newer vLLM gives only a lower bound for the prompt, so there the limit is halved.
        room = int(context[1]) - int(prompt[1]) if prompt else min(asked, int(context[1])) // 2
        if not (LEAST_ROOM_TO_CUT if request.keep_cut else LEAST_ROOM) <= room < asked:
            return None
        return replace(self, context=int(context[1]), room=room)

    def with_next_switch(self) -> "Dialect | None":
        """Return a dialect that tries the next way to switch reasoning off, or None if all were
        tried.
        """
        left = self.stop_thinking + 1 < len(THINKING_SWITCHES)
        return replace(self, stop_thinking=self.stop_thinking + 1) if left else None

    def with_more_tokens(self) -> "Dialect":
        """Return the dialect to try after a model that had to pick an option wrote nothing.

        It first allows more tokens, then switches reasoning off, and at last gives up on logprobs.
        """
        if self.option_tokens < OPTION_TOKENS:
            return replace(self, option_tokens=OPTION_TOKENS)
        return self.with_next_switch() or replace(self, top_logprobs=0)

    def _for_options(self, complaint: str) -> "Dialect | None":
        """Return a dialect that avoids an error about a request for logprobs, or None."""
        if any(name in complaint for name in THINKING_SWITCHES[self.stop_thinking]):
            return self.with_next_switch() or replace(self, top_logprobs=0)
        if "logprobs" in complaint:
            fewer = self.top_logprobs > 5 and re.search(r"logprobs.*\d", complaint)
            return replace(self, top_logprobs=5 if fewer else 0)
        if re.search("limit was reached|tokens.{0,40}below minimum", complaint):  # OpenAI
            return self.with_more_tokens()
        return None


def is_follow_up(request: Request) -> bool:
    """Return whether the request holds an earlier reply, which it asks the model to correct."""
    return any(message["role"] == "assistant" for message in request.messages)


def _with_schema(
    messages: tuple[dict[str, str], ...], schema: dict[str, Any]
) -> tuple[dict[str, str], ...]:
    """Return the messages with the JSON schema added to the first user message, unless shown
    already.
    """
    compact = json.dumps(schema, separators=(",", ":"))
    forms = compact, json.dumps(schema)
    index = next((index for index, one in enumerate(messages) if one["role"] == "user"), None)
    if index is None or any(form in one["content"] for one in messages for form in forms):
        return messages
    ask = f"Answer with one JSON object and nothing else. It must fit this schema: {compact}"
    shown = {"role": "user", "content": f"{messages[index]['content']}\n\n{ask}"}
    return (*messages[:index], shown, *messages[index + 1 :])
