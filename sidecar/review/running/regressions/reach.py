"""Walks from changed code to the tests that may run it: to its users, to theirs, and so on.

The graph sees only calls that are spelled out. Where a framework or the language itself may make the call, the walk
widens: from a method to its class, from a handler to the tests of its route, from a file to those that import it. If
the trail then ends short of a test, the walk is lost, and the whole suite has to run.
"""

import posixpath
import re
from collections import deque
from collections.abc import Iterable, Set
from dataclasses import dataclass, field

from sidecar.index import FOLDER_SCOPED, family_of, is_resolved, module_of, role_of
from sidecar.review.running.regressions.code import CodeReader, CodeSymbol, CodeUse, Line
from sidecar.review.running.regressions.routes import Route, route_at, routes_of, visits
from sidecar.runner import languages

# A symbol, or the path of a file whose top level is meant.
Node = CodeSymbol | str

# A walk that takes more steps than this outside tests would choose most of them anyway.
_MAX_STEPS = 120
_MAX_STEPS_IN_ALL = 500

_SIDE_ROLES = ("doc", "example", "benchmark")
_SEVERAL_WORDS = re.compile(r"[a-z](?:_[a-z]|[A-Z])")
# This opens an expression in a template, and takes the rest of its line.
_EXPRESSION = r"(?:\{[{%]|<%|[$#*]\{).*"
_SETTINGS_FILES = (".toml", ".cfg", ".ini", ".yaml", ".yml", ".json", ".xml", ".properties")
_PROSE = re.compile(
    r"(?i)\.(?:md|rst|adoc|png|jpe?g|gif|svg)$|(?:^|/)(?:licen[cs]e|copying|authors|change|notice)[^/]*$"
)


@dataclass
class Trail:
    """What one walk found. `files` holds each file that it passed, with the fewest steps to it.

    The walk was `lost` in some of them. It is `tested` if it came to a test, and `guessed` if it passed through a
    file's top level or a route.
    """

    files: dict[str, int] = field(default_factory=dict)
    lost: set[str] = field(default_factory=set)
    tested: bool = False
    guessed: bool = False


@dataclass(frozen=True)
class _Leads:
    """Where a walk goes on from one node. If `lost`, it may also go where nobody can tell.

    They are `guessed` if they rest on the spelling of an address.
    """

    nodes: tuple[Node, ...] = ()
    lost: bool = False
    guessed: bool = False


class Walker:
    def __init__(self, code: CodeReader, test_files: Set[str]) -> None:
        self._code = code
        self._test_files = test_files
        self._leads: dict[Node, _Leads] = {}
        self._steps = 0

    def walk(self, starts: Iterable[Node]) -> Trail:
        trail, steps = Trail(), 0
        depths = dict.fromkeys(starts, 0)
        queue = deque(depths)
        while queue:
            node = queue.popleft()
            path = node if isinstance(node, str) else node.path
            trail.files.setdefault(path, depths[node])
            in_test = self._is_test(node)
            trail.tested |= in_test
            trail.guessed |= isinstance(node, str) and not in_test
            steps += not in_test
            is_too_long = steps > _MAX_STEPS or (node not in self._leads and self._steps > _MAX_STEPS_IN_ALL)
            # Once the walk is lost, the whole suite runs, and further steps would only take time.
            is_lost = any(not languages.holds_fixtures(lost) for lost in trail.lost)
            if not in_test and (is_too_long or is_lost):
                trail.lost.add(path)
                continue
            if node not in self._leads:
                self._steps += not in_test
                self._leads[node] = self._from_file(node) if isinstance(node, str) else self._from_symbol(node)
            trail.guessed |= self._leads[node].guessed
            if self._leads[node].lost:
                trail.lost.add(path)
            for following in self._leads[node].nodes:
                if following not in depths:
                    depths[following] = depths[node] + 1
                    queue.append(following)
        return trail

    def node_at(self, line: Line) -> Node:
        return self._code.symbol_at(line) or line.path

    def _is_test(self, node: Node) -> bool:
        if isinstance(node, str):
            return node in self._test_files
        return node.path in self._test_files or (node.in_test and role_of(node.path) != "test")

    def _from_symbol(self, symbol: CodeSymbol) -> _Leads:
        owner = self._code.owner(symbol)
        if self._is_test(symbol):
            return self._from_test(symbol, owner)
        if languages.holds_fixtures(symbol.path) or not is_resolved(symbol.path):
            return _Leads(lost=True)
        uses = [use for use in self._code.uses(symbol) if self._code.symbol_at(use.line) != symbol]
        if _is_special(symbol, owner):
            # Every class has one of this name, and the walk goes on through the symbol's own class.
            uses = [use for use in uses if use.resolved]
        in_templates = self._in_templates(symbol, is_member=bool(owner))
        # A use by name alone counts if the name is too particular to be another's.
        telling = (use for use in uses if use.resolved or _SEVERAL_WORDS.search(symbol.name))
        is_used = bool(in_templates) or any(not self._is_test(self.node_at(use.line)) for use in telling)
        in_strings = [] if owner and is_used else self._in_strings(symbol, is_used=is_used)
        nodes = [node for use in uses for node in self._past_route(use, symbol)]
        requests = self._code.requests(symbol)
        nodes += map(self.node_at, in_templates + in_strings + requests)
        if routes := routes_of(self._code, symbol):
            for route in routes:
                nodes += self._visitors(route) if route else [symbol.path]
        elif owner and self._is_called_unseen(symbol, owner, is_used):
            nodes.append(owner)
        elif not (owner or is_used or requests) and self._is_found_unseen(symbol, bool(uses)):
            nodes.append(symbol.path)
        is_routed = bool(routes) or any(self._route_of(use, symbol) for use in uses)
        return _Leads(tuple(dict.fromkeys(nodes)), guessed=is_routed)

    def _from_test(self, symbol: CodeSymbol, owner: CodeSymbol | None) -> _Leads:
        """Leads to the other tests that inherit from a test's class, or use its helpers."""
        if owner:
            return _Leads((owner,))
        if symbol.name == languages.WRAPS_ALL_TESTS:
            return _Leads(lost=True)
        if symbol.is_function and symbol.name.lower().startswith("test_"):
            return _Leads()
        return _Leads(tuple(self.node_at(use.line) for use in self._code.uses(symbol) if use.resolved))

    def _past_route(self, use: CodeUse, symbol: CodeSymbol) -> list[Node]:
        """Where a use leads. Every request passes the table of routes, so one there leads only to its route's tests."""
        route = self._route_of(use, symbol)
        return self._visitors(route) if route else [self.node_at(use.line)]

    def _route_of(self, use: CodeUse, handler: CodeSymbol) -> Route | None:
        node = self.node_at(use.line)
        is_in_table = isinstance(node, str) or not node.is_function
        return route_at(self._code, use.line, handler) if is_in_table and not self._is_test(node) else None

    def _visitors(self, route: Route) -> list[Node]:
        return list(map(self.node_at, visits(self._code, route)))

    def _in_templates(self, symbol: CodeSymbol, *, is_member: bool) -> list[Line]:
        """The lines of templates that read a member, or that call a function or use it as a tag or a filter."""
        name = re.escape(symbol.name)
        as_function = rf"\{{%-? *{name}\b|{_EXPRESSION}(?:\| *{name}\b|\b{name}\()"
        return self._code.matching(rf"{_EXPRESSION}\.{name}\b" if is_member else as_function, _is_template)

    def _in_strings(self, symbol: CodeSymbol, *, is_used: bool) -> list[Line]:
        """Where a setting, or a string in the symbol's own language, names it."""

        def may_name_it(path: str) -> bool:
            return family_of(path) == family_of(symbol.path) or path.endswith(_SETTINGS_FILES)

        # A name that is called elsewhere is an ordinary word too often to count unless its module stands before it.
        opening = rf"{re.escape(module_of(symbol.path))}[.:]" if is_used else """["'.:]"""
        lines = self._code.matching(rf"""{opening}{re.escape(symbol.name)}["']""", may_name_it)
        return [line for line in lines if self._code.symbol_at(line) != symbol]

    def _is_called_unseen(self, member: CodeSymbol, owner: CodeSymbol, is_used: bool) -> bool:
        if not is_used or not member.is_function or languages.habits_of(member.path).calls_through_interfaces:
            return True
        overrides = languages.CALLED_BY_BASE.search(self._text(member))
        return (
            _is_special(member, owner) or bool(overrides) or bool(languages.REFLECTS_ON_SELF.search(self._text(owner)))
        )

    def _is_found_unseen(self, symbol: CodeSymbol, has_uses: bool) -> bool:
        """Whether something may look up a top-level symbol that no other code names."""
        if symbol.is_decorated or languages.is_called_by_language(symbol.name):
            return True
        if not symbol.is_function and not has_uses:
            return symbol.has_bases or not symbol.is_type
        module = re.escape(module_of(symbol.path))
        if languages.REFLECTS_ON_MODULE.search(self._code.snapshot.text_or_none(symbol.path) or ""):
            return True
        return bool(self._code.matching(rf"{languages.LISTS_MEMBERS}{module}\b", _is_source))

    def _from_file(self, path: str) -> _Leads:
        if not family_of(path):
            return self._from_other_file(path)
        if path.endswith(FOLDER_SCOPED) or languages.holds_fixtures(path) or not is_resolved(path):
            return _Leads(lost=path not in self._test_files)
        importers = self._code.importers(path)
        if path in self._test_files:
            return _Leads(tuple(importer for importer in importers if importer in self._test_files))
        # A test may start it as a program or a command, and a setting may name it.
        name = re.escape(module_of(path))
        spelled = self._code.matching(rf"""["'./]{name}(?:\.\w+)?["']""", lambda other: role_of(other) == "test")
        nodes = (*importers, *map(self.node_at, spelled))
        return _Leads(nodes, lost=not nodes and role_of(path) not in _SIDE_ROLES)

    def _from_other_file(self, path: str) -> _Leads:
        """A template leads to the code and the templates that name it."""
        spelled = self._code.matching(rf"""["'`/]{re.escape(posixpath.basename(path))}["'`]""", _may_load_files)
        nodes = tuple(self.node_at(line) for line in spelled if line.path != path)
        return _Leads(nodes, lost=not nodes and not is_prose(path))

    def _text(self, symbol: CodeSymbol) -> str:
        return "\n".join(self._code.lines(symbol.path)[symbol.lines.start - 1 : symbol.lines.stop - 1])


def is_prose(path: str) -> bool:
    """Whether a file that is not code is unlikely to bear on any test, unless some code names it."""
    if role_of(path) == "test" or "templates/" in path or family_of(path):
        return False
    is_hidden = path.startswith(".") and ("/" in path or path.startswith((".git", ".editorconfig", ".pre-commit")))
    return is_hidden or bool(_PROSE.search(path)) or path.startswith(("doc/", "docs/"))


def _is_special(symbol: CodeSymbol, owner: CodeSymbol | None) -> bool:
    """Whether it is a method that the language itself calls."""
    return owner is not None and languages.is_called_by_language(symbol.name, owner.name)


def _is_source(path: str) -> bool:
    return bool(family_of(path))


def _is_template(path: str) -> bool:
    endings = (".html", ".htm", ".jinja", ".jinja2", ".j2", ".tmpl", ".tpl", ".gohtml", ".hbs", ".ejs", ".njk", ".pug")
    return not family_of(path) and (path.endswith(endings) or "templates/" in path)


def _may_load_files(path: str) -> bool:
    return _is_source(path) or _is_template(path)
