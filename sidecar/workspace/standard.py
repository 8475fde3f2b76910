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

# The names that a standard library's folder has, and a file that it always holds.
_PYTHON = r"python3\.\d+t?|Lib", "os.py"
_GO = "src", "builtin/builtin.go"
_RUST = "library", "core/src/lib.rs"
# What users and packages add to Python's folder may be private.
_ADDED_TO_PYTHON = {"site-packages", "dist-packages", "sitecustomize.py"}


def is_standard_source(file: Path) -> bool:
    """Whether a file lies in any standard library. They are all public, so it need not be the project's."""
    layout = {".py": _PYTHON, ".go": _GO, ".rs": _RUST}.get(file.suffix)
    return bool(layout and _ADDED_TO_PYTHON.isdisjoint(file.parts) and _first_with(layout, file.parents))


def python_library(environments: Iterable[Path]) -> Path | None:
    """That of the first environment whose interpreter is there, else of the Python on the PATH, else our own."""
    candidates = [folder for environment in environments for folder in _behind(environment)]
    if program := _program("python" if sys.platform == "win32" else "python3"):
        candidates += _installed_with(program.parent, program.name.removeprefix("python"))
    return _first_with(_PYTHON, [*candidates, Path(sysconfig.get_path("stdlib"))])


def go_library() -> Path | None:
    roots = [Path(named)] if (named := os.environ.get("GOROOT")) else []
    if program := _program("go"):
        roots.append(program.parent.parent)
    return _first_with(_GO, (root / "src" for root in roots))


def rust_library() -> Path | None:
    """It holds a folder for each of `std`, `core` and `alloc`. Rustup installs it only as the component `rust-src`."""
    rustup = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
    toolchains = sorted(rustup.glob("toolchains/*"))
    with suppress(OSError, ValueError, KeyError, TypeError):
        default = tomllib.loads((rustup / "settings.toml").read_text("utf-8"))["default_toolchain"]
        toolchains.insert(0, rustup / "toolchains" / default)
    if program := _program("rustc"):
        toolchains.insert(0, program.parent.parent)
    return _first_with(_RUST, (toolchain / "lib/rustlib/src/rust/library" for toolchain in toolchains))


def _behind(environment: Path) -> Iterator[Path]:
    """A virtual environment names the folder of its interpreter. A conda environment has its own."""
    yield from _installed_with(environment / "bin", "")
    yield environment / "Lib"
    marker = environment / "pyvenv.cfg"
    with suppress(OSError, ValueError):
        text = marker.read_text("utf-8") if marker.is_file() else ""
        home = re.search(r"^home *= *(.+?)\s*$", text, re.MULTILINE)
        version = re.search(r"^version(?:_info)? *= *(\d+\.\d+)", text, re.MULTILINE)
        if home:
            yield from _installed_with(Path(home[1]), version[1] if version else "")


def _installed_with(programs: Path, version: str) -> list[Path]:
    return [*sorted(programs.parent.glob(f"lib*/python{version}*")), programs / "Lib"]


def _program(name: str) -> Path | None:
    found = shutil.which(name)
    return Path(os.path.realpath(found)) if found else None


def _first_with(layout: tuple[str, str], folders: Iterable[Path]) -> Path | None:
    names, landmark = layout
    for folder in folders:
        with suppress(OSError, ValueError):
            if re.fullmatch(names, folder.name) and (folder / landmark).is_file():
                return folder.resolve()
    return None
