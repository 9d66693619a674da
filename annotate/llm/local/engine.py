"""Answering a batch of requests with a loaded model."""

import random
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch

from annotate.llm.local.chat import prompt_text, reply_text, tokens_of
from annotate.llm.local.forward import Forward
from annotate.llm.local.prefixes import Tokens
from annotate.llm.options import option_in_token
from annotate.llm.protocol import CallFailedError, ModelUnavailableError, Reply, Request
from schemas.hashing import digest

Outcome = Reply | CallFailedError
# Left free, a small model can fill its whole reply with white space.
_JSON_LAYOUT: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
_BITS = [1 << place for place in range(8)]


@dataclass
class _Generation:
    """The state of one reply that is being generated: its tokens so far, its limit and its
    schema.
    """

    request: Request
    prompt: Tokens
    limit: int
    rng: random.Random
    matcher: Any
    tokens: list[int] = field(default_factory=list)
    finish: str = ""

    @property
    def so_far(self) -> Tokens:
        """The prompt, followed by the tokens that have been generated."""
        return (*self.prompt, *self.tokens)


class Engine:
    """Generates replies, or option probabilities, for batches of requests with a loaded model.

    Sampling uses the temperature alone: a model's own top-k or penalties are not applied.
    """

    def __init__(self, model: Any, tokenizer: Any, thinking: bool = False) -> None:
        self._tokenizer, self._thinking = tokenizer, thinking
        with torch.inference_mode():
            self.forward = Forward(model)
        self.description = f"{model.device} in {str(model.dtype).removeprefix('torch.')}"
        self.most_rows = 32 if model.device.type == "cpu" else 128
        self.stopping = threading.Event()
        config = model.config.get_text_config()
        self._context = getattr(config, "max_position_embeddings", None) or 2**20
        self._vocabulary = config.vocab_size
        ends = model.generation_config.eos_token_id
        ends = ends if isinstance(ends, list) else [ends]
        self._ends = [end for end in (tokenizer.eos_token_id, *ends) if end is not None]
        self._variants: dict[str, list[int]] = {}

    def text(self, request: Request) -> str:
        thinking = self._thinking and not (request.options or request.schema)
        return prompt_text(self._tokenizer, request.messages, thinking)

    def prompts(self, texts: Sequence[str]) -> list[Tokens | CallFailedError]:
        """Return each text's token ids, or a CallFailedError for one that is too long for the
        model.
        """
        return [
            tuple(tokens)
            if len(tokens) < self._context
            else CallFailedError(
                "prompt_too_long",
                f"{len(tokens):,} tokens, where the model reads {self._context:,}",
            )
            for tokens in tokens_of(self._tokenizer, texts)
        ]

    def answer(self, requests: Sequence[Request], prompts: Sequence[Tokens]) -> list[Outcome]:
        """Return a reply or a CallFailedError for each request of a batch.

        Either all the requests ask for option probabilities, or none does. A batch that runs out of
        memory is halved. Later batches then hold no more tokens than that half, unless the cause
        was a prompt that does not fit even alone.
        """
        try:
            with torch.inference_mode():
                work = self._option_probabilities if requests[0].options else self._generate
                return work(requests, prompts)
        except (RuntimeError, MemoryError) as error:
            said = str(error)  # MPS and the CPU have no error class of their own for this.
            if not isinstance(error, torch.OutOfMemoryError | MemoryError) and not (
                "out of memory" in said or "can't allocate memory" in said
            ):
                raise
        # Out here the traceback is gone, and with it the tensors that it held.
        self.forward.prefixes.clear()
        release_memory()
        if len(requests) == 1:
            detail = f"a prompt of {len(prompts[0]):,} tokens does not fit on {self.description}"
            return [CallFailedError("out_of_memory", detail)]
        half, room = (len(requests) + 1) // 2, self.forward.prefixes.room
        self.forward.shrink_to(half * max(map(len, prompts)))
        outcomes = self.answer(requests[:half], prompts[:half])
        outcomes += self.answer(requests[half:], prompts[half:])
        if any(isinstance(o, CallFailedError) and o.cause == "out_of_memory" for o in outcomes):
            self.forward.prefixes.room = room
        return outcomes

    def _option_probabilities(
        self, requests: Sequence[Request], prompts: Sequence[Tokens]
    ) -> list[Outcome]:
        """Return for each request a reply that holds the probability of each of its options."""
        chances = self._checked(self.forward.next_logits(prompts)).softmax(-1)
        options = {option for request in requests for option in request.options}
        mass = {o: chances[:, self._tokens_of(o)].sum(-1).tolist() for o in options}
        return [
            Reply(
                "",
                usage={"prompt_tokens": len(prompt), "completion_tokens": 1},
                mass={option: mass[option][row] for option in request.options},
                whole_vocabulary=True,
            )
            for row, (request, prompt) in enumerate(zip(requests, prompts, strict=True))
        ]

    def _tokens_of(self, option: str) -> list[int]:
        if option not in self._variants:
            vocabulary = self._tokenizer.get_vocab()
            near = sorted(number for token, number in vocabulary.items() if option in token)
            found = [n for n in near if option_in_token(self._tokenizer.decode([n])) == option]
            if not found:
                raise ValueError(f"The option {option!r} is not a single token. Use a letter.")
            self._variants[option] = found
        return self._variants[option]

    def _generate(self, requests: Sequence[Request], prompts: Sequence[Tokens]) -> list[Outcome]:
        """Generate the replies of a batch side by side, one token at a time."""
        generations = [
            _Generation(
                request,
                prompt,
                min(request.max_tokens, self._context - len(prompt)),
                # Seeded by the request alone, so a reply does not depend on the rest of its batch.
                random.Random(digest([prompt, request.sample])),
                self._matcher(request.schema) if request.schema else None,
            )
            for request, prompt in zip(requests, prompts, strict=True)
        ]
        is_long = self.forward.is_long
        while not self.stopping.is_set() and (going := [g for g in generations if not g.finish]):
            self._advance([g for g in going if is_long(g.so_far) == is_long(going[0].so_far)])
        return [self._reply(generation) for generation in generations]

    def _advance(self, batch: list[_Generation]) -> None:
        """Add tokens to these replies until all have finished, or until one must be read anew."""
        rows = self.forward.start([generation.so_far for generation in batch])
        while not self.stopping.is_set():
            tokens = self._choose(self._checked(rows.logits), batch)
            for generation, token in zip(batch, tokens, strict=True):
                self._take(generation, token)
            going = [row for row, generation in enumerate(batch) if not generation.finish]
            if not going or self.forward.turns_long(rows):
                break
            # Dropping finished rows copies the cache, so wait until a quarter have finished.
            if len(going) <= 0.75 * len(batch):
                rows.keep(going)
                batch, tokens = [batch[row] for row in going], [tokens[row] for row in going]
            rows = self.forward.step(rows, tokens)

    def _choose(self, logits: Any, batch: Sequence[_Generation]) -> list[int]:
        """Return the next token of each reply, within its JSON schema and at its temperature."""
        bound = [
            row
            for row, generation in enumerate(batch)
            if generation.matcher and not generation.finish
        ]
        if bound:
            masks = [np.frombuffer(batch[row].matcher.compute_bitmask(), "u1") for row in bound]
            packed = torch.from_numpy(np.stack(masks)).to(logits.device)
            bits = (packed[:, :, None] & packed.new_tensor(_BITS)).flatten(1)[:, : logits.shape[1]]
            logits[bound] = logits[bound].masked_fill(bits == 0, -torch.inf)
        tokens = logits.argmax(-1)
        if drawn := [
            row for row, generation in enumerate(batch) if generation.request.temperature > 0
        ]:
            temperatures = logits.new_tensor([[batch[row].request.temperature] for row in drawn])
            chances = (logits[drawn] / temperatures).softmax(-1)
            total = chances.cumsum(-1)
            throw = logits.new_tensor([[batch[row].rng.random()] for row in drawn])
            reached = (total >= throw * total[:, -1:]) & (chances > 0)
            first = reached.to(torch.uint8).argmax(-1)
            tokens[drawn] = torch.where(reached.any(-1), first, tokens[drawn])
        return list(tokens.tolist())

    def _take(self, generation: _Generation, token: int) -> None:
        if generation.finish:
            return
        if token in self._ends:
            generation.finish = "stop"
            return
        generation.tokens.append(token)
        if generation.matcher:
            generation.matcher.consume_token(token)
        if generation.matcher and generation.matcher.is_stopped():
            generation.finish = "stop"
        elif len(generation.tokens) >= generation.limit:
            generation.finish = "length"

    def _reply(self, generation: _Generation) -> Outcome:
        prompt = generation.prompt
        if not generation.finish:
            return CallFailedError("interrupted", "the run was stopped")
        if generation.matcher and generation.matcher.is_error():
            return CallFailedError("schema", generation.matcher.get_error()[:300])
        text = reply_text(self._tokenizer, prompt, generation.tokens)
        usage = {"prompt_tokens": len(prompt), "completion_tokens": len(generation.tokens)}
        return Reply(text, generation.finish, usage=usage)

    def _checked(self, logits: Any) -> Any:
        if logits.isnan().any():
            raise ModelUnavailableError(
                f"The model's output is not a number on {self.description}. If half precision "
                "overflowed, set TOMKIT_DEVICE=cpu, or serve the model with llama.cpp."
            )
        return logits

    def _matcher(self, schema: dict[str, Any]) -> Any:
        from llguidance import LLMatcher

        grammar = LLMatcher.grammar_from_json_schema(schema, overrides=_JSON_LAYOUT)
        return LLMatcher(self._grammar_tokenizer, grammar, log_level=0)

    @cached_property
    def _grammar_tokenizer(self) -> Any:
        from llguidance.hf import from_tokenizer

        size = max(self._vocabulary, len(self._tokenizer))
        return from_tokenizer(self._tokenizer, size, list(dict.fromkeys(self._ends)))


def release_memory() -> None:
    """Return the GPU memory that torch no longer uses, for a smaller batch or the next model."""
    if torch.cuda.is_available():
        torch.cuda.empty_cache()
    elif torch.mps.is_available():
        torch.mps.empty_cache()
