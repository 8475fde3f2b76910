"""Which tsconfig.json governs a file, and the aliases that it gives."""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from wcmatch import glob

from sidecar.index.graph.rules import folders_above
from sidecar.index.languages.script.patterns import strings_in

_NAMES = ("tsconfig.json", "jsconfig.json", "tsconfig.app.json")
# This stands for the folder of the config that is in use, even inside a config that it extends.
_OWN_FOLDER = "${configDir}"


@dataclass(frozen=True)
class TsConfig:
    """One config with all that it extends. Every path in it starts from the workspace's root."""

    base_url: str | None
    paths: Mapping[str, list[str]]
    files: list[str]
    include: list[str]
    exclude: list[str]

    @property
    def has_aliases(self) -> bool:
        return bool(self.paths) or self.base_url is not None

    def covers(self, path: str) -> bool:
        return path in self.files or (_matches(path, self.include) and not _matches(path, self.exclude))


class TsConfigs:
    """`read` gives a JSON file's object, and `manifest_of` the package.json of a package of the workspace."""

    def __init__(self, read: Callable[[str], dict[str, Any]], manifest_of: Callable[[str], str | None]) -> None:
        self._read = read
        self._manifest_of = manifest_of
        self._config = cache(self._load)

    def governing(self, path: str) -> TsConfig | None:
        """Finds the nearest config with aliases. Among a config and its references, one that covers the file wins."""
        for folder in folders_above(path):
            starts = [file for name in _NAMES if self._read(file := posixpath.join(folder, name))]
            configs = [self._config(file) for file in self._with_references(starts)]
            covering = [config for config in configs if config.covers(path)]
            # A bundler applies a config's aliases to files that the compiler is not given, too.
            candidates = covering or [self._config(file) for file in starts]
            if config := next((config for config in candidates if config.has_aliases), None):
                return config
        return None

    def _with_references(self, starts: list[str]) -> list[str]:
        files = list(starts)
        for file in files:
            references = self._read(file).get("references")
            for reference in references if isinstance(references, list) else ():
                if not (isinstance(reference, dict) and isinstance(reference.get("path"), str)):
                    continue
                place = _joined(posixpath.dirname(file), reference["path"])
                referenced = place if place.endswith(".json") else _joined(place, "tsconfig.json")
                if referenced not in files:
                    files.append(referenced)
        return files

    def _load(self, file: str) -> TsConfig:
        # Each setting comes whole from the nearest config that has it, and starts from that config's folder.
        settings: dict[str, tuple[str, Any]] = {}
        for layer in self._layers(file, set()):
            content = self._read(layer)
            options = content.get("compilerOptions")
            for key, value in [*content.items(), *(options.items() if isinstance(options, dict) else ())]:
                settings.setdefault(key, (posixpath.dirname(layer), value))
        own = posixpath.dirname(file)

        def placed(folder: str, value: object) -> list[str]:
            return [
                _joined(own, path.replace(_OWN_FOLDER, ".")) if path.startswith(_OWN_FOLDER) else _joined(folder, path)
                for path in strings_in(value)
            ]

        def listed(key: str) -> list[str]:
            return placed(*settings[key]) if key in settings else []

        base_url = next(iter(listed("baseUrl")), None)
        home, table = settings.get("paths", (own, {}))
        aliases = table if isinstance(table, dict) else {}
        paths = {pattern: placed(base_url or home, targets) for pattern, targets in aliases.items()}
        include = listed("include") if "include" in settings or "files" in settings else [_joined(own, "**/*")]
        return TsConfig(base_url, paths, listed("files"), include, listed("exclude"))

    def _layers(self, file: str, seen: set[str]) -> Iterator[str]:
        """Yields a config, then those that it extends. Of several that it extends, the last comes first."""
        if file in seen:
            return
        seen.add(file)
        yield file
        for spelling in reversed(list(strings_in(self._read(file).get("extends")))):
            if parent := self._extended(file, spelling):
                yield from self._layers(parent, seen)

    def _extended(self, file: str, spelling: str) -> str | None:
        if spelling.startswith("."):
            place = _joined(posixpath.dirname(file), spelling)
        else:
            name, subpath = split_package(spelling)
            if not (manifest := self._manifest_of(name)):
                return None
            place = _joined(posixpath.dirname(manifest), "tsconfig" if subpath == "." else subpath)
        return place.removesuffix(".json") + ".json"


def split_package(spelling: str) -> tuple[str, str]:
    """`@shop/lib` and `./tax` for `@shop/lib/tax`."""
    steps = spelling.split("/")
    count = 2 if spelling.startswith("@") else 1
    return "/".join(steps[:count]), "/".join([".", *steps[count:]])


def _joined(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


def _matches(path: str, patterns: list[str]) -> bool:
    """A pattern that names a folder stands for all that is in it."""
    widened = [wide for pattern in patterns for wide in (pattern, _joined(pattern, "**"))]
    return glob.globmatch(path, widened, flags=glob.GLOBSTAR | glob.FORCEUNIX, limit=0)
