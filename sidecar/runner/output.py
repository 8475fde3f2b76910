"""Reads what any tool or test runner has printed: why it failed, and whether the sandbox is the reason."""

import re
from itertools import takewhile

from sidecar.workspace.text import split_lines

NO_NETWORK = re.compile(
    r"Network is unreachable|network is unreachable|failure in name resolution|Name or service not known|ENOTFOUND"
    r"|EAI_AGAIN|ENETUNREACH|UnknownHostException|could not translate host name|[Ff]ailed to (?:resolve|lookup address)"
    r"|dial (?:tcp|udp):? lookup|Could not resolve host"
)
NO_SERVER = re.compile(
    r"[Cc]onnection refused|ECONNREFUSED|connect to (?:local )?(?:\w+ )?server|connection to server .* failed"
    r"|ServerSelectionTimeoutError|Could not find a valid Docker|Error while fetching server API version"
)
NO_DOWNLOAD = re.compile(
    r"GOPROXY=off|in offline mode|you're using offline mode|--offline was specified|available for offline mode"
)
NO_VARIABLE = re.compile(
    r"KeyError: '[A-Z][A-Z\d_]+'|(?i:env(?:ironment)?[ _-]?var\w*\b.{0,80}\b(?:not (?:set|defined|found|present)"
    r"|missing|required|must be)|\b(?:missing|set the)\b.{0,80}\benv(?:ironment)?[ _-]?var)|\bNotPresent\b"
)
# A panic ends all the tests of a Go package.
ENDS_THE_RUN = re.compile(r"^panic: ", re.MULTILINE)

_NO_PACKAGE = re.compile(
    r"No module named '(\w+)'|Cannot find (?:module|package) '(?![.~#/]|@/)([^']+)'"
    r"|Failed to resolve import \"(?![.~#/]|@/)([^\"]+)\""
)
_NO_RUNNER = re.compile(r"^\S*python[\d.]*: No module named (\w+)$|Couldn't import (Django)", re.MULTILINE)
_NEEDS_A_DOWNLOAD = re.compile(
    r"GOPROXY=off|offline mode|--offline was|Network is unreachable|failure in name resolution|ENOTFOUND|EAI_AGAIN"
    r"|no matching package named|failed to download"
    r"|Could not resolve host|toolchain \S+ is not installed|toolchain not available"
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_NOISE = re.compile(
    r"\s*(?:at .*(?:node_modules|node:|<anonymous>\)|/rustc/)|at (?:org\.junit|org\.gradle|org\.opentest4j|java\.base)"
    r"|\d+: (?:core|std|test|__rustc)::|[~^ ]+$|note: Some details are omitted|stack backtrace:)"
)
_GRADLE_REASON = "* What went wrong:"
_TOOL_FAILURE = re.compile(r"(?i)error|cannot|can't|not found|no such|invalid|fail(?!ure:)")
_TEST_FAILURE = re.compile(r"(?i)error|exception|refused|unreachable|not found|cannot|failed to")


def missing_package(output: str) -> str | None:
    """The package that some code could not import, if the output names one."""
    if not (module := _first_group(_NO_PACKAGE, output)):
        return None
    steps = module.split("/")
    return "/".join(steps[:2]) if module.startswith("@") else steps[0]


def missing_runner(output: str) -> str | None:
    """The test runner that an interpreter was asked to start and does not have."""
    return _first_group(_NO_RUNNER, output)


def asking_for_download(output: str) -> str | None:
    """The first line in which a tool says that it needs the network."""
    return next(filter(_NEEDS_A_DOWNLOAD.search, split_lines(output)), None)


def without_colour(output: str) -> str:
    return _COLOUR.sub("", output)


def is_noise(line: str) -> bool:
    """Whether a line of a failure is a frame of a runner or a library, or only underlines a frame's code."""
    return bool(_NOISE.match(line))


def why_tool_failed(output: str) -> str:
    """The line that most likely says why a compiler, a linter or a build failed."""
    lines = _filled_lines(output)
    if _GRADLE_REASON in lines[:-1]:
        following = lines[lines.index(_GRADLE_REASON) + 1 :][:2]
        return " ".join(takewhile(lambda line: not line.startswith("*"), following)).rstrip(".")
    return next(filter(_TOOL_FAILURE.search, lines), lines[-1] if lines else "").rstrip(".")


def why_test_failed(output: str) -> str:
    """The line that says most about why a test could not run. Python puts it last, and most others first."""
    lines = _filled_lines(output)
    messages = [line for line in lines if not line.startswith(("raise ", "at ", "File "))]
    if not (telling := list(filter(_TEST_FAILURE.search, messages)) or lines):
        return ""
    is_python = "Traceback" in output or "\nE " in output
    return telling[-1 if is_python else 0].removeprefix("E ").strip()


def _filled_lines(output: str) -> list[str]:
    return [line.strip() for line in split_lines(output) if line.strip()]


def _first_group(pattern: re.Pattern[str], output: str) -> str | None:
    """What a pattern captures, in whichever of its alternatives fits."""
    found = pattern.search(output)
    return next(filter(None, found.groups())) if found else None
