"""Finds the line of each key in a settings file, so that a problem can point at it."""

import re
from typing import NamedTuple

from sidecar.config.problems import Key
from sidecar.config.spelling import fold

_TOKEN = re.compile(r'(?P<string>"(?:[^"\\]|\\.)*+")|//[^\n]*|/\*[\s\S]*?\*/|[][{}:\n]')


class RepeatedKey(NamedTuple):
    """A key that its object already has. `path` is folded, and `name` is as the file spells it."""

    path: Key
    name: str
    line: int


class KeyLines(NamedTuple):
    """`first` gives the line on which each key first stands, by its folded path."""

    first: dict[Key, int]
    repeated: list[RepeatedKey]

    def line_of(self, key: Key) -> int:
        """The line of the key or, if the file lacks it, of the nearest object around it."""
        path = tuple(map(fold, key))
        while path and path not in self.first:
            path = path[:-1]
        return self.first.get(path, 1)


def find_key_lines(text: str) -> KeyLines:
    """The text must be one that `parse_jsonc` accepts."""
    lines = KeyLines({}, [])
    path: list[str] = []
    line, last_string = 1, ""
    for token in _TOKEN.finditer(text):
        line += token[0].count("\n")
        if token["string"]:
            last_string = token["string"][1:-1]
        elif token[0] in ("{", "["):
            if path and path[-1].startswith("["):
                path[-1] = f"[{token.start()}"  # Each item of a list gets a path of its own.
            path.append(token[0])
        elif token[0] in ("}", "]"):
            path.pop()
        elif token[0] == ":":
            path[-1] = fold(last_string)
            if tuple(path) in lines.first:
                lines.repeated.append(RepeatedKey(tuple(path), last_string, line))
            lines.first.setdefault(tuple(path), line)
    return lines
