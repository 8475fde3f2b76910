"""Running tasks: states, concurrency, waiting and cancelling. Knows nothing of agents."""

from sidecar.tasks.job import Job, new_task_id
from sidecar.tasks.tasks import Tasks

__all__ = ["Job", "Tasks", "new_task_id"]
