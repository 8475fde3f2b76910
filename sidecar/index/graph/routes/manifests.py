"""The programs that manifests name: scripts of pyproject.toml, `bin` of package.json, Cargo's binaries, a Procfile."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from sidecar.index.facts.unit import FILE
from sidecar.index.graph.routes.project import ProjectFiles
from sidecar.index.graph.routes.values import Entry
from sidecar.index.graph.values import Ref
from sidecar.index.layout import role_of


class _Listed(NamedTuple):
    """A program's name, what the manifest gives for it, and its function if the project defines that."""

    name: str
    target: str
    handler: Ref | None = None


def programs(project: ProjectFiles) -> list[Entry]:
    entries = []
    for path in project.files.snapshot.paths:
        manifest = posixpath.basename(path)
        if manifest not in _READERS or role_of(path) not in ("", "data"):
            continue
        # A manifest that is malformed, or that has another shape, names no more programs.
        with suppress(ValueError, TypeError, AttributeError, KeyError, RecursionError):
            for name, target, handler in _READERS[manifest](project, path):
                line = _line_with(target, project.lines(path)) or _line_with(name, project.lines(path)) or 1
                declaration = range(line, line + 1)
                entries.append(Entry("program", name, handler, path, declaration, spelled=target, framework=manifest))
    return entries


def _line_with(word: str, lines: Sequence[str]) -> int | None:
    return next((number for number, line in enumerate(lines, 1) if word in line), None)


def _python(project: ProjectFiles, path: str) -> Iterator[_Listed]:
    manifest = tomllib.loads(project.text(path))
    tables = manifest.get("project", {}), manifest.get("tool", {}).get("poetry", {})
    for scripts in (table.get(key, {}) for table in tables for key in ("scripts", "gui-scripts")):
        for name, target in scripts.items():
            module, _, function = str(target).partition(":")
            yield _Listed(name, str(target), next(iter(project.naming.named(f"{module}.{function}")), None))


def _node(project: ProjectFiles, path: str) -> Iterator[_Listed]:
    manifest: dict[str, Any] = json.loads(project.text(path))
    binaries = manifest.get("bin", {})
    for name, target in ({manifest["name"]: binaries} if isinstance(binaries, str) else binaries).items():
        yield _Listed(str(name), str(target))
    if start := manifest.get("scripts", {}).get("start"):
        yield _Listed("npm start", str(start))


def _cargo(project: ProjectFiles, path: str) -> Iterator[_Listed]:
    manifest = tomllib.loads(project.text(path))
    binaries = {"src/main.rs": manifest["package"]["name"]}
    binaries |= {
        binary.get("path", f"src/bin/{binary['name']}.rs"): binary["name"] for binary in manifest.get("bin", ())
    }
    for target, name in binaries.items():
        if main := _main(project, posixpath.join(posixpath.dirname(path), target)):
            yield _Listed(str(name), target, main)


def _go(project: ProjectFiles, path: str) -> Iterator[_Listed]:
    folder = posixpath.dirname(path)
    if not (module := re.search(r"^module +(?P<name>\S+?)(?:/v\d+)?\s*$", project.text(path), re.MULTILINE)):
        return
    for file in project.files.defining("main", "go"):
        target = posixpath.relpath(file, folder or ".")
        is_in_module = not target.startswith("../") and not role_of(file)
        if is_in_module and (main := _main(project, file)):
            yield _Listed(posixpath.basename(posixpath.dirname(target) or module["name"]), target, main)


def _procfile(project: ProjectFiles, path: str) -> Iterator[_Listed]:
    for name, command in re.findall(r"^([\w-]+): *(.+)", project.text(path), re.MULTILINE):
        yield _Listed(name, command)


def _main(project: ProjectFiles, path: str) -> Ref | None:
    return next((Ref(path, number) for number in project.files[path].unit.members(FILE, "main")), None)


_READERS: dict[str, Callable[[ProjectFiles, str], Iterator[_Listed]]] = {
    "pyproject.toml": _python,
    "package.json": _node,
    "Cargo.toml": _cargo,
    "go.mod": _go,
    "Procfile": _procfile,
}
