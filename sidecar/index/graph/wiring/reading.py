"""The ways of reading that several frameworks share: chains of names, a tag's attributes, and nested keys."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sidecar.index.graph.wiring.rules import DEFINE, EACH, Sighting, sighted
from sidecar.index.graph.wiring.text import STRING, Extent, SourceText

SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts")

_MAX_EXPRESSION_CHARS = 20_000
_MAX_CHAIN_STEPS = 30
_NAME = r"[$@]?[^\W\d][\w$]*+"
_ARGUMENTS = r"(?:\((?:[^()]|\([^()]*+\))*+\))?"
_DOT = r"[?!&]?\.|\??->|::"
_ATTRIBUTE = (
    r"""\s*+(?P<name>[^\s=<>/{}"']++)?(?:\s*=\s*)?(?:"(?P<double>[^"]*+)"|'(?P<single>[^']*+)'|(?P<open>\{))?"""
)

# For each variable of a loop, the names that lead to the list which it runs over.
Loops = Mapping[str, tuple[str, ...]]


class Attribute(NamedTuple):
    """An attribute of a tag. One with no name is a spread or a shorthand in braces."""

    name: str
    start: int
    value: Extent | None


def chains(text: SourceText, spans: Iterable[Extent], letters: str = "") -> Iterator[Sighting]:
    """Each name in these expressions, with the names before it as its `steps`. A name may end in one of `letters`."""
    name = _NAME + (rf"(?:[{letters}](?![=.]))?" if letters else "")
    for span in spans:
        chains_ending: dict[int, tuple[str, ...]] = {}
        for match in text.all(rf"{STRING}|(?P<dot>{_DOT})?(?<!\w)(?P<name>{name})(?=(?P<call>{_ARGUMENTS}))", span):
            if not match["name"]:
                continue
            is_member = match["dot"] and text.code[match.start() - 1] != "."  # Three dots spread a value.
            steps = chains_ending.get(match.start(), (EACH,)) if is_member else ()
            chains_ending[match.end("call")] = (*steps, match["name"])
            yield sighted(match, "call" if match["call"] else "read")._replace(steps=steps)


def members(names: Iterable[Sighting], loops: Loops) -> Iterator[Sighting]:
    """The members among the names of a template that declares no types. A loop's variable also hints by its list."""
    for name in names:
        if name.steps:
            receiver = name.steps[-1]
            yield name._replace(steps=(), hints=(receiver, *loops.get(receiver, ())[-1:]))


def attributes_read(text: SourceText) -> Iterator[Sighting]:
    """The members that a file of code reads, each with the name before it as a hint."""
    for match in text.all(rf"{STRING}|(?<![\w$])(?P<receiver>\w++)\??\.(?=(?P<name>\w++)(?!\(| =[^=]))"):
        if match["name"]:
            yield sighted(match)._replace(hints=(match["receiver"],))


def calls_of(names: Iterable[Sighting], helper_folders: tuple[str, ...]) -> Iterator[Sighting]:
    """These names as calls of helpers. A helper is likeliest in a file whose path holds one of these words."""
    return (name._replace(access="call", hints=helper_folders) for name in names)


def loops_in(text: SourceText, *patterns: str) -> dict[str, tuple[str, ...]]:
    """The loops that these patterns find. Each has the groups `item` and `list`."""
    matches = (match for pattern in patterns for match in text.all(pattern))
    return {match["item"]: tuple(re.findall(_NAME, match["list"])) for match in matches}


def attributes(text: SourceText, offset: int) -> Iterator[Attribute]:
    """The attributes of the tag whose name ends at the offset."""
    while (match := text.at(_ATTRIBUTE, offset)) and match[0].strip():
        quoted = next((Extent(*match.span(quote)) for quote in ("double", "single") if match[quote] is not None), None)
        braced = Extent(match.end(), closing_brace(text, match.end())) if match["open"] else None
        yield Attribute(match["name"] or "", match.start("name"), quoted or braced)
        offset = braced.end + 1 if braced else match.end()


def closing_brace(text: SourceText, offset: int) -> int:
    """Where an open brace closes. It counts braces alone, since markup pairs neither quotes nor other brackets."""
    depth = 1
    for match in text.all(r"[{}]", Extent(offset, offset + _MAX_EXPRESSION_CHARS)):
        depth += 1 if match[0] == "{" else -1
        if not depth:
            return match.start()
    return offset


def keys_in(text: SourceText, opening: int) -> Iterator[Sighting]:
    """The keys of a JavaScript object or pattern, or the strings of an array."""
    for item in text.items(opening):
        if match := text.at(r"""["']?(?P<name>[\w$]+)["']?\s*(?:[:=(]|\Z)""", *item):
            yield sighted(match)


def type_members(text: SourceText, opening: int) -> Iterator[Sighting]:
    """The members of a TypeScript type in braces."""
    offset, end = text.inside(opening)
    while match := text.first(r"(?<![\w$])(?P<name>[\w$]+)\??\s*(?=[:(])|[(\[{]", Extent(offset, end)):
        offset = match.end() if match["name"] else max(text.inside(match.start()).end, match.end())
        if match["name"]:
            yield sighted(match)


def yaml_keys(text: SourceText) -> Iterator[Sighting]:
    """Each key, named with those above it, and with dots between them."""
    names_by_indent: dict[int, str] = {}
    for match in text.all(r"""^(?P<indent> *)["']?(?P<name>[\w.-]+)["']?:(?=\s|\Z)"""):
        indent = len(match["indent"])
        names_by_indent = {outer: name for outer, name in names_by_indent.items() if outer < indent}
        names_by_indent[indent] = match["name"]
        yield sighted(match, DEFINE)._replace(name=".".join(names_by_indent.values()))


def chain_start(text: SourceText, dot: int) -> tuple[str, ...]:
    """The names of the chain of members and calls that ends at the offset of a dot or an arrow."""
    steps: list[str] = []
    offset = dot
    while len(steps) < _MAX_CHAIN_STEPS:
        if space := text.before(r"[\s\\]+", offset):
            offset = space.start()
        if (opening := text.opening(offset - 1)) is not None:
            offset = opening
        if not (match := text.before(rf"(?P<dot>{_DOT})?(?<![\w$@])(?P<name>{_NAME})", offset)):
            return EACH, *steps
        steps.insert(0, match["name"])
        if not match["dot"]:
            break
        offset = match.start()
    return tuple(steps)


def class_around(text: SourceText, offset: int) -> re.Match[str] | None:
    """The last class that starts a line before the offset, with the groups `name` and `bases`."""
    pattern = r"^(?:(?:export|public|abstract|final|open|data) )*class (?P<name>\w+)(?:\((?P<bases>[^)]*)\))?"
    return next(reversed(list(text.all(pattern, Extent(0, offset)))), None)
