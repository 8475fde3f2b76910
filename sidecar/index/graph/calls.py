"""Whether the arguments of a call fit a function's parameters."""

import inspect
from collections.abc import Sequence
from typing import NamedTuple

from sidecar.index.facts.unit import TRAILING, Parameter, Symbol

_KINDS = {
    "positional": inspect.Parameter.POSITIONAL_ONLY,
    "plain": inspect.Parameter.POSITIONAL_OR_KEYWORD,
    "rest": inspect.Parameter.VAR_POSITIONAL,
    "keyword": inspect.Parameter.KEYWORD_ONLY,
    "options": inspect.Parameter.VAR_KEYWORD,
}


class Call(NamedTuple):
    """The terms of a call. The last `arguments` have the `keywords`; with `spread`, there are unseen ones."""

    callee: int
    arguments: tuple[int, ...] = ()
    keywords: tuple[str, ...] = ()
    spread: bool = False
    types: tuple[int, ...] = ()

    @property
    def positional(self) -> int:
        return len(self.arguments) - len(self.keywords)

    @property
    def positions(self) -> list[int | str]:
        return [*range(self.positional), *self.keywords]


def parameters_of(symbol: Symbol, on_class: bool) -> tuple[Parameter, ...]:
    receiver = (Parameter("self"),) if on_class and "receiver" in symbol.marks else ()
    return (*receiver, *(symbol.parameters or ()))


def parameter_at(parameters: Sequence[Parameter], position: int | str) -> Parameter | None:
    if position == TRAILING:
        return parameters[-1] if parameters else None
    if isinstance(position, str):
        return next((one for one in parameters if one.name == position or one.kind == "options"), None)
    ordered = [one for one in parameters if one.kind not in ("keyword", "options")]
    return next((one for at, one in enumerate(ordered) if at == position or one.kind == "rest"), None)


def accepts(parameters: Sequence[Parameter], call: Call) -> bool:
    if TRAILING in call.keywords:
        others = call._replace(arguments=call.arguments[:-1], keywords=call.keywords[:-1])
        return bool(parameters) and accepts(parameters[:-1], others)
    if call.keywords and any(parameter.kind == "packed" for parameter in parameters):
        call = call._replace(arguments=call.arguments[: call.positional + 1], keywords=())
    if any(not parameter_at(parameters, position) for position in call.positions):
        return False
    by_position = [one for one in parameters if one.kind not in ("keyword", "options", "rest")][: call.positional]
    if any(one.name in call.keywords and one.kind == "plain" for one in by_position):
        return False
    named = {one.name for one in parameters if one.kind in ("plain", "keyword")}
    if not named.issuperset(call.keywords) and not any(one.kind == "options" for one in parameters):
        return False
    rest = parameters[len(by_position) :]
    return call.spread or all(one.optional or (one.name in call.keywords and one.name in named) for one in rest)


def refusal(parameters: Sequence[Parameter], call: Call) -> str:
    """Why a call is not accepted, in Python's words."""
    try:
        signature = inspect.Signature(
            [
                inspect.Parameter(
                    one.name,
                    _KINDS[one.kind],
                    default=None if one.optional and one.kind not in ("rest", "options") else inspect.Parameter.empty,
                )
                for one in parameters
            ]
        )
        (signature.bind_partial if call.spread else signature.bind)(
            *range(call.positional), **dict.fromkeys(call.keywords)
        )
    except TypeError as error:
        return str(error)
    except ValueError:  # a parameter list that Python would not take
        pass
    return ""
