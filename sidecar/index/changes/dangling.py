"""Uses in templates, queries and configuration whose definitions a change has taken away.

A use is read from the new version of its file, and its meaning is asked of both versions of the project.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache, cached_property
from itertools import product

from sidecar.index.changes.faults import BytePosition, Dangling, Declaration, Declined, Renaming
from sidecar.index.changes.renames import Renames
from sidecar.index.changes.versions import Versions
from sidecar.index.facts.unit import FILE
from sidecar.index.graph.values import Ref
from sidecar.index.graph.wiring.meanings import Fit, Meaning, Referent, defined_by
from sidecar.index.graph.wiring.rules import ANY_NAME, DEFINE, USES, Kind, Sighting
from sidecar.index.graph.wiring.text import words_of
from sidecar.index.layout import role_of

Key = tuple[str, str]  # It holds an owner and a name.

_ALIKE = 0.6  # This is difflib's own threshold for a close match.
_KEYS = (Kind.VARIABLE, Kind.SETTING, Kind.TEMPLATE)
_OF_MODELS = (Kind.COLUMN, Kind.FIELD)
# A template takes members of these names from requests, forms, loops and other objects of its framework.
_COMMON_WORDS = "count data errors first id index items key label last length name number path size type url user value"
_COMMON = frozenset(_COMMON_WORDS.split())


class DanglingUses:
    """Judges such uses. `declined` gathers, for each removed definition, the first that could not be judged."""

    def __init__(self, versions: Versions, renames: Renames) -> None:
        self.declined: dict[tuple[str, str], Declined] = {}
        self._versions = versions
        self._old, self._new = versions.old.wiring, versions.new.wiring
        self._renames = renames
        self._successors = cache(self._find_successors)

    def faults(self, removed: Mapping[str, list[Ref]]) -> list[tuple[str, Dangling]]:
        """The uses that the change leaves dangling, each with its file. `removed` has the symbols that are gone."""
        uses = [use for key, names in self._lost_names(removed).items() for use in self._new.finder.named(*key, names)]
        for path, old_path in self._versions.changed.items():
            if not old_path:
                continue
            uses += self._new.finder.in_file(path, Kind.LOCAL)
            # Where code now reads a variable by another name, the places that set the old one are left behind.
            for _, name in self._successors(old_path, Kind.VARIABLE, False):
                uses += self._new.finder.definitions(Kind.VARIABLE, "", name)
        faults = [(use.path, fault) for use in dict.fromkeys(uses) if (fault := self._judge(use))]
        seen = {use.name for use in uses}
        for definition in self._lost:
            if definition.name not in seen and definition.kind is not Kind.PROP:
                self._decline_if_spelled(definition)
        return faults

    def _decline_if_spelled(self, lost: Sighting) -> None:
        """Declines a removal whose name stands in a string, which may be a use that no rule knows."""
        finder = self._new.finder
        if not finder.definitions(lost.kind, lost.family, lost.name) and (quoted := finder.quoting(lost.name)):
            label, place = defined_by(lost).label, Declaration(quoted.path, quoted.line)
            self.declined.setdefault((lost.path, label), Declined(label, lost.path, place, "only a string names it"))

    def faults_at(self, path: str, lines: Collection[int]) -> Iterator[Dangling]:
        sightings = (sighting for kind in Kind for sighting in self._new.finder.in_file(path, kind))
        uses = (use for use in sightings if use.line in lines and (use.access != DEFINE or use.kind is Kind.VARIABLE))
        return filter(None, map(self._judge, uses))

    def _lost_names(self, removed: Mapping[str, list[Ref]]) -> dict[tuple[Kind, str], set[str]]:
        """For each kind of use in each language, the names that have lost a definition."""
        lost: dict[tuple[Kind, str], set[str]] = defaultdict(set)
        for name, refs in removed.items():
            for ref in refs:
                for kind in (*self._old.kinds_of_use(ref), Kind.PROP):
                    lost[kind, self._versions.old.files[ref.path].family].add(name)
        for definition in self._lost:
            for kind in USES[definition.kind]:
                lost[kind, definition.family].update(definition.names)
        return lost

    @cached_property
    def _lost(self) -> list[Sighting]:
        """The definitions that the changed files no longer have, and those that they drop."""
        lost = []
        for (path, old_path), kind in product(self._versions.changed.items(), USES):
            now = self._new.finder.defined_in(path, kind)
            before = self._old.finder.defined_in(old_path, kind) if old_path else []
            had, has = ({(found.owner, found.name, found.dropped) for found in side} for side in (before, now))
            lost += [found for found in before if not found.dropped and (found.owner, found.name, False) not in has]
            lost += [found for found in now if found.dropped and (found.owner, found.name, True) not in had]
        return [found for found in lost if found.name != ANY_NAME]

    def _judge(self, use: Sighting) -> Dangling | None:
        self._versions.new.files.check()
        if self._new.meanings.is_settled(use):
            return None
        was = self._old.meanings.of(use._replace(path=self._versions.changed.get(use.path) or use.path))
        if not was.definitions or (self._versions.new.files[use.path].unit.errors and use.kind is Kind.LOCAL):
            return None
        now = self._new.meanings.of(use)
        if use.kind is Kind.ROUTE:
            return self._at_route(use, was, now)
        if use.kind in _KEYS:
            return self._at_key(use, was, now)
        return self._at_prop(use, was, now) if use.kind is Kind.PROP else self._at_member(use, was, now)

    def _at_key(self, use: Sighting, was: Meaning, now: Meaning) -> Dangling | None:
        """Judges a use of a setting, a variable or a template."""
        homes = {found.path for found in now.definitions if _serves(found, use)}
        before = [found for found in was.definitions if _serves(found, use)]
        lost = [found for found in before if self._versions.new_path(found.path) not in homes]
        if not lost or use.access == "write":
            return None
        home = next((found for found in lost if self._successor(found, use.access != DEFINE)), lost[0])
        successor = self._successor(home, use.access != DEFINE)
        if use.kind is Kind.TEMPLATE:
            doubt = "it is optional here" if use.is_optional else use.doubt
            if not successor and self._versions.exists(moved_to := self._versions.new_path(home.path)):
                doubt = f"the framework may find it at {moved_to}"
            return None if homes else self._fault(use, home, doubt, successor)
        if use.access == DEFINE:
            is_left_behind = successor and not homes and not self._new.finder.definitions(use.kind, "", successor)
            return self._fault(use, home, "a library may read it", successor) if is_left_behind else None
        is_half_renamed = successor and not self._new.finder.named(use.kind, use.family, {successor})
        if homes or use.is_optional:
            doubt = f"{min(homes)} still sets it" if homes else "it has a default"
            if is_half_renamed:
                return self._fault(use, home, doubt, successor)
            if homes <= {found.path for found in before}:
                self._decline(use, home, doubt)
            return None
        may_be_outside = use.kind is Kind.VARIABLE or self._is_unlisted(home)
        outside = "it may be set outside the project" if may_be_outside else ""
        return self._fault(use, home, outside or use.doubt or _doubt_of(home), successor)

    def _at_route(self, use: Sighting, was: Meaning, now: Meaning) -> Dangling | None:
        """Judges a use of a route's name. Only a rename is certain, as a router may stand in for a removed route."""
        before = [found for found in was.definitions if _serves(found, use)]
        after = [found for found in now.definitions if _serves(found, use)] if now.fit >= was.fit else []
        lost = [found for found in before if found.sighting in self._lost]
        if not lost or len(after) >= len(before):
            return None
        home = lost[0]
        if was.fit is not Fit.CERTAIN:
            return self._decline(use, home, "the namespace may be that of other routes")
        if after:
            return self._decline(use, home, f"{after[0].path} has a route of that name too")
        successor = self._successor(home)
        if successor == use.name:
            return self._fault(use, home, "only its namespace changed, and another file may give it the old one", "")
        if_removed = "" if successor else "a router or a library may give that name"
        return self._fault(use, home, use.doubt or _doubt_of(home) or if_removed, successor)

    def _at_prop(self, use: Sighting, was: Meaning, now: Meaning) -> Dangling | None:
        """Judges a prop that a tag gives to a component."""
        if now.definitions or now.fit is Fit.NAME:
            return None
        home = was.definitions[0]
        successor = next(filter(None, map(self._successor, was.definitions)), "")
        tag = [other for other in self._new.finder.in_file(use.path, use.kind) if other.steps == use.steps]
        if any(other.name == successor for other in tag):
            successor = ""  # One prop has gone and another has come, and the caller knows of the new one.
        if now.is_open and not successor:
            return self._decline(use, home, "the component takes props that it does not name")
        doubt = ""
        if now.is_open:
            doubt = "the component takes props that it does not name"
        elif now.fit is not Fit.CERTAIN:
            doubt = "the tag may mean another component"
        elif not home.ref and not successor:
            doubt = "a value that nothing takes is only ignored"
        return self._fault(use, home, doubt, successor)

    def _at_member(self, use: Sighting, was: Meaning, now: Meaning) -> Dangling | None:
        """Judges a use of a member, a field or a column in a template or a query."""
        is_of_model = any(found.sighting and found.sighting.kind in _OF_MODELS for found in was.definitions)
        before, after = (_visible(meaning.definitions, is_of_model) for meaning in (was, now))
        lost = [found for label, found in before.items() if label not in after]
        is_served = bool(after) and now.fit >= max(was.fit, Fit.AKIN)
        if not lost or is_served or self._owner_is_gone(lost[0]):
            return None
        home, successor = lost[0], self._successor(lost[0])
        if home.sighting and home.sighting.kind is Kind.COLUMN and self._is_unlisted(home):
            return self._decline(use, home, "its whole table may be defined in another way")
        if was.fit is Fit.CERTAIN and not after:
            is_imported = home.ref and self._versions.old.files.symbol(home.ref).kind == "import"
            doubt = "its owner can have members that it does not declare" if now.is_open else ""
            doubt = "a plugin may import it" if is_imported else doubt
            return self._fault(use, home, use.doubt or doubt or _doubt_of(home), successor)
        is_shown_field = is_of_model and use.kind is Kind.MEMBER and use.name not in _COMMON
        is_telling = is_shown_field or len(words_of(use.name)) > 1
        if was.fit is Fit.NAME and (after or not is_telling):
            return self._decline(use, home, "the type of the receiver is not known")
        if self._is_given_anew(use):
            return self._decline(use, home, "the change gives that name to something else")
        return self._fault(use, home, "only the names say what is meant here", successor)

    def _is_unlisted(self, lost: Referent) -> bool:
        """Whether a lost definition's whole file, or all of its owner's definitions in that file, went with it."""
        if not lost.sighting:
            return False
        remaining = self._new.finder.defined_in(self._versions.new_path(lost.path), lost.sighting.kind)
        return all(found.owner != lost.sighting.owner for found in remaining)

    def _owner_is_gone(self, definition: Referent) -> bool:
        """Whether a member's class was renamed or moved. It takes its members along, and is judged elsewhere."""
        owner = definition.ref and self._versions.old.files.parent(definition.ref)
        is_in_class = owner and owner.number != FILE and self._versions.old.files.symbol(owner).name
        return bool(owner and is_in_class and not self._versions.after(owner))

    def _is_given_anew(self, use: Sighting) -> bool:
        """Whether a changed file spells the name more often than it did: as a key, say, or as another's member."""
        word = re.compile(rf"(?<!\w){re.escape(use.name)}(?!\w)")
        for path, old_path in self._versions.changed.items():
            now, was = self._new.finder.text(path).whole, self._old.finder.text(old_path or path).whole
            is_code = self._versions.new.files[path].family == use.family and "migrat" not in path
            if is_code and path != use.path and len(word.findall(now)) > len(word.findall(was)):
                return True
        return False

    def _successor(self, lost: Referent, defining: bool = True) -> str:
        if lost.ref:
            found = self._renames.successor(lost.ref)
            return found.name if found else ""
        if not lost.sighting:
            return ""
        return self._successors(lost.path, lost.sighting.kind, defining).get(
            (lost.sighting.owner, lost.sighting.name), ""
        )

    def _find_successors(self, old_path: str, kind: Kind, defining: bool) -> dict[Key, str]:
        """For each lost owner and name, the new name that stands between the same neighbours in the file."""
        was = _by_key(self._old.finder.in_file(old_path, kind), defining)
        now = _by_key(self._new.finder.in_file(self._versions.new_path(old_path), kind), defining)
        before, after, pairs = list(was), list(now), list[tuple[Key, Key]]()
        for change, old_start, old_end, start, end in SequenceMatcher(None, before, after, False).get_opcodes():
            if change == "replace" and old_end - old_start == end - start:
                pairs += zip(before[old_start:old_end], after[start:end], strict=True)
        return {
            old: now[new].name
            for old, new in pairs
            if old not in now and new not in was and self._is_renamed(was[old], now[new])
        }

    def _is_renamed(self, old: Sighting, new: Sighting) -> bool:
        """Whether one definition became another. A setting must keep its value or much of its name for that."""
        if old.kind not in (Kind.SETTING, Kind.VARIABLE) or SequenceMatcher(None, old.name, new.name).ratio() > _ALIKE:
            return True
        old_value = self._old.finder.text(old.path).whole[old.end :].partition("\n")[0]
        return old_value == self._new.finder.text(new.path).whole[new.end :].partition("\n")[0]

    def _fault(self, use: Sighting, home: Referent, doubt: str, successor: str) -> Dangling:
        text = self._new.finder.text(use.path)
        spelled = text.whole[use.start : use.end]
        position = BytePosition(use.line, text.column_at(use.start), len(spelled.encode(errors="replace")))
        is_shorthand = use.kind is Kind.PROP and not text.at(r"\s*[=:]", use.end)
        is_fixable = successor and spelled == use.name == _name_of(home) and not is_shorthand and not doubt
        kind = home.sighting.kind if home.sighting else use.kind
        noun = kind.value if kind in USES or kind is Kind.FIELD else ""
        renaming = Renaming(successor) if is_fixable else None
        return Dangling(
            position, use.name, home.path, doubt, successor, renaming, noun=noun, is_set=use.access == DEFINE
        )

    def _decline(self, use: Sighting, home: Referent, clause: str) -> Dangling | None:
        declined = Declined(home.label, home.path, Declaration(use.path, use.line), clause)
        self.declined.setdefault((home.path, home.label), declined)
        return None


def _by_key(sightings: Iterable[Sighting], defining: bool) -> dict[Key, Sighting]:
    return {(found.owner, found.name): found for found in sightings if (found.access == DEFINE) == defining}


def _visible(definitions: Sequence[Referent], is_of_model: bool) -> dict[str, Referent]:
    visible: dict[str, Referent] = {}
    for found in definitions:
        if not found.is_hidden and not (is_of_model and found.is_stand_in):
            visible.setdefault(found.label, found)
    return visible


def _serves(definition: Referent, use: Sighting) -> bool:
    """Whether a definition counts for a use. What a test sets is not there for the program."""
    return role_of(definition.path) != "test" or role_of(use.path) == "test" or use.kind is Kind.TEMPLATE


def _name_of(definition: Referent) -> str:
    return definition.sighting.name if definition.sighting else definition.label.split(".")[-1]


def _doubt_of(definition: Referent) -> str:
    return definition.sighting.doubt if definition.sighting else ""
