"""One small syntax tree for all languages, which holds only what a framework's rules look at.

text       `text` is its value                     joined     `parts` are added together
name       `text`                                  member     `text` of `parts[0]`
call       `parts[0]`, given the other parts       pair       a key and a value; also an argument with a keyword
list, map  `parts`                                 assign     a target and a value
function   `parameters`, and the body in `parts`   class      the bases in `parameters`, and the body in `parts`
parameter  `text`, and any default in `parts`      loop       a variable, what it runs over, and the body
return     `parts[0]`                              branch     `parts`, which may not run
block      anything else, with its `parts`
"""

from collections.abc import Iterator
from typing import NamedTuple

EXPORTED = "default"  # the name that `module.exports` and `export default` are assigned to


class Node(NamedTuple):
    """A piece of code. `line` and `column` are those of its name, if it has one. `start` and `end` count bytes."""

    kind: str
    text: str
    parts: tuple["Node", ...]
    line: int
    column: int
    end_line: int
    start: int
    end: int
    parameters: tuple["Node", ...] = ()
    decorators: tuple["Node", ...] = ()

    @property
    def name(self) -> str:
        """Its own name, or that of what it calls."""
        return self.parts[0].name if self.kind == "call" else self.text

    @property
    def receiver(self) -> "Node | None":
        """What stands before the dot of a member, or of a call of one."""
        if self.kind == "call":
            return self.parts[0].receiver
        return self.parts[0] if self.kind == "member" else None

    @property
    def arguments(self) -> list["Node"]:
        """The arguments of a call that have no keyword."""
        return [part for part in self.parts[1:] if part.kind != "pair"] if self.kind == "call" else []

    @property
    def first_given(self) -> "Node | None":
        """The first argument of a call, with or without a keyword."""
        return next(iter(self.parts[1:]), None)

    @property
    def key(self) -> "Node":
        """The left side of a pair or an assignment."""
        key, _ = self.parts
        return key

    @property
    def value(self) -> "Node":
        """The right side of a pair or an assignment."""
        _, value = self.parts
        return value

    def option(self, *keys: str) -> "Node | None":
        """The value of a keyword or a key: in a call, a map, or a map that is an argument."""
        pairs = [inner for part in self.parts for inner in (part.parts if part.kind == "map" else [part])]
        return next((pair.value for pair in pairs if pair.kind == "pair" and pair.key.text in keys), None)

    def items(self) -> list["Node"]:
        """The items of a list. Anything else is its own only item."""
        return list(self.parts) if self.kind == "list" else [self]

    def decorated_by(self, *names: str) -> list["Node"]:
        return [decorator for decorator in self.decorators if decorator.name in names]

    def all(self, kind: str) -> Iterator["Node"]:
        """The nodes of a kind inside it, at any depth."""
        for part in self.parts:
            if part.kind == kind:
                yield part
            yield from part.all(kind)

    def own(self, kind: str) -> Iterator["Node"]:
        """The nodes of a kind in its body, but not those inside another function, class or call."""
        for part in self.parts:
            if part.kind == kind:
                yield part
            elif part.kind in ("block", "branch", "return", "loop"):
                yield from part.own(kind)


NOTHING = Node("block", "", (), 1, 0, 1, 0, 0)
