"""Finds the root, the task or the finding that a request's params name, in any of the workspace folders."""

from sidecar.errors import AmbiguousId, UsageError
from sidecar.findings.dismissals import Dismissal
from sidecar.ids import full_id
from sidecar.lsp.protocol.params import FindingParams, RootParams
from sidecar.lsp.state.roots import Root, Roots
from sidecar.report import Finding, Task
from sidecar.threads import in_thread


async def root_for(roots: Roots, asked: RootParams) -> Root:
    return await roots.pick(asked.root, roots.file(asked.uri, asked.root, "uri") if asked.uri else None)


async def roots_for(roots: Roots, asked: RootParams) -> list[Root]:
    return [await root_for(roots, asked)] if asked.uri else await roots.pick_all(asked.root)


async def find_task(roots: Roots, asked: RootParams, id: str, field: str = "taskId") -> tuple[Root, Task]:
    known: dict[str, tuple[Root, Task]] = {}
    for root in await roots_for(roots, asked):
        try:
            task = await root.engine.tasks.check(id)
        except AmbiguousId as error:
            raise AmbiguousId(str(error), field) from error
        except UsageError:
            continue
        known.setdefault(task.task_id, (root, task))
    if found := full_id(id, known, field):
        return known[found]
    raise UsageError(f"No task has the id {id!r}.", field)


async def find_finding(roots: Roots, asked: FindingParams) -> tuple[Root, Finding]:
    known: dict[str, tuple[Root, Finding]] = {}
    for root in await roots_for(roots, asked):
        if finding := await in_thread(root.engine.board.find, asked.finding_id):
            known.setdefault(finding.id, (root, finding))
    if found := full_id(asked.finding_id, known, "findingId"):
        return known[found]
    raise UsageError(f"No finding has the id {asked.finding_id!r}.", "findingId")


async def dismissals_for(roots: Roots, asked: RootParams) -> list[tuple[Root, Dismissal]]:
    named = await roots_for(roots, asked)
    return [(root, dismissal) for root in named for dismissal in await in_thread(root.engine.board.dismissals)]


async def agents_for(roots: Roots, asked: RootParams) -> dict[str, str]:
    """The description of each agent of the root, by its name."""
    listing = await (await root_for(roots, asked)).engine.agents()
    return {agent["name"]: agent["description"] for agent in listing["agents"]}
