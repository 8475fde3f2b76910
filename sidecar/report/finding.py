"""A finding, with its fix and its proof."""

from typing import Literal, get_args

from pydantic import Field

from sidecar.report.record import Record, Reference, is_absent

Severity = Literal["error", "warning", "info"]
Category = Literal["bug", "security", "performance", "maintainability", "convention"]
Origin = Literal["model", "check", "tool", "test"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
_PROGRAMS = {"check": "structural check", "tool": "the project's tools", "test": "the project's tests"}


def at_least(severity: Severity, floor: Severity) -> bool:
    return SEVERITIES.index(severity) <= SEVERITIES.index(floor)


class OtherUse(Record):
    """A place for a fix, in any line of the file that reads `before`, `quote` and `after`, wherever it has moved."""

    before: str
    quote: str
    after: str
    replacement: str


class Fix(Record):
    """The text that replaces a finding's quote. Where that is a renamed import, its `other_uses` must change too."""

    replacement: str
    other_uses: tuple[OtherUse, ...] | None = Field(default=None, exclude_if=is_absent)


class Reproduction(Record):
    """A file, and a shell command that is run at the root. A command that needs no file has an empty `path`."""

    path: str
    content: str
    command: str


class Attempt(Record):
    """How a reproduction ended on one version of the code. `detail` says why it gave no verdict."""

    version: str
    outcome: Literal["passed", "failed", "stopped", "not_run"]
    detail: str = ""


class Proof(Record):
    """A reproduction that Sidecar saw fail on the change, with this `output`, and pass on another version."""

    reproduction: Reproduction
    output: str
    versions: tuple[Attempt, ...]

    @property
    def passes_on(self) -> list[str]:
        return [attempt.version for attempt in self.versions if attempt.outcome == "passed"]

    @property
    def sentence(self) -> str:
        passes = " and ".join("on the base" if version == "base" else "with the fix" for version in self.passes_on)
        return f"The reproduction fails on the change, and passes {passes}."


class Finding(Record):
    """A problem in `quote`. With `before` and `after` it makes whole lines, which gives columns in any encoding.

    `doubt` says what could not be checked. A `reproduction` is one that has yet to be run, so no Report holds it.
    """

    id: str
    path: str
    start_line: int
    end_line: int
    before: str
    quote: str
    after: str
    severity: Severity
    category: Category
    title: str
    message: str
    origin: Origin
    verified: bool = False
    fix: Fix | None = Field(default=None, exclude_if=is_absent)
    related: tuple[Reference, ...] = ()
    proof: Proof | None = Field(default=None, exclude_if=is_absent)
    doubt: str = Field(default="", exclude_if=lambda doubt: not doubt)
    reproduction: Reproduction | None = Field(default=None, exclude_if=is_absent)

    @property
    def assurance(self) -> str:
        """What stands behind it, in a word or two."""
        if self.origin != "model":
            return _PROGRAMS[self.origin]
        if self.proof:
            return "proved"
        if self.doubt:
            return "not proved" if self.verified else "could not be checked"
        return "verified" if self.verified else "not verified"

    @property
    def evidence(self) -> str:
        """A sentence or two on its proof or its doubt, for a face that shows only plain text."""
        words = self.proof.sentence if self.proof else self.doubt
        return words and f"{self.assurance.capitalize()}. {words}"

    @property
    def flag(self) -> str:
        """The assurance of a model's finding where that is more, or less, than a verifier's word."""
        if self.origin != "model" or self.assurance == "verified":
            return ""
        return self.assurance if self.proof or self.doubt else "unverified"
