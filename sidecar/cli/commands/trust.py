"""The trust command."""

import click

from sidecar.cli.console.streams import one_line, write, write_json
from sidecar.cli.invocation import shared_options, with_engine
from sidecar.engine.engine import Engine
from sidecar.review.running.trust import set_trust
from sidecar.threads import in_thread


@click.command()
@click.option("--undo", is_flag=True, help="Take the trust back.")
@shared_options()
@with_engine
async def trust(engine: Engine, format: str, undo: bool) -> None:
    """Let review --run go on here where there is no sandbox.

    The project's own commands then run with your rights, in a copy of the workspace. A pull request and a model's code
    still run only in the sandbox.
    """
    await in_thread(set_trust, engine.store, engine.root, not undo)
    root = one_line(str(engine.root))
    if format == "json":
        write_json({"root": str(engine.root), "trusted": not undo})
    elif undo:
        write(f"{root} is not trusted: review --run needs the sandbox there.")
    else:
        write(f"{root} is trusted: where there is no sandbox, review --run runs its commands with your rights.")
