"""New uses of names that the project's own code never had."""

import re
from difflib import get_close_matches
from functools import cache

from sidecar.index.changes.doubts import outside_bases
from sidecar.index.changes.faults import Fault, Undefined, UndefinedModule
from sidecar.index.changes.hidden_names import HiddenNames
from sidecar.index.changes.queries import (
    has_mark,
    is_type,
    members_of,
    parts_of,
    position_of,
    receiver_of,
    receivers,
    written_module,
)
from sidecar.index.changes.versions import Versions
from sidecar.index.facts.unit import CONSTRUCTOR, FILE, MODULES, TYPES, Use
from sidecar.index.graph.files import File
from sidecar.index.graph.values import Gap, Object, Ref, Variable
from sidecar.index.layout import role_of

_SAMPLES = re.compile(
    r"(?:^|/)_*(?:[\w-]*fixtures?|test[_-]?(?:data|cases|files|assets)|snapshots?|templates?|corpus|compile-fail)_*/"
    r"|(?:^|/)_*(?:tests?|specs?)_*/(?:.*/)?(?:data|cases|resources|assets|samples?|inputs?|files|sources?|ui)/",
    re.IGNORECASE,
)
_MOST_SUGGESTIONS = 100  # Each compares one name with all those of a scope.
_MISSPELT = 0.85  # Two names that are this alike, by difflib's ratio, may be slips for each other.


def is_meant_to_run(path: str) -> bool:
    """Whether a file is no document, template or test data, whose code is often partial or wrong on purpose."""
    return role_of(path) not in ("doc", "vendor") and not _SAMPLES.search(path)


class UndefinedNames:
    """Judges such uses. No old version shows that the graph could ever see the name, so any doubt means silence."""

    def __init__(self, versions: Versions, hidden: HiddenNames) -> None:
        self._versions = versions
        self._new = versions.new
        self._hidden = hidden
        self._is_member_anywhere = cache(self._find_member)
        self._similar = cache(self._find_similar)

    def at_gap(self, file: File, name: str, use: Use, gap: Gap) -> Fault | None:
        conventions, position = self._versions.conventions(file), position_of(use)
        if name == MODULES:
            spelling = file.unit.last_name(use.term)
            is_missing = gap == Gap() and conventions.sees_all_modules(file, spelling)
            return UndefinedModule(position, written_module(spelling)) if is_missing else None
        if name == CONSTRUCTOR or conventions.is_fixture_request(file, use):
            return None
        if conventions.finds_otherwise(file, name, use, gap):
            return None
        if receiver_of(file, use) is None or not gap.holder:
            is_missing = not gap.doubtful and conventions.sees_all_names(file, name, use, gap)
            if not is_missing or self._new.rules(file).is_builtin(name) or self._hidden.is_obscured(name, file.family):
                return None
            package = file.unit.last_name(receiver_of(file, use) or 0)
            return Undefined(position, name, package, "" if package else self._similar(Ref(file.path, FILE), name))
        if not self._lacks(file, name, use, gap.holder, gap.doubtful) or self._hidden.is_obscured(name, file.family):
            return None
        label, similar = self._new.naming.label(gap.holder), self._similar(gap.holder, name)
        if conventions.sees_all_members(file, name, gap.holder, use):
            return Undefined(position, name, label, similar)
        # A library or a build may add the member, so only what looks like a slip is pointed out.
        is_slip = similar and not self._versions.old.files.mentioning(name, file.family)
        return Undefined(position, name, label, similar, "a library or a build may add it") if is_slip else None

    def _lacks(self, file: File, name: str, use: Use, holder: Ref, doubtful: bool) -> bool:
        """Whether a type or a module has no member of a name, and nothing unseen can give it one."""
        rules = self._new.rules(file)
        if rules.is_inherent(name) or (use.kind == "write" and not rules.declares_members(file.path)):
            return False
        if not is_type(self._new, holder):
            return not doubtful and self._is_read_whole([holder]) and not self._may_be_set(file, name, use, holder)
        values = receivers(self._new, file, use)
        parts = parts_of(self._new, holder)
        if len(values) > 1 or not self._new.files.symbol(holder).name or has_mark(self._new, parts, "open"):
            return False
        if not self._is_read_whole(parts) or (doubtful and not self._bases_lack(holder, name)):
            return False
        if not rules.DYNAMIC:
            return True
        if self._hidden.is_member_of_callables(file, name, use) or self._may_be_set(file, name, use, holder):
            return False
        return not self._may_be_narrower(file, name, use, holder)

    def _may_be_narrower(self, file: File, name: str, use: Use, holder: Ref) -> bool:
        """Whether the receiver may be of another class. The graph does not follow tests of types, or mixins."""
        [value] = receivers(self._new, file, use)
        if isinstance(value, Object) and value.side == "super":
            return not self._new.rules(file).declares_members(file.path)
        subclasses = self._new.hierarchy.subtypes(holder)
        if any(self._new.members.inherited(ref, name) != Gap(ref) for ref in subclasses):
            return True
        is_own = isinstance(value, Variable) and value.name == "Self"
        if is_own and not self._versions.conventions(file).knows_own_object(file, use):
            return True
        if is_own and "mixin" in f"{holder.path} {self._new.naming.label(holder)}".lower():
            return True
        is_exact = is_own or (isinstance(value, Object) and value.side == "class") or self._is_built(file, use)
        return not is_exact and self._is_member_anywhere(name, file.family)

    def _is_built(self, file: File, use: Use) -> bool:
        """Whether the receiver is the result of a call of its class."""
        match file.unit.terms[receiver_of(file, use) or 0]:
            case ("call", int(callee), *_):
                return isinstance(built := self._new.resolver.value(file, callee), Object) and built.side == "class"
        return False

    def _may_be_set(self, file: File, name: str, use: Use, holder: Ref) -> bool:
        return self._hidden.assignment(file, name, use, holder) is not None

    def _is_read_whole(self, refs: list[Ref]) -> bool:
        files = [self._new.files[ref.path] for ref in refs]
        return all(file.readable and not file.unit.errors for file in files)

    def _bases_lack(self, holder: Ref, name: str) -> bool:
        """Whether all the bases that the project does not define are the language's own, and none has the member."""
        file = self._new.files[holder.path]
        if not self._new.lineages.of(holder).outside or not self._new.rules(file).DYNAMIC:
            return False
        builtin_has = self._versions.conventions(file).builtin_has
        return all(builtin_has(base.name, name) is False for base in outside_bases(self._versions, holder))

    def _find_member(self, name: str, family: str) -> bool:
        return any(
            name in members and file.unit.symbols[parent].kind in TYPES
            for file in self._new.files.each(self._new.files.mentioning(name, family))
            for parent, members in file.unit.children.items()
        )

    def _find_similar(self, holder: Ref, name: str) -> str:
        if self._similar.cache_info().currsize >= _MOST_SUGGESTIONS:
            return ""
        module = Ref(holder.path, holder.number or self._new.files[holder.path].unit.exports)
        scopes = parts_of(self._new, holder) if is_type(self._new, holder) else [holder, module]
        names = {self._new.files.symbol(member).name for scope in scopes for member in members_of(self._new, scope)}
        return next(iter(get_close_matches(name, names - {name}, n=1, cutoff=_MISSPELT)), "")
