"""JUnit, through Maven or Gradle."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files as package_files

from sidecar.runner.copies import Copy
from sidecar.runner.process import Result
from sidecar.runner.projects import Project
from sidecar.runner.suites.junit import read_junit
from sidecar.runner.suites.suite import Case, Suite, SuiteCommand, SuiteFramework
from sidecar.workspace.snapshot import Snapshot

_TEST_SOURCE = re.compile(r"(?:^|/)tests?/.*\.(?:java|kt|groovy|scala)$")
_DECLARES_TEST = re.compile(r"@(?:[\w.]+\.)?(?:\w*Test|TestFactory)\b|\bextends \w*(?:Test|TestCase|Specification)\b")
# Surefire runs only these unless it is given names. The others, such as `OrderIT`, belong to a later phase.
_SUREFIRE_NAME = re.compile(r"Test\w*|\w*(?:Tests?|TestCase)")
_SUREFIRE_REPORTS = "**/surefire-reports/TEST-*.xml"


def _gradle_files(snapshot: Snapshot, project: Project, paths: Sequence[str]) -> list[str]:
    sources = filter(_TEST_SOURCE.search, paths)
    return [path for path in sources if _DECLARES_TEST.search(snapshot.text_or_none(path) or "")]


def _maven_files(snapshot: Snapshot, project: Project, paths: Sequence[str]) -> list[str]:
    return [path for path in paths if _TEST_SOURCE.search(path) and _SUREFIRE_NAME.fullmatch(_class_name(path))]


def _maven_command(suite: Suite, files: Sequence[str], copy: Copy) -> SuiteCommand:
    # The folder `target` outlasts a run, so that the next one compiles less.
    copy.discard(_SUREFIRE_REPORTS, suite.project.folder)
    words = ["mvn", "--offline", "--batch-mode", "--quiet", "test", "-Dmaven.test.failure.ignore"]
    if suite.is_whole(files):
        return SuiteCommand(words)
    classes = ",".join(f"{name},{name}$*" for name in sorted(set(map(_class_name, files))))
    # In a build with several modules, most have none of the classes.
    return SuiteCommand(
        [*words, f"-Dtest={classes}", "-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]
    )


def _read_maven(suite: Suite, result: Result, copy: Copy) -> Iterator[Case]:
    return read_junit(suite, copy.collect(_SUREFIRE_REPORTS, suite.project.folder, masked=False))


def _gradle_command(suite: Suite, files: Sequence[str], copy: Copy) -> SuiteCommand:
    script = copy.provide("tests.gradle", (package_files(__package__) / "tests.gradle").read_text("utf-8"))
    words = ["gradle", "--offline", "--no-daemon", "--quiet", "--continue", f"--init-script={script}", "test"]
    classes = [] if suite.is_whole(files) else sorted(set(map(_class_name, files)))
    return SuiteCommand(
        [*words, *(f"--tests={name}" for name in classes)], {"SIDECAR_REPORTS": str(copy.scratch / "gradle")}
    )


def _read_gradle(suite: Suite, result: Result, copy: Copy) -> Iterator[Case]:
    return read_junit(suite, copy.collect("gradle/**/TEST-*.xml", masked=False))


def _class_name(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


MAVEN = SuiteFramework("mvn test", "mvn test", "maven", _maven_files, _maven_command, _read_maven, spans_projects=True)
GRADLE = SuiteFramework(
    "gradle test", "gradle test", "gradle", _gradle_files, _gradle_command, _read_gradle, spans_projects=True
)
