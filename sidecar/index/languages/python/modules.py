"""Which file an import means, in Python's order: the script's folder, the standard library, the installed packages."""

import posixpath
import re
import sys
import tomllib
from collections import defaultdict
from functools import cached_property, lru_cache

from sidecar.index.facts.unit import FILE, MODULES
from sidecar.index.graph.files import Files
from sidecar.index.graph.rules import Rules, folders_above, words
from sidecar.index.graph.values import NOWHERE, Found, Gap, Namespace, Outcome, Ref, module_at
from sidecar.index.languages.python import FIXTURES

MANIFEST = re.compile(r"(?:.*/)?(?:pyproject\.toml|setup\.(?:py|cfg)|Pipfile|requirements[\w/.-]*\.(?:txt|in))")

# These are built in, or are loaded before a script starts, so no file takes their place.
_PRELOADED = words(
    "abc atexit builtins codecs encodings errno faulthandler gc genericpath io itertools marshal ntpath os posix"
    " posixpath pwd site stat sys time zipimport"
)


class ImportRules(Rules):
    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._modules: dict[str, Found] = {}  # by stem

    def locate(self, importer: str, spelling: str) -> Outcome:
        """Finds the module that an import names. A package without `__init__.py` is given as if it had one."""
        dotted = spelling.lstrip(".")
        if spelling == FIXTURES:
            return Namespace((FIXTURES,))
        if level := len(spelling) - len(dotted):
            return self._module("/".join(filter(None, [*importer.split("/")[:-level], *dotted.split(".")])))
        top = dotted.partition(".")[0]
        if top in sys.stdlib_module_names and not self._hides_standard_module(importer, top):
            return Namespace((dotted,))
        script_folder = next(folder for folder in folders_above(importer) if self._may_be_root(folder))
        usual_roots = (script_folder, "", "src")
        holders = [folder for folder in self._holders.get(top, ()) if self._may_be_root(folder)]
        if roots := self._roots_for(importer, top, holders, usual_roots):
            return self._module(posixpath.join(roots[0], *dotted.split(".")))
        if holders or any(posixpath.join(folder, top) in self.stems for folder in usual_roots):
            return None
        return Gap(None, top.lower() in self._dependencies, Namespace((dotted,)))

    def submodule(self, module: Ref, name: str) -> Outcome:
        folder, file = posixpath.split(module.path)
        return self._module(posixpath.join(folder, name)) if file.startswith("__init__.") else NOWHERE

    def _roots_for(self, importer: str, top: str, holders: list[str], usual_roots: tuple[str, ...]) -> list[str]:
        """Chooses among the folders that hold something named `top`, best first. A regular package wins."""
        with_package = [folder for folder in holders if self._is_package(posixpath.join(folder, top))]
        usual = [folder for folder in usual_roots if folder in holders]
        if usual_with_package := [folder for folder in usual if folder in with_package]:
            return usual_with_package
        if len(with_package) == 1:
            return with_package
        return usual if usual or with_package else self._portions(importer, top)

    def _may_be_root(self, folder: str) -> bool:
        return not folder or not self._is_package(folder)

    def _hides_standard_module(self, importer: str, name: str) -> bool:
        """Whether the importer is a script with a module of that name beside it."""
        folder = posixpath.dirname(importer)
        stem = posixpath.join(folder, name)
        is_beside = self._is_package(stem) or (self.snapshot.exists(f"{stem}.py") and importer != f"{stem}.py")
        if name in _PRELOADED or not is_beside or any(map(self._is_package, folders_above(importer))):
            return False
        # A folder with no `__init__.py` is a package all the same, if it is imported as one.
        unit = self.files[importer].unit
        imports_relatively = any(unit.last_name(use.term).startswith(".") for use in unit.uses(MODULES))
        is_imported = bool(folder and self.files.importing(posixpath.basename(folder), "python"))
        return not imports_relatively and not is_imported

    def _module(self, stem: str) -> Outcome:
        """Finds the module at a path with no ending. In a namespace package, another project may hold it."""
        if stem in self._modules:
            return self._modules[stem]
        stems = [stem, *self._in_other_portions(stem)]
        endings = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")
        paths = (f"{candidate}{ending}".lstrip("/") for candidate in stems for ending in endings)
        if found := next(filter(self.snapshot.exists, paths), None):
            return self._modules.setdefault(stem, module_at(found))
        for candidate in stems:
            folder, name = posixpath.split(candidate)
            if not candidate or folder in self._holders.get(name, ()):
                return module_at(posixpath.join(candidate, "__init__.py"))
        return None if self._has_computed_modules(stem) else self.absent(stem, f"{stem}.py")

    def _has_computed_modules(self, stem: str) -> bool:
        """Whether a package above sets its own path or registers modules, as `six` does."""
        paths = (f"{folder}{ending}" for folder in folders_above(stem) for ending in ("/__init__.py", ".py"))
        return any("open" in self.files.symbol(Ref(path, FILE)).marks for path in paths if self.snapshot.exists(path))

    def _in_other_portions(self, stem: str) -> list[str]:
        """The same dotted name under the other source roots, if no package on the way has an `__init__.py`."""
        for folder in folders_above(stem):
            if folder in self._source_roots and folder != posixpath.dirname(stem):
                inner = stem.removeprefix(folder).lstrip("/")
                roots = self._portions(stem, inner.partition("/")[0])
                return [posixpath.join(root, inner) for root in roots if root != folder]
            if self._is_package(folder):
                break
        return []

    def _portions(self, near: str, top: str) -> list[str]:
        """The source roots that hold a part of a namespace package, nearest first."""
        roots = self._source_roots.intersection(self._holders.get(top, ()))
        portions = [root for root in roots if not self.snapshot.exists(posixpath.join(root, f"{top}.py"))]
        portions = [root for root in portions if not self._is_package(posixpath.join(root, top))]
        return sorted(portions, key=lambda root: (-len(posixpath.commonpath([root, near])), root))

    def _is_package(self, folder: str) -> bool:
        return self.snapshot.exists(posixpath.join(folder, "__init__.py"))

    @cached_property
    def _source_roots(self) -> set[str]:
        """The folders whose modules are installed: each project's own, its `src`, and its `module-root` for uv."""
        roots = set()
        for manifest in self._manifests:
            project, name = posixpath.split(manifest)
            if name in ("pyproject.toml", "setup.py", "setup.cfg"):
                roots |= {project, posixpath.join(project, "src")}
            if name == "pyproject.toml" and (root := _module_root(self.snapshot.text_or_none(manifest) or "")):
                roots.add(posixpath.normpath(posixpath.join(project, root)))
        return roots

    @cached_property
    def _holders(self) -> dict[str, set[str]]:
        """For the name of each module or package, the folders that hold one."""
        return _holders_among(tuple(self.snapshot.paths))

    @cached_property
    def _manifests(self) -> list[str]:
        return _manifests_among(tuple(self.snapshot.paths))

    @cached_property
    def _dependencies(self) -> set[str]:
        """Words of the manifests, since a module that was copied in may since have become a dependency."""
        texts = [self.snapshot.text_or_none(path) or "" for path in self._manifests]
        return set(re.findall(r"\w+", " ".join(texts).lower().replace("-", "_")))


# Most snapshots have the paths of the one before.
@lru_cache(maxsize=2)
def _holders_among(paths: tuple[str, ...]) -> dict[str, set[str]]:
    holders: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        if path.endswith(".py"):
            folder, _, name = path.removesuffix(".py").rpartition("/")
            while name and folder not in holders[name]:
                holders[name].add(folder)
                folder, _, name = folder.rpartition("/")
    return holders


@lru_cache(maxsize=2)
def _manifests_among(paths: tuple[str, ...]) -> list[str]:
    return list(filter(MANIFEST.fullmatch, paths))


def _module_root(pyproject: str) -> str | None:
    if "module-root" not in pyproject:
        return None
    try:
        return str(tomllib.loads(pyproject)["tool"]["uv"]["build-backend"]["module-root"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
