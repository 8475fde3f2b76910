"""The conversations of one workspace. Each is a chain of tasks, kept with the whole of what was asked."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from pydantic import Field

from sidecar.errors import UsageError
from sidecar.ids import full_id
from sidecar.report import Finding, Record, Task
from sidecar.store import Store
from sidecar.tasks.tasks import Tasks

KEPT = 200


class Turn(Record):
    """A question and the task that answers it. `paths` and `lines` were in view, and `finding` was being discussed.

    If it `knows_code`, its report may hold content of the workspace.
    """

    question: str
    task: Task
    paths: tuple[str, ...] = ()
    lines: tuple[int, int] | None = None
    finding: Finding | None = None
    knows_code: bool = True

    @property
    def is_answered(self) -> bool:
        return self.task.state in ("completed", "partial")


class Conversation(Record):
    """A chain of tasks. `title` is the label of the first."""

    conversation_id: str
    title: str
    task_ids: tuple[str, ...]
    updated: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Conversations:
    """Stores conversations and their turns. Turns lie apart from the tasks, so they outlast the limit on those."""

    def __init__(self, store: Store, root: str, tasks: Tasks) -> None:
        self._store = store
        self._tasks = tasks
        self._conversations = store.table("conversation", Conversation, root)
        self._turns = store.table("turn", Turn, root)
        self._under_way: dict[str, Turn] = {}
        tasks.subscribe(self._record_end)

    async def all(self) -> list[Conversation]:
        """Every conversation. The one that was last added to comes last."""
        return list((await self._store.in_turn(self._conversations.items) or {}).values())

    async def find(self, typed_id: str) -> Conversation:
        """Finds a conversation by its id, or by the first characters of that. Raises `UsageError`."""
        known = {conversation.conversation_id: conversation for conversation in await self.all()}
        if found := full_id(typed_id, known, "conversationId"):
            return known[found]
        raise UsageError(f"There is no conversation {typed_id} in this workspace.", "conversationId")

    async def get(self, conversation_id: str) -> Conversation | None:
        return await self._store.in_turn(partial(self._conversations.get, conversation_id))

    async def holding(self, task_id: str) -> Conversation | None:
        """The conversation in which a task was asked, or else the first that took it up."""
        holders = [conversation for conversation in await self.all() if task_id in conversation.task_ids]
        ending_there = [conversation for conversation in holders if conversation.task_ids[-1] == task_id]
        return next(iter(ending_there or holders), None)

    async def turns(self, conversation: Conversation) -> list[Turn]:
        """A conversation's turns, oldest first, each with its task as it stands now."""
        stored = await self._store.in_turn(lambda: list(map(self._turns.get, conversation.task_ids))) or []
        return [turn if turn.task.ended else await self._with_current_task(turn) for turn in stored if turn]

    async def thread(self, conversation_id: str) -> list[Turn]:
        """The turns of a conversation by its whole id. One that has not begun has none."""
        conversation = await self.get(conversation_id)
        return await self.turns(conversation) if conversation else []

    def add(self, conversation_id: str, earlier: Sequence[Turn], turn: Turn) -> None:
        """Records a turn that has just begun. `earlier` opens the conversation if that is new."""
        self._under_way[turn.task.task_id] = turn
        self._store.in_turn(partial(self._store.atomically, partial(self._append, conversation_id, earlier, turn)))

    async def delete(self, conversation_id: str) -> None:
        await self._store.in_turn(partial(self._store.atomically, partial(self._forget, [conversation_id])))

    def _append(self, conversation_id: str, earlier: Sequence[Turn], turn: Turn) -> None:
        known = self._conversations.get(conversation_id)
        new_turns = [turn] if known else [*earlier, turn]
        for new in new_turns:
            self._turns.put(new.task.task_id, new)
        task_ids = (*(known.task_ids if known else ()), *(new.task.task_id for new in new_turns))
        title = known.title if known else new_turns[0].task.label
        conversation = Conversation(conversation_id=conversation_id, title=title, task_ids=task_ids)
        self._conversations.put(conversation_id, conversation)
        if not known:
            self._forget(list(self._conversations.items())[:-KEPT])

    def _forget(self, conversation_ids: Sequence[str]) -> None:
        """Deletes conversations, and those of their turns that no other conversation shares."""
        if not conversation_ids:
            return
        conversations = self._conversations.items()
        gone = [conversations.pop(doomed) for doomed in conversation_ids if doomed in conversations]
        shared = {task_id for kept in conversations.values() for task_id in kept.task_ids}
        for conversation in gone:
            self._conversations.delete(conversation.conversation_id)
            for task_id in set(conversation.task_ids) - shared:
                self._turns.delete(task_id)

    def _record_end(self, task: Task) -> None:
        if task.ended and (turn := self._under_way.pop(task.task_id, None)):
            self._store.in_turn(partial(self._update, turn.but(task=task)))

    def _update(self, turn: Turn) -> None:
        """Stores a turn again, unless its conversation was deleted while it ran."""
        if self._turns.get(turn.task.task_id):
            self._turns.put(turn.task.task_id, turn)

    async def _with_current_task(self, turn: Turn) -> Turn:
        """Looks up the task of a turn that was stored as unfinished. It may still run, or its process may have died."""
        try:
            turn = turn.but(task=await self._tasks.check(turn.task.task_id))
        except UsageError:
            turn = turn.but(task=turn.task.but(state="failed"))
        if turn.task.ended:
            self._store.in_turn(partial(self._update, turn))
        return turn
