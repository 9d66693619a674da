"""Forward passes over many prompts: reading them, then going on a token at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicLayer

from annotate.llm.local.prefixes import PrefixStore, Tokens, shared_length

_WORTH_WAITING = 16
"""Tokens. A prompt that shares so many more with an unread one is read after it."""
_SPARE = 64


@dataclass
class Rows:
    """Prompts side by side, padded on the left, with the logits of each one's next token."""

    logits: Any
    cache: Any
    mask: Any

    def keep(self, rows: Sequence[int]) -> None:
        index = torch.tensor(rows, device=self.mask.device)
        self.logits, self.mask = self.logits[index], self.mask[index]
        self.cache.reorder_cache(index)


class Forward:
    def __init__(self, model: Any) -> None:
        self._model = model
        self.device = model.device
        self._on_cpu = self.device.type == "cpu"
        room = 2**30
        if self.device.type == "cuda":
            room = torch.cuda.mem_get_info(self.device)[0] // 8
        self.prefixes = PrefixStore(room)
        self.tokens_read = 0
        # Stored states are laid side by side with gaps between. A sliding window would count the
        # gaps, and a recurrent layer cannot be cut at a prefix, so such models read prompts whole.
        layers = self._pass([(0,)], None, None).cache.layers
        held = (getattr(layer, part, None) for layer in layers for part in ("keys", "values"))
        self.most_tokens = 2 * room // max(1, sum(one.nbytes for one in held if one is not None))
        """For one batch. Outside CUDA, memory that runs out may kill the process unasked."""
        self._shares = all(type(layer) is DynamicLayer for layer in layers) and (
            len({part.shape for layer in layers for part in (layer.keys, layer.values)}) == 1
        )

    def next_logits(self, prompts: Sequence[Tokens]) -> Any:
        """For the token after each prompt."""
        if not self._shares:
            return self._pass(prompts, None, None).logits
        logits = self._read(prompts)
        self.prefixes.trim()
        return logits

    def start(self, prompts: Sequence[Tokens]) -> Rows:
        if not self._shares:
            return self._pass(prompts, None, None)
        logits = self._read(prompts)
        cache, mask = self._side_by_side([self.prefixes.get(p) for p in prompts], _SPARE)
        self.prefixes.trim()
        return Rows(logits, cache, mask)

    def step(self, rows: Rows, tokens: Sequence[int]) -> Rows:
        return self._pass([(token,) for token in tokens], rows.cache, rows.mask)

    def _read(self, prompts: Sequence[Tokens]) -> Any:
        """Read in waves, each of which finds in the store what it shares with those before."""
        logits: dict[Tokens, Any] = {}
        unread = sorted(set(prompts))
        while unread:
            known = {prompt: self.prefixes.longest(prompt) for prompt in unread}
            wave = [
                prompt
                for before, prompt in zip([(), *unread], unread, strict=False)
                if shared_length(before, prompt) < known[prompt][0] + _WORTH_WAITING
            ]
            for group in self._by_length({p: len(p) - known[p][0] for p in wave}):
                logits.update(zip(group, self._extend(group, known), strict=True))
            unread = [prompt for prompt in unread if prompt not in logits]
        return torch.stack([logits[prompt] for prompt in prompts])

    def _by_length(self, lengths: dict[Tokens, int]) -> Iterator[list[Tokens]]:
        """A CPU pays in full for padding, and a GPU pays mostly for the number of passes."""
        most, padding = (1024, 32) if self._on_cpu else (16384, 2048)
        group: list[Tokens] = []
        for prompt in sorted(lengths, key=lengths.__getitem__):
            wasted = sum(lengths[prompt] - lengths[other] for other in group)
            if group and (wasted > padding or (len(group) + 1) * lengths[prompt] > most):
                yield group
                group = []
            group.append(prompt)
        yield group

    def _extend(self, group: list[Tokens], known: dict[Tokens, tuple[int, Any]]) -> Any:
        rests = [prompt[known[prompt][0] :] for prompt in group]
        cache, mask = self._side_by_side([known[p][1] for p in group], max(map(len, rests)))
        rows = self._pass(rests, cache, mask)
        self.tokens_read += sum(map(len, rests))
        width = max(map(len, rests))
        parts = [part for layer in rows.cache.layers for part in (layer.keys, layer.values)]
        fresh = torch.stack([part[:, :, -width:] for part in parts], dim=1)
        for prompt, rest, states in zip(group, rests, fresh, strict=True):
            before = [] if known[prompt][1] is None else [known[prompt][1]]
            self.prefixes.add(prompt, torch.cat([*before, states[:, :, -len(rest) :]], dim=2))
        return rows.logits

    def _side_by_side(self, states: Sequence[Any], spare: int) -> tuple[Any, Any]:
        lengths = [0 if one is None else one.shape[2] for one in states]
        width = max(lengths)
        if not width:
            return None, None
        widest = states[lengths.index(width)]
        parts, heads, _, size = widest.shape
        room = widest.new_empty(parts, len(states), heads, width + spare, size)
        for row, (one, length) in enumerate(zip(states, lengths, strict=True)):
            room[:, row, :, : width - length] = 0  # Masked, but a stray NaN would still spread.
            if length:
                room[:, row, :, width - length : width] = one
        layers = [_RoomyLayer(room[at], room[at + 1], width) for at in range(0, parts, 2)]
        return Cache(layers=layers), self._mask(lengths)

    def _mask(self, lengths: Sequence[int]) -> Any:
        width = max(lengths)
        return (torch.arange(width) >= width - torch.tensor(lengths)[:, None]).to(self.device)

    def _pass(self, tokens: Sequence[Tokens], cache: Any, mask: Any) -> Rows:
        width = max(map(len, tokens))
        fresh = self._mask([len(row) for row in tokens])
        mask = fresh if mask is None else torch.cat([mask, fresh], dim=1)
        padded = [(0,) * (width - len(row)) + row for row in tokens]
        output = self._model(
            input_ids=torch.tensor(padded, device=self.device),
            attention_mask=mask.long(),
            position_ids=(mask.cumsum(1)[:, -width:] - 1).clamp(min=0),
            cache=cache,
            use_cache=True,
            logits_to_keep=1,
        )
        return Rows(output.logits[:, -1].float(), output.cache, mask)


class _RoomyLayer(DynamicLayer):  # type: ignore[misc]
    """Writes into spare room. The stock layer copies its whole past for every new token."""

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
