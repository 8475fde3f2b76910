"""The lines of a project's manifests that name its code: entry points, scripts and exported files."""

import posixpath
import re
from collections.abc import Iterator, Set
from pathlib import PurePosixPath
from typing import NamedTuple

from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py", "package.json", "Cargo.toml", "Procfile", "Dockerfile")

# Python names a function as `package.module:function`.
_ENTRY_POINT = re.compile(r"(?<![\w./-])(?P<module>[A-Za-z_][\w.]*):(?P<name>[A-Za-z_]\w*)")
_PATH_OR_MODULE = re.compile(r"[\w.@/-]+")
_HEADING = re.compile(r"\[.*\]\s*$|.*[{\[]\s*$")


class NamedFunction(NamedTuple):
    module: str
    name: str

    @property
    def file(self) -> str:
        """A file name that tells the function's language."""
        return f"{self.module}.py"


def lines_naming(snapshot: Snapshot, path: str, names: Set[str]) -> Iterator[tuple[str, list[int]]]:
    """Each manifest above a file, with its lines that name the file or one of these names, under their headings."""
    for folder in PurePosixPath(path).parents:
        for manifest in (str(folder / name) for name in MANIFESTS):
            if manifest == path or not snapshot.exists(manifest):
                continue
            lines = split_lines(snapshot.text_or_none(manifest) or "")
            own_path = PurePosixPath(path).relative_to(folder)
            naming = [number for number, line in enumerate(lines, 1) if _names(line, own_path, names)]
            if naming:
                yield manifest, sorted({*naming, *(_heading_of(number, lines) for number in naming)})


def entry_points(path: str, line: str) -> list[NamedFunction]:
    """The module and the name of each function that a line names, if the file is a manifest."""
    named = _ENTRY_POINT.findall(line) if PurePosixPath(path).name in MANIFESTS else []
    return [NamedFunction(module, name) for module, name in named]


def _names(line: str, file: PurePosixPath, names: Set[str]) -> bool:
    # An entry point may name a package that only exports the function, so its module says little.
    if file.suffix == ".py" and (entries := _ENTRY_POINT.findall(line)):
        return any(name in names for _, name in entries)
    return any(_is_file(word, file) for word in _PATH_OR_MODULE.findall(line))


def _is_file(word: str, file: PurePosixPath) -> bool:
    if posixpath.normpath(word) == str(file):
        return True
    module = ".".join(file.with_suffix("").parts).removesuffix(".__init__")
    return file.suffix == ".py" and "." in word and f".{module}".endswith(f".{word}")


def _heading_of(number: int, lines: list[str]) -> int:
    return next((above for above in range(number - 1, 1, -1) if _HEADING.match(lines[above - 1])), number)
