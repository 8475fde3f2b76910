"""Chooses the test files that a change may break. Where it cannot tell, it chooses the whole suite."""

import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from sidecar.index import family_of, role_of
from sidecar.review.running.regressions.code import Code, Line, Symbol
from sidecar.review.running.regressions.edits import Edit
from sidecar.review.running.regressions.reach import Node, Trail, Walker, is_prose
from sidecar.runner import Kind, Project, find_projects
from sidecar.runner.dependents import affected
from sidecar.runner.suites import Suite
from sidecar.workspace.snapshot import Snapshot

_KINDS: dict[str, tuple[Kind, ...]] = {
    "python": ("python",),
    "script": ("node",),
    "go": ("go",),
    "rust": ("cargo",),
    **dict.fromkeys(("java", "kotlin", "scala"), ("maven", "gradle")),
}
_WORD = re.compile(r"\w+")
# More files than this would not fit on a command line everywhere.
_MAX_NAMED_FILES = 400


@dataclass
class Choice:
    """The files to run of each suite that has any.

    `distances` says, for each edit, how many steps lie between it and each file that it reaches. No test reaches the
    functions that are `untested`. Of those that are `untraced`, it is not known.
    """

    files: list[tuple[Suite, list[str]]] = field(default_factory=list)
    distances: dict[Edit, dict[str, int]] = field(default_factory=dict)
    untested: list[Symbol] = field(default_factory=list)
    untraced: list[Symbol] = field(default_factory=list)


def choose(
    code: Code, old: Snapshot | None, edits: Sequence[Edit], suites: list[Suite], again: Collection[str]
) -> Choice:
    """The files in `again` are chosen whatever the edits are."""
    walker = Walker(code, {path for suite in suites for path in suite.files if _holds_only_tests(suite, path)})
    choice, trails = Choice(), dict[Node, Trail]()
    lost = set[str]()
    for edit in edits:
        distances = choice.distances.setdefault(edit, {})
        if _cannot_be_traced(edit):
            lost.add(edit.path)
        for start in _starts(code, walker, old, edit):
            if start not in trails:
                trails[start] = _trail(code, walker, start, choice)
            lost |= trails[start].lost
            for path, steps in trails[start].files.items():
                distances[path] = min(steps, distances.get(path, steps))
    passed = {path for distances in choice.distances.values() for path in distances}.union(again)
    in_doubt = _projects_in_doubt(code.snapshot, [path for path in lost if not path.endswith("conftest.py")], suites)
    for suite in suites:
        files = [path for path in suite.files if path in passed or _is_under_fixtures(path, lost)]
        if suite.project in in_doubt or len(files) > _MAX_NAMED_FILES:
            files = list(suite.files)
        if files:
            choice.files.append((suite, files))
    return choice


def _holds_only_tests(suite: Suite, path: str) -> bool:
    """Cargo, and pytest where it runs doctests, take source files as well."""
    may_be_source = suite.framework.inline or (path.endswith(".py") and "test" not in posixpath.basename(path).lower())
    return role_of(path) == "test" or not may_be_source


def _cannot_be_traced(edit: Edit) -> bool:
    """Anything may read a manifest, a template or a fixture, and nothing tells who used a file that is gone."""
    if not family_of(edit.path):
        return not is_prose(edit.path)
    is_gone = edit.change.new_text is None or edit.change.old_path not in (None, edit.path)
    return is_gone and role_of(edit.path) not in ("doc", "example", "benchmark")


def _starts(code: Code, walker: Walker, old: Snapshot | None, edit: Edit) -> list[Node]:
    """The symbols that an edit changes, and the users of those that it takes away."""
    path = edit.path
    if edit.change.new_text is None:
        return []
    if not family_of(path):
        return [path] if is_prose(path) else []
    inside = {number: code.symbol_at(Line(path, number)) for number in edit.lines}
    starts: list[Node] = [symbol for symbol in inside.values() if symbol]
    outside = [number for number in edit.code_lines if not inside[number]]
    if not edit.code_lines and edit.removed:
        starts += _around_removal(code, edit)
    elif not edit.lines:
        starts += _whole_file(code, path)
    elif outside:
        starts += _users_of_imports(code, walker, edit, outside) or _whole_file(code, path)
    if old and edit.removes_code:
        starts += _users_of_removed(code, walker, old, edit)
    return list(dict.fromkeys(starts))


def _around_removal(code: Code, edit: Edit) -> list[Node]:
    """Indented lines belonged to what stands above them or, if they were decorators, to what stands below."""
    is_indented = all(not line[:1].strip() for line in edit.removed)
    is_decorator = edit.removed[-1].lstrip().startswith(("@", "#["))
    holder = code.symbol_at(Line(edit.path, edit.lines.start if is_decorator else edit.lines.start - 1))
    if holder and is_indented:
        return [holder]
    return _whole_file(code, edit.path) if edit.removes_code else []


def _whole_file(code: Code, path: str) -> list[Node]:
    return [path, *code.symbols(path)]


def _users_of_imports(code: Code, walker: Walker, edit: Edit, outside: list[int]) -> list[Node]:
    """An edit of imports alone bears on the code of its file that uses their names."""
    imports = code.import_lines(edit.path)
    if not imports.issuperset(outside):
        return []
    words = set(_WORD.findall("".join(edit.added + edit.removed)))
    lines = enumerate(code.lines(edit.path), 1)
    users = [number for number, text in lines if number not in imports and not words.isdisjoint(_WORD.findall(text))]
    return [walker.node_at(Line(edit.path, number)) for number in users]


def _users_of_removed(code: Code, walker: Walker, old: Snapshot, edit: Edit) -> list[Node]:
    gone = code.names_defined(old, edit.change.old_path or edit.path) - code.names_defined(code.snapshot, edit.path)
    names = {name.rpartition(".")[2] for name in gone}.intersection(_WORD.findall("".join(edit.removed)))
    if not names:
        return []
    lines = code.matching(rf"\b(?:{'|'.join(sorted(names))})\b", lambda path: family_of(path) == family_of(edit.path))
    # A framework may have called what is gone by its name, so the file's own tests run as well.
    return [edit.path, *map(walker.node_at, lines)]


def _trail(code: Code, walker: Walker, start: Node, choice: Choice) -> Trail:
    """Code that no test reaches is still loaded with its file, and the graph may be wrong, so its file is followed."""
    trail = walker.walk([start])
    if trail.tested or isinstance(start, str):
        return trail
    if start.is_function and not role_of(start.path):
        is_sure = not (trail.lost or trail.guessed or _has_example(code, start))
        (choice.untested if is_sure else choice.untraced).append(start)
    return walker.walk([start, start.path])


def _has_example(code: Code, symbol: Symbol) -> bool:
    """Whether a doctest or a test's own text spells the name, which the graph may not have seen."""
    name = re.escape(symbol.name)
    in_comment = code.matching(rf"^\s*(?:>>>|//[/!]).*\b{name}\(", lambda path: bool(family_of(path)))
    return bool(in_comment or code.matching(rf"\b{name}\b", lambda path: role_of(path) == "test"))


def _is_under_fixtures(path: str, lost: set[str]) -> bool:
    """Pytest gives the fixtures of a conftest.py to all the tests in its folder."""
    return any(path.startswith(other.removesuffix("conftest.py")) for other in lost if other.endswith("conftest.py"))


def _projects_in_doubt(snapshot: Snapshot, lost: Sequence[str], suites: list[Suite]) -> set[Project]:
    """The projects around the files in which a walk was lost, and those of a monorepo that depend on them."""
    in_doubt = {suite.project for path in lost for suite in _suites_around(path, suites)}
    projects = find_projects(snapshot)
    for kind in {suite.project.kind for suite in suites}:
        paths = [path for path in lost if kind in _KINDS.get(family_of(path), (kind,))]
        in_doubt.update(affected(snapshot, [project for project in projects if project.kind == kind], paths))
    return in_doubt


def _suites_around(path: str, suites: list[Suite]) -> list[Suite]:
    """The suites of a file's language in whose project it lies, or which lie below it. With none, all of them."""
    kinds = _KINDS.get(family_of(path))
    fitting = [suite for suite in suites if not kinds or suite.project.kind in kinds]
    folder = posixpath.dirname(path)
    below = [suite for suite in fitting if not folder or suite.project.folder.startswith(f"{folder}/")]
    return [*(suite for suite in fitting if suite.project.holds(path)), *below] or fitting
