"""A source file as the checks see it: the names that it binds, and the places where it relies on a name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from inspect import Signature
from typing import Literal, NamedTuple

# Steps of a trail that are no names.
INSTANCE = "()"
SUPER = "super()"
# Before the name of a pytest fixture.
FIXTURE = "fixture "


class Trail(NamedTuple):
    """The way to a value: a module as an import spells it, or "" for the file's own scope, then names to look up."""

    module: str
    steps: tuple[str, ...] = ()

    def then(self, *steps: str) -> "Trail":
        return Trail(self.module, self.steps + steps)


@dataclass(frozen=True)
class Function:
    """`receives` says what a method is given for its first parameter."""

    signature: Signature
    receives: Literal["instance", "class", "nothing"]
    line: int = field(compare=False)


@dataclass(frozen=True)
class Class:
    """A base that cannot be named is None. An `open` class may have members that its source does not show."""

    members: Mapping[str, "Binding"]
    bases: tuple[Trail | None, ...] = ()
    open: bool = False


# None: the name exists, and no more is known of it.
Binding = Trail | Function | Class | None


class Call(NamedTuple):
    """`spread` means that `*` or `**` passes more arguments than these."""

    positional: int
    keywords: tuple[str, ...]
    spread: bool


class Use(NamedTuple):
    """`word` stands on `line`, at or after the byte `column`. Unless it is `spelled`, it is another name's alias."""

    trail: Trail
    word: str
    line: int
    column: int
    call: Call | None = None
    spelled: bool = True


class Module(NamedTuple):
    """`names` are what other files can import, and `scope` what its own code sees. `stars` lend it all their names."""

    names: Mapping[str, Binding]
    scope: Mapping[str, Binding]
    stars: tuple[str, ...] = ()
    open: bool = False
    uses: tuple[Use, ...] = ()


def any_word_of(text: str) -> dict[str, Binding]:
    """All that is known of a file that does not parse: it binds no name that it does not hold."""
    return dict.fromkeys(re.findall(r"[\w$]+", text))
