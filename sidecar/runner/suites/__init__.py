"""Finds a workspace's test suites, and reads what a run of one says. A runner is one `SuiteFramework` in this table."""

import os
import re
from dataclasses import replace

from sidecar.runner.copies import Copy
from sidecar.runner.output import without_colour
from sidecar.runner.process import Result
from sidecar.runner.projects import Project, find_projects, owner
from sidecar.runner.suites.cargo import CARGO
from sidecar.runner.suites.go import GO
from sidecar.runner.suites.java import GRADLE, MAVEN
from sidecar.runner.suites.node import JEST, NODE, VITEST
from sidecar.runner.suites.python import DJANGO, PYTEST, UNITTEST
from sidecar.runner.suites.suite import Case, Outcome, Suite
from sidecar.workspace.snapshot import Snapshot

__all__ = ["FRAMEWORKS", "Case", "Outcome", "Suite", "find_suites", "read_cases"]

# A file belongs to the first of these that claims it.
FRAMEWORKS = (PYTEST, DJANGO, UNITTEST, VITEST, JEST, NODE, GO, CARGO, MAVEN, GRADLE)

_NOT_OWN = re.compile(r"(?:^|/)(?:node_modules|site-packages|vendor|third_party|testdata|__fixtures__)/")
_KEPT_CHARS = 20_000
_NO_TESTS_STATUS = 5  # Pytest and unittest exit with this when they collect nothing.
# A test that is reported twice counts with the graver outcome, which comes later here.
_GRAVITY = ("skipped", "passed", "failed", "unloadable")


def find_suites(snapshot: Snapshot) -> list[Suite]:
    """The workspace's suites. A package with no runner of its own leaves its tests to the project around it."""
    projects = find_projects(snapshot)
    unclaimed = [path for path in snapshot.paths if not _NOT_OWN.search(path)]
    suites = []
    for project in sorted(projects, key=lambda project: (project.folder == ".", -len(project.folder))):
        for framework in FRAMEWORKS:
            if framework.kind != project.kind or (framework.spans_projects and _is_module(snapshot, project, projects)):
                continue
            paths = [path for path in unclaimed if project.holds(path)]
            if files := framework.test_files(snapshot, project, paths):
                suites.append(Suite(framework, project, tuple(files), snapshot))
                unclaimed = sorted(set(unclaimed).difference(files))
                # What pytest's settings leave out is no test, although unittest could run it.
                if framework.kind == "python":
                    break
    return sorted(suites, key=lambda suite: suite.project)


def read_cases(suite: Suite, result: Result, copy: Copy) -> list[Case]:
    """Each test once, with its output masked. A run that fails with no test to blame is an unloadable case."""
    cases: dict[tuple[str | None, str], Case] = {}
    for case in sorted(suite.framework.read(suite, result, copy), key=lambda case: _GRAVITY.index(case.outcome)):
        cases[case.path, case.name] = case
    collected_nothing = suite.framework.kind == "python" and result.status == _NO_TESTS_STATUS
    # A plugin, such as coverage's with its threshold, may fail a run in which every test passed.
    plugin_objects = suite.framework is PYTEST and result.status == 1 and bool(cases)
    is_explained = collected_nothing or plugin_objects or any(case.failed for case in cases.values())
    if result.status and not is_explained:
        cases[None, ""] = Case(None, "", "unloadable", result.output)
    # A test's name may hold a parameter's value. Masking keeps lines, and is quicker on one text than on many.
    names = copy.redact("\n".join(" ".join(case.name.split()) for case in cases.values())).split("\n")
    return [
        replace(case, name=name, output=_cleaned(case.output, copy))
        for case, name in zip(cases.values(), names, strict=False)
    ]


def _is_module(snapshot: Snapshot, project: Project, projects: list[Project]) -> bool:
    """Whether a project is part of a larger build, whose manifest then names its folder, or one above it."""
    outer = owner([other for other in projects if other != project], project.folder, project.kind)
    if not outer:
        return False
    manifests = ("Cargo.toml", "pom.xml", "settings.gradle", "settings.gradle.kts")
    text = "\n".join(snapshot.text_or_none(outer.path(name)) or "" for name in manifests)
    text = re.sub(r"^exclude\s*=\s*\[.*?\]", "", text, flags=re.MULTILINE | re.DOTALL)
    first_step = outer.relative(project.folder).partition("/")[0]
    return bool(re.search(rf"""["':>/](?:{re.escape(first_step)}|\*)["':</]""", text))


def _cleaned(output: str, copy: Copy) -> str:
    """A test's output, masked, with the workspace's own paths, and cut to size.

    Masking comes after a report is decoded, since its escapes could hide a secret, and before the output is cut.
    """
    if output:
        output = copy.redact(without_colour(output))
        output = output.replace(f"{copy.root.as_uri()}/", "").replace(f"{copy.root}{os.sep}", "").strip("\n")
    if len(output) > _KEPT_CHARS:
        return f"{output[: _KEPT_CHARS // 2]}\n…\n{output[-_KEPT_CHARS // 2 :]}"
    return output
