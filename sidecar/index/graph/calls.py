"""Whether the arguments of a call fit a function's parameters."""

import inspect
from collections.abc import Sequence
from typing import NamedTuple

from sidecar.index.facts.unit import TRAILING, UNKNOWN, Parameter, Symbol, Unit

_KINDS = {
    "positional": inspect.Parameter.POSITIONAL_ONLY,
    "plain": inspect.Parameter.POSITIONAL_OR_KEYWORD,
    "rest": inspect.Parameter.VAR_POSITIONAL,
    "keyword": inspect.Parameter.KEYWORD_ONLY,
    "options": inspect.Parameter.VAR_KEYWORD,
}
_BY_KEYWORD_ONLY = ("keyword", "options")


class Call(NamedTuple):
    """The terms of a call. The last `arguments` have the `keywords`; with `spread`, there are unseen ones."""

    callee: int
    arguments: tuple[int, ...] = ()
    keywords: tuple[str, ...] = ()
    spread: bool = False
    types: tuple[int, ...] = ()

    @classmethod
    def of_shape(cls, count: int, keywords: tuple[str, ...] = (), spread: bool = False) -> "Call":
        """A call with that many arguments, all of them unknown."""
        return cls(UNKNOWN, (UNKNOWN,) * count, keywords, spread)

    @property
    def positional(self) -> int:
        """How many arguments have no keyword."""
        return len(self.arguments) - len(self.keywords)

    @property
    def positions(self) -> list[int | str]:
        """The position or the keyword of each argument."""
        return [*range(self.positional), *self.keywords]


def call_at(unit: Unit, term: int) -> Call | None:
    """The call that a term is, if it is one."""
    match unit.terms[term]:
        case ("call", *fields):
            return Call(*fields)
    return None


def parameters_of(symbol: Symbol, on_class: bool) -> tuple[Parameter, ...]:
    """A method that is called through its class takes its receiver as one more argument."""
    receiver = (Parameter("self"),) if on_class and "receiver" in symbol.marks else ()
    return (*receiver, *(symbol.parameters or ()))


def parameter_at(parameters: Sequence[Parameter], position: int | str) -> Parameter | None:
    """The parameter that takes the argument with this position or keyword."""
    if position == TRAILING:
        return parameters[-1] if parameters else None
    if isinstance(position, str):
        taking = (parameter for parameter in parameters if parameter.name == position or parameter.kind == "options")
    else:
        ordered = [parameter for parameter in parameters if parameter.kind not in _BY_KEYWORD_ONLY]
        taking = (parameter for at, parameter in enumerate(ordered) if at == position or parameter.kind == "rest")
    return next(taking, None)


def accepts(parameters: Sequence[Parameter], call: Call) -> bool:
    """Whether each argument has a parameter, and each parameter that needs an argument has one."""
    if TRAILING in call.keywords:
        others = call._replace(arguments=call.arguments[:-1], keywords=call.keywords[:-1])
        return bool(parameters) and accepts(parameters[:-1], others)
    if call.keywords and any(parameter.kind == "packed" for parameter in parameters):
        call = call._replace(arguments=call.arguments[: call.positional + 1], keywords=())
    if any(not parameter_at(parameters, position) for position in call.positions):
        return False
    ordered = [parameter for parameter in parameters if parameter.kind not in (*_BY_KEYWORD_ONLY, "rest")]
    filled = ordered[: call.positional]
    is_filled_twice = any(parameter.name in call.keywords and parameter.kind == "plain" for parameter in filled)
    if is_filled_twice:
        return False
    named = {parameter.name for parameter in parameters if parameter.kind in ("plain", "keyword")}
    if not named.issuperset(call.keywords) and not any(parameter.kind == "options" for parameter in parameters):
        return False
    given = named.intersection(call.keywords)
    return call.spread or all(parameter.optional or parameter.name in given for parameter in parameters[len(filled) :])


def refusal(parameters: Sequence[Parameter], call: Call) -> str:
    """Why a call is not accepted, in Python's words. It is empty if Python finds nothing to say."""
    try:
        signature = inspect.Signature([*map(_in_python, parameters)])
        bind = signature.bind_partial if call.spread else signature.bind
        bind(*range(call.positional), **dict.fromkeys(call.keywords))
    except TypeError as error:
        return str(error)
    except ValueError:  # Python would not take this list of parameters.
        pass
    return ""


def _in_python(parameter: Parameter) -> inspect.Parameter:
    has_default = parameter.optional and parameter.kind not in ("rest", "options")
    default = None if has_default else inspect.Parameter.empty
    return inspect.Parameter(parameter.name, _KINDS[parameter.kind], default=default)
