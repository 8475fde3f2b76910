"""Running tasks: states, concurrency, waiting, cancelling and conversations. Knows nothing of agents."""

from sidecar.tasks.conversations import Conversation, Conversations, Turn
from sidecar.tasks.job import Job, new_task_id
from sidecar.tasks.tasks import Tasks

__all__ = ["Conversation", "Conversations", "Job", "Tasks", "Turn", "new_task_id"]
