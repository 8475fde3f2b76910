"""`cargo test`. Building takes most of its time, and macros hide much from the graph, so whole crates are run."""

import posixpath
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress

from sidecar.runner.copies import Copy
from sidecar.runner.process import Result
from sidecar.runner.projects import Project
from sidecar.runner.suites.suite import Case, Outcome, Suite, SuiteCommand, SuiteFramework
from sidecar.workspace.snapshot import Snapshot

_HAS_TESTS = re.compile(r"#\[(?:\w+::)*(?:test|rstest|test_case)\b|#\[cfg\(test\)\]|//[/!] ```")
_BINARY = re.compile(
    r"^\s+(?:Running (?:unittests )?\S+ \(.*[/\\](\w+)-\w+(?:\.exe)?\)|Doc-tests (\S+))$", re.MULTILINE
)
_START = re.compile(r"^running \d+ tests?$", re.MULTILINE)
_VERDICT = re.compile(r"^test (.+?) \.\.\. (ok|FAILED|ignored)", re.MULTILINE)
_OUTPUT = re.compile(r"^---- (.+?) stdout ----\n(.*?)(?=^---- .+? stdout ----$|^failures:$)", re.MULTILINE | re.DOTALL)
_SUFFIX = re.compile(r" - (?:should panic|compile(?: fail)?)$")
_LINE_NUMBER = re.compile(r" ?\(line \d+\)")
_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def _test_files(snapshot: Snapshot, project: Project, paths: Sequence[str]) -> list[str]:
    sources = [path for path in paths if path.endswith(".rs")]
    return sources if any(_HAS_TESTS.search(snapshot.text_or_none(path) or "") for path in sources) else []


def _command(suite: Suite, files: Sequence[str], copy: Copy) -> SuiteCommand:
    crates = [] if suite.is_whole(files) else sorted({_crate(suite.snapshot, path) for path in files})
    chosen = [f"--package={crate}" for crate in crates] if crates and all(crates) else ["--workspace"]
    return SuiteCommand(["cargo", "test", "--offline", "--no-fail-fast", *chosen], {"RUST_BACKTRACE": "1"})


def _crate(snapshot: Snapshot, path: str) -> str:
    """The name of the package that holds a file, or an empty one if none does."""
    while path:
        path = posixpath.dirname(path)
        with suppress(ValueError, LookupError, TypeError):
            manifest = tomllib.loads(snapshot.text_or_none(posixpath.join(path, "Cargo.toml")) or "")
            return str(manifest["package"]["name"])
    return ""


def _read(suite: Suite, result: Result, copy: Copy) -> Iterator[Case]:
    """Pairs the test programs, which Cargo names on one stream, with their reports on the other."""
    reports = _START.split(result.stdout)[1:]
    programs = [binary or f"{crate} docs" for binary, crate in _BINARY.findall(result.stderr)]
    if len(programs) != len(reports):
        programs = [""] * len(reports)
    for program, report in zip(programs, reports, strict=True):
        outputs = dict(_OUTPUT.findall(report))
        for name, verdict in _VERDICT.findall(report):
            name = _SUFFIX.sub("", name)
            # An example in a comment is named after its line, which any edit above it moves.
            steady = _LINE_NUMBER.sub("", name)
            yield Case(None, f"{steady} ({program})" if program else steady, _OUTCOMES[verdict], outputs.get(name, ""))
        if "\ntest result: " not in report:
            yield Case(None, "", "unloadable", result.stderr)


CARGO = SuiteFramework(
    "cargo test", "cargo test", "cargo", _test_files, _command, _read, inline=True, spans_projects=True
)
