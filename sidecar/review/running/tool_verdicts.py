"""Runs one tool on one version of the code, and reads its verdict."""

import os
from dataclasses import replace
from pathlib import Path

from sidecar.report import Record
from sidecar.request import Diagnostic
from sidecar.review.running.session import RunSession, Version
from sidecar.runner.checkers.checker import CACHE, ToolCommand
from sidecar.runner.copies import Copy
from sidecar.runner.output import asking_for_download, why_tool_failed, without_colour
from sidecar.runner.process import Result
from sidecar.workspace.text import clip, split_lines

_MAX_TAIL_LINES = 15
_MAX_LINE_CHARS = 300
_COMMAND_NOT_FOUND = (126, 127)  # A shell exits with these when it cannot start a program.


class ToolVerdict(Record):
    """What a tool has said, with the workspace's paths. If it `gave_up`, it has not looked at all of the code.

    `obstacle` is what kept it from its work, whatever the code is like. `failure` is the end of what it printed if it
    failed without naming a line.
    """

    diagnostics: tuple[Diagnostic, ...] = ()
    gave_up: bool = False
    obstacle: str = ""
    failure: str = ""


def command_of(check: ToolCommand, files: list[str], cache: Path | str = "CACHE") -> list[str] | str:
    if isinstance(check.command, str):
        return check.command
    # No file's name may pass for an option.
    names = [os.path.relpath(f"/{path}", f"/{check.folder}") for path in files]
    names = [f"./{name}" if name.startswith(("-", "@")) else name for name in names]
    return [*(word.replace(CACHE, str(cache)) for word in check.command), *names]


def ask(session: RunSession, copy: Copy, check: ToolCommand, version: Version, files: list[str]) -> ToolVerdict:
    """Runs a tool, and its second command if it calls for one. `files` are its own, as this version names them."""
    command = command_of(check, files, copy.cache)
    if not isinstance(command, str) and not copy.find(command[0], check.folder):
        obstacle = f"{command[0]} is not installed"
        session.could_not_start(command_of(check, files), check.folder, obstacle)
        return ToolVerdict(obstacle=obstacle)
    result = session.run(copy, command, check.folder, version, check.environment, label=check.name, masked=False)
    if result.stopped:
        return ToolVerdict(obstacle=result.stopped)
    verdict = _read(check, result, copy)
    if verdict.obstacle or (verdict.failure and not isinstance(command, str)):
        session.gave_no_verdict(verdict.obstacle or why_tool_failed(verdict.failure))
    if verdict.obstacle or not (other := check.retry(result)):
        return verdict
    if not verdict.diagnostics:
        session.ran.pop()
        return ask(session, copy, other, version, files)
    second = ask(session, copy, other, version, files)
    places = {(diagnostic.path, diagnostic.start_line) for diagnostic in second.diagnostics}
    first = [diagnostic for diagnostic in verdict.diagnostics if (diagnostic.path, diagnostic.start_line) not in places]
    return verdict.but(diagnostics=(*first, *second.diagnostics))


def _read(check: ToolCommand, result: Result, copy: Copy) -> ToolVerdict:
    """Reads a tool's true output, so all that is taken from it is masked here."""
    try:
        reading = check.read(result)
    except (ValueError, LookupError, TypeError, AttributeError):
        return ToolVerdict(failure=_tail(result, copy))
    if reading.failure:
        return ToolVerdict(failure=_tail(replace(result, stdout=reading.failure, stderr=""), copy))
    diagnostics = [_placed(diagnostic, check, copy) for diagnostic in reading.diagnostics]
    if isinstance(check.command, str):
        diagnostics = [diagnostic for diagnostic in diagnostics if copy.snapshot.exists(diagnostic.path)]
    has_failed_mutely = not result.passed and not diagnostics
    if has_failed_mutely and result.status in _COMMAND_NOT_FOUND:
        return ToolVerdict(obstacle=f"a program is missing ({why_tool_failed(_tail(result, copy))})")
    if (has_failed_mutely or reading.gave_up) and (line := asking_for_download(result.output)):
        evidence = clip(copy.redact(line).strip(), _MAX_LINE_CHARS)
        return ToolVerdict(obstacle=f"it needs the network, which the sandbox lacks ({evidence})")
    if has_failed_mutely:
        return ToolVerdict(failure=_tail(result, copy))
    return ToolVerdict(diagnostics=tuple(dict.fromkeys(diagnostics)), gave_up=reading.gave_up)


def _placed(diagnostic: Diagnostic, check: ToolCommand, copy: Copy) -> Diagnostic:
    file = Path(os.path.normpath(copy.root / check.folder / diagnostic.path))
    path = file.relative_to(copy.root).as_posix() if file.is_relative_to(copy.root) else str(file)
    return diagnostic.but(
        path=path if copy.snapshot.exists(path) else copy.redact(path),
        message=copy.redact(diagnostic.message).replace(f"{copy.root}{os.sep}", ""),
        code=copy.redact(diagnostic.code),
        source=check.name,
    )


def _tail(result: Result, copy: Copy) -> str:
    """The last lines of a failed command. Tools that write JSON put their complaints on standard error."""
    output = result.stderr if result.stdout.startswith(("{", "[{")) and result.stderr.strip() else result.output
    output = without_colour(copy.redact(output)).replace(f"{copy.root}{os.sep}", "")
    lines = [clip(line.rstrip(), _MAX_LINE_CHARS) for line in split_lines(output) if line.strip()]
    lines = [line for line in lines if not line.startswith(("    at ", "\tat "))]
    return "\n".join(lines[-_MAX_TAIL_LINES:]) or f"exit status {result.status}"
