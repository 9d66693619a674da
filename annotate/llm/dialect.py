"""Which parameters a server takes. It starts with the strictest and gives up what is rejected."""

import re
from dataclasses import dataclass, replace
from typing import Any

from annotate.llm.protocol import Request
from schemas.hashing import digest

_ABOUT_SCHEMAS = re.compile(r"response[_ ]format|schema|json[_ ](object|mode)|grammar|structured")
NO_LOGPROBS = "The server gives no logprobs for the answer, so options are estimated by sampling."


@dataclass(frozen=True)
class Dialect:
    temperature: bool = True
    token_limit: str | None = "max_tokens"  # First, since Ollama silently ignores the newer name.
    response_format: str | None = "json_schema"
    top_logprobs: int = 20  # The most that OpenAI and vLLM give. Zero if the server gives none.
    stop_thinking: bool = False  # For options: a model such as Qwen3 would open with <think>.
    openai_extras: bool = False
    explicit_cache: bool = False

    @classmethod
    def of(cls, model: str) -> "Dialect":
        """For OpenAI's own server. From GPT-5.6 it charges extra to cache each whole prompt."""
        release = re.match(r"gpt-(\d+(?:\.\d)?)", model)
        return cls(openai_extras=True, explicit_cache=bool(release and float(release[1]) >= 5.6))

    def body(self, request: Request) -> dict[str, Any]:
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
            if self.stop_thinking:
                body["chat_template_kwargs"] = {"enable_thinking": False}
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

    def without(self, complaint: str, request: Request) -> tuple["Dialect", str] | None:
        """The dialect that avoids what a server's error names, and a note for the user."""
        if request.options and re.search("logprobs|chat_template_kwargs", complaint):
            if self.top_logprobs > 5 and re.search(r"top_logprobs.*\d", complaint):
                return replace(self, top_logprobs=5), "The server gives only 5 logprobs a token."
            return replace(self, top_logprobs=0), NO_LOGPROBS
        if request.options and "limit was reached" in complaint:  # It reasons before it answers.
            return replace(self, top_logprobs=0), NO_LOGPROBS
        if self.explicit_cache and "prompt_cache" in complaint:
            return replace(self, explicit_cache=False), "The model takes no cache breakpoints."
        if self.temperature and "temperature" in complaint:
            note = "The model takes no temperature, so its replies may vary between runs."
            return replace(self, temperature=False), note
        if self.token_limit and self.token_limit in complaint:
            other = "max_completion_tokens" if self.token_limit == "max_tokens" else None
            note = f"The server rejects {self.token_limit}; sending {other or 'no limit'}."
            return replace(self, token_limit=other), note
        if request.schema and self.response_format and _ABOUT_SCHEMAS.search(complaint):
            other = "json_object" if self.response_format == "json_schema" else None
            note = f"The server rejects {self.response_format} replies; they are checked here."
            return replace(self, response_format=other), note
        return None
