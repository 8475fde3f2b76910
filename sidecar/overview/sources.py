"""The files that an overview is read from, and a statement with the line that it comes from."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.index import role_of
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

_DEEPEST_PROJECT = 2  # A repository keeps its projects at most this deep, as in `packages/web/`.
_MAX_FILES = 30
_MAX_LINE_CHARS = 1_000  # A longer line is data, and would make the patterns slow.


class Statement(NamedTuple):
    """Something that a line of the project says, such as its purpose or a framework that it uses."""

    text: str
    path: str
    line: int


def files_named(snapshot: Snapshot, name: str) -> list[str]:
    """The project's own files near the root whose whole name fits a pattern, the root's first."""
    pattern = re.compile(name, re.IGNORECASE)
    near_root = [path for path in snapshot.paths if path.count("/") <= _DEEPEST_PROJECT]
    named = [path for path in near_root if pattern.fullmatch(posixpath.basename(path)) and _is_in_source_folder(path)]
    return sorted(named, key=lambda path: (path.count("/"), path))[:_MAX_FILES]


def numbered_lines(text: str | None) -> Iterator[tuple[int, str]]:
    """Each line with its number. A file that could not be read has none."""
    lines = split_lines(text or "")
    return ((number, line) for number, line in enumerate(lines, 1) if len(line) <= _MAX_LINE_CHARS)


def _is_in_source_folder(path: str) -> bool:
    """Whether code beside the file would be the project's own, and not a test, an example or a vendored copy."""
    return not path.startswith(".") and not role_of(posixpath.dirname(path) + "/main.py")
