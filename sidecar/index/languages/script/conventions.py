"""What the checks need to know of JavaScript and TypeScript."""

import posixpath
import re
from functools import cache

from sidecar.index.changes.conventions import Conventions
from sidecar.index.changes.queries import receiver_of
from sidecar.index.facts.unit import FILE, UNKNOWN, Parameter, Use
from sidecar.index.graph.calls import Call
from sidecar.index.graph.files import File
from sidecar.index.graph.parts import Parts
from sidecar.index.graph.values import Gap, Library, Ref, Variable, options_of

# A bundler or a framework makes what these name: a query, a route's types, a build's output or an asset.
_NOT_A_SOURCE = re.compile(r"[?!$+]|(?:^|/)(?:dist|build|out|gen|\w*generated\w*|node_modules|\.\w+)(?:/|$)|\.gen\b")
_GLOBAL_OBJECTS = ("globalThis", "window", "global")
_SOURCE_ENDING = re.compile(r"|\.[cm]?[jt]sx?|\.vue|\.svelte")
_IN_A_LIST_OF_NAMES = re.compile(r"\b(?:import|export)\s+(?:type\s+|[\w$]+\s*,\s*)?\{[^{}]*\Z")


class ScriptConventions(Conventions):
    MANIFESTS = ("package.json",)
    DEFAULT_EXPORT = "default"
    IMPORT_ALIAS = "{new} as {old}"
    OBJECTS_MEET_INTERFACES = True
    OVERRIDES_BY_NAME = True

    def __init__(self, graph: Parts) -> None:
        super().__init__(graph)
        self._qualifiers = cache(self._find_qualifiers)

    def call(self, file: File, use: Use) -> Call:
        """A call may leave out the last parameters if their type is `void`, which a type argument can make it."""
        call = super().call(file, use)
        found = self.graph.inference.functions(file, self.graph.resolver.value(file, use.term))
        if not found:
            return call
        home, function = self.graph.files[found.refs[0].path], self.graph.files.symbol(found.refs[0])

        def may_be_void(parameter: Parameter) -> bool:
            declared = self.graph.resolver.value(home, parameter.type)
            if not isinstance(declared, Variable) or declared.name in function.generics:
                return False
            given = dict(found.bindings).get(declared.name)
            return any(option in (None, Library("void")) for option in options_of(given))

        omitted = [parameter for parameter in (function.parameters or ())[call.positional :] if not parameter.optional]
        return call._replace(spread=True) if omitted and all(map(may_be_void, omitted)) else call

    def may_need_no_import(self, file: File, use: Use) -> bool:
        """In a type such as `React.Node`, a module may use the global namespace that a library declares."""
        return use.term in self._qualifiers(file.path)

    def _find_qualifiers(self, path: str) -> set[int]:
        """Gives the terms that stand before the dot of a qualified type in a file."""
        qualifiers = set()
        for term in self.graph.files[path].unit.terms:
            match term:
                case ("member", qualifier, _, "type"):
                    qualifiers.add(qualifier)
        return qualifiers

    def finds_otherwise(self, file: File, name: str, use: Use, gap: Gap) -> bool:
        """A bare name also finds what its file assigns to the global object."""
        writes = (other for other in file.unit.uses(name) if other.kind == "write")
        owners = (file.unit.last_name(receiver_of(file, write) or UNKNOWN) for write in writes)
        return receiver_of(file, use) is None and any(owner in _GLOBAL_OBJECTS for owner in owners)

    def sees_all_members(self, file: File, name: str, holder: Ref, use: Use) -> bool:
        """A declaration file may leave names out, and a file with no exports may be given them by a bundler."""
        is_module = self.graph.files[holder.path].unit.exports != FILE
        return is_module and not re.search(r"\.d\.[cm]?ts$|\.vue$|\.svelte$", holder.path)

    def sees_all_modules(self, file: File, spelling: str) -> bool:
        _, ending = posixpath.splitext(spelling)
        return bool(_SOURCE_ENDING.fullmatch(ending)) and not _NOT_A_SOURCE.search(spelling)

    def respelled(self, file: File, use: Use, before: str, after: str, old: str, new: str) -> str:
        """A shorthand, as in `{ total }`, is a key and a variable at once, and only one of them was renamed."""
        is_alone = before.rstrip().endswith(("{", ",")) and re.match(r"\s*(?:[,}]|=(?![=>]))", after)
        if not is_alone or _IN_A_LIST_OF_NAMES.search(before):
            return new
        if file.unit.terms[use.term][0] == "member":
            return f"{new}: {old}"
        at_use = (symbol for symbol in file.unit.symbols if (symbol.line, symbol.column) == (use.line, use.column))
        return f"{old}: {new}" if any(symbol.kind == "import" for symbol in at_use) else new


CONVENTIONS = ScriptConventions
