"""A request that has been checked, with all that its task needs."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from sidecar.agents.spec import AgentSpec
from sidecar.config.load import Config
from sidecar.engine.follow_ups import EarlierTurns
from sidecar.engine.permissions import prepare
from sidecar.engine.workspace_state import WorkspaceState
from sidecar.model.meter import Budget
from sidecar.report import Finding
from sidecar.request import Request
from sidecar.review.guest_answers import GuestAnswers
from sidecar.workspace.snapshot import Snapshot

# A child's deadline comes before its parent's, which leaves the parent time to sum up.
CHILD_SHARE_OF_TIME = 0.85
# How often a task takes a new snapshot because a file was saved while the last one was being indexed or checked.
MAX_RETAKES = 2


@dataclass(frozen=True)
class Run:
    """An admitted request. `load_config` and `take_snapshot` use the editor's settings and buffers of that moment.

    `finding` is the one that it discusses, and `guest` what a guest reviewer handed in. If it `knows_code`, its brief
    may hold content of the workspace. `depth` counts the agents above it. Saving a file began one that is `on_save`.
    """

    workspace: WorkspaceState
    request: Request
    spec: AgentSpec
    config: Config
    load_config: Callable[[Snapshot | None], Config]
    take_snapshot: Callable[[], Snapshot]
    budget: Budget
    task_id: str = ""
    earlier: EarlierTurns = field(default_factory=EarlierTurns)
    finding: Finding | None = None
    guest: GuestAnswers | None = None
    knows_code: bool = False
    depth: int = 0
    deadline: float = math.inf
    on_save: bool = False

    @property
    def agents(self) -> dict[str, AgentSpec]:
        return {**self.config.agents, **self.workspace.agents}

    def prepare(self, spec: AgentSpec, depth: int) -> AgentSpec:
        """The agent as this run may use it. This may block."""
        return prepare(spec, self.request, self.config, depth)

    def child(self, spec: AgentSpec, request: Request, snapshot: Snapshot, knows_code: bool) -> "Run":
        """The run of a sub-agent. It shares this run's budget and the code in view, and gains no right."""
        # A reviewer would take the file in view for the scope of its review.
        in_view = {} if spec.role == "reviewer" else {"paths": self.request.paths, "lines": self.request.lines}
        now = time.monotonic()
        return replace(
            self,
            request=request.but(**in_view, read_only=self.request.read_only, fresh=self.request.fresh),
            spec=spec,
            take_snapshot=lambda: snapshot,
            earlier=EarlierTurns(),
            finding=None,
            knows_code=knows_code,
            depth=self.depth + 1,
            deadline=now + (self.deadline - now) * CHILD_SHARE_OF_TIME,
        )
