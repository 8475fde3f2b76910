"""Headings of Markdown, and the sections and top-level keys of configuration files, as definitions."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sidecar.index.facts import Definition, Facts

MAX_NAME = 160

_FENCE = re.compile(r"\s*(?P<fence>`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}(?P<marks>#{1,6})[ \t]+(?P<title>\S.*)")
_UNDERLINE = re.compile(r" {0,3}(={2,}|-{2,})[ \t]*")
_YAML_KEY = re.compile(r"""(?P<name>"[^"]+"|'[^']+'|[^\s#%"'{\[-][^:#]*):(?:\s|$)""")
_TABLE = re.compile(r"\[\[?(?P<name>[^\[\],]+)\]\]?\s*(?:[#;].*)?")
_SETTING = re.compile(r"""(?P<name>[\w.-]+|"[^"]+")\s*[=:]""")
_JSON_TOKEN = re.compile(r'(?P<string>"(?:[^"\\\n]|\\.)*+"?)(?P<colon>\s*:)?|//.*|/\*(?s:.*?)(?:\*/|\Z)|[][{}]')


class _Start(NamedTuple):
    """Where a part of a document starts. It lasts until the next one whose level is no deeper."""

    line: int
    level: int
    kind: str
    name: str


def parse_document(language: str, text: str) -> Facts:
    lines = text.split("\n")
    find_starts, load = _FORMATS[language]
    starts = list(find_starts(lines))
    ends = {}
    unfinished: list[_Start] = []
    for start in [*starts, _Start(len(lines) + 1, 0, "", "")]:
        last = start.line - 1
        while last > 0 and not lines[last - 1].strip():
            last -= 1
        while unfinished and unfinished[-1].level >= start.level:
            ends[unfinished.pop()] = last
        unfinished.append(start)
    definitions = []
    for start in starts:
        name, signature = start.name[:MAX_NAME], lines[start.line - 1][:MAX_NAME].strip().rstrip(" {[:,")
        definitions.append(Definition(name, name, start.kind, start.line, max(start.line, ends[start]), signature, ""))
    return Facts(definitions, errors=_errors(load, text))


def _errors(load: Callable[[str], object] | None, text: str) -> int:
    try:
        if load:
            load(text)
    except (ValueError, RecursionError):
        return 1
    return 0


def _headings(lines: list[str]) -> Iterator[_Start]:
    front_matter = lines.index("---", 1) + 1 if lines[0] == "---" and "---" in lines[1:] else 0
    fence = paragraph = ""
    for number, line in enumerate(lines[front_matter:], front_matter + 1):
        above, paragraph = paragraph, ""
        if fence:
            fence = "" if line.strip().startswith(fence) and not line.strip().strip(fence[0]) else fence
        elif found := _FENCE.match(line):
            fence = found["fence"]
        elif found := _HEADING.match(line):
            title = found["title"].strip()
            closed = title.rstrip("#").endswith(" ")
            yield _Start(number, len(found["marks"]), "section", title.rstrip("#").strip() if closed else title)
        elif above and _UNDERLINE.fullmatch(line):
            yield _Start(number - 1, 1 if "=" in line else 2, "section", above)
        elif not line.startswith(("    ", "\t", "- ", "* ", ">", "|", "<")):
            paragraph = line.strip()


def _yaml_keys(lines: list[str]) -> Iterator[_Start]:
    for number, line in enumerate(lines, 1):
        if found := _YAML_KEY.match(line):
            yield _Start(number, 1, "key", found["name"].strip("\"' "))


def _tables(lines: list[str]) -> Iterator[_Start]:
    in_table = in_string = False
    for number, line in enumerate(lines, 1):
        if not in_string and (found := _TABLE.fullmatch(line)):
            in_table = True
            yield _Start(number, 1, "section", found["name"].strip())
        elif not in_string and not in_table and (found := _SETTING.match(line)):
            yield _Start(number, 1, "key", found["name"].strip('"'))
        in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1


def _json_keys(lines: list[str]) -> Iterator[_Start]:
    """Finds the top-level keys. Only a line's first counts, or minified data would be thousands of definitions."""
    text = "\n".join(lines)
    depth = offset = last_key_line = 0
    line = 1
    for token in _JSON_TOKEN.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if not (token["colon"] and depth == 1):
            continue
        line += text.count("\n", offset, token.start())
        offset = token.start()
        if line != last_key_line:
            last_key_line = line
            yield _Start(line, 1, "key", token["string"][1:-1])


# Each format has a function that finds its parts, and may have one that raises for a text with an error.
_FORMATS: dict[str, tuple[Callable[[list[str]], Iterator[_Start]], Callable[[str], object] | None]] = {
    "markdown": (_headings, None),
    "json": (_json_keys, json.loads),
    "yaml": (_yaml_keys, None),
    "toml": (_tables, tomllib.loads),
    "ini": (_tables, None),
}
