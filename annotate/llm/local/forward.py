"""Forward passes over many prompts: reading them, then going on a token at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicLayer
from transformers.modeling_outputs import CausalLMOutputWithPast

from annotate.llm.local.kernels import fuse_norms, without_cudnn
from annotate.llm.local.packed_prompts import ATTENTION, Pack
from annotate.llm.local.prefixes import PrefixStore, Tokens, shared_length

_CACHE = "cache" if "cache" in CausalLMOutputWithPast.__dataclass_fields__ else "past_key_values"
"""The name under which the installed transformers passes a model's attention cache.

transformers 5.17 has only `past_key_values`.
"""
_SPARE = 64
"""For how many more tokens the attention cache makes room each time that it grows."""


@dataclass
class Rows:
    """A batch of prompts in generation: next-token logits, attention cache and left-padding
    mask.
    """

    logits: Any
    cache: Any
    mask: Any

    def keep(self, rows: Sequence[int]) -> None:
        index = torch.tensor(rows, device=self.mask.device)
        self.logits, self.mask = self.logits[index], self.mask[index]
        self.cache.reorder_cache(index)


class Forward:
    """Runs a model's forward passes over many prompts, reading a shared prefix only once.

    It changes the model in place, replacing how its attention and its norms are computed.
    """

    def __init__(self, model: Any) -> None:
        self._model = model
        self.device = model.device
        room = 2**30
        if self.device.type == "cuda":
            room = torch.cuda.mem_get_info(self.device)[0] // 8
            fuse_norms(model)
        self.prefixes = PrefixStore(room)
        self._pack_tokens = 1024 if self.device.type == "cpu" else 8192
        layers = self._pass([(0,)], None, None).cache.layers
        held = [getattr(layer, part, None) for layer in layers for part in ("keys", "values")]
        self._token_bytes = max(1, sum(one.nbytes for one in held if one is not None))
        self._longest_short = _longest_short_prompt(model.config.get_text_config())
        self._stores_long = False
        self.tokens_read = 0
        # Stored states are laid side by side with gaps between. A sliding window would count the
        # gaps, and a recurrent layer cannot be cut at a prefix, so such models read prompts whole.
        self.shares = (
            all(type(layer) is DynamicLayer for layer in layers)
            and len({getattr(part, "shape", None) for part in held}) == 1
            and self._start_packing(torch.stack(held)[:, :0, :, 0])
        )

    @property
    def most_tokens(self) -> int:
        """The most prompt tokens that one batch may hold, so that it fits in memory.

        Outside CUDA, running out of memory may kill the process without an error.
        """
        return 2 * self.prefixes.room // self._token_bytes

    def shrink_to(self, tokens: int) -> None:
        """Lower `most_tokens` to at most `tokens`, and the room for stored prefixes with it."""
        self.prefixes.room = min(self.prefixes.room, tokens * self._token_bytes // 2)

    def is_long(self, prompt: Tokens) -> bool:
        """Tell whether the model reads this prompt with its position encoding for long texts.

        Models with long RoPE, such as Phi-4-mini, choose one encoding for a whole forward pass. So
        a long prompt must share neither a pass nor a stored prefix with a short one.
        """
        return self._longest_short is not None and len(prompt) > self._longest_short

    def turns_long(self, rows: Rows) -> bool:
        """Tell whether one more token would make a short row long, so that it must start anew."""
        return self._longest_short is not None and self._longest_short in rows.mask.sum(1).tolist()

    def next_logits(self, prompts: Sequence[Tokens]) -> Any:
        """Return the logits of the token that follows each prompt."""
        logits: dict[Tokens, Any] = {}
        for _, group in groupby(sorted(prompts, key=self.is_long), key=self.is_long):
            alike = list(group)
            read = self._read(alike) if self.shares else self._pass(alike, None, None).logits
            logits.update(zip(alike, read, strict=True))
        self.prefixes.trim()
        return torch.stack([logits[prompt] for prompt in prompts])

    def start(self, prompts: Sequence[Tokens]) -> Rows:
        """Read the prompts, and return the state from which `step` generates their replies.

        The prompts must be all long or all short: see `is_long`.
        """
        if not self.shares:
            return self._pass(prompts, None, None)
        logits = self._read(prompts)
        cache = self._side_by_side([self.prefixes.get(prompt) for prompt in prompts])
        self.prefixes.trim()
        return Rows(logits, cache, self._mask([len(prompt) for prompt in prompts]))

    def step(self, rows: Rows, tokens: Sequence[int]) -> Rows:
        """Append one token to each row, and return the new state with the next logits."""
        return self._pass([(token,) for token in tokens], rows.cache, rows.mask)

    def _start_packing(self, blank: Any) -> bool:
        """Switch the model to packed attention if a trial gives the same logits, and return whether
        so.
        """
        model, self._blank = self._model, blank
        if model.config.get_text_config()._attn_implementation != "sdpa" or not (
            model.is_backend_compatible()
        ):
            return False
        trial = [tuple(range(10, 22)), (*range(10, 14), 30, 31), (40, 41, 42)]
        stock = self._pass(trial, None, None).logits
        model.set_attn_implementation(ATTENTION)
        try:
            gap = (self._read(trial) - stock).norm() / (stock - stock.mean()).norm()
        except torch.OutOfMemoryError:
            raise
        except (RuntimeError, TypeError, ValueError, IndexError):  # Its layers are of another kind.
            gap = torch.inf
        self.prefixes.clear()
        self.tokens_read = 0
        # In bfloat16, rounding alone parts a trained model's logits by some hundredths.
        if not (same := bool(gap < (1e-3 if blank.dtype == torch.float32 else 0.25))):
            model.set_attn_implementation("sdpa")
        return same

    def _read(self, prompts: Sequence[Tokens]) -> Any:
        """Return each prompt's next-token logits, and store its attention states for reuse.

        A prompt reuses a stored prefix or that of the prompt before it, whichever is longer.
        """
        if self.is_long(prompts[0]) != self._stores_long:
            self.prefixes.clear()
            self._stores_long = not self._stores_long
        logits: dict[Tokens, Any] = {}
        pack = Pack(self._blank)
        ordered = sorted(set(prompts))
        for prompt in ordered:
            stored, states = self.prefixes.longest(prompt)
            shared = shared_length(pack.prompts[-1], prompt) if pack.prompts else 0
            if shared >= stored:
                pack.add(prompt, shared)
            else:
                pack.add(prompt, stored, states)
            if len(pack.tokens) >= self._pack_tokens or prompt is ordered[-1]:
                with without_cudnn():
                    rows = zip(pack.prompts, *pack.read(self._model), strict=True)
                for read, row, states in rows:
                    logits[read] = row
                    self.prefixes.add(read, states.clone())
                self.tokens_read += len(pack.tokens)
                pack = Pack(self._blank)
        return torch.stack([logits[prompt] for prompt in prompts])

    def _side_by_side(self, states: Sequence[Any]) -> Any:
        width = max(one.shape[1] for one in states)
        parts, _, heads, size = self._blank.shape
        # The padding is masked, but a stray NaN in it would still spread.
        room = self._blank.new_zeros(parts, len(states), heads, width + _SPARE, size)
        for row, one in enumerate(states):
            room[:, row, :, width - one.shape[1] : width] = one.transpose(1, 2)
        layers = [_RoomyLayer(room[index], room[index + 1], width) for index in range(0, parts, 2)]
        return Cache(layers=layers)

    def _mask(self, lengths: Sequence[int]) -> Any:
        width = max(lengths)
        return (torch.arange(width) >= width - torch.tensor(lengths)[:, None]).to(self.device)

    def _pass(self, tokens: Sequence[Tokens], cache: Any, mask: Any) -> Rows:
        width = max(map(len, tokens))
        fresh = self._mask([len(row) for row in tokens])
        mask = fresh if mask is None else torch.cat([mask, fresh], dim=1)
        padded = [(0,) * (width - len(row)) + row for row in tokens]
        with without_cudnn():
            output = self._model(
                input_ids=torch.tensor(padded, device=self.device),
                attention_mask=mask.long(),
                position_ids=(mask.cumsum(1)[:, -width:] - 1).clamp(min=0),
                use_cache=True,
                logits_to_keep=1,
                **{_CACHE: cache},
            )
        return Rows(output.logits[:, -1].float(), getattr(output, _CACHE), mask)


def _longest_short_prompt(config: Any) -> int | None:
    """Return the length past which a model changes its position encoding, or None if it has one."""
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") != "longrope":
        return None
    return int(rope["original_max_position_embeddings"])


class _RoomyLayer(DynamicLayer):  # type: ignore[misc]
    """One layer's attention cache, which writes new tokens into space that was allocated ahead.

    The layer of transformers copies its whole past for every new token.
    """

    def __init__(self, keys: Any, values: Any, used: int) -> None:
        super().__init__()
        self.is_initialized, self.device = True, keys.device
        self._room = [keys, values]
        self._show(used)

    def update(self, keys: Any, values: Any, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        used = self.keys.shape[2]
        end = used + keys.shape[2]
        if end > self._room[0].shape[2]:
            more = (0, 0, 0, end - used + _SPARE)
            self._room = [torch.nn.functional.pad(part, more) for part in self._room]
        self._room[0][:, :, used:end], self._room[1][:, :, used:end] = keys, values
        self._show(end)
        return self.keys, self.values

    def reorder_cache(self, index: Any) -> None:
        self._room = [part[index] for part in self._room]
        self._show(self.keys.shape[2])

    def _show(self, used: int) -> None:
        self.keys, self.values = (part[:, :, :used] for part in self._room)
