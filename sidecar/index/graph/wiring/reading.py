"""The ways of reading that several frameworks share: chains of names, a tag's attributes, and nested keys."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sidecar.index.graph.wiring.rules import DEFINE, EACH, Sighting, sighted
from sidecar.index.graph.wiring.text import STRING, Span, Text

SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts")

_NAME = r"[$@]?[^\W\d][\w$]*+"
_ARGUMENTS = r"(?:\((?:[^()]|\([^()]*+\))*+\))?"
_DOT = r"[?!&]?\.|\??->|::"
_ATTRIBUTE = (
    r"""\s*+(?P<name>[^\s=<>/{}"']++)?(?:\s*=\s*)?(?:"(?P<double>[^"]*+)"|'(?P<single>[^']*+)'|(?P<open>\{))?"""
)

Loops = Mapping[str, tuple[str, ...]]


class Attribute(NamedTuple):
    """One with no name is a spread or a shorthand in braces."""

    name: str
    start: int
    value: Span | None


def chains(text: Text, spans: Iterable[Span], letters: str = "") -> Iterator[Sighting]:
    """Each name in these expressions, with the names before it as its `steps`. A name may end in one of `letters`."""
    name = _NAME + (rf"(?:[{letters}](?![=.]))?" if letters else "")
    for span in spans:
        chains_ending: dict[int, tuple[str, ...]] = {}
        for found in text.all(rf"{STRING}|(?P<dot>{_DOT})?(?<!\w)(?P<name>{name})(?=(?P<call>{_ARGUMENTS}))", span):
            if not found["name"]:
                continue
            is_member = found["dot"] and text.code[found.start() - 1] != "."  # Three dots spread a value.
            steps = chains_ending.get(found.start(), (EACH,)) if is_member else ()
            chains_ending[found.end("call")] = (*steps, found["name"])
            yield sighted(found, "call" if found["call"] else "read")._replace(steps=steps)


def members(names: Iterable[Sighting], loops: Loops) -> Iterator[Sighting]:
    """The members among the names of a template that declares no types. A loop's variable also hints by its list."""
    for name in names:
        if name.steps:
            receiver = name.steps[-1]
            yield name._replace(steps=(), hints=(receiver, *loops.get(receiver, ())[-1:]))


def attributes_read(text: Text) -> Iterator[Sighting]:
    """The members that a file of code reads, each with the name before it as a hint."""
    for found in text.all(rf"{STRING}|(?<![\w$])(\w++)\??\.(?=(?P<name>\w++)(?!\(| =[^=]))"):
        if found["name"]:
            yield sighted(found)._replace(hints=(found[1],))


def loops_in(text: Text, *patterns: str) -> dict[str, tuple[str, ...]]:
    """For each match's group `item`, the names in its group `list`."""
    matches = (found for pattern in patterns for found in text.all(pattern))
    return {found["item"]: tuple(re.findall(_NAME, found["list"])) for found in matches}


def attributes(text: Text, offset: int) -> Iterator[Attribute]:
    """Those of the tag whose name ends at the offset."""
    while (found := text.at(_ATTRIBUTE, offset)) and found[0].strip():
        quoted = next((Span(*found.span(quote)) for quote in ("double", "single") if found[quote] is not None), None)
        braced = Span(found.end(), closing_brace(text, found.end())) if found["open"] else None
        yield Attribute(found["name"] or "", found.start("name"), quoted or braced)
        offset = braced.end + 1 if braced else found.end()


def closing_brace(text: Text, offset: int) -> int:
    """Counts braces alone, since the markup around them pairs neither its quotes nor its other brackets."""
    depth = 1
    for found in text.all(r"[{}]", Span(offset, offset + 20_000)):
        depth += 1 if found[0] == "{" else -1
        if not depth:
            return found.start()
    return offset


def keys_in(text: Text, opening: int) -> Iterator[Sighting]:
    """The keys of a JavaScript object or pattern, or the strings of an array."""
    for item in text.items(opening):
        if found := text.at(r"""["']?(?P<name>[\w$]+)["']?\s*(?:[:=(]|\Z)""", *item):
            yield sighted(found)


def type_members(text: Text, opening: int) -> Iterator[Sighting]:
    """The members of a TypeScript type in braces."""
    offset, end = text.inside(opening)
    while found := text.first(r"(?<![\w$])(?P<name>[\w$]+)\??\s*(?=[:(])|[(\[{]", Span(offset, end)):
        offset = found.end() if found["name"] else max(text.inside(found.start()).end, found.end())
        if found["name"]:
            yield sighted(found)


def yaml_keys(text: Text) -> Iterator[Sighting]:
    """Each key, named with those above it, and with dots between them."""
    above: list[tuple[int, str]] = []
    for found in text.all(r"""^(?P<indent> *)["']?(?P<name>[\w.-]+)["']?:(?=\s|\Z)"""):
        indent = len(found["indent"])
        above = [*(level for level in above if level[0] < indent), (indent, found["name"])]
        yield sighted(found, DEFINE)._replace(name=".".join(name for _, name in above))


def chain_start(text: Text, dot: int) -> tuple[str, ...]:
    """The names of the chain of members and calls that ends at the offset of a dot or an arrow."""
    steps: list[str] = []
    offset = dot
    while len(steps) < 30:
        offset -= len(space[0]) if (space := text.before(r"[\s\\]+", offset)) else 0
        if (opening := text.opening(offset - 1)) is not None:
            offset = opening
        if not (found := text.before(rf"(?P<dot>{_DOT})?(?<![\w$@])(?P<name>{_NAME})", offset)):
            return EACH, *steps
        steps.insert(0, found["name"])
        if not found["dot"]:
            break
        offset = found.start()
    return tuple(steps)


def class_around(text: Text, offset: int) -> re.Match[str] | None:
    """The last class that starts a line before the offset, with the groups `name` and `bases`."""
    pattern = r"^(?:(?:export|public|abstract|final|open|data) )*class (?P<name>\w+)(?:\((?P<bases>[^)]*)\))?"
    return next(reversed(list(text.all(pattern, Span(0, offset)))), None)
