"""The front matter of a Markdown file: YAML where it is valid, and line by line where people only meant it to be."""

import re
import textwrap
from collections.abc import Callable
from typing import Any, NamedTuple

import yaml

from sidecar.config.problems import Malformed
from sidecar.config.spelling import fold, shown

MAX_CHARS = 32_000
MAX_LINES = 500
MAX_DEPTH = 20

_OPENING = re.compile(r"\s*+---+[ \t]*\n")
_CLOSING = re.compile(r"^---++[ \t]*$", re.MULTILINE)
_KEY = re.compile(r"""([ \t]*+)["']?([A-Za-z_][\w-]*+)["']?[ \t]*+:(.*)""")
_TOOLS_LINE = re.compile(r"(?i:((?:allowed|disallowed|denied)?[-_]?tools))(?: *+[:=]| ++(?:[A-Z[]|[a-z]++_))")


class Field(NamedTuple):
    """Every scalar in `value` is a string, so that `name: no` and `model: 4.10` stay as they were typed."""

    key: str
    value: Any
    line: int


def parse_front_matter(text: str, is_key: Callable[[str], bool]) -> tuple[list[Field], str] | None:
    """The fields and the body, or None if there is no front matter. Raises `Malformed`.

    `is_key` knows the keys that matter, which tells them from the `user: ...` lines of a description that runs on.
    """
    opening = _OPENING.match(text)
    if not opening:
        return None
    first = opening[0].count("\n") + 1
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise Malformed("The front matter is never closed. End it with a line of `---`.", first - 1)
    header = text[opening.end() : closing.start()]
    if len(header) > MAX_CHARS or header.count("\n") > MAX_LINES:
        raise Malformed(f"The front matter is longer than {MAX_CHARS:,} characters or {MAX_LINES} lines.", first - 1)
    fields = _as_yaml(header, first)
    if fields is None:
        fields = _line_by_line(textwrap.dedent(header), first, is_key)
    _check_tools_were_seen(header, first, fields)
    return fields, text[closing.end() :].strip()


def _check_tools_were_seen(header: str, first: int, fields: list[Field]) -> None:
    """A missing colon or a stray quote makes a list of tools part of the value above it, even in valid YAML."""
    keys = {field.key for field in fields}
    for number, line in enumerate(header.split("\n"), first):
        if (found := _TOOLS_LINE.match(line)) and found[1] not in keys:
            advice = (
                "is inside the value above it. Close that value's quote"
                if ":" in found[0]
                else "needs a colon after it"
            )
            raise Malformed(f"{found[1]}: {advice}.", number)


def _as_yaml(text: str, first: int) -> list[Field] | None:
    """None if the text is not a YAML mapping."""
    try:
        _check_size(text, first)
        node = yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, OverflowError):  # The last two come from escapes such as "\UFFFFFFFF".
        return None
    if not isinstance(node, yaml.MappingNode):
        return None
    return [Field(str(_plain(key)), _plain(value), first + key.start_mark.line) for key, value in node.value]


def _check_size(text: str, first: int) -> None:
    """Aliases and deep nesting are how a few lines of YAML come to take minutes or gigabytes."""
    depth, anchors = 0, set()
    for event in yaml.parse(text, yaml.BaseLoader):
        line = first + (event.start_mark.line if event.start_mark else 0)
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise Malformed(f"The front matter is nested more than {MAX_DEPTH} levels deep.", line)
        if not isinstance(event, yaml.AliasEvent):
            anchors.add(getattr(event, "anchor", None))
        elif event.anchor in anchors:
            raise Malformed("YAML aliases are not supported. Write the value out.", line)


def _plain(node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        return {str(_plain(key)): _plain(value) for key, value in node.value}
    return [_plain(item) for item in node.value] if isinstance(node, yaml.SequenceNode) else node.value


def _line_by_line(header: str, first: int, is_key: Callable[[str], bool]) -> list[Field]:
    entries: list[tuple[str, list[str], int]] = []
    for number, line in enumerate(header.split("\n"), first):
        found = _KEY.fullmatch(line)
        if found and (not entries or _starts_field(found, *entries[-1][:2], is_key)):
            entries.append((found[2], [found[3].strip()], number))
        elif entries:
            entries[-1][1].append(line)
        elif line.strip() and not line.lstrip().startswith("#"):
            raise Malformed("Expected `key: value` in the front matter.", number)
    return [Field(key, _value(key, lines, number), number) for key, lines, number in entries]


def _starts_field(found: re.Match[str], current: str, lines: list[str], is_key: Callable[[str], bool]) -> bool:
    indent, key, _ = found.groups()
    if indent:
        # A list of tools that was indented by mistake must not vanish into the value above it.
        return fold(key).endswith("tools") and is_key(key) and lines[0][:1] not in ("", "|", ">")
    runs_on = fold(current) == "description" and any(line[:1].strip() for line in lines[1:])
    return is_key(key) or not runs_on


def _value(key: str, lines: list[str], number: int) -> Any:
    text = "\n".join(lines).rstrip()
    fields = _as_yaml(f"key: {text.expandtabs(2)}\n", number)
    if fields and len(fields) == 1:
        return fields[0].value
    if fold(key) == "description":
        return text.strip()
    if fold(key).endswith("tools") and text.lstrip().startswith(("[", "{")):
        raise Malformed(f"{shown(key)}: is not a well-formed list.", number)
    return re.sub(r"(?<!\S)#.*", "", text).strip()
