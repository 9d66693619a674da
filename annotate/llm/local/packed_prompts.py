"""One pass over many prompts with no padding, in which a token that they share is read once.

The unread tokens are laid end to end as a single row. Only attention needs to know which prompt a
token belongs to, so the model is given an attention function of ours.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from annotate.llm.local.prefixes import Tokens

ATTENTION = "tomkit"


class Pack:
    """Several prompts laid end to end for one forward pass, with their shared prefixes read once.

    Add the prompts in sorted order, so that each shares the most with the one before it.
    """

    def __init__(self, blank: Any) -> None:
        """Start an empty pack. `blank` is a tensor of attention states that holds no token.

        Its shape is [layers and key or value, 0, heads, size].
        """
        self.prompts: list[Tokens] = []
        self.tokens: list[int] = []
        self._positions: list[int] = []
        self._starts = [0]
        self._stored = [blank]
        self._stored_tokens = 0
        self._sources: list[Any] = []
        """For each token of each prompt, its index in the packed row, or below 0 in the stored
        states.
        """

    def add(self, prompt: Tokens, known: int, stored: Any = None) -> None:
        """Add a prompt whose first `known` tokens need not be read again.

        Their attention states are `stored`, or if that is None, those of the prompt added before.
        """
        if stored is None:
            head = self._sources[-1][:known] if known else np.arange(0)
        else:
            self._stored.insert(0, stored)
            self._stored_tokens += known
            head = np.arange(known) - self._stored_tokens
        self.prompts.append(prompt)
        self.tokens += prompt[known:]
        self._positions += range(known, len(prompt))
        self._sources.append(np.append(head, np.arange(self._starts[-1], len(self.tokens))))
        self._starts.append(len(self.tokens))

    def read(self, model: Any) -> tuple[Any, Sequence[Any]]:
        """Run the model once, and return each prompt's next-token logits and its attention
        states.
        """
        past = torch.cat(self._stored, dim=1)
        lengths = [len(prompt) for prompt in self.prompts]
        sources = torch.from_numpy(np.concatenate(self._sources) + self._stored_tokens)
        layout = _Layout(self._starts, [0, *accumulate(lengths)], past.device)
        attention = _Attention(past, sources.to(past.device), layout)
        tokens, positions = torch.tensor([[self.tokens], [self._positions]], device=past.device)
        logits = model(
            input_ids=tokens,
            position_ids=positions,
            attention_mask=past.new_zeros(1, 1, 1, 1),  # Given one, the model builds no mask.
            use_cache=False,
            logits_to_keep=layout.query_starts[1:].long() - 1,
            packed_attention=attention,
        ).logits
        return logits[0].float(), attention.states.split(lengths, dim=1)


class _Layout:
    """Where each prompt's queries and keys lie in a packed row, with two ways to attend over them.

    A prompt's queries are the last of its tokens. Both ways take and return tensors of [tokens,
    heads, size].
    """

    def __init__(self, queries: list[int], keys: list[int], device: Any) -> None:
        self._spans = [
            (slice(*new), slice(*own))
            for new, own in zip(pairwise(queries), pairwise(keys), strict=True)
        ]
        self._sizes = np.diff([queries, keys])
        starts = torch.tensor([queries, keys], dtype=torch.int32, device=device)
        self.query_starts, self._key_starts = starts

    def at_once(self, query: Any, key: Any, value: Any, scale: float | None) -> Any:
        # With one query a prompt, the kernel would take another path, which is made for decoding.
        longest = self._sizes.max(axis=1).clip(min=2).tolist()
        shape = self.query_starts, self._key_starts, *longest
        return torch.ops.aten._flash_attention_forward(
            query, key, value, *shape, 0.0, is_causal=True, return_debug_mask=False, scale=scale
        )[0]

    def one_by_one(self, query: Any, key: Any, value: Any, scale: float | None) -> Any:
        query, key, value = (part.transpose(0, 1)[None] for part in (query, key, value))
        each = [
            scaled_dot_product_attention(
                query[:, :, new],
                key[:, :, own],
                value[:, :, own],
                mask,
                scale=scale,
                enable_gqa=True,
            )[0].transpose(0, 1)
            for (new, own), mask in zip(self._spans, self._masks, strict=True)
        ]
        return torch.cat(each)

    @cached_property
    def _masks(self) -> list[Any]:
        ones = self.query_starts.new_ones
        return [ones(n, m, dtype=torch.bool).tril(m - n) for n, m in self._sizes.T.tolist()]


class _Attention:
    """The attention function for one packed pass, which also collects each layer's keys and values.

    The model must call it once for each layer, in order.
    """

    def __init__(self, past: Any, sources: Any, layout: _Layout) -> None:
        parts, _, heads, size = past.shape
        self.states = past.new_empty(parts, len(sources), heads, size)
        self._parts = zip(past, self.states, strict=True)
        self._sources = sources
        flash = has_flash(past.device, past.dtype, size)
        self._attend = layout.at_once if flash else layout.one_by_one

    def __call__(self, query: Any, key: Any, value: Any, scale: float | None) -> Any:
        keys, values = self._whole(key), self._whole(value)
        return self._attend(query[0].transpose(0, 1), keys, values, scale)[None]

    def _whole(self, fresh: Any) -> Any:
        past, whole = next(self._parts)
        both = torch.cat([past, fresh[0].transpose(0, 1)])
        return torch.index_select(both, 0, self._sources, out=whole)


@cache
def has_flash(device: Any, dtype: Any, size: int) -> bool:
    """Return whether flash attention works for this device, precision and head size.

    It is checked against plain attention on a trial, because torch keeps that function private.
    """
    if device.type != "cuda":
        return False
    layout, dice = _Layout([0, 3, 4, 9], [0, 7, 12, 17], device), torch.Generator().manual_seed(0)
    shapes = (9, 4, size), (17, 2, size), (17, 2, size)
    query, key, value = (torch.randn(one, generator=dice).to(device, dtype) for one in shapes)
    try:
        found = layout.at_once(query, key, value, 0.1)
    except (RuntimeError, AttributeError):  # Such as an older card, or float32.
        return False
    return bool(torch.allclose(found, layout.one_by_one(query, key, value, 0.1), atol=0.05))


def _attend(
    module: Any, query: Any, key: Any, value: Any, attention_mask: Any, **options: Any
) -> tuple[Any, None]:
    scale = options.get("scaling")
    if packed := options.get("packed_attention"):
        return packed(query, key, value, scale), None
    rows, heads, tokens, size = query.shape
    if tokens > 1 or attention_mask is None or attention_mask.shape[1] > 1:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)[0], None
    # Under a mask, the stock function copies a key head's whole past for each of its query heads.
    grouped = query.reshape(rows, key.shape[1], -1, size)
    output = scaled_dot_product_attention(grouped, key, value, attention_mask, scale=scale)
    return output.reshape(rows, 1, heads, -1), None


AttentionInterface.register(ATTENTION, _attend)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)
