"""Runs one tool on one version of the code, and reads its verdict."""

import os
import re
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from sidecar.report import Record
from sidecar.request import Diagnostic
from sidecar.review.running.session import Session, Version
from sidecar.runner import Copy, Result
from sidecar.runner.checkers.checker import CACHE, Check
from sidecar.workspace.text import clip, split_lines

_MAX_TAIL_LINES = 15
_MAX_LINE_CHARS = 300
_NEEDS_A_DOWNLOAD = re.compile(
    r"GOPROXY=off|offline mode|--offline was|Network is unreachable|failure in name resolution|ENOTFOUND|EAI_AGAIN"
    r"|no matching package named|failed to download"
    r"|Could not resolve host|toolchain \S+ is not installed|toolchain not available"
)
_COMMAND_NOT_FOUND = (126, 127)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_GRADLE_REASON = "* What went wrong:"
_TELLING_LINE = re.compile(r"(?i)error|cannot|can't|not found|no such|invalid|fail(?!ure:)")


class Verdict(Record):
    """What a tool has said, with the workspace's paths. If it `gave_up`, it has not looked at all of the code.

    `obstacle` is what kept it from its work, whatever the code is like. `failure` is the end of what it printed if it
    failed without naming a line.
    """

    diagnostics: tuple[Diagnostic, ...] = ()
    gave_up: bool = False
    obstacle: str = ""
    failure: str = ""


def command_of(check: Check, files: list[str], cache: Path | str = "CACHE") -> list[str] | str:
    if isinstance(check.command, str):
        return check.command
    # No file's name may pass for an option.
    names = [os.path.relpath(f"/{path}", f"/{check.folder}") for path in files]
    names = [f"./{name}" if name.startswith(("-", "@")) else name for name in names]
    return [*(word.replace(CACHE, str(cache)) for word in check.command), *names]


def ask(session: Session, copy: Copy, check: Check, version: Version, files: list[str]) -> Verdict:
    """`files` are the check's own, as this version names them."""
    command = command_of(check, files, copy.cache)
    if not isinstance(command, str) and not copy.find(command[0], check.folder):
        obstacle = f"{command[0]} is not installed"
        session.could_not_start(command_of(check, files), check.folder, obstacle)
        return Verdict(obstacle=obstacle)
    result = session.run(copy, command, check.folder, version, check.environment, label=check.name, masked=False)
    if result.stopped:
        return Verdict(obstacle=result.stopped)
    verdict = _read(check, result, copy)
    if verdict.obstacle or (verdict.failure and not isinstance(command, str)):
        session.gave_no_verdict(verdict.obstacle or telling_line(verdict.failure))
    if verdict.obstacle or not (other := check.retry(result)):
        return verdict
    if not verdict.diagnostics:
        session.ran.pop()
        return ask(session, copy, other, version, files)
    second = ask(session, copy, other, version, files)
    places = {(diagnostic.path, diagnostic.start_line) for diagnostic in second.diagnostics}
    first = [diagnostic for diagnostic in verdict.diagnostics if (diagnostic.path, diagnostic.start_line) not in places]
    return verdict.but(diagnostics=(*first, *second.diagnostics))


def telling_line(output: str) -> str:
    """The line that most likely says why a command failed."""
    lines = [line.strip() for line in split_lines(output) if line.strip()]
    if _GRADLE_REASON in lines[:-1]:
        return " ".join(takewhile(lambda line: line[0] != "*", lines[lines.index(_GRADLE_REASON) + 1 :][:2])).rstrip(
            "."
        )
    return next(filter(_TELLING_LINE.search, lines), lines[-1] if lines else "").rstrip(".")


def _read(check: Check, result: Result, copy: Copy) -> Verdict:
    """`result` is the true output, so all that is taken from it is masked here."""
    try:
        reading = check.read(result)
    except (ValueError, LookupError, TypeError, AttributeError):
        return Verdict(failure=_tail(result, copy))
    if reading.failure:
        return Verdict(failure=_tail(replace(result, stdout=reading.failure, stderr=""), copy))
    diagnostics = [_placed(diagnostic, check, copy) for diagnostic in reading.diagnostics]
    if isinstance(check.command, str):
        diagnostics = [diagnostic for diagnostic in diagnostics if copy.snapshot.exists(diagnostic.path)]
    has_failed_mutely = not result.passed and not diagnostics
    if has_failed_mutely and result.status in _COMMAND_NOT_FOUND:
        return Verdict(obstacle=f"a program is missing ({telling_line(_tail(result, copy))})")
    if (has_failed_mutely or reading.gave_up) and (line := _asking_for_the_network(result)):
        evidence = clip(copy.redact(line).strip(), _MAX_LINE_CHARS)
        return Verdict(obstacle=f"it needs the network, which the sandbox lacks ({evidence})")
    if has_failed_mutely:
        return Verdict(failure=_tail(result, copy))
    return Verdict(diagnostics=tuple(dict.fromkeys(diagnostics)), gave_up=reading.gave_up)


def _asking_for_the_network(result: Result) -> str | None:
    return next(filter(_NEEDS_A_DOWNLOAD.search, split_lines(result.output)), None)


def _placed(diagnostic: Diagnostic, check: Check, copy: Copy) -> Diagnostic:
    file = Path(os.path.normpath(copy.root / check.folder / diagnostic.path))
    path = file.relative_to(copy.root).as_posix() if file.is_relative_to(copy.root) else str(file)
    return diagnostic.but(
        path=path if copy.snapshot.exists(path) else copy.redact(path),
        message=copy.redact(diagnostic.message).replace(f"{copy.root}/", ""),
        code=copy.redact(diagnostic.code),
        source=check.name,
    )


def _tail(result: Result, copy: Copy) -> str:
    """Tools that write JSON put their complaints on standard error."""
    output = result.stderr if result.stdout.startswith(("{", "[{")) and result.stderr.strip() else result.output
    output = _COLOUR.sub("", copy.redact(output)).replace(f"{copy.root}/", "")
    lines = [clip(line.rstrip(), _MAX_LINE_CHARS) for line in split_lines(output) if line.strip()]
    lines = [line for line in lines if not line.startswith(("    at ", "\tat "))]
    return "\n".join(lines[-_MAX_TAIL_LINES:]) or f"exit status {result.status}"
