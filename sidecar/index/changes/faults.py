"""The faults that a comparison finds. They hold facts, and the review words them."""

from dataclasses import dataclass
from typing import NamedTuple


class BytePosition(NamedTuple):
    """A stretch of one line. `column` and `length` count bytes."""

    line: int
    column: int
    length: int


class Declaration(NamedTuple):
    path: str
    line: int


class Renaming(NamedTuple):
    """The text that mends a use. Where the use is an import, `followers` are the file's uses of what it binds."""

    replacement: str
    followers: tuple[BytePosition, ...] = ()


class Declined(NamedTuple):
    """A definition that was removed from `home`, and that may still be used at `use`. `doubt` is a clause."""

    label: str
    home: str
    use: Declaration
    doubt: str


@dataclass(frozen=True)
class Fault:
    """Something that is broken at `position`. `name` is what the code there calls it."""

    position: BytePosition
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
    """A test's request for a fixture that the change took out of `home`."""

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
    """An import of a module that left `old_path`, which is empty for a folder. `new_path` is empty if it is gone."""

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
    """A new import of a module that the project does not have."""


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
class UnreadableProperty(Fault):
    """A read of a property that now takes an argument."""

    getter: Declaration


@dataclass(frozen=True)
class UnmetInterface(Fault):
    """A type that lacks members of an interface, of which `required` is the first, unless that is a library's.

    An anonymous type has no `name`.
    """

    interface: str
    lacking: tuple[str, ...]
    required: Declaration | None


@dataclass(frozen=True)
class StrayOverride(Fault):
    """A member that says that it overrides one of `base`, and no longer does."""

    base: str


@dataclass(frozen=True)
class StaleOverride(Fault):
    """A method that overrode one of `base` by name alone, and kept the name when that one became `successor`."""

    base: str
    successor: str
    renamed: Declaration


@dataclass(frozen=True)
class PrototypeConflict(Fault):
    """A function whose prototype has another number of `parameters`."""

    prototype: Declaration
    parameters: int
