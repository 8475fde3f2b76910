"""A fact with its source, and the files in which facts are looked for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.index import role_of
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

_DEEPEST_PROJECT = 2
_MAX_FILES = 30
_MAX_LINE_CHARS = 1_000


class Fact(NamedTuple):
    text: str
    path: str
    line: int
    note: str = ""


def files_named(snapshot: Snapshot, name: str) -> list[str]:
    """The project's own files near the root whose whole name fits a pattern, the root's first."""
    pattern = re.compile(name, re.IGNORECASE)
    near = [path for path in snapshot.paths if path.count("/") <= _DEEPEST_PROJECT]
    named = [path for path in near if pattern.fullmatch(path.rpartition("/")[2])]
    own = [path for path in named if not role_of(folder_of(path) + "/main.py") and not path.startswith(".")]
    return sorted(own, key=lambda path: (path.count("/"), path))[:_MAX_FILES]


def folder_of(path: str) -> str:
    """Empty for the root."""
    return path.rpartition("/")[0]


def numbered_lines(snapshot: Snapshot, path: str) -> Iterator[tuple[int, str]]:
    lines = split_lines(snapshot.text_or_none(path) or "")
    return ((number, line) for number, line in enumerate(lines, 1) if len(line) <= _MAX_LINE_CHARS)
