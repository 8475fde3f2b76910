"""A run in a process of its own, which outlives the command. This module is also that process's program."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

from sidecar.cli.console.streams import abandon
from sidecar.cli.invocation import open_engine
from sidecar.errors import SidecarError, UsageError
from sidecar.request import Request

if sys.platform == "win32":
    _APART_FROM_THE_CONSOLE = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
else:
    _APART_FROM_THE_CONSOLE = 0


def detach(root: Path, request: Request) -> str:
    """Starts the run, and returns its id once it is in the store. Raises `UsageError` if the engine refuses it."""
    # Without -P, Python would import modules from the current folder, which is a repository that is not trusted.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(root)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_APART_FROM_THE_CONSOLE,
    )
    assert process.stdin and process.stdout
    with process.stdin:
        process.stdin.write(request.model_dump_json().encode())
    with process.stdout:
        answer = json.loads(process.stdout.readline() or "{}")
    if "error" in answer:
        raise UsageError(answer["error"])
    if "taskId" not in answer:
        raise SidecarError(
            "The background process ended before it began the task. Run it without --background to see why."
        )
    return str(answer["taskId"])


async def _serve(root: Path, request: Request) -> None:
    async with open_engine(root) as engine:
        try:
            if request.agent == "review":
                await engine.preview(request)
            await engine.tasks.list()
            if engine.store.problems:
                raise UsageError(f"Nobody could pick up the result of a background run. {engine.store.problems[-1]}")
            task = await engine.spawn(request)
        except SidecarError as error:
            _answer(error=str(error))
            return
        await engine.tasks.list()  # This waits its turn at the store, and so for the task's first write.
        # If the command was interrupted and is gone, this raises, and the task is cancelled with the engine.
        _answer(taskId=task.task_id)
        await engine.tasks.wait([task.task_id], None)


def _answer(**answer: str) -> None:
    print(json.dumps(answer), flush=True)
    abandon(sys.stdout)


if __name__ == "__main__":
    asyncio.run(_serve(Path(sys.argv[1]), Request.model_validate_json(sys.stdin.buffer.read())))
