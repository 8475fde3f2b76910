"""The tags of a PHP docblock, and the types that they spell."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import text_of

_TAG = re.compile(
    r"@(?:phpstan-|psalm-)?(?P<kind>param|return|var|property|method|template|extends|mixin)[\w-]*[ \t]+(?P<rest>.*)"
)
_METHOD = re.compile(r"(?:static\s+(?=\S+\s+\w+\s*\())?(?:(?P<type>.*?)\s+)?(?P<name>\w+)\s*\(")
_VARIABLE = re.compile(r"\$(?P<name>\w+)")
_LONGEST_TAG = 400  # characters; this bounds the time that the patterns take


class Tag(NamedTuple):
    """A tag describes the variable, method or type parameter `name`, which stands at `row` and `column`."""

    kind: str
    type: str
    name: str
    row: int
    column: int


def tags_above(node: Node) -> list[Tag]:
    comment = node.prev_named_sibling
    return tags_in(comment) if comment and comment.type == "comment" else []


def tags_in(comment: Node) -> list[Tag]:
    text = text_of(comment)
    return list(_tags(text, *comment.start_point)) if text.startswith("/**") else []


def type_in(tags: list[Tag], kind: str, *names: str) -> str:
    """Gives the type in a tag of this kind. The last one wins, since a tag for an analyser follows the plain one."""
    return next((tag.type for tag in reversed(tags) if tag.kind == kind and (not names or tag.name in names)), "")


def split(text: str, separators: str) -> list[str]:
    """Splits a text at the separators that stand outside all brackets."""
    pieces, depth = [""], 0
    for letter in text:
        depth += (letter in "<({[") - (letter in ">)}]")
        if letter in separators and depth == 0:
            pieces.append("")
        else:
            pieces[-1] += letter
    return [piece.strip() for piece in pieces if piece.strip()]


def _tags(text: str, first_row: int, first_column: int) -> Iterator[Tag]:
    for row, line in enumerate(text.removesuffix("*/").split("\n"), first_row):
        if not (found := _TAG.search(line[:_LONGEST_TAG])) or not (words := split(found["rest"], " \t")):
            continue
        kind, rest = found.groups()
        if kind == "template":
            has_bound = len(words) > 2 and words[1] == "of"
            written, name, offset = words[2] if has_bound else "", words[0], 0
        elif kind == "return":
            written, name, offset = words[0], "", 0
        elif kind == "method":
            method = _METHOD.match(rest)
            written, name, offset = (
                (method["type"] or "", method["name"], method.start("name")) if method else ("", "", 0)
            )
        else:
            variable = _VARIABLE.search(rest)
            name, offset = (variable["name"], variable.start("name")) if variable else ("", 0)
            # The type stands before the variable, or right after it.
            written = next((word for word in words[:2] if not word.startswith("$")), "")
        column = len(line[: found.start("rest") + offset].encode()) + (first_column if row == first_row else 0)
        yield Tag(kind, written, name, row, column)
