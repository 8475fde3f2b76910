"""The entry points of one snapshot. Those of each language are found when they are first asked for."""

import logging
import pkgutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from importlib import import_module
from itertools import islice
from typing import NamedTuple

from sidecar.index.catalog import language_of
from sidecar.index.graph.routes import frameworks
from sidecar.index.graph.routes.framework import RouteFramework, SetupCall
from sidecar.index.graph.routes.interpreter import Interpreter, TooLong
from sidecar.index.graph.routes.manifests import programs
from sidecar.index.graph.routes.project import ProjectFiles
from sidecar.index.graph.routes.values import METHODS, Entry, Expression, Router, Value, computed
from sidecar.index.layout import role_of
from sidecar.workspace.text import clip

MAX_ENTRIES = 20_000

_NAME_CHARS = 500
_MAX_MOUNTS = 100_000
_NOT_THE_APPLICATION = ("test", "vendor", "doc")
_KINDS = ("route", "command", "job", "program")

log = logging.getLogger(__name__)


class _Mounting(NamedTuple):
    """The routers from an outermost one down to the one in hand, and the prefixes on the way."""

    prefixes: tuple[str, ...]
    chain: tuple[Router, ...]


class EntryTable:
    def __init__(self, project: ProjectFiles) -> None:
        self.project = project
        self._cut_short: set[str] = set()
        self._of_languages = cache(self._find)

    @cached_property
    def entries(self) -> list[Entry]:
        groups = dict.fromkeys(framework.languages for framework in _frameworks())
        found = [entry for languages in groups for entry in self._of_languages(languages)]
        return sorted(
            [*found, *(entry._replace(name=_one_line(entry.name)) for entry in programs(self.project))], key=_order
        )

    @property
    def notes(self) -> list[str]:
        """What is missing from the entry points that were asked for so far."""
        cut = [
            f"The setup of {name} is too large or too odd to follow, so entry points are missing."
            for name in sorted(self._cut_short)
        ]
        return cut + [
            f"{path} could not be parsed, so entry points may be missing." for path in sorted(self.project.unread)
        ]

    def in_language_of(self, path: str) -> list[Entry]:
        """The entry points in a file's language, without the programs of manifests."""
        language = language_of(path)
        groups = (framework.languages for framework in _frameworks())
        return next((self._of_languages(group) for group in groups if language and language.name in group), [])

    def routes_in_language_of(self, path: str) -> list[Entry]:
        """Every question on a symbol asks this, so a project with only commands and jobs is not searched for them."""
        language = language_of(path)
        serving = (framework for framework in _frameworks() if framework.has_routes)
        if not any(
            language and language.name in framework.languages and self._uses(framework) for framework in serving
        ):
            return []
        return [entry for entry in self.in_language_of(path) if entry.kind == "route"]

    def _uses(self, framework: RouteFramework) -> bool:
        return any(self.project.spells(sign, framework.languages[0]) for sign in framework.signs.split())

    def _find(self, languages: tuple[str, ...]) -> list[Entry]:
        used = [framework for framework in _frameworks() if framework.languages == languages and self._uses(framework)]
        files = {framework.name: self._mark(framework) for framework in used}
        used = [framework for framework in used if files[framework.name]]
        entries: list[Entry] = []
        try:
            with_calls = {path for framework in used if framework.calls for path in files[framework.name]}
            interpreter = self._follow(used, sorted(with_calls))
            for framework in used:
                read = [entry for path in files[framework.name] for entry in _read(framework, interpreter, path)]
                found = [*read, *islice(_routes(framework, interpreter.routers), MAX_ENTRIES)]
                if len(found) >= MAX_ENTRIES:
                    self._cut_short.add(framework.name)
                entries += [entry._replace(name=_one_line(entry.name), framework=framework.name) for entry in found]
        except (TooLong, RecursionError, LookupError, ValueError):  # Odd code must not fail every graph question.
            log.debug("The setup of an application could not be followed.", exc_info=True)
            self._cut_short |= {framework.name for framework in used}
        return sorted(dict.fromkeys(entries), key=_order)

    def _mark(self, framework: RouteFramework) -> list[str]:
        """Notes the lines on which a framework declares something, and returns their files."""

        def is_wanted(path: str) -> bool:
            language = language_of(path)
            if not language or language.name not in framework.languages:
                return False
            return framework.holds(path) if framework.holds else role_of(path) not in _NOT_THE_APPLICATION

        matches = self.project.grep(framework.marker, is_wanted)
        for match in matches:
            self.project.marked[match.path].add(match.line)
        paths = list(dict.fromkeys(match.path for match in matches))
        self.project.files.each(paths)
        return paths

    def _follow(self, used: Sequence[RouteFramework], paths: Sequence[str]) -> Interpreter:
        """Runs through the setup code of these files, with the rules of these frameworks."""
        by_name: dict[str, list[RouteFramework]] = defaultdict(list)
        for framework in used:
            for name in framework.calls:
                by_name[name].append(framework)

        def rules(
            interpreter: Interpreter, code: Expression, receiver: Value | None, decorated: Expression | None
        ) -> Value | None:
            for framework in by_name.get(code.node.name, ()):
                value = framework.calls[code.node.name](
                    SetupCall(framework.name, interpreter, code, receiver, decorated)
                )
                if value is not None:
                    return value
            return None

        first = Interpreter(self.project, rules)
        if first.run(paths, set()).isdisjoint(first.called):
            return first
        # A function was followed by itself before its caller was met, which knows its prefix. So it begins again.
        second = Interpreter(self.project, rules)
        second.run(paths, first.called)
        return second


def framework_named(name: str) -> RouteFramework:
    return next(framework for framework in _frameworks() if framework.name == name)


@cache
def _frameworks() -> list[RouteFramework]:
    names = (module.name for module in pkgutil.iter_modules(frameworks.__path__))
    return [import_module(f"{frameworks.__name__}.{name}").FRAMEWORK for name in names]


def _read(framework: RouteFramework, interpreter: Interpreter, path: str) -> Iterable[Entry]:
    return framework.read(interpreter, path) if framework.read else ()


def _routes(framework: RouteFramework, routers: Sequence[Router]) -> Iterator[Entry]:
    """A framework's routes with their whole paths. A router that is mounted inside itself is followed once."""
    outermost = [router for router in routers if router.framework == framework.name and not router.is_mounted]
    pending = [
        _Mounting(("" if router.is_root else computed("prefix"), router.default_prefix), (router,))
        for router in outermost
    ]
    for _ in range(_MAX_MOUNTS):
        if not pending:
            return
        prefixes, chain = pending.pop()
        router = chain[-1]
        prefixes += (router.prefix,)
        yield from (route._replace(name=framework.join([*prefixes, route.name])) for route in router.routes)
        for prefix, inner in router.mounts:
            if inner not in chain:
                pending.append(_Mounting((*prefixes, prefix), (*chain, inner)))
    raise TooLong


def _one_line(name: str) -> str:
    return clip(" ".join(name.split()), _NAME_CHARS)


def _order(entry: Entry) -> tuple[int, str, int]:
    """Sorts entry points by kind, then by name, and then by method."""
    return _KINDS.index(entry.kind), entry.name, [*METHODS, entry.method].index(entry.method)
