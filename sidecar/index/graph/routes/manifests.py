"""The programs that manifests name: scripts of pyproject.toml, `bin` of package.json, Cargo's binaries, a Procfile."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from sidecar.index.graph.routes.project import Project
from sidecar.index.graph.routes.values import Entry
from sidecar.index.graph.values import Ref
from sidecar.index.layout import role_of

# A program's name, what the manifest gives for it, and its function.
Programs = Iterator[tuple[str, str, Ref | None]]


def programs(project: Project) -> list[Entry]:
    entries = []
    for path in project.files.snapshot.paths:
        manifest = posixpath.basename(path)
        if manifest not in _READERS or role_of(path) not in ("", "data"):
            continue
        lines = project.lines(path)
        # A manifest that is malformed, or that has another shape, names no more programs.
        with suppress(ValueError, TypeError, AttributeError, KeyError, RecursionError):
            for name, target, handler in _READERS[manifest](project, path):
                spelling = [number for word in (target, name) for number, line in enumerate(lines, 1) if word in line]
                line = next(iter(spelling), 1)
                entries.append(
                    Entry("program", name, handler, path, range(line, line + 1), spelled=target, framework=manifest)
                )
    return entries


def _python(project: Project, path: str) -> Programs:
    manifest = tomllib.loads(project.text(path))
    tables = manifest.get("project", {}), manifest.get("tool", {}).get("poetry", {})
    for scripts in (table.get(key, {}) for table in tables for key in ("scripts", "gui-scripts")):
        for name, target in scripts.items():
            module, _, function = str(target).partition(":")
            yield name, str(target), next(iter(project.naming.named(f"{module}.{function}")), None)


def _node(project: Project, path: str) -> Programs:
    manifest: dict[str, Any] = json.loads(project.text(path))
    binaries = manifest.get("bin", {})
    for name, target in ({manifest["name"]: binaries} if isinstance(binaries, str) else binaries).items():
        yield str(name), str(target), None
    if start := manifest.get("scripts", {}).get("start"):
        yield "npm start", str(start), None


def _cargo(project: Project, path: str) -> Programs:
    manifest = tomllib.loads(project.text(path))
    binaries = {"src/main.rs": manifest["package"]["name"]}
    binaries |= {
        binary.get("path", f"src/bin/{binary['name']}.rs"): binary["name"] for binary in manifest.get("bin", ())
    }
    for target, name in binaries.items():
        if main := _main(project, posixpath.join(posixpath.dirname(path), target)):
            yield str(name), target, main


def _go(project: Project, path: str) -> Programs:
    folder = posixpath.dirname(path)
    module = re.search(r"^module +(\S+?)(?:/v\d+)?\s*$", project.text(path), re.MULTILINE)
    for file in project.files.defining("main", "go") if module else ():
        target = posixpath.relpath(file, folder or ".")
        if module and not target.startswith("../") and not role_of(file) and (main := _main(project, file)):
            yield posixpath.basename(posixpath.dirname(target) or module[1]), target, main


def _procfile(project: Project, path: str) -> Programs:
    for name, command in re.findall(r"^([\w-]+): *(.+)", project.text(path), re.MULTILINE):
        yield name, command, None


def _main(project: Project, path: str) -> Ref | None:
    return next((Ref(path, number) for number in project.files[path].unit.members(0, "main")), None)


_READERS: dict[str, Callable[[Project, str], Programs]] = {
    "pyproject.toml": _python,
    "package.json": _node,
    "Cargo.toml": _cargo,
    "go.mod": _go,
    "Procfile": _procfile,
}
