"""Works out what tokens cost, from the user's own prices or from the price list of genai-prices."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

from sidecar.model.endpoints import ANTHROPIC, PROVIDERS
from sidecar.model.providers import prefix_of
from sidecar.report import Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

DOLLARS_PER_WEB_SEARCH = 0.01

# The price list's own name for each provider that it has.
_LISTED_AS = {
    ANTHROPIC: ANTHROPIC,
    "openai": "openai",
    "gemini": "google",
    "azure": "azure",
    "openrouter": "openrouter",
}


class Price(Protocol):
    """Dollars per million tokens. Without prices for the cache, those keep their listed ratio to `input`."""

    @property
    def input(self) -> float: ...
    @property
    def output(self) -> float: ...
    @property
    def cache_read(self) -> float | None: ...
    @property
    def cache_write(self) -> float | None: ...


def cost_of(model: str, usage: Usage, overrides: Mapping[str, Price]) -> float | None:
    """The cost of one call in dollars, or None if the model's price is unknown."""
    _, _, without_provider = model.partition(":")
    price = overrides.get(model) or overrides.get(without_provider)
    tokens = _at_price(model, price, usage) if price else _as_listed(model, usage)
    return None if tokens is None else tokens + usage.web_searches * DOLLARS_PER_WEB_SEARCH


def listed_window(model: str) -> int | None:
    """The model's context in tokens, if the price list has it."""
    listing = _listing(model, Usage())
    return listing.model.context_window if listing else None


def _at_price(model: str, price: Price, usage: Usage) -> float:
    """What the tokens cost at a price from the user's settings."""

    def cache_price(given: float | None, sample: Usage) -> float:
        if given is not None:
            return given
        cached, plain = _as_listed(model, sample), _as_listed(model, Usage(input_tokens=sample.tokens))
        return price.input * cached / plain if cached is not None and plain else price.input

    return (
        usage.input_tokens * price.input
        + usage.output_tokens * price.output
        + usage.cache_read_tokens * cache_price(price.cache_read, Usage(cache_read_tokens=1000))
        + usage.cache_write_tokens * cache_price(price.cache_write, Usage(cache_write_tokens=1000))
    ) / 1e6


def _as_listed(model: str, usage: Usage) -> float | None:
    listing = _listing(model, usage)
    return float(listing.total_price) if listing else None


def _listing(model: str, usage: Usage) -> "PriceCalculation | None":
    """What the price list says of this model and usage, or None if it does not have the model."""
    import genai_prices

    provider, name = prefix_of(model, PROVIDERS)
    # With no built-in provider before it, a name is Anthropic's or Bedrock's, unless it starts with an endpoint of the
    # user's own, whose prices no list has.
    if not provider and (name.startswith("arn:") or not re.match(r"[\w-]+:", name)):
        provider, name = ANTHROPIC, name.split("anthropic.")[-1]
    if provider not in _LISTED_AS:
        return None
    tokens = genai_prices.Usage(
        input_tokens=usage.tokens - usage.output_tokens,  # The library counts cached tokens as input.
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        output_tokens=usage.output_tokens,
    )
    try:
        return genai_prices.calc_price(tokens, name, provider_id=_LISTED_AS[provider])
    except LookupError:
        return None
