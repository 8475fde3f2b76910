"""The commands that give an agent a question or a task."""

from pathlib import Path
from typing import Any

import click

from sidecar.cli.arguments import fail_on_option, joined_words, run_options
from sidecar.cli.exit_status import Exit
from sidecar.cli.invocation import Invocation, options, shared_options
from sidecar.cli.paths import given_paths
from sidecar.cli.runs.request import run_request
from sidecar.errors import UsageError
from sidecar.request import Request

_task = click.argument("task", metavar="TASK", nargs=-1, required=True, callback=joined_words)
_file = click.option("--file", metavar="PATH[:LINES]", help="The code that you are looking at.")
_editing = options(
    click.option("--apply", is_flag=True, help="Apply the edits that are proposed."),
    click.option("--read-only", is_flag=True, help="Give no agent a tool that edits or executes."),
)
_common = options(
    click.option("--follow-up", metavar="ID", help="Continue from an earlier task's report."),
    run_options,
    shared_options(),
    click.pass_obj,
)


@click.command()
@click.argument("task", metavar="QUESTION", nargs=-1, required=True, callback=joined_words)
@_file
@_common
def explore(invocation: Invocation, **given: Any) -> Exit:
    """Answer a question about the code.

    With no credentials, the answer comes from the index. `-` reads the question from standard input.
    """
    return _run(invocation, agent="explore", **given)


@click.command()
@_task
@_file
@_common
def plan(invocation: Invocation, **given: Any) -> Exit:
    """Break a change into ordered steps."""
    return _run(invocation, agent="plan", **given)


@click.command()
@_task
@_common
def research(invocation: Invocation, **given: Any) -> Exit:
    """Answer from the web, with sources. No code is sent."""
    return _run(invocation, agent="research", **given)


@click.command()
@_task
@_file
@_editing
@_common
def ask(invocation: Invocation, **given: Any) -> Exit:
    """Let a coordinator hand the work to other agents."""
    return _run(invocation, agent="ask", **given)


@click.command()
@click.argument("agent")
@_task
@_file
@_editing
@fail_on_option
@_common
def run(invocation: Invocation, **given: Any) -> Exit:
    """Run any agent, such as general or one of your own."""
    return _run(invocation, **given)


def _run(
    invocation: Invocation,
    background: bool,
    file: str | None = None,
    apply: bool = False,
    fail_on: str = "error",
    **fields: Any,
) -> Exit:
    if apply and fields["read_only"]:
        raise click.UsageError("--apply and --read-only contradict each other.")
    paths, lines = given_paths(() if file is None else (file,))
    for path in map(Path, paths):
        if not path.is_file() or not path.resolve().is_relative_to(invocation.root):
            raise UsageError(f"{file}: no such file in the workspace.")
    return run_request(invocation, Request(paths=paths, lines=lines, **fields), background, apply, fail_on)
