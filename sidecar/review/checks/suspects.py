"""The uses that a change may have broken. Only these are followed, so that most saves cost one parse."""

import re
from collections.abc import Iterator, Mapping

from sidecar.index import Index
from sidecar.review.checks.locate import is_entry, stem_of
from sidecar.review.checks.modules import FIXTURE, Binding, Class, Function, Trail, Use
from sidecar.review.checks.program import Program, family_of
from sidecar.workspace.snapshot import Snapshot

_MAX_LINES = 200_000
_WORDS_A_SEARCH = 200
_STAR = r"\bexport (?:type )?\*|^\s*from \S+ import \*"
_CONSTRUCTORS = ("__init__", "__new__")


def suspects(old: Program, new: Program, changed: Mapping[str, str | None], index: Index) -> dict[str, list[Use]]:
    """By file: every use in one that moved, and elsewhere those that pass through a name that the change touched."""
    moved = {path for path, was in changed.items() if was and was != path and family_of(path)}
    found: dict[str, list[Use]] = {}
    for family in ("python", "script"):
        paths = {path for path in {*changed, *filter(None, changed.values())} if family_of(path) == family}
        touched = {path: set(_touched(old, new, path)) for path in paths if old.snapshot.exists(path)}
        own = {path: names for path in touched if (names := _unsettled(old, new, path))}
        words = set().union(*touched.values())
        fixtures = {word for word in words if word.startswith(FIXTURE)}
        reached, words = _reaching(new, set(filter(touched.get, touched)), family, words - fixtures, index)
        reached |= _mentioning(new.snapshot, family, {name.removeprefix(FIXTURE) for name in fixtures}, index)
        for path in reached | own.keys():
            sought = words | fixtures | own.get(path, set())
            found[path] = [use for use in new.module(path, with_uses=True).uses if _involves(use.trail, sought)]
    return found | {path: list(new.module(path, with_uses=True).uses) for path in moved}


def _involves(trail: Trail, words: set[str]) -> bool:
    if trail.module and not trail.steps:
        return trail.module.endswith((".", "/", "/index")) or any(word in trail.module for word in words)
    return not words.isdisjoint(trail.steps)


def _unsettled(old: Program, new: Program, path: str) -> set[str]:
    """The names that a file's own code can no longer rely on."""
    if not new.snapshot.exists(path):
        return set()
    before, after = old.module(path).scope, new.module(path).scope
    return {*(before.keys() - after.keys()), *_differing(before, after)}


def _touched(old: Program, new: Program, path: str) -> Iterator[str]:
    """Words of which a file holds at least one, if it relies on something that is gone or different."""
    if not new.snapshot.exists(path):
        yield stem_of(path)
        yield from _all_names(old, path) if is_entry(path) or stem_of(path) == "conftest" else ()
    elif old.snapshot.text_or_none(path) != new.snapshot.text_or_none(path):
        before, after = old.module(path), new.module(path)
        lost = _all_names(old, path) - _all_names(new, path) if before.stars != after.stars else set()
        for name in lost | set(_differing(before.names, after.names)):
            yield name
            if name == "default":
                yield stem_of(path)
        if family_of(path) == "script":
            classes = {name: bound for name, bound in before.scope.items() if isinstance(bound, Class)}
            yield from _differing(classes, after.scope)


def _differing(before: Mapping[str, Binding], after: Mapping[str, Binding]) -> Iterator[str]:
    for name, was in before.items():
        now = after.get(name)
        if isinstance(was, Class) and isinstance(now, Class):
            members = set(_differing(was.members, now.members))
            yield from members.difference(_CONSTRUCTORS)
            if was.bases != now.bases or any(was.members.get(one) != now.members.get(one) for one in _CONSTRUCTORS):
                yield name
        elif name not in after:
            # Nobody takes `os` from a module that happens to import it.
            if not name.startswith("*") and was != Trail(name):
                yield name
        elif was != now and isinstance(now, Function | Class | Trail) and not _only_widened(was, now):
            yield name


def _only_widened(was: Binding, now: Binding) -> bool:
    """Whether a function only got optional parameters at its end."""
    if not isinstance(was, Function) or not isinstance(now, Function) or was.receives != now.receives:
        return False
    before, after = list(was.signature.parameters.values()), list(now.signature.parameters.values())
    return after[: len(before)] == before and all(one.default is not one.empty for one in after[len(before) :])


def _all_names(program: Program, path: str) -> set[str]:
    return {name for file in program.starred(path) if file for name in program.module(file).names if name[:1] != "*"}


def _mentioning(snapshot: Snapshot, family: str, words: set[str], index: Index) -> set[str]:
    paths: set[str] = set()
    escaped = sorted(map(re.escape, words))
    for start in range(0, len(escaped), _WORDS_A_SEARCH):
        pattern = rf"(?:^|\W)(?:{'|'.join(escaped[start : start + _WORDS_A_SEARCH])})(?:\W|$)"
        paths |= _matching(snapshot, family, pattern, index)
    return paths


def _matching(snapshot: Snapshot, family: str, pattern: str, index: Index) -> set[str]:
    found = index.grep(snapshot, pattern, lambda path: family_of(path) == family, _MAX_LINES)
    return {match.path for match in found.matches}


def _reaching(
    program: Program, homes: set[str], family: str, words: set[str], index: Index
) -> tuple[set[str], set[str]]:
    """The files that mention a word and name one of `homes`, or a file that passes it on.

    Also the words, with the other names that they go by.
    """
    paths = _mentioning(program.snapshot, family, words, index)
    # A file that takes all of another's names passes a word on without mentioning it.
    paths |= _matching(program.snapshot, family, _STAR, index) if homes else set()
    found: set[str] = set()
    while homes:
        aliases = {alias for path in homes for alias in _aliases(program, path, words)} - words
        words = words | aliases
        paths |= _mentioning(program.snapshot, family, aliases, index)
        names = {stem_of(path) for path in homes}
        naming = re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b|from \.+ import|['\"][./]+(?:index\S*)?['\"]")
        reached = {path for path in paths - found if naming.search(program.snapshot.text_or_none(path) or "")}
        found |= reached
        homes = {path for path in reached if _passes_on(program, path, words)}
    return found, words


def _aliases(program: Program, path: str, words: set[str]) -> Iterator[str]:
    """The names that a file gives to a word's value, an instance of it or a subclass."""
    module = program.module(path)
    for name, bound in (*module.names.items(), *module.scope.items()):
        trails = bound.bases if isinstance(bound, Class) else [bound]
        if name != "default" and any(isinstance(one, Trail) and words.intersection(one.steps) for one in trails):
            yield name


def _passes_on(program: Program, path: str, words: set[str]) -> bool:
    module = program.module(path, with_uses=True)
    subclasses = any(isinstance(bound, Class) and bound.bases for bound in module.scope.values())
    return bool(module.stars or words & module.names.keys() or subclasses or any(_aliases(program, path, words)))
