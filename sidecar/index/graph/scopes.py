"""Finds a name in the scopes around it, in a module, or in a namespace."""

from collections.abc import Iterable, Iterator, Sequence

from cachetools import FIFOCache

from sidecar.index.facts.unit import FILE, FUNCTIONS, RECEIVES, STAR, TYPES, VALUES, WHOLE
from sidecar.index.graph.evaluator import Evaluator
from sidecar.index.graph.files import File
from sidecar.index.graph.lineages import Lineages
from sidecar.index.graph.lookups import Lookups
from sidecar.index.graph.values import NOWHERE, NULL, Found, Gap, Namespace, Object, Outcome, Ref, Value

_NAMES_A_TYPE = TYPES | {"alias", "module"}
_NAMESPACES_KEPT = 20_000


class Scopes:
    def __init__(self, evaluator: Evaluator, lookups: Lookups, lineages: Lineages) -> None:
        self._evaluator = evaluator
        self._lookups = lookups
        self._lineages = lineages
        self._files = lookups.files
        self._namespaces: FIFOCache[tuple[str, Sequence[str]], dict[str, list[Ref]]] = FIFOCache(_NAMESPACES_KEPT)

    def name(self, file: File, name: str, scope: int, want: str) -> Outcome:
        """What a bare name refers to, sought from the symbol `scope` outwards."""
        rules, symbols = self._lookups.rules(file), file.unit.symbols
        misses: list[Gap] = []
        has_unseen_receiver = False
        for number in file.unit.around(scope):
            ref, kind = Ref(file.path, number), symbols[number].kind
            if kind not in TYPES and kind != "extension":
                found = self._in_scope(file, ref, name, want)
                if isinstance(found, Gap) and RECEIVES in symbols[number].marks and want != "type":
                    in_receiver = self._in_receiver(file, ref, name, want)
                    has_unseen_receiver |= in_receiver is None
                    found = in_receiver or Gap(doubtful=True)
            elif rules.CLASS_SCOPE == "always":
                found = self._in_own_type(file, ref, name, want)
            elif rules.CLASS_SCOPE == "body" and number == scope:
                found = self.among(file, self._lookups.own(ref, name), want)
            else:
                continue
            if not isinstance(found, Gap):
                return found
            misses.append(found)
            if kind == "module" and rules.CLOSED_MODULES:
                break
        if not isinstance(found := self._lookups.outermost(file, name, want), Gap):
            return found
        holder = next((miss.holder for miss in misses if miss.holder), None)
        doubtful = found.doubtful or any(miss.doubtful for miss in misses)
        if has_unseen_receiver and name[:1].islower():  # It is likelier that receiver's member than a library's type.
            return Gap(holder, doubtful=True)
        return Gap(holder, doubtful, Namespace(tuple(dict.fromkeys([*_names_outside(misses), name]))))

    def in_module(self, file: File, module: Ref, name: str, want: str) -> Outcome:
        """A module's member: its own, one that it passes on, a submodule, or a member of what it is as a value."""
        scope = self.exports(module)
        found = self.among(file, self._lookups.own(scope, name), want)
        if isinstance(found, Gap) and name != "default":
            found = self._through_stars(file, scope, name, want)
        if not isinstance(found, Gap):
            return found
        if not isinstance(submodule := self._lookups.submodule(module, name), Gap):
            return submodule
        if whole := self._lookups.own(scope, WHOLE):
            itself = self.among(file, whole, "")
            if name == "default":
                return itself
            return self._evaluator.member(file, self._evaluator.value_of(itself), name, want)
        return Gap(module, found.doubtful or self._is_open(module))

    def in_namespace(self, file: File, space: Namespace, name: str, want: str) -> Outcome:
        """A top-level name that any file defines in a namespace."""
        self._lookups.declared(file.path, name)
        for namespace in space.names:
            refs = [*self._top_level(name, (file.path,)).get(namespace, ())]
            shared = self._top_level(name, self._lookups.in_namespace(file, namespace, name)).get(namespace, ())
            refs += [ref for ref in shared if ref.path != file.path]
            if refs and isinstance(found := self.among(file, self._lookups.nearest(file, refs), want), Found):
                return found
        return Gap(otherwise=space.then(name))

    def exports(self, module: Ref) -> Ref:
        """The symbol whose members other files see."""
        return module if module.number != FILE else Ref(module.path, self._files[module.path].unit.exports)

    def among(self, file: File, refs: Iterable[Ref], want: str) -> Outcome:
        """Follows the imports among some symbols, and keeps the definitions that are wanted.

        A broken import is a gap at the import, and not at each use.
        """
        found: list[Ref] = []
        others: list[Value] = []
        sure = True
        for ref in refs:
            home = self._files[ref.path]
            symbol = home.unit.symbols[ref.number]
            if symbol.kind != "import":
                found.append(ref)
            elif not self._evaluator.is_pending(home, symbol.type):
                if isinstance(outcome := self._evaluator.outcome(home, symbol.type), Found):
                    found += outcome.refs
                    sure &= outcome.sure
                else:
                    others.append(self._evaluator.value_of(outcome))
        if wanted := found and self._wanted(file, list(dict.fromkeys(found)), want):
            return Found(tuple(wanted), sure=sure)
        return others[0] if others else NOWHERE

    def starred(self, file: File, scope: Ref) -> Iterator[Value]:
        """What a scope takes all names from, and what those modules do, nearest first."""
        stars = self._lookups.own(scope, STAR)
        if scope.number == FILE:
            stars += self._lookups.shared_imports(file)
        seen = {scope}
        for star in stars:
            home = self._files[star.path]
            term = home.unit.symbols[star.number].type
            if self._evaluator.is_pending(home, term):
                continue
            source = self._evaluator.value(home, term)
            if isinstance(source, Object):
                if source.ref in seen:
                    continue
                seen.add(source.ref)
                stars += self._visible(scope, source.ref, STAR)
            yield source

    def _wanted(self, file: File, refs: list[Ref], want: str) -> list[Ref]:
        """The symbols that can be what a use wants. facts/unit.py lists the values of `want`."""
        rules = self._lookups.rules(file)
        kinds = [(ref, kind) for ref in refs if (kind := self._files.symbol(ref).kind) != "namespace"]
        if rules.SIDES_ARE_APART:
            kinds = [(ref, kind) for ref, kind in kinds if rules.offers(self._files.symbol(ref), want)]
        if want == "type":
            return [ref for ref, kind in kinds if kind in _NAMES_A_TYPE] or [ref for ref, _ in kinds if rules.DYNAMIC]
        if want in ("field", "write"):
            return [ref for ref, kind in kinds if kind not in FUNCTIONS]
        if want == "declared":
            return [ref for ref, kind in kinds if kind == "field" and "assigned" not in self._files.symbol(ref).marks]
        if want == "macro":
            return [ref for ref, kind in kinds if kind == "macro"]
        if want == "call" and rules.FIELDS_ARE_APART:
            kinds = [(ref, kind) for ref, kind in kinds if kind not in ("field", "module")]
        if want == "call":
            return [ref for ref, kind in kinds if kind in FUNCTIONS or kind in VALUES] or [ref for ref, _ in kinds]
        return [ref for ref, _ in kinds]

    def _in_own_type(self, file: File, holder: Ref, name: str, want: str) -> Outcome:
        self._lookups.declared(file.path, file.unit.key(holder.number))
        instance = self._lineages.this(holder)
        found = self._evaluator.member(file, instance, name, want) if isinstance(instance, Object) else None
        return found or Gap(doubtful=True)

    def _in_receiver(self, file: File, function: Ref, name: str, want: str) -> Found | Gap | None:
        """Seeks a name in a function's implicit receiver. It gives None if that is unknown, or is a library's."""
        self._lookups.declared(file.path, file.unit.key(function.number))
        receiver = self._evaluator.value(file, file.unit.symbols[function.number].bases[0])
        if receiver == NULL:
            return NOWHERE
        found = self._evaluator.member(file, receiver, name, want)
        return found if isinstance(found, Gap) or (isinstance(found, Found) and found.sure) else None

    def _in_scope(self, file: File, scope: Ref, name: str, want: str) -> Outcome:
        rules, symbols = self._lookups.rules(file), file.unit.symbols
        own = self._lookups.own(scope, name)
        is_shared = rules.NAMESPACES and (scope.number == FILE or symbols[scope.number].kind == "namespace")
        if is_shared:
            own = [ref for ref in own if symbols[ref.number].kind == "import"]
        found = self.among(file, own, want) if own else NOWHERE
        if is_shared and isinstance(found, Gap):
            found = self.in_namespace(file, Namespace((rules.namespace_of(file, scope.number),)), name, want)
        if not isinstance(found, Gap):
            return found
        if not isinstance(starred := self._through_stars(file, scope, name, want), Gap):
            return starred
        return _missed([found, starred], starred.doubtful or "open" in symbols[scope.number].marks)

    def _through_stars(self, file: File, scope: Ref, name: str, want: str) -> Outcome:
        """Seeks a name in all that a scope imports with a star."""
        misses: list[Gap] = []
        for source in self.starred(file, scope):
            found: Outcome
            if isinstance(source, Object) and self._files.symbol(source.ref).kind == "module":
                visible = self._visible(scope, source.ref, name)
                found = self.among(file, visible, want) if visible else Gap(None, self._is_open(source.ref))
            elif isinstance(source, Object) or (isinstance(source, Namespace) and self._lookups.rules(file).NAMESPACES):
                found = self._evaluator.member(file, source, name, want)
            else:
                found = Gap(doubtful=True)
            if not isinstance(found, Gap):
                return found
            misses.append(found)
        return _missed(misses, any(miss.doubtful for miss in misses)) if misses else NOWHERE

    def _visible(self, importer: Ref, source: Ref, name: str) -> list[Ref]:
        """The symbols of that name that an import of all of a module's names brings."""
        refs = self._lookups.own(self.exports(source), name)
        return [ref for ref in refs if self._lookups.sees(importer.path, ref)]

    def _is_open(self, ref: Ref) -> bool:
        return "open" in self._files.symbol(ref).marks

    def _top_level(self, name: str, paths: Sequence[str]) -> dict[str, list[Ref]]:
        """The definitions of a name in some files, by namespace."""
        if (spaces := self._namespaces.get((name, paths))) is not None:
            return spaces
        spaces = {}
        for home in self._files.each(paths):
            unit = home.unit
            for number in unit.by_name.get(name, ()):
                symbol = unit.symbols[number]
                is_top_level = symbol.parent == FILE or unit.symbols[symbol.parent].kind == "namespace"
                if is_top_level and symbol.kind != "import" and number in unit.members(symbol.parent, name):
                    namespace = self._lookups.rules(home).namespace_of(home, symbol.parent)
                    spaces.setdefault(namespace, []).append(Ref(home.path, number))
        self._namespaces[name, paths] = spaces
        return spaces


def _names_outside(misses: list[Gap]) -> tuple[str, ...]:
    """The dotted names that what was sought may have outside the project."""
    return tuple([name for miss in misses if miss.otherwise for name in miss.otherwise.names])


def _missed(misses: list[Gap], doubtful: bool) -> Gap:
    """One gap for a name that was in none of several places."""
    if names := _names_outside(misses):
        return Gap(None, doubtful, Namespace(names))
    return Gap(doubtful=True) if doubtful else NOWHERE
