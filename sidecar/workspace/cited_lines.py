"""Where lines that were once cited stand now, after edits and moves. Only an imprint of each old text is needed."""

import posixpath
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sidecar.workspace.diff import LineMap
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

# As in git, a file that shares more than this of its lines with one that is gone is that file, moved.
_LEAST_LIKENESS = 0.5
_CANDIDATES_READ = 200


class Imprint(NamedTuple):
    """A checksum for each line of a text, and the text's length."""

    lines: str
    size: int


class CitedLines(NamedTuple):
    path: str
    first: int
    last: int


def imprint_of(lines: Sequence[str]) -> Imprint:
    checksums = " ".join(f"{zlib.crc32(line.encode(errors='replace')):x}" for line in lines)
    return Imprint(checksums, sum(map(len, lines)) + len(lines))


class CurrentFiles:
    """The files as they are now. `lines_of` gives None for one that is gone, and `listing` is called only then."""

    def __init__(self, lines_of: Callable[[str], Sequence[str] | None], listing: Callable[[], Snapshot]) -> None:
        self._lines_of = lines_of
        self._listing = cache(listing)
        self._imprint = cache(self._read_imprint)
        self._follow = cache(self._path_and_line_map)

    def place_of(self, cited: CitedLines, imprints: Mapping[str, Imprint]) -> CitedLines | None:
        """Where cited lines stand now, or None if there is no imprint of their file, or if it is gone."""
        if cited.path not in imprints or not (followed := self._follow(cited.path, imprints[cited.path])):
            return None
        path, line_map = followed
        return CitedLines(path, line_map.nearest(cited.first), line_map.nearest(cited.last))

    def _read_imprint(self, path: str) -> Imprint | None:
        lines = self._lines_of(path)
        return None if lines is None else imprint_of(lines)

    def _path_and_line_map(self, path: str, old: Imprint) -> tuple[str, LineMap] | None:
        home = path if self._imprint(path) else self._moved_to(path, old)
        now = self._imprint(home) if home else None
        return (home, LineMap(old.lines.split(), now.lines.split())) if home and now else None

    def _moved_to(self, path: str, old: Imprint) -> str | None:
        """The file that a missing one has become. Those of its name are read first, and then those nearest in size."""
        snapshot, name = self._listing(), posixpath.basename(path)
        _, ending = posixpath.splitext(path)
        sizes = {other: entry.size for other, entry in snapshot.tree.entries.items() if other.endswith(ending)}
        likeliest = sorted(sizes, key=lambda other: (posixpath.basename(other) != name, abs(sizes[other] - old.size)))
        was = set(old.lines.split())

        def likeness(other: str) -> float:
            now = set(imprint_of(split_lines(snapshot.text_or_none(other) or "")).lines.split())
            return len(was & now) / max(len(was), len(now), 1)

        best = max(likeliest[:_CANDIDATES_READ], key=likeness, default=None)
        return best if best and likeness(best) > _LEAST_LIKENESS else None
