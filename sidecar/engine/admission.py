"""Turning a request into a run, or refusing one that is wrong in itself."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import Any

from sidecar.agents.spec import AgentSpec
from sidecar.config.agents import model_warning
from sidecar.config.load import load_config
from sidecar.engine.continuing import earlier_turns
from sidecar.engine.daily_cap import StoredDailyCap
from sidecar.engine.run import Run
from sidecar.engine.services import Services
from sidecar.errors import UsageError
from sidecar.model.meter import Budget
from sidecar.report import Finding
from sidecar.request import Request
from sidecar.threads import in_thread
from sidecar.tools import names
from sidecar.workspace.buffers import take_snapshot

log = logging.getLogger(__name__)


async def admit(
    request: Request, services: Services, buffers: dict[str, str], editor_settings: Mapping[str, Any] | None
) -> Run:
    situation = services.models.situation(request.unattended)
    load = partial(load_config, services.root, editor_settings, situation=situation)
    config = await in_thread(load, None)
    config.check()
    spec = services.agents.get(request.agent) or config.agent(request.agent)
    _check_request(request, spec)
    _check_pull_request(request, spec)
    if warning := model_warning(request.model or "", config.settings.providers):
        log.warning("%s", warning)
    earlier = await earlier_turns(request, spec, config, services)
    limits = config.settings.limits
    daily = None
    if limits.daily_cost_usd is not None:
        daily = StoredDailyCap(services.store, limits.daily_cost_usd, limits.deadline_seconds)
    return Run(
        services=services,
        request=request,
        spec=spec,
        config=config,
        load_config=load,
        take_snapshot=partial(take_snapshot, services.root, config.policy, buffers, services.listing),
        budget=Budget(limits.max_cost_usd, limits.max_tokens, config.settings.prices, daily),
        earlier=earlier,
        finding=await _finding_discussed(request, spec, services),
        knows_code=earlier.knows_code,
    )


def _check_request(request: Request, spec: AgentSpec) -> None:
    if spec.output == "verdict":
        raise UsageError(f"The {spec.name} agent runs only within a review.", "agent")
    if spec.name != "review" and not (request.task.strip() or request.finding_id):
        raise UsageError(f"The {spec.name} agent needs a task: say what you want of it.", "task")
    if request.run and (spec.name != "review" or request.read_only):
        raise UsageError("Only a review runs the project, and not one that is read-only.", "run")
    if request.lines and not 1 <= request.lines[0] <= request.lines[1]:
        raise UsageError("A range starts at line 1 or later, and ends at or after its start.", "range")


def _check_pull_request(request: Request, spec: AgentSpec) -> None:
    if request.pull_request is None:
        if request.post:
            raise UsageError("Only the review of a pull request can be posted.", "post")
    elif not request.pull_request:
        raise UsageError("Give the number or the URL of a pull request.", "pullRequest")
    elif spec.name != "review":
        raise UsageError(f"A pull request goes with a review, not with the {spec.name} agent.", "pullRequest")
    elif request.scope not in (None, "branch") or request.ref or request.head or request.uncommitted or request.lines:
        raise UsageError("A pull request names its own commits, so it takes no other scope or ref.", "pullRequest")


async def _finding_discussed(request: Request, spec: AgentSpec, services: Services) -> Finding | None:
    if not request.finding_id:
        return None
    if spec.name == "review" or not spec.may_use(names.READING):
        raise UsageError(f"The {spec.name} agent cannot discuss a finding. Ask explore.", "findingId")
    if finding := await in_thread(services.board.find, request.finding_id):
        return finding
    raise UsageError(f"No finding has the id {request.finding_id!r}.", "findingId")
