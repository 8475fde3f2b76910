"""What is wrong with a settings file or an agent file, and where."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from sidecar.config.spelling import printable
from sidecar.report import Severity

# The path to a setting, such as ("limits", "maxCostUsd").
Key = tuple[str, ...]

# Only this many of a file's problems are told.
MAX_PROBLEMS = 20


@dataclass(frozen=True)
class Problem:
    """An error or a warning at a line, counted from 1. `file` is None for the editor's settings."""

    file: Path | None
    line: int
    message: str
    severity: Severity = "error"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.file else f"The editor's settings: {self.message}"


class Malformed(Exception):
    """A text that cannot be parsed."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class LayerOrigin:
    """The file that some settings came from. `locate` gives a key's line, and its name as that file spells it."""

    file: Path | None
    locate: Callable[[Key], tuple[int, Key]] = lambda key: (1, key)

    def problem(self, key: Key, message: str, severity: Severity = "error") -> Problem:
        line, spelled = self.locate(key)
        name = ".".join(map(printable, spelled))
        return Problem(self.file, line, f"{name}: {message}" if name else message, severity)

    def explain(self, error: ValidationError) -> list[Problem]:
        """Turns each of pydantic's errors into a problem at the line of its key."""
        problems = []
        for fault in error.errors()[:MAX_PROBLEMS]:
            key = tuple(part for part in fault["loc"] if isinstance(part, str) and part != "[key]")
            if fault["type"] == "key":
                key = (*key, fault["ctx"]["key"])
            problems.append(self.problem(key, _PLAINER_MESSAGES.get(fault["type"]) or _sentence(fault["msg"])))
        return problems


_PLAINER_MESSAGES = {
    "model_type": "should be an object, in braces.",
    "dict_type": "should be an object, in braces.",
    "tuple_type": "should be a list.",
    "string_pattern_mismatch": "is not in the form that this setting takes.",
    "missing": "is required.",
    "bool_parsing": "should be true or false.",
    "bool_type": "should be true or false.",
    "int_parsing": "should be a whole number.",
    "float_parsing": "should be a number.",
}


def _sentence(message: str) -> str:
    message = message.removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
    return message if message.endswith((".", "?")) else f"{message}."
