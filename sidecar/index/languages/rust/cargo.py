"""Which crate of the workspace a name means, as Cargo reads the manifests."""

import posixpath
import tomllib
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from sidecar.index.graph.files import Files
from sidecar.index.graph.rules import folders_above

Table = dict[str, Any]

_DEPENDENCY_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")


class Crates:
    """A package is known by its folder, and a crate by the file at its root."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._manifest = cache(self._read_manifest)
        self._dependencies = cache(self._read_dependencies)

    def root_of(self, importer: str, name: str) -> str | None:
        """Finds the root file of the crate that a name means. A downloaded crate, or a name of no crate, gives None."""
        package = next((folder for folder in folders_above(importer) if "package" in self._manifest(folder)), None)
        if package is not None and name in (dependencies := self._dependencies(package)):
            return dependencies[name]
        roots = self._roots_by_name.get(name, [])
        return max(roots, key=lambda root: len(posixpath.commonpath([root, importer])), default=None)

    def _read_dependencies(self, package: str) -> dict[str, str | None]:
        """The root of each dependency, by the name that code gives it."""
        above = folders_above(posixpath.join(package, "Cargo.toml"))
        workspace = next((folder for folder in above if "workspace" in self._manifest(folder)), package)
        shared = _table(self._manifest(workspace), "workspace", "dependencies")
        roots: dict[str, str | None] = {}
        for key, dependency in _listed_dependencies(self._manifest(package)):
            home = package
            if dependency.get("workspace"):
                home, dependency = workspace, _table(shared, key)
            if "path" not in dependency:
                home, dependency = workspace, self._patch(workspace, key, dependency)
            folder = _folder(home, dependency["path"]) if isinstance(dependency.get("path"), str) else None
            if folder is None:
                roots.setdefault(_crate_name(key), None)
                continue
            # Code uses the name of the library itself, unless the dependency was renamed.
            name = _crate_name(key) if "package" in dependency else self._library_name(folder)
            roots[name] = self._library_root(folder)
        return roots

    def _patch(self, workspace: str, key: str, dependency: Table) -> Table:
        """Gives a dependency the path that the workspace's `[patch]` puts in the place of its release, if any."""
        patches = _table(self._manifest(workspace), "patch")
        for source in patches:
            if patch := _table(patches, source, str(dependency.get("package", key))):
                return {**dependency, "path": patch.get("path")}
        return dependency

    def _library_name(self, package: str) -> str:
        manifest = self._manifest(package)
        return _crate_name(_table(manifest, "lib").get("name") or _table(manifest, "package").get("name", ""))

    def _library_root(self, package: str) -> str | None:
        root = _folder(package, str(_table(self._manifest(package), "lib").get("path", "src/lib.rs")))
        return root if self._files.snapshot.exists(root) else None

    @cached_property
    def _roots_by_name(self) -> dict[str, list[str]]:
        roots: dict[str, list[str]] = {}
        for path in self._files.snapshot.paths:
            package, file = posixpath.split(path)
            if file == "Cargo.toml" and (root := self._library_root(package)):
                roots.setdefault(self._library_name(package), []).append(root)
        return roots

    def _read_manifest(self, folder: str) -> Table:
        path = posixpath.join(folder, "Cargo.toml")
        if not self._files.snapshot.exists(path):
            return {}
        try:
            return tomllib.loads(self._files.snapshot.text_or_none(path) or "")
        except (ValueError, RecursionError):
            return {}


def _listed_dependencies(manifest: Table) -> Iterator[tuple[str, Table]]:
    """Yields the dependencies for every platform. One that is only a version has an empty table."""
    platforms = _table(manifest, "target")
    for section in [manifest, *(_table(platforms, platform) for platform in platforms)]:
        for kind in _DEPENDENCY_TABLES:
            yield from ((key, _table(section, kind, key)) for key in _table(section, kind))


def _table(table: Table, *keys: str) -> Table:
    """The table under these keys. It is empty if a manifest holds anything else there."""
    for key in keys:
        inner = table.get(key)
        table = inner if isinstance(inner, dict) else {}
    return table


def _folder(start: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(start, path))
    return "" if joined == "." else joined


def _crate_name(name: object) -> str:
    return str(name).replace("-", "_")
