"""All that the resolver learns of other files, and of the project's layout, is looked up here.

Each look-up is noted for the result that is being worked out, also if it finds nothing. A stored result still holds if
its look-ups have the same answers as they had. So a language's rules may read and cache whatever they like.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pkgutil import resolve_name
from typing import Any, Literal

from sidecar.index.catalog import FAMILIES, family_of, name_in_folder
from sidecar.index.facts.interface import stamp_of
from sidecar.index.facts.unit import FILE
from sidecar.index.graph.files import File, Files
from sidecar.index.graph.memo import Lookup, Memo
from sidecar.index.graph.rules import Rules
from sidecar.index.graph.values import Found, Namespace, Outcome, Ref

_RULINGS_KEPT = 50_000


class Lookups:
    """The methods that have the name of one in `Rules` ask that rule, and note the look-up."""

    def __init__(self, files: Files, memo: Memo) -> None:
        self.files = files
        self._memo = memo
        self._rules: dict[str, Rules] = {}
        self._ruling = lru_cache(_RULINGS_KEPT)(self._find_ruling)
        self.answer = lru_cache(_RULINGS_KEPT)(self._find_answer)
        self._on_disk: set[Lookup] = set()

    def rules(self, file: File) -> Rules:
        """A file's rules, for their constants. What they say of the project is asked through the methods below."""
        return self._rules.get(file.family) or self._new_rules(file.family)

    def declared(self, path: str, name: str) -> None:
        """Notes that a file's symbols of one name are read. That covers their terms, and the symbols around them."""
        self._memo.note(("declared", path, name))

    def own(self, holder: Ref, name: str) -> list[Ref]:
        """The symbols of that name directly inside another."""
        path = holder.path
        self._memo.note(("declared", path, name))
        numbers = self.files[path].unit.members(holder.number, name)
        return [Ref(path, number) for number in numbers] if numbers else []

    def locate(self, file: File, spelling: str) -> Outcome:
        found: Outcome = self._ask(("locate", file.path, spelling))
        return found

    def submodule(self, module: Ref, name: str) -> Outcome:
        found: Outcome = self._ask(("submodule", *self.files.id_of(module), name))
        return found

    def outermost(self, file: File, name: str, want: str) -> Outcome:
        if not self._defines(file, "outermost"):
            return self.rules(file).outermost(file, name, want)
        found: Outcome = self._ask(("outermost", file.path, name, want))
        return found

    def providers(self, file: File, space: Namespace) -> Sequence[Ref]:
        return self._ask(("providers", file.path, space.names)) if self._defines(file, "providers") else ()

    def shared_imports(self, file: File) -> Sequence[Ref]:
        return self._ask(("shared_imports", file.path)) if self._defines(file, "shared_imports") else ()

    def sees(self, importer: str, ref: Ref) -> bool:
        return bool(self._ask(("sees", importer, self.files.id_of(ref))))

    def nearest(self, file: File, refs: list[Ref]) -> Sequence[Ref]:
        found: Sequence[Ref] = self._ask(("nearest", file.path, tuple(map(self.files.id_of, refs))))
        return found

    def in_namespace(self, file: File, namespace: str, name: str) -> Sequence[str]:
        """The files that may define the name there."""
        paths: Sequence[str] = self._ask(("in_namespace", file.path, name, namespace))
        return paths

    def adding(self, how: Literal["extending", "extensions"], file: File, name: str) -> Sequence[str]:
        """The files that may add members to the type of that name, or add a member of that name to any type."""
        return self._ask((how, file.path, name)) if self._defines(file, how) else ()

    def rest_on_disk(self, lookups: Iterable[Lookup]) -> bool:
        """Whether one of them, once answered, depends on files that no snapshot lists, such as ignored ones."""
        return not self._on_disk.isdisjoint(lookups)

    def _find_answer(self, lookup: Lookup) -> int:
        """A stamp of a look-up with what it finds. Raises `NoSuchSymbol` if it asks about a symbol that has gone."""
        return stamp_of((lookup, self._findings(lookup)))

    def _findings(self, lookup: Lookup) -> object:
        """What a look-up finds, as plain data that changes whenever a result that rests on it could."""
        match lookup:
            case ("declared", path, name):
                return self.files.stamp(path, name)
            case ("everything", _):
                return self.files.state
            case ("in_namespace" | "extending" | "extensions", _, name, *_):
                return [(path, self.files.stamp(path, name)) for path in self._ruling(lookup)]
        match self._ruling(lookup):
            case Found(refs, sure=sure):
                return [*map(self._stamped, refs)], sure
            case [*refs]:
                return [*map(self._stamped, refs)]
            case other:
                return repr(other)

    def _stamped(self, ref: Ref) -> object:
        """A symbol's id and stamp. A file needs no stamp, since each of its members is noted when it is sought."""
        if ref.number == FILE:
            return ref.path
        return self.files.id_of(ref), self.files.stamp(ref.path, self.files[ref.path].unit.key(ref.number))

    def _defines(self, file: File, rule: str) -> bool:
        """Whether a language has a rule of its own. The default has one answer whatever the project holds."""
        return getattr(type(self.rules(file)), rule) is not getattr(Rules, rule)

    def _new_rules(self, family: str) -> Rules:
        kind = resolve_name(name_in_folder(family, "rules:RULES")) if family in FAMILIES.values() else Rules
        rules: Rules = kind(self.files)
        self._rules[family] = rules
        return rules

    def _ask(self, lookup: Lookup) -> Any:
        self._memo.note(lookup)
        return self._ruling(lookup)

    def _find_ruling(self, lookup: Lookup) -> Any:
        disk_reads = self.files.disk_reads
        ruling = self._consult(lookup)
        if self.files.disk_reads != disk_reads:
            self._on_disk.add(lookup)
        return ruling

    def _consult(self, lookup: Lookup) -> Any:
        """Puts a look-up to the rules of the file that it is about."""
        _, about, *_ = lookup
        files, family = self.files, family_of(about)
        rules = self._rules.get(family) or self._new_rules(family)
        match lookup:
            case ("locate", path, spelling):
                return rules.locate(path, spelling)
            case ("submodule", path, module, name):
                return rules.submodule(files.ref_of((path, module)), name)
            case ("outermost", path, name, want):
                return rules.outermost(files[path], name, want)
            case ("providers", path, names):
                return rules.providers(path, Namespace(names))
            case ("shared_imports", path):
                return rules.shared_imports(files[path])
            case ("sees", path, symbol):
                ref = files.ref_of(symbol)
                return rules.sees(path, ref, files.symbol(ref))
            case ("nearest", path, symbols):
                return rules.nearest(files[path], [*map(files.ref_of, symbols)])
            case ("in_namespace", path, name, namespace):
                return tuple(files.declaring(name, rules.in_namespace(files[path], namespace, name)))
            case ("extending", path, name):
                return tuple(files.declaring(name, rules.extending(files[path], name)))
            case ("extensions", path, name):
                return tuple(files.declaring(name, rules.extensions(files[path], name)))
        raise ValueError(f"There is no such look-up: {lookup}")
