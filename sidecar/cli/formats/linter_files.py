"""The files of a linter's results that `--diagnostics` names."""

import os
from pathlib import Path

import click

from sidecar.errors import UsageError
from sidecar.request import MAX_DIAGNOSTICS, Diagnostic
from sidecar.runner.results.documents import read_documents
from sidecar.workspace.roots import enclosing_repository
from sidecar.workspace.text import decode

MAX_BYTES = 50_000_000


def read_diagnostics(names: tuple[str, ...], root: Path) -> tuple[Diagnostic, ...]:
    """Reads the results that name a line from these files, where `-` is standard input. Raises `UsageError`."""
    reported = [diagnostic for name in names for diagnostic in _read(name)]
    if len(reported) > MAX_DIAGNOSTICS:
        raise UsageError(f"A review takes at most {MAX_DIAGNOSTICS:,} diagnostics. Lint only the changed files.")
    folders = [Path.cwd(), root, enclosing_repository(root) or root]
    paths = {name: _located(name, folders) for name in {diagnostic.path for diagnostic in reported}}
    return tuple(diagnostic.but(path=paths[diagnostic.path]) for diagnostic in reported)


def _read(name: str) -> list[Diagnostic]:
    try:
        with click.open_file(name, "rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{name} cannot be read: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise UsageError(f"{name} is larger than {MAX_BYTES // 10**6} MB. Lint only the changed files.")
    return read_documents(decode(data), name)


def _located(name: str, folders: list[Path]) -> str:
    """The file that a linter means. It names files from the folder that it ran in, and seldom says which that was."""
    spellings = (str(folder / spelling) for spelling in (name, name.replace("\\", "/")) for folder in folders)
    return next(filter(os.path.isfile, spellings), name)
