"""The files that a change may have broken. Only their uses are read, so that most saves cost one parse."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from sidecar.index import Index
from sidecar.review.checks.locate import is_entry, stem_of
from sidecar.review.checks.modules import FIXTURE, Binding, Class, Function, Trail
from sidecar.review.checks.program import Program, family_of
from sidecar.workspace.snapshot import Snapshot

_MAX_LINES = 200_000
_WORDS_A_SEARCH = 200
_CONSTRUCTORS = ("__init__", "__new__")


def suspects(old: Program, new: Program, changed: Mapping[str, str | None], index: Index) -> set[str]:
    """Those that moved or lost a name of their own, and those that mention both a touched name and its module."""
    words: dict[str, set[str]] = defaultdict(set)
    homes: dict[str, set[str]] = defaultdict(set)
    for path in {*changed, *filter(None, changed.values())}:
        if (family := family_of(path)) and old.snapshot.exists(path) and (touched := set(_touched(old, new, path))):
            words[family] |= touched
            homes[family].add(path)
    found = {path for path, was in changed.items() if was and family_of(path) and _unsettled(old, new, was, path)}
    for family in words:
        fixtures = {word for word in words[family] if word.startswith(FIXTURE)}
        found |= _mentioning(new.snapshot, family, sorted(name.removeprefix(FIXTURE) for name in fixtures), index)
        found |= _reaching(new, homes[family], family, words[family] - fixtures, index)
    return found


def _unsettled(old: Program, new: Program, old_path: str, path: str) -> bool:
    if old_path != path or not new.snapshot.exists(path):
        return True
    before, after = old.module(path), new.module(path)
    return bool(before.scope.keys() - after.scope.keys()) or any(_differing(before.scope, after.scope))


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
        elif was != now and isinstance(now, Function | Class | Trail):
            yield name


def _all_names(program: Program, path: str) -> set[str]:
    return {name for file in program.starred(path) if file for name in program.module(file).names if name[:1] != "*"}


def _mentioning(snapshot: Snapshot, family: str, words: list[str], index: Index) -> set[str]:
    paths: set[str] = set()
    for start in range(0, len(words), _WORDS_A_SEARCH):
        pattern = rf"(?:^|\W)(?:{'|'.join(map(re.escape, words[start : start + _WORDS_A_SEARCH]))})(?:\W|$)"
        found = index.grep(snapshot, pattern, lambda path: family_of(path) == family, _MAX_LINES, None)
        paths.update(match.path for match in found.matches)
    return paths


def _reaching(program: Program, homes: set[str], family: str, words: set[str], index: Index) -> set[str]:
    """The files that mention a word and name one of `homes`, a package around one, or a file that passes it on."""
    paths = _mentioning(program.snapshot, family, sorted(words), index)
    found: set[str] = set()
    while homes:
        names = {stem_of(path) for path in homes} | {name for path in homes for name in _packages(program, path)}
        naming = re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b|from \.+ import|['\"][./]+(?:index\S*)?['\"]")
        reached = {path for path in paths - found if naming.search(program.snapshot.text_or_none(path) or "")}
        found |= reached
        homes = {path for path in reached if _passes_on(program, path, words)}
        if aliases := {alias for path in reached for alias in _aliases(program, path, words)} - words:
            homes |= {path for path in reached if aliases & program.module(path).names.keys()}
            words = words | aliases
            paths |= _mentioning(program.snapshot, family, sorted(aliases), index)
    return found


def _packages(program: Program, path: str) -> Iterator[str]:
    """The names of the folders around a file whose entry points have its names through stars."""
    folder = path
    while folder := posixpath.dirname(folder):
        for name in ("__init__.py", "index.ts", "index.js"):
            if program.snapshot.exists(entry := f"{folder}/{name}") and path in program.starred(entry):
                yield stem_of(entry)


def _aliases(program: Program, path: str, words: set[str]) -> Iterator[str]:
    for name, bound in program.module(path, with_uses=True).names.items():
        if isinstance(bound, Trail) and bound.module and words.intersection(bound.steps) and name != "default":
            yield name


def _passes_on(program: Program, path: str, words: set[str]) -> bool:
    module = program.module(path, with_uses=True)
    subclasses = any(isinstance(bound, Class) and bound.bases for bound in module.scope.values())
    return bool(module.stars or words & module.names.keys() or subclasses)
