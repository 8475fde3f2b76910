"""What a review is given, and what it gives back."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic import Field

from sidecar.agents.runtime import Runtime
from sidecar.agents.spec import AgentSpec
from sidecar.config.load import Config
from sidecar.findings.coverage import Covered
from sidecar.findings.dismissals import Dismissal
from sidecar.index import Index
from sidecar.report import Omission, Progress, Record, Report
from sidecar.request import Request
from sidecar.review.guest_answers import GuestAnswers
from sidecar.store import Store
from sidecar.tools.tool import Notes
from sidecar.workspace.snapshot import Snapshot


@dataclass(frozen=True)
class ReviewJob:
    """All that one review needs.

    `load_config` takes the snapshot to read the project's settings from, or None for the disk. `prepare` resolves an
    agent's model and narrows its tools. With no `runtime` there is no model. With `guest`, the user's own coding agent
    has been the reviewer. `deadline` is a moment of `time.monotonic`.

    If it `may_restart`, a review whose files change during its checks raises `Outdated`, before it has spent anything.
    """

    request: Request
    snapshot: Snapshot
    index: Index
    store: Store
    load_config: Callable[[Snapshot | None], Config]
    prepare: Callable[[AgentSpec], AgentSpec]
    runtime: Runtime | None
    dismissed: Sequence[Dismissal] = ()
    progress: Callable[[Progress], None] = lambda _: None
    notes: Notes | None = None
    may_restart: bool = False
    deadline: float = math.inf
    guest: GuestAnswers | None = None
    on_save: bool = False  # Only the findings of such a review are shown.

    @property
    def has_reviewer(self) -> bool:
        return self.guest is not None or (self.runtime is not None and not self.request.no_model)


@dataclass(frozen=True)
class Reviewed:
    """A finished review. Its findings point into `snapshot`, and `coverage` holds the lines that it finished."""

    report: Report
    snapshot: Snapshot
    coverage: list[Covered]


class ShardPreview(Record):
    """The files of one shard, and an estimate of the tokens in the first message to one finder."""

    paths: tuple[str, ...]
    input_tokens: int


class Planned(Record):
    """A command that `run` would start in `folder`. `problem` says why it could not."""

    name: str
    folder: str
    command: str
    problem: str = ""
    program: str = Field(default="", exclude=True)


class Preview(Record):
    """What a review would send. The cost is None where a price is unknown.

    `commands` are started only if it `runs` them, and `cannot_run` says why none could be.
    """

    scope: str
    shards: tuple[ShardPreview, ...]
    cached: tuple[str, ...]
    skipped: tuple[Omission, ...]
    estimated_cost_usd: float | None
    max_cost_usd: float
    commands: tuple[Planned, ...] = ()
    runs: bool = False
    cannot_run: str = ""
