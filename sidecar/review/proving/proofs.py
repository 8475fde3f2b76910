"""Runs a verifier's reproduction on the change, on the base and with the fix, and judges whether it proves anything."""

import re
import time

from sidecar.errors import RunError
from sidecar.findings.reproductions import path_fault
from sidecar.index import module_of, role_of
from sidecar.report import Attempt, Finding, Proof, Reproduction
from sidecar.review.proving.fixes import with_fix
from sidecar.review.proving.sessions import masked_session
from sidecar.review.running.session import RunSession, Version
from sidecar.runner.output import NO_DOWNLOAD, NO_NETWORK, NO_SERVER, missing_package
from sidecar.runner.process import Result
from sidecar.workspace.secrets import mask
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import clip, split_lines

MAX_REPRODUCTION_CHARS = 500_000
MAX_COMMAND_CHARS = 4_000

_OUTPUT_LINES_AT_EACH_END = 25
_MAX_LINE_CHARS = 200
# A shell ends with these if it cannot run, or cannot find, a program.
_COULD_NOT_START = (126, 127)
_NO_PROGRAM = re.compile(r"^(?:ba)?sh: .*(?:command )?not found$", re.MULTILINE)
_SKIPPED = re.compile(
    r"[1-9]\d* skipped|OK \(skipped|no tests to run|no test files|Ran 0 tests|pass 0$| 0 passed", re.M
)
_PASSED = re.compile(r"[1-9]\d* passed|pass [1-9]|--- PASS|^ok\s+\S+\s+\S+$", re.MULTILINE)
_CONTROL = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


def prove(session: RunSession, finding: Finding, reproduction: Reproduction) -> Finding:
    """The finding with a `proof`, or else with a `doubt` that says why there is none. It blocks."""
    finding = finding.but(reproduction=None)
    trial = masked_session(session, session.scope)
    try:
        return finding.but(proof=_Experiment(trial, finding, reproduction).proof(), doubt="")
    except (_NoProof, RunError) as failure:
        return finding.but(doubt=f"{finding.doubt} {failure}".strip())
    finally:
        session.ran += trial.ran


class _NoProof(Exception):
    """A reproduction proves nothing. The message is a sentence for the user."""


class _Experiment:
    """Runs one reproduction on each version of the code."""

    def __init__(self, session: RunSession, finding: Finding, reproduction: Reproduction) -> None:
        self._session = session
        self._scope = session.scope
        self._finding = finding
        path = reproduction.path.strip().removeprefix(f"{self._scope.new.root}/").removeprefix("./")
        self._reproduction = Reproduction(
            path=path, content=mask(reproduction.content, path), command=mask(reproduction.command.strip())
        )
        self._attempts: dict[Version, Attempt] = {}

    def proof(self) -> Proof:
        """The proof, if the runs give one. Otherwise it raises `_NoProof` or `RunError`."""
        if fault := self._fault():
            raise _NoProof(f"Its reproduction was not run, as {fault}.")
        first = self._fail_on_the_change("Its reproduction passes on the change.")
        if self._scope.old:
            self._run(self._comparable_base(self._scope.old, first.output), "base")
        if self._finding.fix:
            self._run(with_fix(self._scope.new, self._finding), "fix")
        if not any(attempt.outcome == "passed" for attempt in self._attempts.values()):
            others = "neither on the base nor with a fix"
            raise _NoProof(f"Its reproduction fails on the change, but was seen to pass {others}.")
        # A reproduction that is flaky, or that fails only while a cache is cold, would pass now.
        self._fail_on_the_change("Its reproduction fails on the change only some of the time.")
        output = _excerpt(first.output.replace(f"{self._scope.new.root}/", ""))
        return Proof(reproduction=self._reproduction, output=output, versions=tuple(self._attempts.values()))

    def _fault(self) -> str | None:
        """Why the reproduction may not be run, as a clause."""
        path, content, command = self._reproduction.path, self._reproduction.content, self._reproduction.command
        if time.monotonic() > self._session.deadline:
            return "no time was left for it (limits.deadlineSeconds)"
        if not command or "\0" in command:
            return "it has no command that a shell can take"
        if len(content) > MAX_REPRODUCTION_CHARS or len(command) > MAX_COMMAND_CHARS:
            return "it is too long"
        if not path and not content:
            return None
        if fault := path_fault(path, self._scope.new):
            return fault
        is_taken = any(version and version.exists(path) for version in (self._scope.old, self._scope.new))
        if is_taken and (path == self._finding.path or role_of(path) != "test"):
            return f"it would replace {path}"
        return None

    def _fail_on_the_change(self, otherwise: str) -> Result:
        result = self._run(self._scope.new, "change")
        attempt = self._attempts["change"]
        if attempt.outcome == "passed":
            raise _NoProof(otherwise)
        if attempt.outcome != "failed":
            raise _NoProof(f"Its reproduction gave no verdict, as {attempt.detail}.")
        return result

    def _comparable_base(self, base: Snapshot, output: str) -> Snapshot:
        """The base, with the files that the change adds or deletes as it has them, if the reproduction names them.

        Otherwise it could pass there only because such a file is absent, or present.
        """
        new, words = self._scope.new, f"{self._reproduction.content}\n{self._reproduction.command}"
        added = [path for path, old_path in self._scope.moves.items() if old_path != path and new.exists(path)]
        deleted = [path for path in self._scope.moves.values() if path and not new.exists(path)]
        texts = {path: new.text_or_none(path) for path in added if _is_named(path, f"{words}\n{output}")}
        return base.with_texts(texts | {path: None for path in deleted if _is_named(path, words)})

    def _run(self, snapshot: Snapshot, version: Version) -> Result:
        session, reproduction = self._session, self._reproduction
        files = {reproduction.path: reproduction.content} if reproduction.path else {}
        label = f"the reproduction for {self._finding.path}:{self._finding.start_line}"
        with session.runner.open(snapshot.with_texts(files)) as copy:
            result = session.run(copy, reproduction.command, version=version, label=label)
        if reason := self._no_verdict(result):
            session.gave_no_verdict(reason)
        ran = session.ran[-1]
        self._attempts[version] = Attempt(version=version, outcome=ran.outcome, detail=ran.detail)
        return result

    def _no_verdict(self, result: Result) -> str | None:
        """Why a pass or a failure says nothing about the code, as a clause."""
        if result.passed:
            is_empty = _SKIPPED.search(result.output) and not _PASSED.search(result.output)
            return "it ran no test" if is_empty else None
        if result.status in _COULD_NOT_START or _NO_PROGRAM.search(result.output):
            return "a program that it needs is missing"
        if any(pattern.search(result.output) for pattern in (NO_NETWORK, NO_SERVER, NO_DOWNLOAD)):
            return "it needs the network or a server, which the sandbox lacks"
        package = missing_package(result.output)
        if package and not self._is_of_the_project(package) and not self._is_of_the_reproduction(package):
            return f"the package {clip(package, 60)} is not installed"
        return None

    def _is_of_the_reproduction(self, module: str) -> bool:
        """A test may make up a package, and show that the change keeps it from being found."""
        is_in_change = any(_has_word(change.new_text or "", module) for change in self._scope.changes)
        return _has_word(self._reproduction.content, module) and not is_in_change

    def _is_of_the_project(self, module: str) -> bool:
        versions = filter(None, (self._scope.old, self._scope.new))
        return any(module_of(path) == module for version in versions for path in version.paths)


def _is_named(path: str, text: str) -> bool:
    return _has_word(text, module_of(path) or path)


def _has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text))


def _excerpt(output: str) -> str:
    lines = [clip(_CONTROL.sub("", line).rstrip(), _MAX_LINE_CHARS) for line in split_lines(output.strip("\n"))]
    kept = _OUTPUT_LINES_AT_EACH_END
    if len(lines) > 2 * kept + 1:
        lines[kept:-kept] = [f"[{len(lines) - 2 * kept:,} lines cut]"]
    return "\n".join(lines)
