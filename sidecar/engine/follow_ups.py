"""Finds the conversation that a request continues, and the turns that come before it."""

from typing import NamedTuple

from sidecar.agents.spec import AgentSpec
from sidecar.config.load import Config
from sidecar.engine.permissions import can_know_code, is_on_the_web
from sidecar.engine.workspace_state import WorkspaceState
from sidecar.errors import UsageError
from sidecar.report import Edit, Task
from sidecar.request import Request
from sidecar.tasks.conversations import Turn


class EarlierTurns(NamedTuple):
    """The turns before a request. With no `conversation_id`, it opens a conversation that starts with them."""

    conversation_id: str | None = None
    turns: tuple[Turn, ...] = ()

    @property
    def knows_code(self) -> bool:
        return any(turn.knows_code for turn in self.turns)

    @property
    def edits(self) -> tuple[Edit, ...]:
        """What the latest answer proposes. Those edits include the ones that it built on."""
        answers = (turn.task.report for turn in reversed(self.turns) if turn.is_answered)
        latest = next(answers, None)
        return latest.edits if latest and latest.edits else ()


async def earlier_turns(request: Request, spec: AgentSpec, config: Config, workspace: WorkspaceState) -> EarlierTurns:
    """Finds the turns that a request follows. Raises `UsageError` if it may not continue them."""
    if request.follow_up and request.conversation_id:
        raise UsageError("Give a task to follow up or a conversation to continue, not both.", "followUp")
    if request.follow_up:
        earlier, field = await _turns_up_to(request.follow_up, config, workspace), "followUp"
    elif request.conversation_id:
        turns = await workspace.conversations.thread(request.conversation_id)
        earlier, field = EarlierTurns(request.conversation_id, tuple(turns)), "conversationId"
    else:
        return EarlierTurns()
    if earlier.turns and not (last := earlier.turns[-1].task).ended:
        raise UsageError(f"Task {last.task_id} has not ended, so it cannot be followed up yet.", field)
    settings = config.settings
    if earlier.knows_code and is_on_the_web(spec, settings) and not settings.allow_web_with_workspace:
        raise UsageError(f"{spec.name} uses the web, so it cannot follow up a task that saw your code.", field)
    return earlier


async def _turns_up_to(typed_id: str, config: Config, workspace: WorkspaceState) -> EarlierTurns:
    """The turns up to a task. If it has later answers, the request branches off and leaves their conversation alone."""
    conversation, task_id = await workspace.conversations.holding(typed_id), typed_id
    if not conversation:
        try:
            task = await workspace.tasks.check(typed_id)
        except UsageError as error:
            raise UsageError(str(error), "followUp") from error
        conversation, task_id = await workspace.conversations.holding(task.task_id), task.task_id
        if not conversation:
            return EarlierTurns(None, (_as_turn(task, config, workspace),))
    turns = await workspace.conversations.turns(conversation)
    end = next((number for number, turn in enumerate(turns, 1) if turn.task.task_id == task_id), len(turns))
    has_later_answer = any(turn.is_answered or not turn.task.ended for turn in turns[end:])
    return EarlierTurns(None if has_later_answer else conversation.conversation_id, tuple(turns[:end]))


def _as_turn(task: Task, config: Config, workspace: WorkspaceState) -> Turn:
    """Makes a turn of a task that is in no conversation, such as a review. Its label stands for its question."""
    author = workspace.agents.get(task.agent) or config.agents.get(task.agent)
    # The agent's settings may have changed since, so its report must also show that it was one for the web.
    was_kept_from_code = author and not can_know_code(author, config.settings)
    has_sources = task.report and task.report.sources is not None
    return Turn(question=task.label, task=task, knows_code=not (was_kept_from_code and has_sources))
