"""The tags of a PHP docblock, and the types that they spell."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import text_of

_TAG = re.compile(r"@(?:phpstan-|psalm-)?(param|return|var|property|method|template|extends|mixin)[\w-]*[ \t]+(.*)")
_METHOD = re.compile(r"(?:static\s+(?=\S+\s+\w+\s*\())?(?:(.*?)\s+)?(\w+)\s*\(")
_VARIABLE = re.compile(r"\$(\w+)")
_LONGEST_TAG = 400


class Tag(NamedTuple):
    """`name` is that of the variable, method or type parameter that it describes. `row` and `column` are the name's."""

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
    """The last tag wins, since one for an analyser follows the plain one."""
    return next((tag.type for tag in reversed(tags) if tag.kind == kind and (not names or tag.name in names)), "")


def split(text: str, separators: str) -> list[str]:
    """At the separators that stand outside all brackets."""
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
        if not (found := _TAG.search(line[:_LONGEST_TAG])) or not (words := split(found[2], " \t")):
            continue
        kind, rest = found.groups()
        if kind == "method":
            method = _METHOD.match(rest)
            written, name, offset = (method[1] or "", method[2], method.start(2)) if method else ("", "", 0)
        elif kind == "template":
            written, name, offset = words[2] if words[1:2] == ["of"] and words[2:] else "", words[0], 0
        else:
            variable = _VARIABLE.search(rest) if kind != "return" else None
            types = [word for word in words[:2] if not word.startswith("$") or kind == "return"]
            name, offset = (variable[1], variable.start(1)) if variable else ("", 0)
            written = types[0] if types else ""
        column = len(line[: found.start(2) + offset].encode()) + (first_column if row == first_row else 0)
        yield Tag(kind, written, name, row, column)
