"""A description of the repository for a newcomer."""

import click

from sidecar.cli.exit_status import Exit
from sidecar.cli.invocation import Invocation, shared_options
from sidecar.cli.runs.request import run_request
from sidecar.request import Request


@click.command()
@shared_options()
@click.pass_obj
def overview(invocation: Invocation) -> Exit:
    """Describe the repository: purpose, stack, folders, entry points and commands.

    Each fact comes with its source. No model is used.
    """
    request = Request(agent="explore", task="Give me an overview.", no_model=True)
    return run_request(invocation, request, background=False, apply=False)
