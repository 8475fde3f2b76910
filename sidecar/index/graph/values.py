"""What a term stands for. None is a value that is not known."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from sidecar.index.facts.unit import FILE

_MOST_OPTIONS = 8
_DEEPEST = 4  # type arguments inside type arguments; a builder's chain would double them at each call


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
    """`side` is "instance", "super", or "class" for the type or module itself."""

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
    owner: Library
    name: str


@dataclass(frozen=True, slots=True)
class Namespace:
    """A package, or anything in a library. It has one of these dotted names."""

    names: tuple[str, ...]

    @property
    def last(self) -> str:
        return self.names[0].rpartition(".")[2]

    def then(self, name: str) -> "Namespace":
        return Namespace(tuple(f"{one}.{name}" if one else name for one in self.names))


@dataclass(frozen=True, slots=True)
class Variable:
    """A value of a type parameter."""

    name: str
    bound: "Value" = None


@dataclass(frozen=True, slots=True)
class Either:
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

PARTLY = ("<partly>", None)  # the last binding of a type whose members need not all be there
NULL = Library("null")
NOWHERE = Gap()


def module_at(path: str) -> Found:
    return Found((Ref(path, FILE),))


def options_of(value: Value) -> tuple[Value, ...]:
    return value.options if isinstance(value, Either) else (value,)


def either(values: Iterable[Value]) -> Value:
    options = [*dict.fromkeys(option for value in values for option in options_of(value))]
    if len(options) > 1 and NULL in options:
        options.remove(NULL)
    if len(options) > _MOST_OPTIONS:
        options[_MOST_OPTIONS:] = [None]
    return Either(tuple(options)) if len(options) > 1 else options[0] if options else None


def substitute(value: Value, given: Mapping[str, Value], depth: int = 0) -> Value:
    """With the type parameters filled."""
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
            return Library(name, tuple(substitute(one, given, depth + 1) for one in arguments))
        case Either(options):
            return either(substitute(one, given, depth) for one in options)
    return value


def rebind(bindings: Bindings, given: Mapping[str, Value], depth: int = 0) -> Bindings:
    """An anonymous type has the key "", and takes all that is given."""
    own = tuple((name, substitute(value, given, depth)) for name, value in bindings)
    return tuple({**given, **dict(own)}.items()) if own and not own[0][0] else own


def unify(pattern: Value, actual: Value, found: dict[str, Value]) -> None:
    """Adds what the type parameters in `pattern` must be for it to be `actual`."""
    match pattern, actual:
        case _, None:
            pass
        case Variable(name), _ if actual != NULL:
            found.setdefault(name, actual)
        case Either(options), _:
            for option in sorted(options, key=lambda one: isinstance(one, Variable)):
                unify(option, actual, found)
        case Object(), Object() if pattern.ref == actual.ref:
            for (_, inner), (_, value) in zip(pattern.bindings, actual.bindings, strict=False):
                unify(inner, value, found)
        case Library("type", (inner,)), Object(ref, bindings, "class"):
            unify(inner, Object(ref, bindings), found)
        case Library(), Library():
            for inner, value in zip(pattern.arguments, actual.arguments, strict=False):
                unify(inner, value, found)
