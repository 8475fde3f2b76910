"""The work of a task whose agent is no reviewer: write its brief, run the loop, and make its Report."""

from collections.abc import Callable
from contextlib import suppress

from sidecar.agents.loop import run_agent
from sidecar.agents.outcome_report import report_of
from sidecar.agents.runtime import Runtime
from sidecar.agents.small_models import fit_brief
from sidecar.agents.spec import AgentSpec
from sidecar.engine.brief import finding_in_view, focus_of, write_brief
from sidecar.engine.notes import AgentNotes
from sidecar.engine.run import MAX_RETAKES, Run
from sidecar.errors import StaleEdit, StoreError
from sidecar.findings.board import Board
from sidecar.lookup.answer import IndexAnswer
from sidecar.lookup.explore import about_finding, answer_from_index
from sidecar.report import Progress, Report
from sidecar.threads import in_thread
from sidecar.tools import names
from sidecar.tools.tool import ToolContext
from sidecar.workspace.disk import Disk
from sidecar.workspace.edits import edits_between, with_edits
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import counted


async def answer_with_model(run: Run, spec: AgentSpec, context: ToolContext, runtime: Runtime) -> Report:
    """Runs the agent, unless its answer is in the cache. A follow-up starts from the edits proposed so far."""
    start, cache = context.snapshot, run.workspace.answers
    if edits_so_far := run.earlier.edits:
        with suppress(StaleEdit):
            context.snapshot = await in_thread(with_edits, start, edits_so_far)
    brief = await in_thread(write_brief, run, spec, context)
    turns = spec.max_iterations[run.request.thoroughness or spec.default_thoroughness]
    provider, _ = run.config.providers.split(spec.model)
    address = run.config.providers.endpoints[provider].base_url
    question = (spec, turns, brief.text, address) if spec.role == "explorer" else None
    if question and not run.request.fresh and (cached := await cache.get(question, context)):
        await in_thread(run.workspace.cited_files.record, run.task_id, cached, context.snapshot)
        return cached

    fitted = fit_brief(brief.text, await runtime.context_tokens(spec.model))
    outcome = await run_agent(spec, fitted, turns, context, runtime)
    report = await in_thread(report_of, outcome, spec, context)
    report = report.but(subject=brief.facts.subject, flow=brief.facts.flow)
    if question:
        await cache.put(question, report, outcome, context)
    if report.findings:
        report = await in_thread(_record_findings, run.workspace.board, report, context.snapshot)
    await in_thread(run.workspace.cited_files.record, run.task_id, report, context.snapshot)
    edits = await in_thread(edits_between, start, context.snapshot)
    return report.but(edits=tuple(edits) if edits or spec.may_use(names.EDITING) else None)


async def answer_without_model(run: Run, spec: AgentSpec, progress: Callable[[Progress], None]) -> Report:
    """An explorer answers from the index. Any other agent fails, and shows nothing that could pass for its answer."""
    advice = "" if run.request.no_model else f" {run.config.providers.advice}"
    if spec.role != "explorer":
        summary = f"**Failed.** The {spec.name} agent needs a model.{advice} Explore and search work without one."
        return Report(summary=summary, status="failed", stop_reason="no_model")
    context = await in_thread(tool_context, run, spec, progress)
    facts = await in_thread(_look_up, run, context) if spec.may_use(names.READING) else IndexAnswer()
    # An editor's server says once how to get a model, and not with every answer.
    offer = "" if run.workspace.has_offered_a_model else advice.strip()
    run.workspace.has_offered_a_model |= bool(offer)
    report = Report(
        summary="\n\n".join(filter(None, ["No model was used.", facts.text, offer])),
        status="completed",
        stop_reason="no_model",
        references=facts.references,
        subject=facts.subject,
        flow=facts.flow,
    )
    await in_thread(run.workspace.cited_files.record, run.task_id, report, context.snapshot)
    return report


def tool_context(run: Run, spec: AgentSpec, progress: Callable[[Progress], None]) -> ToolContext:
    """Takes and indexes the agent's snapshot, which blocks. An agent that has only the web gets an empty one."""

    def tell_of_indexing(done: int, total: int) -> None:
        if not done:
            progress(Progress(message=f"indexing {counted(total, 'file')}"))

    root, index = run.workspace.root, run.workspace.index
    needs_files = spec.may_use((*names.WORKSPACE, *names.DELEGATING))
    if run.config.settings.gives_web(spec.tools) and not needs_files:
        return ToolContext(Snapshot(root, Disk(root, {}, frozenset(".")), run.config.policy), index)
    snapshot = run.take_snapshot()
    if spec.may_use(names.READING):
        index.view(snapshot, tell_of_indexing)
        for _ in range(MAX_RETAKES):
            if snapshot.outdated:
                snapshot = run.take_snapshot()
                index.view(snapshot, tell_of_indexing)
    return ToolContext(snapshot, index, notes=AgentNotes(run.workspace.notes, spec.name))


def _look_up(run: Run, context: ToolContext) -> IndexAnswer:
    finding = finding_in_view(run, context.snapshot)
    if finding and not run.request.task.strip():
        return about_finding(finding, context)
    return answer_from_index(run.request.task, focus_of(run, finding), context)


def _record_findings(board: Board, report: Report, snapshot: Snapshot) -> Report:
    """Adds the findings to those that stand, replacing none, and returns the report without the dismissed ones."""
    with suppress(StoreError):
        dismissed = {dismissal.id for dismissal in board.dismissals()}
        found = [finding for finding in board.identify(report.findings, snapshot) if finding.id not in dismissed]
        board.record(found, snapshot, [])
        paths = {finding.path for finding in found}
        shown = {finding.id for path in paths for finding in board.current(path, snapshot.read(path))}
        return report.but(findings=tuple(finding for finding in found if finding.id in shown))
    return report
