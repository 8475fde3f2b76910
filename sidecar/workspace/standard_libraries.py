"""Where the sources of the languages' standard libraries lie. No interpreter or compiler is run."""

import os
import re
import shutil
import sys
import sysconfig
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class _Layout(NamedTuple):
    """A pattern for the name of a standard library's folder, and a file that the folder always holds."""

    folder_name: str
    landmark: str


_PYTHON = _Layout(r"python3\.\d+t?|Lib", "os.py")
_GO = _Layout("src", "builtin/builtin.go")
_RUST = _Layout("library", "core/src/lib.rs")
# What users and packages add to Python's folder may be private.
_ADDED_TO_PYTHON = {"site-packages", "dist-packages", "sitecustomize.py"}


def is_standard_source(file: Path) -> bool:
    """Whether a file lies in any standard library. They are all public, so it need not be the project's."""
    layout = {".py": _PYTHON, ".go": _GO, ".rs": _RUST}.get(file.suffix)
    return bool(layout and _ADDED_TO_PYTHON.isdisjoint(file.parts) and _first_with(layout, file.parents))


def python_library(environments: Iterable[Path]) -> Path | None:
    """Python's library: that of the first environment that has one, else of the Python on the PATH, else our own."""
    candidates = [folder for environment in environments for folder in _libraries_of(environment)]
    if program := _program("python" if sys.platform == "win32" else "python3"):
        candidates += _installed_with(program.parent, program.name.removeprefix("python"))
    return _first_with(_PYTHON, [*candidates, Path(sysconfig.get_path("stdlib"))])


def go_library() -> Path | None:
    roots = [Path(named)] if (named := os.environ.get("GOROOT")) else []
    if program := _program("go"):
        roots.append(program.parent.parent)
    return _first_with(_GO, (root / "src" for root in roots))


def rust_library() -> Path | None:
    """The folder that holds `std`, `core` and `alloc`. Rustup installs it only as the component `rust-src`."""
    rustup = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
    toolchains = sorted(rustup.glob("toolchains/*"))
    with suppress(OSError, ValueError, KeyError, TypeError):
        default = tomllib.loads((rustup / "settings.toml").read_text("utf-8"))["default_toolchain"]
        toolchains.insert(0, rustup / "toolchains" / default)
    if program := _program("rustc"):
        toolchains.insert(0, program.parent.parent)
    return _first_with(_RUST, (toolchain / "lib/rustlib/src/rust/library" for toolchain in toolchains))


def _libraries_of(environment: Path) -> Iterator[Path]:
    """Where an environment's library may lie. A virtual one names its interpreter's folder, and conda's has its own."""
    yield from _installed_with(environment / "bin", "")
    yield environment / "Lib"
    marker = environment / "pyvenv.cfg"
    with suppress(OSError, ValueError):
        text = marker.read_text("utf-8") if marker.is_file() else ""
        home = re.search(r"^home *= *(?P<folder>.+?)\s*$", text, re.MULTILINE)
        version = re.search(r"^version(?:_info)? *= *(?P<number>\d+\.\d+)", text, re.MULTILINE)
        if home:
            yield from _installed_with(Path(home["folder"]), version["number"] if version else "")


def _installed_with(programs: Path, version: str) -> list[Path]:
    return [*sorted(programs.parent.glob(f"lib*/python{version}*")), programs / "Lib"]


def _program(name: str) -> Path | None:
    found = shutil.which(name)
    return Path(os.path.realpath(found)) if found else None


def _first_with(layout: _Layout, folders: Iterable[Path]) -> Path | None:
    for folder in folders:
        with suppress(OSError, ValueError):
            if re.fullmatch(layout.folder_name, folder.name) and (folder / layout.landmark).is_file():
                return folder.resolve()
    return None
