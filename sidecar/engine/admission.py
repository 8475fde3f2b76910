"""Turns a request into a run, or refuses one that is wrong in itself."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import Any

from sidecar.agents.spec import AgentSpec
from sidecar.config.agents import model_warning
from sidecar.config.load import load_config
from sidecar.engine.daily_cap import StoredDailyCap
from sidecar.engine.follow_ups import earlier_turns
from sidecar.engine.run import Run
from sidecar.engine.workspace_state import WorkspaceState
from sidecar.errors import UsageError
from sidecar.model.meter import Budget
from sidecar.report import Finding
from sidecar.request import Request
from sidecar.threads import in_thread
from sidecar.tools import names
from sidecar.workspace.buffers import take_snapshot

log = logging.getLogger(__name__)


async def admit(
    request: Request, workspace: WorkspaceState, buffers: dict[str, str], editor_settings: Mapping[str, Any] | None
) -> Run:
    """Reads the settings and checks the request. Raises `UsageError` or `SettingsError`."""
    situation = workspace.models.situation(request.unattended)
    load = partial(load_config, workspace.root, editor_settings, situation=situation)
    config = await in_thread(load, None)
    config.check()
    spec = workspace.agent(request.agent, config)
    _check_request(request, spec)
    _check_pull_request(request, spec)
    if warning := model_warning(request.model or "", config.settings.providers):
        log.warning("%s", warning)
    earlier = await earlier_turns(request, spec, config, workspace)
    limits = config.settings.limits
    daily = None
    if limits.daily_cost_usd is not None:
        daily = StoredDailyCap(workspace.store, limits.daily_cost_usd, limits.deadline_seconds)
    return Run(
        workspace=workspace,
        request=request,
        spec=spec,
        config=config,
        load_config=load,
        take_snapshot=partial(take_snapshot, workspace.root, config.policy, buffers, workspace.listing),
        budget=Budget(limits.max_cost_usd, limits.max_tokens, config.settings.prices, daily),
        earlier=earlier,
        finding=await _finding_discussed(request, spec, workspace),
        knows_code=earlier.knows_code,
    )


def _check_request(request: Request, spec: AgentSpec) -> None:
    if spec.output == "verdict":
        raise UsageError(f"The {spec.name} agent runs only within a review.", "agent")
    if spec.role != "reviewer" and not (request.task.strip() or request.finding_id):
        raise UsageError(f"The {spec.name} agent needs a task: say what you want of it.", "task")
    if request.run and (spec.role != "reviewer" or request.read_only):
        raise UsageError("Only a review runs the project, and not one that is read-only.", "run")
    if request.lines:
        first, last = request.lines
        if not 1 <= first <= last:
            raise UsageError("A range starts at line 1 or later, and ends at or after its start.", "range")


def _check_pull_request(request: Request, spec: AgentSpec) -> None:
    if request.pull_request is None:
        if request.post:
            raise UsageError("Only the review of a pull request can be posted.", "post")
        return
    if not request.pull_request:
        raise UsageError("Give the number or the URL of a pull request.", "pullRequest")
    if spec.role != "reviewer":
        raise UsageError(f"A pull request goes with a review, not with the {spec.name} agent.", "pullRequest")
    names_other_code = any((request.ref, request.head, request.uncommitted, request.lines))
    if names_other_code or request.scope not in (None, "branch"):
        raise UsageError("A pull request names its own commits, so it takes no other scope or ref.", "pullRequest")


async def _finding_discussed(request: Request, spec: AgentSpec, workspace: WorkspaceState) -> Finding | None:
    if not request.finding_id:
        return None
    if spec.role == "reviewer" or not spec.may_use(names.READING):
        raise UsageError(f"The {spec.name} agent cannot discuss a finding. Ask explore.", "findingId")
    if finding := await in_thread(workspace.board.find, request.finding_id):
        return finding
    raise UsageError(f"No finding has the id {request.finding_id!r}.", "findingId")
