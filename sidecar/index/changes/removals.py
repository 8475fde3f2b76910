"""Uses of names that were resolved in the old version of the code, and are not in the new."""

from collections.abc import Collection, Mapping
from functools import cache

from sidecar.index.catalog import family_of
from sidecar.index.changes.doubts import REPLACED, Doubt, Doubts, Weight
from sidecar.index.changes.faults import (
    Declaration,
    Declined,
    Fault,
    LostModule,
    Misdirected,
    Removed,
    RemovedBody,
    RemovedFixture,
)
from sidecar.index.changes.hidden_names import HiddenNames
from sidecar.index.changes.queries import form_of, is_prototype, position_of, receiver_of, written_module
from sidecar.index.changes.renames import Renames
from sidecar.index.changes.versions import Versions
from sidecar.index.facts.unit import FILE, MODULES, Use
from sidecar.index.graph.files import File
from sidecar.index.graph.gaps import Gaps, gaps_for
from sidecar.index.graph.values import Found, Gap, Outcome, Ref


class Removals:
    """Judges such uses. `declined` gathers, for each removed definition, the first that could not be judged."""

    def __init__(self, versions: Versions, hidden: HiddenNames, renames: Renames, doubts: Doubts) -> None:
        self.declined: dict[Ref, Declined] = {}
        self._versions = versions
        self._old, self._new = versions.old, versions.new
        self._hidden = hidden
        self._renames = renames
        self._doubts = doubts
        self._is_lost_member = cache(self._find_lost_member)

    def at_gap(self, file: File, name: str, use: Use, was: Outcome, gap: Gap) -> Fault | None:
        """Judges a use that now leads nowhere."""
        if name == MODULES:
            was_the_projects = isinstance(was, Found) or self._versions.conventions(file).MODULES_ARE_FOLDERS
            return self._lost_module(file, use, was) if was_the_projects and not gap.doubtful else None
        if not isinstance(was, Found):
            return self._lost_import(file, name, use, gap)
        doubt = self._doubts.about(file, name, use, was, gap)
        if doubt and doubt.weight is not Weight.SLIGHT:
            self._decline_if_serious(was.refs[0], file, use, doubt)
            return None
        return self._removed(file, name, use, was, gap, doubt.clause if doubt else "")

    def at_prototype(self, file: File, name: str, use: Use, now: Found) -> Fault | None:
        """Judges a call that now finds only a prototype, which may have outlived the function's body."""
        if not self._versions.conventions(file).HAS_PROTOTYPES or not self._are_prototypes(list(now.refs)):
            return None
        was = self._versions.former_outcome(file, use)
        old_refs = was.refs if isinstance(was, Found) else ()
        bodies = tuple(ref for ref in old_refs if not is_prototype(self._old.files.symbol(ref)))
        kept = [ref for body in bodies for ref in self._versions.after(body)]
        if not bodies or not self._are_prototypes([*self._new.naming.named(name), *kept]):
            return None
        if doubt := self._doubts.about(file, name, use, Found(bodies), Gap()):
            self._decline_if_serious(bodies[0], file, use, doubt)
            return None
        return RemovedBody(position_of(use), self._old.files.symbol(bodies[0]).name, bodies[0].path)

    def at_unknown(self, file: File, use: Use, removed: list[Ref], is_new: bool) -> Fault | None:
        """Judges a use that may mean any definition of its name, and so one that was removed.

        A use that came with the removal probably means something else.
        """
        is_word = form_of(file, use.term) == "word"
        clause = "it stands in a macro" if is_word else "the type of the receiver is not known"
        for ref in removed:
            is_alike = self._old.files[ref.path].family == file.family
            if not is_alike or not (is_word or self._is_lost_member(ref)):
                continue
            name = self._old.files.symbol(ref).name
            if not is_new and (doubt := self._doubts.by_name(file, name, use, ref)):
                successor = self._renames.successor(ref)
                return Removed(position_of(use), name, ref.path, doubt.clause, successor.name if successor else "")
            self._decline_if_serious(ref, file, use, Doubt(Weight.SERIOUS, clause))
        return None

    def at_library_member(self, file: File, name: str, use: Use, removed: list[Ref]) -> Fault | None:
        """Judges a use on a library's type, of a member that the project had added to that type."""
        was = self._versions.former_outcome(file, use)
        if not isinstance(was, Found) or not was.sure or was.refs[0] not in removed:
            return None
        owner = self._old.lineages.owner(was.refs[0])
        heirs = self._versions.after(owner) if owner else []
        if any(self._doubts.from_bases(heir, name, was.refs[0]) == REPLACED for heir in heirs):
            return None
        successor = self._renames.successor(was.refs[0])
        if not successor:  # An extension is often dropped because the library has gained the same.
            self._decline(was.refs[0], Declaration(file.path, use.line), "a library may have it now")
            return None
        return Removed(position_of(use), name, was.refs[0].path, "a library may have it too", successor.name)

    def at_unreadable(self, file: File, removed: list[Ref]) -> None:
        for ref in removed:
            self._decline(ref, Declaration(file.path, 1), "that file could not be parsed")

    def at_unread_files(self, removed: Mapping[str, list[Ref]]) -> None:
        """Declines the removals whose names stand in a file that the graph does not read, such as a notebook."""

        def gaps(names: Collection[str]) -> Gaps:
            families = {family_of(ref.path) for name in names for ref in removed[name]}
            return gaps_for(names, families, self._new.files, self._new.grep)

        # One search for all the names mostly finds nothing, and spares one for each.
        for name in removed if removed and gaps(removed).unread else ():
            found = gaps([name])
            for file in found.unread[:1]:
                for ref in removed[name]:
                    self._decline(ref, Declaration(file.path, found.unread_at.get(file.path, 1)), file.reason)

    def _removed(self, file: File, name: str, use: Use, was: Found, gap: Gap, doubt: str) -> Fault:
        ref, position, conventions = was.refs[0], position_of(use), self._versions.conventions(file)
        if conventions.is_fixture_request(file, use):
            return RemovedFixture(position, name, ref.path)
        if ref.number == FILE and not self._versions.exists(ref.path):
            return self._lost_module(file, use, was)
        if gap.holder and not self._versions.old_file(gap.holder.path).readable:
            return Misdirected(position, name, ref.path, gap.holder.path)
        is_default = name == conventions.DEFAULT_EXPORT
        kept = (self._new.files.symbol(now) for now in self._versions.after(ref))
        if any(symbol.kind != "extension" for symbol in kept):  # It is still there, but this code no longer sees it.
            home = gap.holder.path if gap.holder else file.path
            return Removed(position, name, home, doubt, is_default_export=is_default)
        if not (successor := self._renames.successor(ref)):
            owner = self._old.lineages.owner(ref)
            owner_name = self._old.files.symbol(owner).name if owner else ""
            return Removed(position, name, ref.path, doubt, is_default_export=is_default, owner=owner_name)
        if override := self._renames.stale_override(ref):
            return Removed(position, name, ref.path, doubt, successor.name, stale_override=override)
        is_fixable = successor.interchangeable and self._leads_to(file, use, gap, successor.name)
        renaming = self._renames.renaming(file, use, name, successor.name) if is_fixable else None
        return Removed(position, name, ref.path, doubt, successor.name, renaming, is_default)

    def _leads_to(self, file: File, use: Use, gap: Gap, name: str) -> bool:
        """Whether the use would be resolved under another name. A package may not pass that name on."""
        if (receiver := receiver_of(file, use)) is None:
            return isinstance(self._new.scopes.name(file, name, use.within, ""), Found)
        if gap.holder and self._new.files.symbol(gap.holder).kind == "module":
            return isinstance(self._new.scopes.in_module(file, gap.holder, name, ""), Found)
        return isinstance(self._new.members.member(file, self._new.resolver.value(file, receiver), name, ""), Found)

    def _lost_module(self, file: File, use: Use, was: Outcome) -> LostModule:
        spelling = written_module(file.unit.last_name(use.term))
        old_path = was.refs[0].path if isinstance(was, Found) else ""
        new_path = old_path if self._versions.exists(old_path) else self._versions.new_path(old_path)
        return LostModule(position_of(use), spelling, old_path, new_path if self._versions.exists(new_path) else "")

    def _lost_import(self, file: File, name: str, use: Use, gap: Gap) -> Fault | None:
        """Judges a use of a library's name whose import is gone. A compiled language has too many other ways to it."""
        rules, is_member = self._new.rules(file), receiver_of(file, use) is not None
        in_module = gap.holder is not None and self._new.files.symbol(gap.holder).kind == "module"
        needs_import = self._versions.conventions(file).needs_imports(file)
        came_from_import = in_module if is_member else needs_import
        if not came_from_import or gap.doubtful or rules.is_builtin(name):
            return None
        if self._hidden.is_obscured(name, file.family):
            return None
        if not is_member and self._versions.conventions(file).may_need_no_import(file, use):
            return None
        if gap.holder and is_member:
            defines_it = use.kind == "write" and not rules.declares_members(file.path)
            if defines_it or self._hidden.assignment(file, name, use, gap.holder):
                return None
        is_default = name == self._versions.conventions(file).DEFAULT_EXPORT
        home = gap.holder.path if gap.holder else file.path
        return Removed(position_of(use), name, home, is_default_export=is_default)

    def _find_lost_member(self, ref: Ref) -> bool:
        """Whether its named type now has nothing of that name. One that an assignment gave is lost unless it moved."""
        owner, name = self._old.lineages.owner(ref), self._old.files.symbol(ref).name
        if "extends" in self._old.files.symbol(ref).marks:
            return not self._new.naming.named(name)
        if owner and "receiving" in self._old.files.symbol(owner).marks:
            return len(self._new.naming.named(name)) < len(self._old.naming.named(name))
        if not owner or not self._old.files.symbol(owner).name or not (kept := self._versions.after(owner)):
            return False
        is_inherent = self._new.rules(self._old.files[ref.path]).is_inherent(name)
        return not is_inherent and isinstance(self._new.members.inherited(kept[0], name), Gap)

    def _are_prototypes(self, refs: list[Ref]) -> bool:
        return all(is_prototype(self._new.files.symbol(ref)) for ref in refs)

    def _decline_if_serious(self, ref: Ref, file: File, use: Use, doubt: Doubt) -> None:
        if doubt.weight is Weight.SERIOUS:
            self._decline(ref, Declaration(file.path, use.line), doubt.clause)

    def _decline(self, ref: Ref, use: Declaration, clause: str) -> None:
        if ref not in self.declined and not self._versions.after(ref):
            self.declined[ref] = Declined(self._old.naming.label(ref), ref.path, use, clause)
