"""Runs the frameworks' rules on the files of one snapshot that hold a name."""

import pkgutil
import re
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from importlib import import_module

from sidecar.index.graph.files import Files
from sidecar.index.graph.wiring import frameworks
from sidecar.index.graph.wiring.rules import DEFINE, Kind, Rule, Sighting
from sidecar.index.graph.wiring.text import SourceText, words_of
from sidecar.index.layout import role_of
from sidecar.index.search.grep import Grep, Match

MAX_CHARS = 500_000

_MAX_LINES = 100_000
_NAMES_AT_ONCE = 16  # as many as a search can rule files out by
_KEPT_FILES = 500
_OF_ACCESSORS = ("get", "is", "scope", "attribute")  # words that an accessor adds to the name that is used
_ENDING = re.compile(r"\.(?:html?|txt|xml|j2|jinja2?|index)$")


class Finder:
    """`text` gives a file as the rules read it, and `definitions` those of a name that still stand."""

    def __init__(self, files: Files, grep: Grep) -> None:
        self._files = files
        self._grep = grep
        self.text = lru_cache(_KEPT_FILES)(self._read)
        self.definitions = lru_cache(_KEPT_FILES)(self._definitions)
        self._found = lru_cache(4 * _KEPT_FILES)(self._run)
        self._paths = cache(self._find_paths)
        self._templates = cache(self._list_templates)

    def in_file(self, path: str, kind: Kind) -> list[Sighting]:
        """All that the rules of a kind find in a file, both uses and definitions."""
        return [sighting for rule in rules_for(path, kind) for sighting in self._found(rule, path)]

    def defined_in(self, path: str, kind: Kind) -> list[Sighting]:
        rules = [rule for rule in rules_for(path, kind) if rule.defines]
        return [sighting for rule in rules for sighting in self._found(rule, path) if sighting.access == DEFINE]

    def named(self, kind: Kind, family: str, names: Collection[str], *, defining: bool = False) -> list[Sighting]:
        """The uses of these names, or else their definitions."""
        sightings = self.holding(kind, family, sorted({_pattern(name) for name in names}), defining=defining)
        return [sighting for sighting in sightings if any(name in names for name in sighting.names)]

    def holding(self, kind: Kind, family: str, patterns: list[str], *, defining: bool) -> list[Sighting]:
        """All the uses, or else all the definitions, in the files that hold one of the patterns."""
        if kind is Kind.TEMPLATE and defining:
            return self._templates(family)
        among, paths = self._paths(kind, family, defining), set[str]()
        for start in range(0, len(patterns) if among else 0, _NAMES_AT_ONCE):
            pattern = f"(?i:{'|'.join(patterns[start : start + _NAMES_AT_ONCE])})"
            matches = self._grep.search(self._files.snapshot, pattern, None, _MAX_LINES, None, among).matches
            paths |= {match.path for match in matches}
        read = self.defined_in if defining else self.in_file
        found = (sighting for path in sorted(paths) for sighting in read(path, kind))
        return [sighting for sighting in found if sighting.family == family and (sighting.access == DEFINE) == defining]

    def quoting(self, name: str) -> Match | None:
        """The first line of the application's code that has the name as a whole string."""
        paths = [path for path in self._files.snapshot.paths if not role_of(path) and "migrat" not in path]
        pattern = rf"""["']{re.escape(name)}["']"""
        return next(iter(self._grep.search(self._files.snapshot, pattern, None, 1, None, paths).matches), None)

    def _definitions(self, kind: Kind, family: str, name: str) -> list[Sighting]:
        """Reads the definitions in the order of their paths, which for migrations is that of time."""
        standing: list[Sighting] = []
        for definition in self.named(kind, family, {name}, defining=True):
            if definition.dropped:
                standing = [earlier for earlier in standing if earlier.owner != definition.owner]
            else:
                standing.append(definition)
        return standing

    def _find_paths(self, kind: Kind, family: str, defining: bool) -> list[str]:
        """The files that some rule of this kind and family reads."""
        rules = [rule for rule in rules_of(kind) if rule.family == family and rule.defines == defining]
        endings = tuple({ending for rule in rules for ending in rule.endings})
        fitting = [path for path in self._files.snapshot.paths if path.endswith(endings)]
        paths = {path for rule in rules for path in fitting if rule.reads(path)}
        return sorted(path for path in paths if role_of(path) != "vendor" or kind is Kind.TEMPLATE)

    def _list_templates(self, family: str) -> list[Sighting]:
        """Lists the templates. Each is defined by its path alone, so none is read."""
        return [
            sighting._replace(kind=Kind.TEMPLATE, family=family, path=path, line=1)
            for path in self._paths(Kind.TEMPLATE, family, True)
            for rule in rules_for(path, Kind.TEMPLATE)
            if rule.defines and rule.family == family
            for sighting in rule.find(SourceText(path, ""))
        ]

    def _read(self, path: str) -> SourceText:
        whole = self._files.source.indexed.text_or_none(path) if self._files.snapshot.exists(path) else None
        return SourceText(path, whole if whole and len(whole) <= MAX_CHARS else "")

    def _run(self, rule: Rule, path: str) -> list[Sighting]:
        self._files.check()
        text = self.text(path)
        return [
            sighting._replace(kind=rule.kind, family=rule.family, path=path, line=text.line_at(sighting.start))
            for sighting in (rule.find(text) if self._files.snapshot.exists(path) else ())
        ]


@cache
def rules_of(kind: Kind) -> list[Rule]:
    names = (module.name for module in pkgutil.iter_modules(frameworks.__path__))
    modules = (import_module(f"{frameworks.__name__}.{name}") for name in names)
    return [rule for module in modules for rule in module.RULES if rule.kind is kind]


def rules_for(path: str, kind: Kind) -> list[Rule]:
    return [rule for rule in rules_of(kind) if rule.reads(path)]


def families_of(kind: Kind) -> list[str]:
    return list(dict.fromkeys(rule.family for rule in rules_of(kind)))


def is_wired(paths: Iterable[str]) -> bool:
    """Whether one of the files may define something that a framework finds by its name."""
    return any(rule.defines for path in paths for kind in Kind for rule in rules_for(path, kind))


def is_read_by_rules(path: str) -> bool:
    """Whether some framework's rule looks for names in the file."""
    return any(rules_for(path, kind) for kind in Kind)


def _pattern(name: str) -> str:
    """What any spelling of a name holds: its last step, with its words joined in any way, and not an accessor's."""
    last = re.split(r"[./]", _ENDING.sub("", name))[-1]
    words = [word for word in words_of(last) if word not in _OF_ACCESSORS] or words_of(last)
    is_contiguous = "".join(words) in "".join(words_of(last))
    return "[-_]*".join(words if is_contiguous else words[:1]) or re.escape(last)
