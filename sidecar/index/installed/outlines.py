"""A library's type as no more than the names of its members and bases, which is all that the checks ask of it."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

_COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'""", re.DOTALL)
_BRACE = re.compile(r"[{}]")
_INNERMOST_ARGUMENTS = re.compile(r"<[^<>]*>")


class BaseReading(NamedTuple):
    """What a base says of a member. `unread` names the types that were not found, among the base and its own bases.

    A base that `is_open` may gain members while a program runs. A member `is_abstract` if no version of the base, or
    of any of its own bases, is known to have a body for that name.
    """

    has: bool = False
    unread: tuple[str, ...] = ()
    is_open: bool = False
    is_abstract: bool = False


class TypeOutline(NamedTuple):
    """`abstract` are those of the `members` that have a body in no overload, if the reader can tell."""

    members: frozenset[str]
    bases: tuple[str, ...]
    abstract: frozenset[str] = frozenset()


def read_outlines(find: Callable[[str], Sequence[TypeOutline]], base: str, member: str) -> BaseReading:
    """Looks for a member in a type and in its ancestors. `find` gives each version or namesake of a type."""
    lineage, unread, is_declared = [base], [], False
    for name in lineage:
        if not (outlines := find(name)):
            unread.append(name)
        if any(member in outline.members for outline in outlines):
            if not all(member in outline.abstract for outline in outlines):
                return BaseReading(has=True)
            is_declared = True
        for outline in outlines:
            lineage += [ancestor for ancestor in outline.bases if ancestor not in lineage]
    return BaseReading(has=True, is_abstract=not unread) if is_declared else BaseReading(unread=tuple(unread))


def bare_code(text: str) -> str:
    """Source in a language like C without its comments and literals, whose braces would not pair up."""
    return _COMMENT_OR_LITERAL.sub(" ", text)


def block_from(code: str, start: int) -> str:
    """The code from just after an opening brace to its closing one."""
    depth = 1
    for brace in _BRACE.finditer(code, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return code[start : brace.start()]
    return code[start:]


def without_arguments(types: str) -> str:
    """A list of types without their type arguments, such as `Base, Other` for `Base<Pair<A, B>>, Other<C>`."""
    while (shorter := _INNERMOST_ARGUMENTS.sub("", types)) != types:
        types = shorter
    return types
