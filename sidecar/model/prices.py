"""What tokens cost."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from sidecar.report import Usage

DOLLARS_A_WEB_SEARCH = 0.01


class Price(Protocol):
    """Dollars per million tokens. Without prices for the cache, the API's usual multiples of `input` hold."""

    @property
    def input(self) -> float: ...
    @property
    def output(self) -> float: ...
    @property
    def cache_read(self) -> float | None: ...
    @property
    def cache_write(self) -> float | None: ...


@dataclass(frozen=True)
class _Listed:
    input: float
    output: float
    cache_read: None = None
    cache_write: None = None


# Current models that genai-prices does not list.
_UNLISTED: Mapping[str, Price] = {"claude-sonnet-5-6": _Listed(2, 10), "claude-opus-5-6": _Listed(4, 20)}


def cost_of(model: str, usage: Usage, overrides: Mapping[str, Price]) -> float | None:
    """The cost of one call in dollars, or None if the model's price is unknown."""
    bare = model.rpartition("anthropic.")[2]
    price = overrides.get(model) or _UNLISTED.get(bare)
    tokens = _at_price(price, usage) if price else _as_listed(bare, usage)
    return None if tokens is None else tokens + usage.web_searches * DOLLARS_A_WEB_SEARCH


def _at_price(price: Price, usage: Usage) -> float:
    return (
        usage.input_tokens * price.input
        + usage.output_tokens * price.output
        + usage.cache_read_tokens * (price.input * 0.1 if price.cache_read is None else price.cache_read)
        + usage.cache_write_tokens * (price.input * 1.25 if price.cache_write is None else price.cache_write)
    ) / 1e6


def _as_listed(model: str, usage: Usage) -> float | None:
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.tokens - usage.output_tokens,  # it counts cached tokens as input
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        output_tokens=usage.output_tokens,
    )
    try:
        return float(genai_prices.calc_price(tokens, model, provider_id="anthropic").total_price)
    except LookupError:
        return None
