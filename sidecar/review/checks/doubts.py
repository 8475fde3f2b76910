"""The reasons why a use that looks broken may still work. A check says nothing while one of them holds."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from sidecar.index import Index
from sidecar.index.catalog import family_of
from sidecar.index.facts.unit import FILE, MODULES, STAR, TYPES, Use
from sidecar.index.graph.files import File
from sidecar.index.graph.values import Found, Gap, Object, Outcome, Ref, options_of
from sidecar.index.languages.python import FIXTURES
from sidecar.review.checks.versions import Versions

_MANIFEST = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|Pipfile|requirements[\w/.-]*\.(?:txt|in)|package\.json|go\.mod"
    r"|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?|[^/]*\.(?:csproj|props)|CMakeLists\.txt|meson\.build|configure\.ac)$"
)
# Code that is put in a platform's own namespace stands in for something that newer versions have.
_PLATFORMS = ("System", "Microsoft", "std", "java", "javax")


def is_fixture(file: File, use: Use) -> bool:
    term = file.unit.terms[use.term]
    return term[0] == "member" and file.unit.terms[term[1]] == ("module", FIXTURES)


class Doubts:
    def __init__(self, versions: Versions, index: Index) -> None:
        self._versions = versions
        self._old, self._new = versions.old, versions.new
        self._index = index
        self._assignments = cache(self._find_assignments)

    def may_exist(self, file: File, name: str, use: Use, was: Outcome, gap: Gap) -> bool:
        """Whether a name that is not found may be there all the same."""
        rules, kind = self._new.rules(file), file.unit.terms[use.term][0]
        if name == MODULES:
            return gap.doubtful or (not isinstance(was, Found) and file.family != "go")
        if self.is_obscured(name, file.family) or (isinstance(was, Found) and not was.sure):
            return True
        if not isinstance(was, Found):  # a library's name, which static languages have many ways to bring in
            in_module = gap.holder is not None and self._new.files.symbol(gap.holder).kind == "module"
            named = in_module if kind == "member" else rules.DYNAMIC
            return not named or gap.doubtful or rules.is_builtin(name) or self._is_added_later(file, name, use, gap)
        if is_fixture(file, use):
            return "@fixture" not in self._old.files.symbol(was.refs[0]).marks or self._is_plugged_in(name)
        in_type = gap.holder is not None and self._new.files.symbol(gap.holder).kind in TYPES
        if rules.is_builtin(name) if kind == "name" else in_type and rules.is_inherent(name):
            return True
        if not rules.DYNAMIC:
            return self._comes_from_outside(file, name, was, gap)
        return (
            self._may_be_inherited(file, name, use, gap)
            or self._is_left_to_subclasses(file, name, use, was, gap)
            or self._is_added_later(file, name, use, gap)
        )

    def may_fit(self, file: File, name: str, use: Use, was: Found, now: Found) -> bool:
        """Whether a call may run another function than those that are found."""
        rules = self._new.rules(file)
        if any(
            self._new.files[ref.path].unit.errors > self._versions.old_file(ref.path).unit.errors for ref in now.refs
        ):
            return True
        if not rules.OVERLOADS:
            return not rules.declares_members(file.path) and self._is_added_later(file, name, use, Gap(self._home(now)))
        owner = self._new.lineages.owner(now.refs[0])
        gap = Gap(owner, bool(owner and self._new.lineages.of(owner).outside) or self._is_open(owner))
        extended = file.family == "csharp" and any(
            "extends" in self._new.files.symbol(ref).marks for ref in self._new.naming.named(name)
        )
        return extended or self.is_obscured(name, file.family) or self._comes_from_outside(file, name, was, gap)

    def is_obscured(self, name: str, family: str) -> bool:
        """Whether the change put the name into code that cannot be read: a macro, or a stretch with a syntax error."""
        for path in self._versions.changed:
            if family_of(path) == family and name in (text := self._new.files.snapshot.text_or_none(path) or ""):
                now, was = self._new.files[path], self._versions.old_file(path)
                if not now.readable or _words(now, name) > _words(was, name):
                    return True
                before = _unread(was, self._old.files.snapshot.text_or_none(was.path) or "", name)
                if now.unit.errors and _unread(now, text, name) > before:
                    return True
        return False

    def _home(self, found: Found) -> Ref:
        return self._new.lineages.owner(found.refs[0]) or Ref(found.refs[0].path, FILE)

    def _is_open(self, ref: Ref | None) -> bool:
        tiers = self._new.lineages.of(ref).tiers if ref else ()
        return any("open" in self._new.files.symbol(part.ref).marks for tier in tiers for part in tier)

    def _comes_from_outside(self, file: File, name: str, was: Found, gap: Gap) -> bool:
        """Whether a library, or code that a build makes, may have taken the place of what was removed."""
        ref, home = was.refs[0], self._old.files[was.refs[0].path]
        if home.unit.namespace(ref.number).partition(".")[0] in _PLATFORMS:
            return True
        if self._manifests and not self._new.files.snapshot.exists(self._versions.new_path(home.path)):
            return True
        if not gap.holder and _stars(file) - _stars(self._versions.old_file(file.path)):
            return True
        if not gap.doubtful:
            return False
        overrode = any("override" in self._old.files.symbol(one).marks for one in was.refs)
        promoted = self._new.rules(file).STRUCTURAL and name[0].isupper()
        return overrode or promoted or any(map(self._has_new_sources, self._sources(file, gap)))

    def _sources(self, file: File, gap: Gap) -> Iterator[Ref]:
        yield Ref(file.path, FILE)
        if gap.holder:
            yield from (part.ref for tier in self._new.lineages.of(gap.holder).tiers for part in tier)

    def _has_new_sources(self, ref: Ref) -> bool:
        """Whether a type or a module has a base, an attribute or an import of all names that it did not have."""

        def sources(file: File, number: int) -> set[str]:
            symbol = file.unit.symbols[number]
            return {*symbol.marks, *map(file.unit.spelling, symbol.bases), *(_stars(file) if number == FILE else ())}

        before = {one for was in self._versions.before(ref) for one in sources(self._old.files[was.path], was.number)}
        return bool(sources(self._new.files[ref.path], ref.number) - before)

    def _is_added_later(self, file: File, name: str, use: Use, gap: Gap) -> bool:
        """By an assignment anywhere, where the language allows that."""
        if not gap.holder or file.unit.terms[use.term][0] != "member":
            return False
        if self._new.rules(file).declares_members(file.path):
            return False
        if use.kind == "write":
            return True
        related = {*self._below(file, use, gap), *(tier[0].ref for tier in self._new.lineages.of(gap.holder).tiers)}
        for path, write in self._assignments(name, file.family):
            other = self._new.files[path]
            if other.is_test(write.within) and not file.is_test(use.within):
                continue  # What a test sets is not there for the program.
            owner = other.unit.terms[write.term][1]
            if other.unit.last_name(owner) == "prototype" or self._may_be(other, owner, related, bool(write.guarded)):
                return True
        return False

    def _find_assignments(self, name: str, family: str) -> list[tuple[str, Use]]:
        """To any member of that name, each with its file."""
        return [
            (file.path, use)
            for file in self._new.files.each(self._new.files.mentioning(name, family))
            for use in file.unit.uses(name)
            if use.kind == "write" and file.unit.terms[use.term][0] == "member"
        ]

    def _is_left_to_subclasses(self, file: File, name: str, use: Use, was: Found, gap: Gap) -> bool:
        """Whether it has moved down, or every class that may be the receiver has its own and it was not renamed."""
        below = self._below(file, use, gap)
        having = [ref for ref in below if not isinstance(self._new.members.inherited(ref, name), Gap)]
        for ref in having:
            found = self._new.members.inherited(ref, name)
            if not isinstance(found, Found) or not self._versions.before(found.refs[0]):
                return True
        if any(self._has_new_sources(ref) and self._new.lineages.of(ref).outside for ref in below):
            return True
        leaves = [
            ref for ref in below if not self._new.hierarchy.subtypes(ref) and not self._new.questions.is_test(ref)
        ]
        return bool(having) and {*leaves} <= {*having} and not self._versions.successor(was.refs[0])

    def _below(self, file: File, use: Use, gap: Gap) -> list[Ref]:
        """The subclasses whose members a receiver may have."""
        term = file.unit.terms[use.term]
        if not gap.holder or term[0] != "member" or self._new.rules(file).declares_members(file.path):
            return []
        receivers = options_of(self._new.resolver.value(file, term[1]))
        is_instance = any(not isinstance(one, Object) or one.side == "instance" for one in receivers)
        return self._new.hierarchy.subtypes(gap.holder) if is_instance else []

    def _may_be_inherited(self, file: File, name: str, use: Use, gap: Gap) -> bool:
        """From a class that cannot be read. A library's private names are not the project's to use."""
        if not gap.holder or self._new.files.symbol(gap.holder).kind not in TYPES or self._is_open(gap.holder):
            return gap.doubtful
        rules, (tiers, bases) = self._new.rules(file), self._new.lineages.of(gap.holder)
        if name in rules.OF_CALLABLES and self._may_be_called(file, use):
            return True
        if any("rooted" in self._new.files.symbol(tier[0].ref).marks and len(tier) == 1 for tier in tiers) and bases:
            return False
        unknown = not bases or any(rules.may_have(base, name) for base in bases)
        return gap.doubtful and unknown and not name.startswith(("_", "#"))

    def _may_be_called(self, file: File, use: Use) -> bool:
        receivers = options_of(self._new.resolver.value(file, file.unit.terms[use.term][1]))
        return any(
            not isinstance(one, Object) or one.side == "class" or self._new.inference.functions(file, one)
            for one in receivers
        )

    def _may_be(self, file: File, term: int, holders: set[Ref], guarded: bool) -> bool:
        if guarded and file.unit.terms[term][0] == "instance":  # a keyword argument of a constructor
            return False
        in_type = any(self._new.files.symbol(ref).kind in TYPES for ref in holders)
        values = options_of(self._new.resolver.value(file, term))
        return any(one.ref in holders if isinstance(one, Object) else one is None and in_type for one in values)

    def _is_plugged_in(self, fixture: str) -> bool:
        """Whether a plugin, a parametrisation or an import may give it."""
        if any(
            self._plugins(self._new.files.snapshot.text_or_none(path))
            - self._plugins(self._old.files.snapshot.text_or_none(path))
            for path in self._manifests
        ):
            return True
        word = re.escape(fixture)
        pattern = rf"""\bdef {word}\b|["'](?:\w+, *)*{word}["',]|\b(?:import|as) .*\b{word}\b|^{word} ="""
        return bool(self._index.grep(self._new.files.snapshot, pattern, lambda path: path.endswith(".py"), 1).matches)

    @staticmethod
    def _plugins(manifest: str | None) -> set[str]:
        return set(re.findall(r"pytest[-_]\w+", manifest or ""))

    @cached_property
    def _manifests(self) -> list[str]:
        return list(filter(_MANIFEST.search, self._versions.changed))


def _stars(file: File) -> set[str]:
    return {file.unit.last_name(one.type) for one in file.unit.symbols if one.name == STAR}


def _words(file: File, name: str) -> int:
    return sum(file.unit.terms[use.term][0] == "word" for use in file.unit.uses(name))


def _unread(file: File, text: str, name: str) -> int:
    """How often a text has a name where its reader saw neither a definition nor a sound use."""
    read = sum(not use.guarded for use in file.unit.uses(name)) + sum(one.name == name for one in file.unit.symbols)
    return len(re.findall(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text)) - read
