"""The commands that the settings name."""

import posixpath
from contextlib import suppress

from sidecar.errors import UsageError
from sidecar.request import Diagnostic
from sidecar.runner.checkers.checker import ToolCommand, ToolOutput
from sidecar.runner.process import Result
from sidecar.runner.results.documents import read_documents
from sidecar.runner.results.lines import USUAL_LINE, read_lines


def custom_check(command: str, name: str | None, folder: str) -> ToolCommand:
    first_word = next(iter(command.split()), "")
    return ToolCommand(name or posixpath.basename(first_word), folder, command, _read)


def _read(result: Result) -> ToolOutput:
    """Reads SARIF or rdjson whatever the exit status, and lines only on failure, since a log can look like them."""
    output = result.output
    with suppress(UsageError, ValueError):
        return ToolOutput(read_documents(output[output.index("{") : output.rindex("}") + 1], "") or _lines(result))
    return ToolOutput(_lines(result))


def _lines(result: Result) -> list[Diagnostic]:
    return [] if result.passed else read_lines(result.output, USUAL_LINE)
