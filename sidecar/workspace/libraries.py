"""Where installed libraries lie, and which of their files may be read. No package manager is run."""

import os
from pathlib import Path

from sidecar.workspace.roots import enclosing_repository
from sidecar.workspace.standard_libraries import is_standard_source

_SOURCE = (".py", ".pyi", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".go", ".rs", "/package.json")


def is_library_source(root: Path, file: Path) -> bool:
    """Whether a file, whose path has no links in it, is source code of an installed library.

    A project's own folders of libraries count only inside it, since it could link them to anywhere.
    """
    if not file.as_posix().endswith(_SOURCE):
        return False
    top = enclosing_repository(root) or root
    if file.is_relative_to(top) and {"node_modules", "site-packages"}.intersection(file.relative_to(top).parts):
        return True
    if any(map(file.is_relative_to, [*_active_site_packages(), go_modules(), cargo_sources()])):
        return True
    return is_standard_source(file)


def folders_above(root: Path, path: str) -> list[Path]:
    """The folders from a file's own to the top of the repository, or for a file outside it to the top of the disk."""
    top, file = enclosing_repository(root) or root, root / path
    return [folder for folder in file.parents if folder.is_relative_to(top) or not file.is_relative_to(top)]


def environments(root: Path, path: str) -> list[Path]:
    """The virtual environments in the folders above a file of the project, then the active one."""
    return [
        *(marker.parent for folder in folders_above(root, path) for marker in _venv_markers(folder)),
        *_active_environments(),
    ]


def site_packages(root: Path, path: str) -> list[Path]:
    return [_real(folder) for environment in environments(root, path) for folder in packages_of(environment)]


def packages_of(environment: Path) -> list[Path]:
    """The folders in which a Python environment keeps its packages."""
    return sorted([*environment.glob("lib/*/site-packages"), *environment.glob("Lib/site-packages")])


def gradle_home() -> Path:
    return Path(os.environ.get("GRADLE_USER_HOME") or Path.home() / ".gradle")


def go_modules() -> Path:
    first = os.environ.get("GOPATH", "").partition(os.pathsep)[0] or Path.home() / "go"
    return _real(os.environ.get("GOMODCACHE") or Path(first, "pkg", "mod"))


def cargo_sources() -> Path:
    """The folder of Cargo's downloaded crates, which holds a folder for each registry."""
    return _real(Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo", "registry", "src"))


def _venv_markers(folder: Path) -> list[Path]:
    return sorted(folder.glob("*/pyvenv.cfg"))


def _active_environments() -> list[Path]:
    return [Path(named) for variable in ("VIRTUAL_ENV", "CONDA_PREFIX") if (named := os.environ.get(variable))]


def _active_site_packages() -> list[Path]:
    return [_real(folder) for environment in _active_environments() for folder in packages_of(environment)]


def _real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))
