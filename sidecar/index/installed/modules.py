"""From an import to the files of the module that it names, by each language's rules."""

import json
import os
import re
import sys
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sidecar.errors import Unreadable
from sidecar.workspace.libraries import cargo_sources, environments, folders_above, go_modules, site_packages
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.standard_libraries import go_library, is_standard_source, python_library, rust_library
from sidecar.workspace.text import decode

_SCRIPT_ENDINGS = ("", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".d.ts", "/index.js", "/index.ts", "/index.d.ts")
_GO_REQUIRED = re.compile(r'^\s*(?:require\s+)?"?([^\s"]+)"?\s+(v\d\S*)\s*(?://.*)?$', re.MULTILINE)
_GO_REPLACED = re.compile(r"^\s*(?:replace\s+)?(\S+)(?:\s+v\S+)?\s*=>\s*(\S+)[ \t]*(v\d\S*)?", re.MULTILINE)
RUST_CRATES = ("std", "alloc", "core")
# A manifest or an import may hold anything.
_MALFORMED = OSError, ValueError, TypeError, AttributeError, LookupError, RecursionError


@dataclass(frozen=True)
class Modules:
    """Finds installed modules for the project's file `origin`, whose folders say which versions are meant."""

    snapshot: Snapshot
    origin: str

    def files(self, importer: Path, module: str) -> list[Path]:
        """The files of a module, with its code before its declarations. Nothing here says that they may be read."""
        find = {".py": self._python, ".pyi": self._python, ".go": self._go, ".rs": self._rust}
        with suppress(*_MALFORMED):
            return [Path(os.path.realpath(file)) for file in find.get(importer.suffix, self._script)(importer, module)]
        return []

    def why_absent(self, module: str) -> str:
        """Why a module that the origin imports has no files. It is empty if the module may be the project's own."""
        explain = {".py": self._absent_python, ".pyi": self._absent_python, ".go": self._absent_go}
        explain[".rs"] = self._absent_rust
        with suppress(*_MALFORMED):
            return explain.get(Path(self.origin).suffix, self._absent_script)(module)
        return ""

    def _absent_python(self, module: str) -> str:
        package = module.partition(".")[0]
        if not package or any(package in Path(path).with_suffix("").parts for path in self.snapshot.paths):
            return ""
        if package in sys.stdlib_module_names:
            return f"{module} is compiled into Python, and has no source to read."
        folders = site_packages(self.snapshot.root, self.origin)
        if any(entry.name.partition(".")[0] == package for folder in folders for entry in folder.iterdir()):
            return f"{module} is installed, but has no Python source to read."
        return f"{package} is not installed" + ("." if folders else ": the project has no virtual environment.")

    def _absent_script(self, module: str) -> str:
        if module.startswith("node:"):
            return f"{module} is built into Node.js, and its declarations, @types/node, are not installed."
        manifest, package = json.loads(self._manifest("package.json")), _package_of(module)
        wanted = {name for key, listed in manifest.items() if key.lower().endswith("dependencies") for name in listed}
        installed = self._package_folder(self.snapshot.root / self.origin, package)
        return f"{package} is not installed." if package in wanted and not installed else ""

    def _absent_go(self, module: str) -> str:
        required = (name for name, _ in _GO_REQUIRED.findall(self._manifest("go.mod")))
        if any(f"{module}/".startswith(f"{name}/") for name in required):
            return f"{module} is not installed."
        own = re.search(r"^module\s+(?P<path>\S+)", self._manifest("go.mod"), re.MULTILINE)
        is_own = own and f"{module}/".startswith(f"{own['path']}/")
        is_standard = _is_standard_go(module) and not is_own
        return f"{module} is part of Go, which is not installed." if is_standard and not go_library() else ""

    def _absent_rust(self, module: str) -> str:
        crate = module.removeprefix("::").partition("::")[0]
        if crate in RUST_CRATES:
            return "" if rust_library() else "The source of Rust's standard library, rust-src, is not installed."
        asked = self._dependencies().get(crate)
        is_local = isinstance(asked, dict) and "path" in asked
        return f"{crate} is not installed from a registry." if asked and not is_local else ""

    def _python(self, importer: Path, module: str) -> list[Path]:
        dots = len(module) - len(module.lstrip("."))
        for base in [importer.parents[dots - 1]] if dots else self._python_path():
            place = base.joinpath(*module.split("."))
            names = (f"{place}{form}{ending}" for ending in (".py", ".pyi") for form in ("/__init__", ""))
            if files := [file for file in map(Path, names) if file.is_file()]:
                return files
        return []

    def _python_path(self) -> list[Path]:
        standard = python_library(environments(self.snapshot.root, self.origin))
        return [*filter(None, [standard]), *site_packages(self.snapshot.root, self.origin)]

    def _script(self, importer: Path, module: str) -> list[Path]:
        if module.startswith("."):
            return _script_file(importer.parent / module, declarations=".d." in importer.name)
        name, found = _package_of(module), []
        for package in (name, "@types/" + name.removeprefix("@").replace("/", "__")):
            if folder := self._package_folder(importer, package):
                manifest = json.loads(self._text(folder / "package.json") or "{}")
                entries = _entries(manifest, module[len(name) :])
                found += [file for entry in entries for file in _script_file(folder / entry)]
        if not found and (node := self._package_folder(importer, "@types/node")):
            found = _script_file(node / module.removeprefix("node:"))
        declarations = [file for file in found if ".d." in file.name]
        code = [file for file in found if file not in declarations]
        return code[:1] + declarations[:1]

    def _package_folder(self, importer: Path, package: str) -> Path | None:
        folders = (folder / "node_modules" / package for folder in folders_above(self.snapshot.root, str(importer)))
        return next(filter(Path.is_dir, folders), None)

    def _go(self, _: Path, module: str) -> list[Path]:
        standard = go_library() if _is_standard_go(module) else None
        if standard and (files := _go_files(standard / module)):
            return files
        manifest = self._manifest("go.mod")
        versions = {name: (name, version) for name, version in _GO_REQUIRED.findall(manifest)}
        versions |= {name: (other, version) for name, other, version in _GO_REPLACED.findall(manifest)}
        owner = max((name for name in versions if f"{module}/".startswith(f"{name}/")), key=len)
        cached = re.sub("[A-Z]", lambda found: "!" + found[0].lower(), "@".join(versions[owner]))
        return _go_files(go_modules() / f"{cached}{module[len(owner) :]}")

    def _rust(self, importer: Path, module: str) -> list[Path]:
        head, *steps = module.removeprefix("::").split("::")
        if head in RUST_CRATES:
            return _standard_rust(steps)
        if head == "crate":
            file = next(folder / "lib.rs" for folder in importer.parents if folder.name == "src" or not folder.name)
        elif head in ("self", "super"):
            file, steps = importer, [head, *steps]
        else:
            file = _rust_step(importer, head) or self._crate(head)
        for step in steps:
            # A module with no file of its own is written inside its parent, or only exported by it.
            file = _rust_step(file, step) or file
        return [file] if file.is_file() else []

    def _crate(self, name: str) -> Path:
        manifest = tomllib.loads(self._manifest("Cargo.toml"))
        asked = self._dependencies().get(name)
        name = _crate_name(asked.get("package", name)) if isinstance(asked, dict) else name
        locked = tomllib.loads(self._manifest("Cargo.lock")).get("package", [])
        # Where a lock holds two versions of a crate, each user's entry says which is its own.
        own = [package for package in locked if package["name"] == manifest.get("package", {}).get("name")]
        used = {dependency for package in own for dependency in package.get("dependencies", ())}
        versions = [(package["name"], package["version"]) for package in locked if _crate_name(package["name"]) == name]
        crate = "-".join(max(reversed(versions), key=lambda version: " ".join(version) in used))
        libraries = (registry / crate / "src" / "lib.rs" for registry in sorted(cargo_sources().iterdir()))
        return [file for file in libraries if file.is_file()][0]  # noqa: RUF015 (none is a LookupError)

    def _dependencies(self) -> dict[str, object]:
        """What the nearest Cargo.toml asks for, by the names that code uses."""
        manifest = tomllib.loads(self._manifest("Cargo.toml"))
        listed = {**manifest.get("dev-dependencies", {}), **manifest.get("dependencies", {})}
        return {_crate_name(name): asked for name, asked in listed.items()}

    def _manifest(self, name: str) -> str:
        """The nearest such file's text. It may be ignored or above the root, as only versions are taken."""
        for folder in folders_above(self.snapshot.root, self.origin):
            if text := self._text(file := folder / name):
                return text
            if file.is_file() and not file.is_symlink() and file.stat().st_size <= self.snapshot.policy.max_file_bytes:
                return decode(file.read_bytes()) or ""
        return ""

    def _text(self, file: Path) -> str:
        with suppress(Unreadable):
            return self.snapshot.read(str(file))
        return ""


def is_library(snapshot: Snapshot, file: Path) -> bool:
    """Whether a file belongs to an installed library, and may be read."""
    with suppress(Unreadable):
        return snapshot.in_library(snapshot.resolve(str(file)))
    return False


def package_folder(file: Path) -> Path:
    """The folder that holds all the code of a file's library. A lone Python module stands for itself."""
    if file.suffix == ".go":
        return file.parent
    if file.suffix == ".py" and is_standard_source(file):
        return file.parent if (file.parent / "__init__.py").is_file() else file
    for folder in file.parents:
        if folder.name == "site-packages":
            break
        inside = folder.parent.parent if folder.parent.name.startswith("@") else folder.parent
        if inside.name in ("site-packages", "node_modules") or (file.suffix == ".rs" and folder.name == "src"):
            return folder
    return file


def _package_of(module: str) -> str:
    return "/".join(module.split("/")[: 2 if module.startswith("@") else 1])


def _is_standard_go(module: str) -> bool:
    """Whether a package is of Go's standard library. Any other's path starts with a host name."""
    return "." not in module.partition("/")[0]


def _go_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*.go") if not file.name.endswith("_test.go"))


def _standard_rust(steps: list[str]) -> list[Path]:
    """The files of a path in `std`, `alloc` and `core`, since `std` exports the others' modules as its own."""
    files = []
    for crate in RUST_CRATES if (library := rust_library()) else ():
        top = file = Path(library or "", crate, "src", "lib.rs")
        for step in steps:
            file = _rust_step(file, step) or file
        if file.is_file() and (file != top or not steps):
            files.append(file)
    return files


def _script_file(place: Path, *, declarations: bool = False) -> list[Path]:
    """The file that a script's import names, if there is one. Among declarations, `./a.js` means `./a.d.ts`."""
    names = [f"{place}{ending}" for ending in _SCRIPT_ENDINGS]
    if declarations:
        names = [re.sub(r"\.([mc]?)js$", r".d.\1ts", name) for name in names]
    return [file for file in map(Path, names) if file.is_file()][:1]


def _entries(manifest: dict[str, Any], rest: str) -> Iterator[str]:
    """Where a package's manifest puts the module at `rest`, which is empty or starts with a slash."""
    exports = manifest.get("exports")
    if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
        exports = {".": exports}
    for key in sorted(exports, key=lambda key: ("*" in key, -len(key))):
        if found := re.fullmatch(re.escape(key).replace(r"\*", "(.*)"), "." + rest):
            yield from (target.replace("*", "".join(found.groups())) for target in _targets(exports[key]))
            break
    if not rest:
        yield from _targets([manifest.get(field) for field in ("module", "main", "types", "typings")])
    yield from ("." + rest, f".{rest}/index.d.ts")


def _targets(value: object) -> Iterator[str]:
    """The paths in an entry of a manifest. An ES module comes first, since its exports can be followed."""
    if isinstance(value, dict):
        value = [value[key] for key in ("import", "module", "node", "default", "require", "types") if key in value]
    if isinstance(value, list):
        yield from (target for option in value for target in _targets(option))
    elif isinstance(value, str):
        yield value


def _rust_step(file: Path, step: str) -> Path | None:
    """The file of a module's child, of its parent, or its own."""
    place = file.parent if file.name in ("lib.rs", "main.rs", "mod.rs") else file.with_suffix("")
    place = {"self": place, "super": place.parent}.get(step, place / step)
    return next(filter(Path.is_file, [place.with_suffix(".rs"), place / "mod.rs", place / "lib.rs"]), None)


def _crate_name(name: str) -> str:
    return name.replace("-", "_")
