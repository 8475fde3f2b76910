"""Paths as the user types and sees them, relative to the current folder, and as the engine has them."""

import glob
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from sidecar.errors import UsageError
from sidecar.workspace.roots import enclosing_repository
from sidecar.workspace.shell import shell_line

if TYPE_CHECKING:
    from sidecar.report import Finding

_WITH_LINES = re.compile(r"(.+?):([0-9]{1,9})(?:-([0-9]{1,9}))?")


def given_paths(typed: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[int, int] | None]:
    """The absolute paths, and the lines if one was typed as `PATH:10` or `PATH:10-20`."""
    selections = [found for path in typed if not os.path.lexists(path) and (found := _WITH_LINES.fullmatch(path))]
    if not selections:
        return tuple(str(Path(path).absolute()) for pattern in typed for path in _expanded(pattern)), None
    path, first, last = selections[0].groups()
    if len(typed) > 1:
        raise UsageError(f"{selections[0][0]} names lines, so it has to be the only path.")
    if not 1 <= int(first) <= int(last or first):
        raise UsageError(f"{typed[0]}: lines count from 1, and the first comes before the last.")
    return (str(Path(path).absolute()),), (int(first), int(last or first))


def _expanded(typed: str) -> list[str]:
    """The files that a typed path means. The shells of Windows leave it to each program to expand `*` and `?`."""
    is_pattern = sys.platform == "win32" and ("*" in typed or "?" in typed)
    matches = glob.glob(typed.replace("[", "[[]")) if is_pattern else []  # noqa: PTH207 (the pattern may be absolute)
    return sorted(matches) or [typed]


def shown_path(root: Path | str, path: str = "") -> str:
    """A spelling that opens the file from the current folder: relative inside the root or above it, else absolute."""
    here, file = Path.cwd(), Path(root, path)
    near = file.is_relative_to(here) or (here.is_relative_to(root) and file.is_relative_to(root))
    return relative_path(file, here) if near else file.as_posix()


def relative_path(file: Path, folder: Path) -> str:
    """The way from a folder to a file, with forward slashes. A file on another drive keeps its absolute path."""
    if file.drive.lower() != folder.drive.lower():
        return file.as_posix()
    return Path(os.path.relpath(file, folder)).as_posix()


def default_root() -> Path:
    here = Path.cwd().resolve()
    return enclosing_repository(here) or here


def command_line(root: Path | str, *words: str) -> str:
    """A command that, typed in the current folder, acts on that root."""
    elsewhere = [] if Path(root) == default_root() else ["--root", shown_path(root)]
    return shell_line(["sidecar", *words, *elsewhere])


def quote_end(finding: "Finding") -> tuple[int, str]:
    """The line on which a finding's quote ends, and that line's text up to there."""
    _, _, last_line = (finding.before + finding.quote).rpartition("\n")
    return finding.start_line + finding.quote.count("\n"), last_line
