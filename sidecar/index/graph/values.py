"""The values that a term can stand for, and how type parameters are filled in them. None is an unknown value."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from sidecar.index.facts.unit import FILE

# A value that may be any of more options than this is partly unknown, which keeps the work on it bounded.
_MOST_OPTIONS = 8
# Type arguments nest no deeper than this, since a builder's chain would double them at each call.
_DEEPEST = 4

# A path and one of `Unit.ids`. Unlike a `Ref`, it outlasts an edit.
SymbolId: TypeAlias = tuple[str, str]


class Ref(NamedTuple):
    """A symbol, by its place in its file's unit."""

    path: str
    number: int


@dataclass(frozen=True, slots=True)
class Found:
    """The definitions that a name refers to. As a value, a function.

    `bindings` fill their type parameters, and `on_class` says that they were reached with no receiver.
    """

    refs: tuple[Ref, ...]
    bindings: "Bindings" = ()
    on_class: bool = False
    sure: bool = True


@dataclass(frozen=True, slots=True)
class Object:
    """A value of a type of the project. `side` is "instance", "super", or "class" for the type or module itself."""

    ref: Ref
    bindings: "Bindings" = ()
    side: str = "instance"


@dataclass(frozen=True, slots=True)
class Library:
    """A value of a type that the project does not define."""

    name: str
    arguments: tuple["Value", ...] = ()


@dataclass(frozen=True, slots=True)
class LibraryMember:
    """A member of such a value, such as a list's `pop`."""

    owner: Library
    name: str


@dataclass(frozen=True, slots=True)
class Namespace:
    """A package, or anything in a library. It has one of these dotted names."""

    names: tuple[str, ...]

    @property
    def last(self) -> str:
        """The last step of its name: `c` for `a.b.c`."""
        _, _, last = self.names[0].rpartition(".")
        return last

    def then(self, name: str) -> "Namespace":
        """The namespace's member of that name."""
        return Namespace(tuple(f"{outer}.{name}" if outer else name for outer in self.names))


@dataclass(frozen=True, slots=True)
class Variable:
    """A value of a type parameter."""

    name: str
    bound: "Value" = None


@dataclass(frozen=True, slots=True)
class Either:
    """A value that is one of several."""

    options: tuple["Value", ...]


@dataclass(frozen=True, slots=True)
class Gap:
    """A name that is not where it was sought. It is `doubtful` if not all of that place can be seen.

    `otherwise` is what it is if it lies outside the project.
    """

    holder: Ref | None = None
    doubtful: bool = False
    otherwise: Namespace | None = None


Value: TypeAlias = Found | Object | Library | LibraryMember | Namespace | Variable | Either | None
Outcome: TypeAlias = Value | Gap
Bindings: TypeAlias = tuple[tuple[str, Value], ...]

# This is the last binding of a type whose members need not all be there, such as TypeScript's `Partial<T>`.
PARTLY = ("<partly>", None)
# An anonymous type has this binding. It has no type parameters of its own, and takes those of the code around it.
ANONYMOUS = ("", None)
NULL = Library("null")
NOWHERE = Gap()


def module_at(path: str) -> Found:
    return Found((Ref(path, FILE),))


def options_of(value: Value) -> tuple[Value, ...]:
    return value.options if isinstance(value, Either) else (value,)


def either(values: Iterable[Value]) -> Value:
    """The value that is one of these. Null is left out beside others, since it has no members."""
    options = [*dict.fromkeys(option for value in values for option in options_of(value))]
    if len(options) > 1 and NULL in options:
        options.remove(NULL)
    if len(options) > _MOST_OPTIONS:
        options[_MOST_OPTIONS:] = [None]
    if len(options) > 1:
        return Either(tuple(options))
    return options[0] if options else None


def substitute(value: Value, given: Mapping[str, Value], depth: int = 0) -> Value:
    """The value with its type parameters replaced by those that are given."""
    if depth > _DEEPEST:
        return None
    match value:
        case Variable(name, bound) if (known := given.get(name)) is not None:
            return substitute(known, {}, depth) if depth else known
        case Variable(name, bound) if bound and given:
            return Variable(name, substitute(bound, given, depth + 1))
        case Object(ref, bindings, side) if bindings:
            return Object(ref, rebind(bindings, given, depth + 1), side)
        case Found(refs, bindings, on_class, sure) if given:
            return Found(refs, tuple({**given, **dict(rebind(bindings, given, depth + 1))}.items()), on_class, sure)
        case Library(name, arguments) if arguments:
            return Library(name, tuple(substitute(argument, given, depth + 1) for argument in arguments))
        case Either(options):
            return either(substitute(option, given, depth) for option in options)
    return value


def rebind(bindings: Bindings, given: Mapping[str, Value], depth: int = 0) -> Bindings:
    """Substitutes in each binding. An anonymous type also takes all that is given."""
    own = tuple((name, substitute(value, given, depth)) for name, value in bindings)
    match own:
        case [("", _), *_]:
            return tuple({**given, **dict(own)}.items())
    return own


def unify(pattern: Value, actual: Value, found: dict[str, Value]) -> None:
    """Adds what the type parameters in `pattern` must be for it to be `actual`."""
    match pattern, actual:
        case _, None:
            pass
        case Variable(name), _ if actual != NULL:
            found.setdefault(name, actual)
        case Either(options), _:
            for option in sorted(options, key=lambda option: isinstance(option, Variable)):
                unify(option, actual, found)
        case Object(), Object() if pattern.ref == actual.ref:
            for (_, inner), (_, value) in zip(pattern.bindings, actual.bindings, strict=False):
                unify(inner, value, found)
        case Library("type", (inner,)), Object(ref, bindings, "class"):
            unify(inner, Object(ref, bindings), found)
        case Library(), Library():
            for inner, value in zip(pattern.arguments, actual.arguments, strict=False):
                unify(inner, value, found)
