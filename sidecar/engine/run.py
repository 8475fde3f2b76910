"""A request that has been checked, with all that its task needs."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from sidecar.agents.spec import AgentSpec
from sidecar.config.load import Config
from sidecar.engine.continuing import Earlier
from sidecar.engine.permissions import prepare
from sidecar.engine.services import Services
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
    """`load_config` is frozen to the editor's settings, and `take_snapshot` to its buffers, as the task was spawned."""

    services: Services
    request: Request
    spec: AgentSpec
    config: Config
    load_config: Callable[[Snapshot | None], Config]
    take_snapshot: Callable[[], Snapshot]
    budget: Budget
    task_id: str = ""
    earlier: Earlier = field(default_factory=Earlier)
    finding: Finding | None = None
    guest: GuestAnswers | None = None
    knows_code: bool = False
    depth: int = 0
    deadline: float = math.inf
    on_save: bool = False

    @property
    def agents(self) -> dict[str, AgentSpec]:
        return {**self.config.agents, **self.services.agents}

    def prepare(self, spec: AgentSpec, depth: int) -> AgentSpec:
        """Blocks."""
        return prepare(spec, self.request, self.config, depth)

    def child(self, spec: AgentSpec, request: Request, snapshot: Snapshot, knows_code: bool) -> "Run":
        """It shares this run's budget, sees what the user is looking at, and has no right that this run lacks."""
        in_view = {} if spec.name == "review" else {"paths": self.request.paths, "lines": self.request.lines}
        now = time.monotonic()
        return replace(
            self,
            request=request.but(**in_view, read_only=self.request.read_only, fresh=self.request.fresh),
            spec=spec,
            take_snapshot=lambda: snapshot,
            earlier=Earlier(),
            finding=None,
            knows_code=knows_code,
            depth=self.depth + 1,
            deadline=now + (self.deadline - now) * CHILD_SHARE_OF_TIME,
        )
