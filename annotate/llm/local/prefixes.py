"""The attention states of recent prompts, so that a prefix which they share is read only once."""

from bisect import bisect_left, insort
from collections import OrderedDict
from itertools import compress, count
from operator import ne
from typing import Any

Tokens = tuple[int, ...]


def shared_length(first: Tokens, second: Tokens) -> int:
    """Return how many tokens two prompts have in common at their start."""
    return next(compress(count(), map(ne, first, second)), min(len(first), len(second)))


class PrefixStore:
    """A cache of recent prompts' attention states, in which a new prompt looks up its prefix.

    The states are tensors of [layers and key or value, tokens, heads, size].
    """

    def __init__(self, room: int) -> None:
        self.room = room
        """How many bytes of attention states the store keeps when it is trimmed."""
        self._states: OrderedDict[Tokens, Any] = OrderedDict()
        self._sorted: list[Tokens] = []

    def longest(self, prompt: Tokens) -> tuple[int, Any]:
        """Return the length and the attention states of the prompt's longest stored prefix.

        The last token is never included, since it must be read to get its logits.
        """
        index = bisect_left(self._sorted, prompt)
        beside = self._sorted[max(index - 1, 0) : index + 1]
        length, best = max(((shared_length(prompt, p), p) for p in beside), default=(0, ()))
        length = min(length, len(prompt) - 1)
        if not length:
            return 0, None
        self._states.move_to_end(best)
        return length, self._states[best][:, :length]

    def get(self, prompt: Tokens) -> Any:
        return self._states[prompt]

    def add(self, prompt: Tokens, states: Any) -> None:
        if prompt not in self._states:
            insort(self._sorted, prompt)
        self._states[prompt] = states

    def trim(self) -> None:
        """Forget the prompts that were used longest ago, until the rest fit in `room` bytes."""
        held = sum(states.nbytes for states in self._states.values())
        while held > self.room:
            prompt, states = self._states.popitem(last=False)
            self._sorted.remove(prompt)
            held -= states.nbytes

    def clear(self) -> None:
        self._states.clear()
        self._sorted.clear()
