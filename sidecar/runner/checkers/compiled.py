"""go vet, cargo check, and javac through Maven or Gradle."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace

from sidecar.runner.checkers.checker import Checker, Target, ToolCommand, ToolOutput
from sidecar.runner.process import Result
from sidecar.runner.results.lines import diagnostic_at, read_lines
from sidecar.workspace.text import split_lines

_GO_LINE = re.compile(r"(?:vet: )?(?P<path>\S+\.go):(?P<line>\d+):(?:(?P<column>\d+):)? (?P<message>.+)")
_GO_DETAIL = re.compile(r"\t+(\S.*)")
# The compiler's other warnings are about tidiness.
_RUST_WARNINGS = ("unused_must_use", "unconditional_recursion", "unreachable_patterns", "unreachable_code")
_MAVEN_LINE = re.compile(
    r"\[ERROR\] (?P<path>\S.*?\.(?:java|kt)): ?[\[(](?P<line>\d+)(?:, ?(?P<column>\d+))?[\])] "
    r"(?:error: )?(?P<message>.+)"
)
_GRADLE_LINE = re.compile(
    r"(?:e: (?:file://)?)?(?P<path>\S.*?\.(?:java|kt)):(?P<line>\d+):(?:(?P<column>\d+)| error:) (?P<message>.+)"
)
_JAVAC_DETAIL = re.compile(r"\s+((?:symbol|location|required|found|reason) *:.*)")
_TAKE_ALL_FOR_STALE = f"-DlastModGranularityMs=-{2**31 - 1}"
_JVM_INPUTS = r"\.(?:java|kt|groovy|scala|proto)$|(?:^|/)"


def _go(target: Target) -> Iterator[ToolCommand]:
    if not target.named(r".*\.go"):
        return
    # Vet stops at the first error of a package that does not compile, where the compiler gives them all.
    build = target.check("go vet", ["go", "build", "-gcflags=-e", "-o", os.devnull, "./..."], _read_go_build)
    vet = target.check("go vet", ["go", "vet", "./..."], _read_go_vet)
    yield replace(vet, retry=lambda result: build if _does_not_compile(result) else None)


def _does_not_compile(vetted: Result) -> bool:
    return bool(re.search(r"^vet: ", vetted.stderr, re.MULTILINE))


def _read_go_vet(result: Result) -> ToolOutput:
    cannot_load = re.search(r"no required module|is not in std|import cycle|GOPROXY=off|go\.sum entry", result.stderr)
    return ToolOutput(read_lines(result.stderr, _GO_LINE, _GO_DETAIL), bool(cannot_load) or _does_not_compile(result))


def _read_go_build(result: Result) -> ToolOutput:
    """Reads the compiler's errors. It runs only where vet has given up."""
    return ToolOutput(read_lines(result.stderr, _GO_LINE, _GO_DETAIL), gave_up=True)


def _is_cargo_root(target: Target) -> bool:
    """Whether Cargo is started here. A member of a workspace is checked with the whole workspace."""
    if re.search(r"^\[workspace[].]", target.text("Cargo.toml"), re.MULTILINE) or target.has("Cargo.lock"):
        return True
    others = (project for project in target.projects if project.kind == "cargo" and project != target.project)
    around = (replace(target, project=project) for project in others if project.holds(target.project.folder))
    return not any("[workspace" in outer.text("Cargo.toml") for outer in around)


def _cargo(target: Target) -> Iterator[ToolCommand]:
    command = ["cargo", "check", "--workspace", "--all-targets", "--keep-going", "--message-format=json"]
    yield target.check("cargo check", command, _read_cargo)


def _read_cargo(result: Result) -> ToolOutput:
    diagnostics = []
    for line in split_lines(result.stdout):
        if not line.startswith('{"reason":"compiler-message"'):
            continue
        said = json.loads(line)["message"]
        code = (said.get("code") or {}).get("code")
        span = next((span for span in said["spans"] if span["is_primary"]), None)
        if not span or not (said["level"] == "error" or code in _RUST_WARNINGS):
            continue
        message = ": ".join(filter(None, [said["message"], span["label"]]))
        # The fault lies where a library's macro is used.
        while span["expansion"] and span["file_name"].startswith(("/", "<")):
            span = span["expansion"]["span"]
        place = span["file_name"], span["line_start"], span["column_start"]
        diagnostics.append(diagnostic_at(*place, message, code, "error" if said["level"] == "error" else "warning"))
    return ToolOutput(diagnostics, gave_up=not result.passed)


def _is_maven_root(target: Target) -> bool:
    """Whether Maven is started here. A module is built with the project that lists it."""
    others = (project for project in target.projects if project.kind == "maven" and project != target.project)
    for outer in (project for project in others if project.holds(target.project.folder)):
        module = re.escape(outer.relative(target.project.folder))
        if re.search(rf"<module>\s*(?:\./)?{module}[/<\s]", replace(target, project=outer).text("pom.xml")):
            return False
    return True


def _maven(target: Target) -> Iterator[ToolCommand]:
    command = ["mvn", "--offline", "--batch-mode", "--quiet", "--fail-at-end", "test-compile"]
    # With that setting Maven would compile only the files that have changed, and miss the uses that they break.
    if any("useIncrementalCompilation" in target.text(pom) for pom in target.named(r"(?:.*/)?pom\.xml")):
        command.append(_TAKE_ALL_FOR_STALE)
    yield target.check("maven", command, _read_maven)


def _read_maven(result: Result) -> ToolOutput:
    """Reads each error once, though Maven repeats them in its last message."""
    first, _, last = result.stdout.partition("[ERROR] Failed to execute goal")
    diagnostics = read_lines(first, _MAVEN_LINE, _JAVAC_DETAIL) or read_lines(last, _MAVEN_LINE)
    return ToolOutput(diagnostics, gave_up=not result.passed)


def _is_gradle_root(target: Target) -> bool:
    others = (project for project in target.projects if project.kind == "gradle" and project != target.project)
    is_inside_another = any(project.holds(target.project.folder) for project in others)
    return target.has("settings.gradle", "settings.gradle.kts") or not is_inside_another


def _gradle(target: Target) -> Iterator[ToolCommand]:
    command = ["gradle", "--offline", "--no-daemon", "--quiet", "--continue", "testClasses"]
    yield target.check("gradle", command, _read_gradle)


def _read_gradle(result: Result) -> ToolOutput:
    """Reads each error once, though Gradle repeats them in its last message."""
    first = result.stderr.partition("FAILURE: Build")[0]
    return ToolOutput(read_lines(first, _GRADLE_LINE, _JAVAC_DETAIL), gave_up=not result.passed)


CHECKERS = [
    Checker("go", re.compile(r"\.go$|(?:^|/)go\.(?:mod|sum|work)$"), lambda _: True, _go),
    Checker("cargo", re.compile(r"\.rs$|(?:^|/)Cargo\.(?:toml|lock)$"), _is_cargo_root, _cargo),
    Checker("maven", re.compile(_JVM_INPUTS + r"pom\.xml$"), _is_maven_root, _maven),
    Checker("gradle", re.compile(_JVM_INPUTS + r".*\.(?:gradle(?:\.kts)?|versions\.toml)$"), _is_gradle_root, _gradle),
]
