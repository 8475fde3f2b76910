"""Which file an import means. An empty answer says that it is not there; None, that it may be somewhere unseen."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import jsonc

from sidecar.workspace.snapshot import Snapshot

_TYPED = (".ts", ".tsx", ".mts", ".cts")
_PLAIN = (".js", ".jsx", ".mjs", ".cjs")
_DECLARING = (".d.ts", ".d.mts", ".d.cts")
_MANIFEST = re.compile(r"(?:.*/)?(?:pyproject\.toml|setup\.(?:py|cfg)|Pipfile|requirements[\w/.-]*\.(?:txt|in))")
_NOT_CODE = (".md", ".rst", ".txt", ".html", ".css", ".scss", ".snap", ".png", ".svg")
_MAX_EXTENDS = 8


class Locator:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._aliases: dict[str, list[tuple[str, list[str]]]] = {}

    def locate(self, importer: str, module: str) -> str | None:
        """A Python package without `__init__.py` is given as if it had one."""
        return self._python(importer, module) if importer.endswith(".py") else self._script(importer, module)

    def submodule(self, package: str, name: str) -> str | None:
        is_package = posixpath.basename(package) == "__init__.py"
        return self._python_file(posixpath.join(posixpath.dirname(package), name)) if is_package else ""

    def _python(self, importer: str, module: str) -> str | None:
        dotted = module.lstrip(".")
        if level := len(module) - len(dotted):
            folders = importer.split("/")[:-level]
            return self._python_file("/".join(filter(None, [*folders, *dotted.split(".")])))
        top = dotted.partition(".")[0]
        if top in sys.stdlib_module_names:
            return None
        own = next(folder for folder in _folders(importer) if not folder or not self._is_package(folder))
        holders = [folder for folder in self._holders.get(top, ()) if not folder or not self._is_package(folder)]
        regular = [folder for folder in holders if self._is_package(posixpath.join(folder, top))]
        likely = [folder for folder in (own, "", "src") if folder in holders]
        roots = [folder for folder in likely if folder in regular] or (regular if len(regular) == 1 else []) or likely
        if roots:
            return self._python_file(posixpath.join(roots[0], *dotted.split(".")))
        compiled = any(posixpath.join(folder, top) in self._stems for folder in (own, "", "src"))
        return None if holders or compiled or top.lower() in self.dependencies else ""

    def _python_file(self, stem: str) -> str | None:
        package = posixpath.join(stem, "__init__.py")
        for path in (package, f"{stem}.py"):
            if self._snapshot.exists(path):
                return path
        if not stem or posixpath.dirname(stem) in self._holders.get(posixpath.basename(stem), ()):
            return package
        return self._absent(stem, f"{stem}.py")

    def _script(self, importer: str, module: str) -> str | None:
        if re.match(r"\.\.?(/|$)", module):
            return self._script_file(importer, posixpath.join(posixpath.dirname(importer), module))
        for pattern, targets in self._aliases_in(posixpath.dirname(importer)):
            before, star, after = pattern.partition("*")
            if module == pattern or (star and module.startswith(before) and module.endswith(after)):
                middle = module[len(before) : len(module) - len(after)]
                found = [self._script_file(importer, target.replace("*", middle)) for target in targets]
                # What no alias leads to is looked for among the packages.
                return next(filter(None, found), "" if before and star and None not in found else None)
        return None

    def _script_file(self, importer: str, spelled: str) -> str | None:
        path = posixpath.normpath(spelled)
        stem, ending = posixpath.splitext(path)
        stem = stem if ending in _PLAIN + _TYPED else path
        endings: tuple[str, ...] = _TYPED + _DECLARING + _PLAIN if importer.endswith(_TYPED) else _PLAIN + _TYPED
        if ending in (".cjs", ".mjs"):
            endings = (f".{ending[1]}ts", f".d.{ending[1]}ts")
        index = posixpath.normpath(f"{path}/index")
        files = [] if spelled.endswith(("/", ".")) else [path, *(stem + ending for ending in endings)]
        found = next(filter(self._snapshot.exists, files), None)
        if found or self._snapshot.exists(posixpath.normpath(f"{path}/package.json")):
            return found
        if found := next(filter(self._snapshot.exists, [index + ending for ending in endings]), None):
            return found
        return None if index in self._stems or path.startswith(("..", "/")) else self._absent(stem, f"{stem}.js")

    def _absent(self, stem: str, path: str) -> str | None:
        """A module may be compiled from another kind of file, be generated, or be a link."""
        unseen = self._snapshot.tree.ignores(path) or (self._snapshot.root / path).is_symlink()
        return None if stem in self._stems or unseen or (self._snapshot.root / stem).is_symlink() else ""

    def _is_package(self, folder: str) -> bool:
        return self._snapshot.exists(posixpath.join(folder, "__init__.py"))

    def _aliases_in(self, folder: str) -> list[tuple[str, list[str]]]:
        """The `paths` of the nearest tsconfig.json, longest first."""
        if folder not in self._aliases:
            files = [posixpath.join(folder, name) for name in ("tsconfig.json", "jsconfig.json")]
            if file := next(filter(self._snapshot.exists, files), None):
                self._aliases[folder] = self._aliases_of(file)
            else:
                self._aliases[folder] = self._aliases_in(posixpath.dirname(folder)) if folder else []
        return self._aliases[folder]

    def _aliases_of(self, file: str) -> list[tuple[str, list[str]]]:
        base = home = None
        paths: dict[str, list[str]] = {}
        try:
            for folder, options in self._compiler_options(file):
                if base is None and "baseUrl" in options:
                    base = posixpath.join(folder, options["baseUrl"])
                if home is None and "paths" in options:
                    home, paths = folder, options["paths"]
            patterns = sorted(paths, key=len, reverse=True)
            aliases = [(one, [posixpath.join(base or home or "", to) for to in paths[one]]) for one in patterns]
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            return []
        return [*aliases, ("*", [f"{base}/*"])] if base else aliases

    def _compiler_options(self, file: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """Of a file and of those that it extends, each with its folder."""
        for _ in range(_MAX_EXTENDS):
            config = jsonc.loads(self._snapshot.text_or_none(file) or "{}")
            yield posixpath.dirname(file), config.get("compilerOptions", {})
            if not str(parent := config.get("extends")).startswith("."):
                return
            file = posixpath.normpath(posixpath.join(posixpath.dirname(file), parent.removesuffix(".json") + ".json"))

    @cached_property
    def _holders(self) -> dict[str, set[str]]:
        """For the name of each Python module or package, the folders that hold one."""
        holders: dict[str, set[str]] = defaultdict(set)
        for path in self._snapshot.paths:
            if path.endswith(".py"):
                folder, _, name = path[:-3].rpartition("/")
                while name and folder not in holders[name]:
                    holders[name].add(folder)
                    folder, _, name = folder.rpartition("/")
        return holders

    @cached_property
    def _stems(self) -> set[str]:
        """`a/b` for `a/b.pyx`, `a/b.d.ts` and `a/b.native.js`; not for `a/b.test.js`."""
        paths = (path for path in self._snapshot.paths if not path.endswith(_NOT_CODE))
        return {re.sub(r"(\.(d|native|web|ios|android|js|py))?\.[^./]*$", "", path) for path in paths}

    @cached_property
    def dependencies(self) -> set[str]:
        """Words of the manifests, since a module that was copied in may since have become a dependency."""
        texts = [self._snapshot.text_or_none(path) or "" for path in self._snapshot.paths if _MANIFEST.fullmatch(path)]
        return set(re.findall(r"\w+", " ".join(texts).lower().replace("-", "_")))


def is_entry(path: str) -> bool:
    return posixpath.basename(path).partition(".")[0] in ("__init__", "index")


def stem_of(path: str) -> str:
    """The word by which imports name a file."""
    folder, name = posixpath.split(path)
    return posixpath.basename(folder) if folder and is_entry(path) else posixpath.splitext(name)[0].removesuffix(".d")


def _folders(path: str) -> Iterator[str]:
    while path:
        path = posixpath.dirname(path)
        yield path
