"""Reads the front matter of a Markdown file: as YAML where it is valid, and otherwise line by line."""

import re
import textwrap
from collections.abc import Callable
from typing import Any, NamedTuple

import yaml

from sidecar.config.problems import Malformed
from sidecar.config.spelling import fold, printable

MAX_CHARS = 32_000
MAX_LINES = 500
MAX_DEPTH = 20

_OPENING = re.compile(r"\s*+---+[ \t]*\n")
_CLOSING = re.compile(r"^---++[ \t]*$", re.MULTILINE)
_KEY_LINE = re.compile(r"""(?P<indent>[ \t]*+)["']?(?P<key>[A-Za-z_][\w-]*+)["']?[ \t]*+:(?P<value>.*)""")
# A line that was meant to list tools, whether or not its key has a colon.
_TOOLS_LINE = re.compile(r"(?i:(?P<key>(?:allowed|disallowed|denied)?[-_]?tools))(?: *+[:=]| ++(?:[A-Z[]|[a-z]++_))")


class HeaderField(NamedTuple):
    """A key and its value. Every scalar is a string, so that `name: no` and `model: 4.10` stay as they were typed."""

    key: str
    value: Any
    line: int


class _RawField(NamedTuple):
    """A key on `line`, with the rest of that line and the `lines` that continue it."""

    key: str
    lines: list[str]
    line: int


def parse_front_matter(text: str, is_key: Callable[[str], bool]) -> tuple[list[HeaderField], str] | None:
    """Returns the fields and the body, or None if there is no front matter. Raises `Malformed`.

    `is_key` knows the keys that matter, which tells them from the `user: ...` lines of a description that runs on.
    """
    opening = _OPENING.match(text)
    if not opening:
        return None
    first_line = opening[0].count("\n") + 1
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise Malformed("The front matter is never closed. End it with a line of `---`.", first_line - 1)
    header = text[opening.end() : closing.start()]
    if len(header) > MAX_CHARS or header.count("\n") > MAX_LINES:
        raise Malformed(
            f"The front matter is longer than {MAX_CHARS:,} characters or {MAX_LINES} lines.", first_line - 1
        )
    fields = _read_as_yaml(header, first_line)
    if fields is None:
        fields = _read_line_by_line(textwrap.dedent(header), first_line, is_key)
    _check_tools_were_seen(header, first_line, fields)
    return fields, text[closing.end() :].strip()


def _check_tools_were_seen(header: str, first_line: int, fields: list[HeaderField]) -> None:
    """Raises `Malformed` if a list of tools became part of the value above it, which can happen even in valid YAML."""
    keys = {field.key for field in fields}
    for number, line in enumerate(header.split("\n"), first_line):
        found = _TOOLS_LINE.match(line)
        if not found or found["key"] in keys:
            continue
        if ":" in found[0]:
            raise Malformed(f"{found['key']}: is inside the value above it. Close that value's quote.", number)
        raise Malformed(f"{found['key']}: needs a colon after it.", number)


def _read_as_yaml(text: str, first_line: int) -> list[HeaderField] | None:
    """Returns the fields, or None if the text is not a YAML mapping."""
    try:
        _check_size(text, first_line)
        node = yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, OverflowError):  # The last two come from escapes such as "\UFFFFFFFF".
        return None
    if not isinstance(node, yaml.MappingNode):
        return None
    return [
        HeaderField(str(_python_value(key)), _python_value(value), first_line + key.start_mark.line)
        for key, value in node.value
    ]


def _check_size(text: str, first_line: int) -> None:
    """Refuses aliases and deep nesting, with which a few lines of YAML can take minutes or gigabytes."""
    depth, anchors = 0, set()
    for event in yaml.parse(text, yaml.BaseLoader):
        line = first_line + (event.start_mark.line if event.start_mark else 0)
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise Malformed(f"The front matter is nested more than {MAX_DEPTH} levels deep.", line)
        if not isinstance(event, yaml.AliasEvent):
            anchors.add(getattr(event, "anchor", None))
        elif event.anchor in anchors:
            raise Malformed("YAML aliases are not supported. Write the value out.", line)


def _python_value(node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        return {str(_python_value(key)): _python_value(value) for key, value in node.value}
    return [_python_value(item) for item in node.value] if isinstance(node, yaml.SequenceNode) else node.value


def _read_line_by_line(header: str, first_line: int, is_key: Callable[[str], bool]) -> list[HeaderField]:
    fields: list[_RawField] = []
    for number, line in enumerate(header.split("\n"), first_line):
        found = _KEY_LINE.fullmatch(line)
        if found and (not fields or _starts_field(found, fields[-1], is_key)):
            fields.append(_RawField(found["key"], [found["value"].strip()], number))
        elif fields:
            fields[-1].lines.append(line)
        elif line.strip() and not line.lstrip().startswith("#"):
            raise Malformed("Expected `key: value` in the front matter.", number)
    return [HeaderField(field.key, _value_of(field), field.line) for field in fields]


def _starts_field(key_line: re.Match[str], above: _RawField, is_key: Callable[[str], bool]) -> bool:
    """Whether a line that looks like `key: value` starts a field, or only continues the one above it."""
    key = key_line["key"]
    beside_key, *below_key = above.lines
    if key_line["indent"]:
        # A list of tools that was indented by mistake must not vanish into the value above it.
        above_opens_block = beside_key[:1] in ("", "|", ">")
        return fold(key).endswith("tools") and is_key(key) and not above_opens_block
    description_runs_on = fold(above.key) == "description" and any(line[:1].strip() for line in below_key)
    return is_key(key) or not description_runs_on


def _value_of(field: _RawField) -> Any:
    """Reads one value as YAML if it is valid by itself, and otherwise as plain text."""
    text = "\n".join(field.lines).rstrip()
    parsed = _read_as_yaml(f"key: {text.expandtabs(2)}\n", field.line)
    if parsed and len(parsed) == 1:
        return parsed[0].value
    if fold(field.key) == "description":
        return text.strip()
    if fold(field.key).endswith("tools") and text.lstrip().startswith(("[", "{")):
        raise Malformed(f"{printable(field.key)}: is not a well-formed list.", field.line)
    without_comments = re.sub(r"(?<!\S)#.*", "", text)
    return without_comments.strip()
