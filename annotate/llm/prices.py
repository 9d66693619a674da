"""What a model's tokens cost: from the user's flags, or from the genai-prices list."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

_MILLION = 1_000_000
_OLLAMA_PORT = 11434
_OLLAMA_TAG = re.compile(r":(latest|[\w.]*\d[bm])\b")
"""The end of a model's name at Ollama, as in `deepseek-r1:8b`."""


@dataclass(frozen=True)
class Prices:
    """A model's prices, in US dollars for a million tokens of each kind, and where they come
    from.
    """

    input: float
    output: float
    cached_input: float
    cache_write: float
    source: str

    def cost(self, read: int, written: int, cached: int = 0, stored: int = 0) -> float:
        """Return the dollar cost of a call with `read` input tokens and `written` output tokens.

        Of the input tokens, `cached` came from the provider's prompt cache and `stored` went into
        it.
        """
        plain = max(read - cached - stored, 0)
        for_input = plain * self.input + cached * self.cached_input + stored * self.cache_write
        return (for_input + written * self.output) / _MILLION

    def halved(self) -> "Prices":
        """Return these prices at half the rate, as the Batch API charges."""
        return Prices(
            input=self.input / 2,
            output=self.output / 2,
            cached_input=self.cached_input / 2,
            cache_write=self.cache_write / 2,
            source=f"{self.source}, halved for the Batch API",
        )


def listed_prices(model: str, url: str) -> Prices | None:
    """Return a model's prices from the installed genai-prices list, or None if it has no entry.

    The list is never updated over the network. Where a price varies by the hour, the dearest of the
    coming day is returned, so that a cost cap holds. A server that the list does not know may be a
    gateway, so it gets the price of the model's maker, unless it is Ollama.
    """
    import genai_prices

    is_ollama = urlsplit(url).port == _OLLAMA_PORT or _OLLAMA_TAG.search(model)
    for server in [url] if is_ollama else [url, None]:
        try:
            found = genai_prices.calc_price(genai_prices.Usage(), model, provider_api_url=server)
        except LookupError:
            continue
        now, varies = datetime.now(UTC), isinstance(found.model.prices, list)
        moments = [now + timedelta(minutes=30 * step) for step in range(48 if varies else 1)]
        listed = [found.model.get_prices(moment) for moment in moments]

        def dearest(listed: list[Any] = listed, **tokens: int) -> float:
            usage = genai_prices.Usage(**tokens)
            total = max(prices.calc_price(usage)["total_price"] for prices in listed)
            return float(total) * _MILLION / 1000

        source = f"{found.provider.name}'s list price in genai-prices {genai_prices.__version__}"
        if any(prices != listed[0] for prices in listed):
            source += ", at its dearest hour"
        return Prices(
            input=dearest(input_tokens=1000),
            output=dearest(output_tokens=1000),
            cached_input=dearest(input_tokens=1000, cache_read_tokens=1000),
            cache_write=dearest(input_tokens=1000, cache_write_tokens=1000),
            source=source if server else f"{source}; this server may charge otherwise",
        )
    return None
