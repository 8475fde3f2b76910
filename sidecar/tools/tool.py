"""What a tool is, and the context that the tools of one run share."""

import threading
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from pydantic import BaseModel

from sidecar.report import Reference, Task
from sidecar.request import Thoroughness
from sidecar.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from sidecar.index import Index, View
    from sidecar.runner.copies import Runner

A = TypeVar("A", bound=BaseModel)

MAX_RESULT_CHARS = 24_000
MAX_LINE_CHARS = 400


class Notes(Protocol):
    """What one agent remembers in one workspace."""

    def read(self) -> dict[str, str]: ...

    def write(self, name: str, text: str) -> None:
        """An empty text deletes the note."""


class Children(Protocol):
    """The tasks that one run has started. Ids of other tasks are refused with a `SidecarError`."""

    async def spawn(self, agent: str, task: str, thoroughness: Thoroughness | None, label: str | None) -> Task: ...

    async def wait(self, ids: Sequence[str] | None, timeout: float | None) -> list[Task]: ...

    async def cancel(self, task_id: str) -> Task: ...


@dataclass(eq=False)
class ToolContext:
    """What the tools of one run share.

    - `snapshot` is replaced by each of the run's own edits.
    - `read` collects the ranges of lines that the model was shown, and `shown` the texts.
    - `stopped` is set when the run ends, so that a tool still at work in a thread can give up.
    - `told` collects the brief and the tools' results, for a weak model whose citations must be among them.
    - `runner` runs its commands. The first command makes one if there is none.
    """

    snapshot: Snapshot
    index: "Index"
    notes: Notes | None = None
    children: Children | None = None
    read: list[Reference] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)
    stopped: threading.Event = field(default_factory=threading.Event)
    told: list[str] | None = None
    runner: "Runner | None" = None

    @property
    def view(self) -> "View":
        """The symbols of the snapshot. It blocks until they are indexed."""
        return self.index.view(self.snapshot)


@dataclass(frozen=True)
class Tool(Generic[A]):
    """One tool. `run` returns the text for the model, or raises a `SidecarError`. Unless async, it runs in a thread.

    `doing` says what a call does, for progress: "reading auth.py".
    """

    name: str
    description: str
    arguments: type[A]
    run: Callable[[A, ToolContext], str | Awaitable[str]]
    doing: Callable[[A], str]


AnyTool = Tool[Any]
