"""The faults that a comparison finds. They hold facts, and the review words them."""

from dataclasses import dataclass
from typing import NamedTuple


class Position(NamedTuple):
    """`column` and `length` count bytes."""

    line: int
    column: int
    length: int


class Declaration(NamedTuple):
    path: str
    line: int


class Renaming(NamedTuple):
    """The text that mends a use. Where the use is an import, `followers` are the file's uses of what it binds."""

    replacement: str
    followers: tuple[Position, ...] = ()


class Declined(NamedTuple):
    """A definition that was removed from `home`, and that may still be used at `use`. `doubt` is a clause."""

    label: str
    home: str
    use: Declaration
    doubt: str


@dataclass(frozen=True)
class Fault:
    """`name` is what the code at `position` calls the thing that is at fault."""

    position: Position
    name: str


@dataclass(frozen=True)
class Removed(Fault):
    """A use of what the change took out of `home`. With a `doubt`, which is a clause, it may work all the same.

    `owner` names the definition that held one which has no `successor`. A `stale_override` kept the old name.
    """

    home: str
    doubt: str = ""
    successor: str = ""
    renaming: Renaming | None = None
    is_default_export: bool = False
    owner: str = ""
    stale_override: str = ""


@dataclass(frozen=True)
class Dangling(Removed):
    """A use that a framework follows by its name. `noun` says what it named, if that was no plain definition.

    One that `is_set` gives a value to a variable that `home` no longer reads.
    """

    noun: str = ""
    is_set: bool = False


@dataclass(frozen=True)
class RemovedFixture(Fault):
    home: str


@dataclass(frozen=True)
class RemovedBody(Fault):
    """A call of a function of which only the prototype is left."""

    home: str


@dataclass(frozen=True)
class Misdirected(Fault):
    """An import that led to `home`, and that now leads to a module which was not there."""

    home: str
    sought_in: str


@dataclass(frozen=True)
class LostModule(Fault):
    """`old_path` is empty for a module of many files. `new_path` is where the file is now, if it is anywhere."""

    old_path: str
    new_path: str


@dataclass(frozen=True)
class Undefined(Fault):
    """A new use of what never was in `holder`, which is a type, a module, or empty for the scopes around the use."""

    holder: str
    similar: str = ""
    doubt: str = ""


@dataclass(frozen=True)
class UndefinedModule(Fault):
    pass


@dataclass(frozen=True)
class Misfit(Fault):
    """A call that its function does not take. `refusal` is the language's own error, where that is known.

    `parameters` is None if their number does not explain it, as with overloads.
    """

    function: Declaration
    fitted_before: bool
    refusal: str
    parameters: tuple[str, ...] | None
    arguments: int


@dataclass(frozen=True)
class Displaced(Fault):
    """A call that was left as it is, though a new parameter has taken the place of one that it gave."""

    function: Declaration
    old_parameter: str
    new_parameter: str


@dataclass(frozen=True)
class NeedyProperty(Fault):
    """A read of a property that now takes an argument."""

    getter: Declaration


@dataclass(frozen=True)
class UnmetInterface(Fault):
    """`name` is empty for an anonymous type. `required` is the first of the members that it lacks."""

    interface: str
    lacking: tuple[str, ...]
    required: Declaration


@dataclass(frozen=True)
class StrayOverride(Fault):
    base: str


@dataclass(frozen=True)
class StaleOverride(Fault):
    """A method that overrode one of `base` by name alone, and kept the name when that one became `successor`."""

    base: str
    successor: str
    renamed: Declaration


@dataclass(frozen=True)
class PrototypeConflict(Fault):
    prototype: Declaration
    parameters: int
