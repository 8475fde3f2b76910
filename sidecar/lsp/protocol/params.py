"""The params of the requests that come as plain JSON."""

from typing import Annotated, TypeVar

from pydantic import ConfigDict, Field, StrictInt, ValidationError

from sidecar.errors import UsageError
from sidecar.report import Question, Record, Severity
from sidecar.request import MAX_DIAGNOSTICS, MAX_TASK_CHARS, Diagnostic, Scope, Thoroughness

P = TypeVar("P", bound=Record)
Words = Annotated[str, Field(max_length=MAX_TASK_CHARS)]
Line = Annotated[int, Field(ge=1, lt=2**31)]
Name = Annotated[str, Field(min_length=1, max_length=10_000)]

_SEVERITIES: dict[int, Severity] = {1: "error", 2: "warning"}


def parse(shape: type[P], params: object) -> P:
    """Validates params, or raises a `UsageError` that names the field. Null means absent: some editors omit nothing."""
    # An empty Lua table is sent as a list.
    if params in (None, []):
        params = {}
    if not isinstance(params, dict):
        raise UsageError("params must be an object.", "params")
    try:
        return shape.model_validate({key: value for key, value in params.items() if value is not None})
    except ValidationError as error:
        faults = [(".".join(map(str, fault["loc"])), fault["msg"]) for fault in error.errors()[:5]]
        words = " ".join(f"{field}: {message}." for field, message in faults)
        first_field, _ = faults[0]
        raise UsageError(words, first_field.partition(".")[0]) from error


class Position(Record):
    line: int = Field(ge=0, lt=2**31)
    character: int = Field(ge=0, lt=2**31)


class Range(Record):
    start: Position
    end: Position

    @property
    def ends(self) -> list[Position]:
        """The two ends in order, for a selection that was made backwards too."""
        return sorted((self.start, self.end), key=lambda position: (position.line, position.character))

    @property
    def lines(self) -> tuple[int, int]:
        """The first and last line, from 1. A selection that ends where a line starts does not hold that line."""
        start, end = self.ends
        return start.line + 1, max(start.line + 1, end.line + bool(end.character))


class CodeActionParams(Record):
    """The context also holds other servers' diagnostics, which are not read, and so cannot fail the request."""

    class TextDocument(Record):
        uri: str

    class Context(Record):
        only: tuple[str, ...] | None = None
        trigger_kind: int | None = None

    text_document: TextDocument
    range: Range
    context: Context


class EditorDiagnostic(Record):
    """Another server's Diagnostic, with the URI of its file."""

    uri: Name
    range: Range
    message: str
    severity: int = 1
    source: str | None = None
    code: StrictInt | str | None = None

    def at(self, path: str) -> Diagnostic:
        first, last = self.range.lines
        return Diagnostic(
            path=path,
            start_line=first,
            end_line=last,
            message=self.message,
            severity=_SEVERITIES.get(max(self.severity, 1), "info"),
            source=self.source or "",
            code="" if self.code is None else str(self.code),
        )


class RootParams(Record):
    """Any request may name its workspace folder, or a file in it."""

    model_config = ConfigDict(allow_inf_nan=False)

    root: Name | None = None
    uri: Name | None = None


class RunParams(RootParams):
    agent: Name
    task: Words = ""
    thoroughness: Thoroughness | None = None
    range: Range | None = None
    lines: tuple[Line, Line] | None = None
    column: Line | None = None
    follow_up: Name | None = None
    conversation_id: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    finding_id: Name | None = None
    scope: Scope | None = None
    uris: tuple[Name, ...] = ()
    ref: Name | None = None
    uncommitted: bool = False
    diagnostics: tuple[EditorDiagnostic, ...] = Field(default=(), max_length=MAX_DIAGNOSTICS)
    pull_request: StrictInt | Name | None = None
    model: Name | None = None
    slash: bool = False
    fresh: bool = False
    no_model: bool = False
    run: bool = False
    read_only: bool = False
    label: Words | None = None
    tools: tuple[Name, ...] | None = None
    work_done_token: StrictInt | str | None = None

    @property
    def selection(self) -> tuple[int, int] | None:
        if self.range:
            return self.range.lines
        return (min(self.lines), max(self.lines)) if self.lines else None


class SearchParams(RootParams):
    query: Words
    limit: int = Field(default=10, ge=1, le=1000)


class GraphParams(RootParams):
    question: Question
    symbol: Words | None = None
    position: Position | None = None
    lines: tuple[Line, Line] | None = None  # with `column`, for Helix, which counts characters from 1
    column: Line = 1
    limit: int | None = Field(default=None, ge=1)


class WaitParams(RootParams):
    task_ids: tuple[Name, ...] | None = None
    timeout: float = Field(default=120, ge=0)


class TaskParams(RootParams):
    task_id: Name


class RenderParams(TaskParams):
    thread: bool = False


class ConversationParams(RootParams):
    conversation_id: Name


class AgentParams(RootParams):
    agent: Name = "explore"


class LocateParams(RootParams):
    path: Name
    start_line: Line
    end_line: Line
    excerpt: Words = ""


class FindingParams(RootParams):
    finding_id: Name


class OpenParams(Record):
    uri: Name
    lines: tuple[Line, Line] = (1, 1)


class ClearParams(RootParams):
    uris: tuple[Name, ...] | None = None
