"""The list of commands."""

import click

from sidecar import __version__


@click.group()
@click.version_option(__version__)
def program() -> None:
    """Sub-agents that explore and review code, with every citation checked."""
