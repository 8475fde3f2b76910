"""The tools that run a model's shell command or Python program, always in the sandbox."""

import shlex
from typing import Annotated

from pydantic import BaseModel, Field

from sidecar.errors import ToolError
from sidecar.runner.copies import Runner
from sidecar.runner.process import Caps
from sidecar.tools.tool import MAX_RESULT_CHARS, AnyTool, Tool, ToolContext
from sidecar.workspace.git import GitTree
from sidecar.workspace.text import clip

# Long output loses its middle. The 200 characters leave room for the notes that are added to it.
_KEPT_AT_EACH_END = MAX_RESULT_CHARS // 2 - 200
_SANDBOX_NOTE = (
    "It runs in a sandbox, at the root of a copy of the workspace, with your edits and the project's installed "
    "dependencies and tools. Secret files and .git are not there, and there is no network. You can write anywhere in "
    "the copy and in /tmp, but each call starts afresh."
)

# Linux takes 128 KiB in one argument, and a character may be four bytes.
Script = Annotated[str, Field(min_length=1, max_length=30_000)]
Timeout = Annotated[int, Field(ge=1, le=120, description="Seconds after which it is stopped.")]


class BashArguments(BaseModel):
    command: Script
    timeout: Timeout = 30


class PythonArguments(BaseModel):
    code: Script
    timeout: Timeout = 30


def bash_execute(arguments: BashArguments, context: ToolContext) -> str:
    return _execute(arguments.command, arguments.timeout, context)


def python_execute(arguments: PythonArguments, context: ToolContext) -> str:
    return _execute(f"python3 -c {shlex.quote(arguments.code)}", arguments.timeout, context)


def _execute(script: str, seconds: int, context: ToolContext) -> str:
    """Runs a script in a masked copy of the snapshot, and returns its output and exit status."""
    if "\0" in script:
        raise ToolError("The text holds a NUL character. Write it as an escape.")
    # A version from git may be a stranger's pull request, which must leave nothing in the caches.
    context.runner = context.runner or Runner(context.stopped, foreign=isinstance(context.snapshot.tree, GitTree))
    with context.runner.open(context.snapshot, masked=True) as copy:
        ran = copy.shell(script, caps=Caps(seconds=seconds, scratch_bytes=1 << 30, output_bytes=1 << 20))
    output = ran.output.rstrip("\n") or "(no output)"
    if (cut := len(output) - 2 * _KEPT_AT_EACH_END) > 0:
        output = f"{output[:_KEPT_AT_EACH_END]}\n[{cut:,} characters cut]\n{output[-_KEPT_AT_EACH_END:]}"
    if ran.stopped:
        raise ToolError(f"Stopped, as {ran.stopped}. Its output so far:\n{output}")
    return f"{output}\n[exit status {ran.status}]"


TOOLS: list[AnyTool] = [
    Tool(
        "bash_execute",
        f"Runs a bash command, and returns its output and exit status. {_SANDBOX_NOTE}",
        BashArguments,
        bash_execute,
        lambda arguments: f"running {clip(' '.join(arguments.command.split()), 60)}",
    ),
    Tool(
        "python_execute",
        f"Runs a program with the project's Python 3, and returns what it prints and its exit status. {_SANDBOX_NOTE}",
        PythonArguments,
        python_execute,
        lambda _: "running Python",
    ),
]
