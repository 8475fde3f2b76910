"""Which file an import means: by its path, by an alias of tsconfig.json, or through a package.json."""

import posixpath
import re
from functools import cache, cached_property
from typing import Any

from sidecar.index.catalog import family_of
from sidecar.index.graph.files import Files
from sidecar.index.graph.rules import Rules, folders_above
from sidecar.index.graph.values import NOWHERE, Found, Namespace, Outcome, module_at
from sidecar.index.languages.script.patterns import targets_of
from sidecar.index.languages.script.tsconfig import TsConfigs, split_package
from sidecar.workspace.jsonc import parse_jsonc

TYPED = (".ts", ".tsx", ".mts", ".cts")

_PLAIN = (".js", ".jsx", ".mjs", ".cjs")
_DECLARING = (".d.ts", ".d.mts", ".d.cts")
# For each alias: the file that marks the framework's root, and the folders below it that the alias may stand for.
_CONVENTIONAL_ALIASES = {
    "$lib": ("svelte.config", ("src/lib",)),
    "~": ("nuxt.config", ("app", "")),
    "@": ("nuxt.config", ("app", "")),
}
_WORKSPACE_FILES = ("pnpm-workspace.yaml", "lerna.json", "rush.json")
_RELATIVE = re.compile(r"\.\.?(/|$)")
_BUILD_FOLDER = re.compile(r"^(?:\./)?(?:dist|build|lib|out)(?:/(?:esm|cjs|types|es|src))?/")
_BUILT_ENDING = re.compile(r"(?:\.d)?\.[cm]?[jt]s$")


class ImportRules(Rules):
    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._json = cache(self._read_json)
        self._config_of = cache(TsConfigs(self._json, lambda name: self._packages.get(name)).governing)

    def locate(self, importer: str, spelling: str) -> Outcome:
        if _RELATIVE.match(spelling):
            return self._file(importer, posixpath.join(posixpath.dirname(importer), spelling))
        if aliased := self._aliased(importer, spelling):
            return aliased
        if by_convention := self._by_convention(importer, spelling):
            return by_convention
        if spelling.startswith("#"):
            return self._own_import(importer, spelling)
        return self._in_package(importer, spelling)

    def _file(self, importer: str, spelled: str) -> Outcome:
        """Finds the module at a path, which may leave out its ending or name a folder."""
        path = posixpath.normpath(spelled)
        stem, ending = posixpath.splitext(path)
        stem = stem if ending in _PLAIN + TYPED else path
        endings: tuple[str, ...] = _PLAIN + TYPED if importer.endswith(_PLAIN) else TYPED + _DECLARING + _PLAIN
        if ending in (".cjs", ".mjs"):
            endings = (".cts", ".d.cts") if ending == ".cjs" else (".mts", ".d.mts")
        index = posixpath.normpath(f"{path}/index")
        files = [] if spelled.endswith(("/", ".")) else [path, *(stem + ending for ending in endings)]
        if found := next(filter(self.snapshot.exists, files), None):
            return module_at(found) if family_of(found) == "script" else None
        if found := next(filter(self.snapshot.exists, [index + ending for ending in endings]), None):
            return module_at(found)
        if self.snapshot.exists(manifest := posixpath.normpath(f"{path}/package.json")):
            return self._entry(importer, manifest, ".")
        return None if index in self.stems or path.startswith(("..", "/")) else self.absent(stem, f"{stem}.js")

    def _aliased(self, importer: str, spelling: str) -> Outcome:
        """Follows the aliases of the importer's config. If they do not settle it, a package may be meant."""
        if not (config := self._config_of(importer)):
            return None
        targets = targets_of(config.paths, spelling)
        if targets is None:
            targets = [] if config.base_url is None else [f"{config.base_url}/{spelling}"]
        tried = [self._file(importer, target) for target in targets]
        if found := next((outcome for outcome in tried if isinstance(outcome, Found)), None):
            return found
        is_folder_alias = any(key.endswith("/*") and spelling.startswith(key[:-1]) for key in config.paths)
        return NOWHERE if is_folder_alias and None not in tried else None

    def _own_import(self, importer: str, spelling: str) -> Outcome:
        """Follows a spelling such as `#lib/tax` through the `imports` of the nearest package.json."""
        manifests = (posixpath.join(folder, "package.json") for folder in folders_above(importer))
        manifest = next(filter(self.snapshot.exists, manifests), None)
        if not manifest or not isinstance(imports := self._json(manifest).get("imports"), dict):
            return None
        targets = targets_of(imports, spelling) or []
        if targets and not _RELATIVE.match(targets[0]):
            return self._in_package(importer, targets[0])
        return self._source(importer, posixpath.dirname(manifest), targets)

    def _by_convention(self, importer: str, spelling: str) -> Outcome:
        """Follows an alias that a framework writes into a generated tsconfig.json, which is not in the repository."""
        alias, _, rest = spelling.partition("/")
        if alias not in _CONVENTIONAL_ALIASES:
            return None
        config_name, targets = _CONVENTIONAL_ALIASES[alias]
        for folder in folders_above(importer):
            if any(self.snapshot.exists(posixpath.join(folder, config_name + ending)) for ending in (".js", ".ts")):
                return self._first_file(importer, folder, [posixpath.join(target, rest) for target in targets])
        return None

    def _in_package(self, importer: str, spelling: str) -> Outcome:
        name, subpath = split_package(spelling)
        if (manifest := self._packages.get(name)) and not self._is_downloaded(importer, name):
            return self._entry(importer, manifest, subpath)
        return None if re.match(r"[#~$]|@/", spelling) else Namespace((spelling,))

    def _is_downloaded(self, importer: str, name: str) -> bool:
        """Outside a workspace, a package that asks for a version gets a release, though the source lies beside it."""
        folders = list(folders_above(importer))
        manifests = [self._json(posixpath.join(folder, "package.json")) for folder in folders]
        workspace_files = (posixpath.join(folder, file) for folder in folders for file in _WORKSPACE_FILES)
        if any("workspaces" in manifest for manifest in manifests) or any(map(self.snapshot.exists, workspace_files)):
            return False
        tables = (manifest.get(kind) for manifest in manifests for kind in ("dependencies", "devDependencies"))
        wanted = next((table[name] for table in tables if isinstance(table, dict) and name in table), "")
        return bool(re.match(r"[\d^~<>=]|latest", str(wanted)))

    def _entry(self, importer: str, manifest: str, subpath: str) -> Outcome:
        """Finds the source of what a package exports, which is seldom the file that its manifest names."""
        folder, package = posixpath.dirname(manifest), self._json(manifest)
        exports = package.get("exports")
        if not (isinstance(exports, dict) and all(key.startswith(".") for key in exports)):
            exports = {".": [package.get("source"), exports, *map(package.get, ("types", "module", "main"))]}
        targets = targets_of(exports, subpath)
        if targets == [] and subpath != ".":  # A target of null withholds the module.
            return None
        if named := self._source(importer, folder, targets or []):
            return named
        guesses = [f"src/{subpath}", subpath if subpath != "." else "index"]
        return self._first_file(importer, folder, guesses)

    def _source(self, importer: str, folder: str, targets: list[str]) -> Outcome:
        """Finds the file that a manifest's targets name, or that they are built from."""
        built = [target for target in targets if _BUILD_FOLDER.match(target)]
        if found := self._first_file(importer, folder, [*map(_in_src, built), *targets, *map(_in_src, targets)]):
            return found
        # No build makes a TypeScript source, so one that is named and is not there is missing.
        are_sources = all(target.endswith(TYPED) and not target.endswith(_DECLARING) for target in targets)
        return self._file(importer, posixpath.join(folder, targets[0])) if targets and are_sources else None

    def _first_file(self, importer: str, folder: str, targets: list[str]) -> Found | None:
        for target in targets:
            path = posixpath.normpath(posixpath.join(folder, target))
            if path != posixpath.normpath(folder) and isinstance(found := self._file(importer, path), Found):
                return found
        return None

    @cached_property
    def _packages(self) -> dict[str, str]:
        """The path of each package's manifest, by the package's name. Of two with one name, the outer one counts."""
        manifests = [path for path in self.snapshot.paths if posixpath.basename(path) == "package.json"]
        return {str(self._json(path).get("name")): path for path in sorted(manifests, key=len, reverse=True)}

    def _read_json(self, path: str) -> dict[str, Any]:
        if not self.snapshot.exists(path):
            return {}
        try:
            found = parse_jsonc(self.snapshot.text_or_none(path) or "{}")
        except ValueError:
            return {}
        return found if isinstance(found, dict) else {}


def _in_src(target: str) -> str:
    """`src/tax` for `./dist/tax.js`."""
    return f"src/{_BUILT_ENDING.sub('', _BUILD_FOLDER.sub('', target))}"
