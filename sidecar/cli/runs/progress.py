"""Progress on standard error: redrawn in place on a terminal, and one plain line for each change in a pipe."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from sidecar.cli.console.streams import is_live, one_line, tell
from sidecar.cli.console.terminal import live
from sidecar.cli.views.tasks import progress_view
from sidecar.report import Task


@contextlib.contextmanager
def task_progress() -> Iterator[Callable[[Task], None]]:
    """Gives a function to call with each new state of a task or its children."""
    tasks: dict[str, Task] = {}
    told: dict[str, str] = {}

    def redraw(task: Task) -> None:
        tasks[task.task_id] = task

    def tell_change(task: Task) -> None:
        if task.ended and not task.parent_id:
            return  # Its report says how it ended.
        doing = task.state if task.ended else one_line(str(task.progress))
        if doing and told.get(task.task_id) != doing:
            told[task.task_id] = doing
            tell(one_line(f"{task.agent} {task.task_id if task.parent_id else ''}") + f": {doing}")

    if is_live(sys.stderr):
        with live(lambda: progress_view(list(tasks.values()))):
            yield redraw
    else:
        yield tell_change
