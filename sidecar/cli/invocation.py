"""What every command has: the options that they share, an engine on the root, and a way to show a result."""

import functools
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from sidecar.cli.paths import default_root

if TYPE_CHECKING:
    from sidecar.engine.engine import Engine

FORMATS = ("text", "json", "markdown")
REVIEW_FORMATS = (*FORMATS, "sarif", "rdjson")

F = TypeVar("F", bound=Callable[..., Any])


@dataclass
class Invocation:
    """The shared options land here, so that they may stand before or after the `show` of `tasks show`."""

    folder: Path | None = None
    format: str = "text"

    @property
    def root(self) -> Path:
        return self.folder or default_root()


def options(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several options as one decorator."""
    return lambda function: functools.reduce(lambda done, decorate: decorate(done), reversed(decorators), function)


def shared_options(formats: tuple[str, ...] = FORMATS) -> Callable[[F], F]:
    folder = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
    choice = click.Choice(formats, case_sensitive=False)
    kept: dict[str, Any] = {"expose_value": False, "callback": _keep}
    root_help = "The workspace. Default: the enclosing repository, else this folder."
    return options(
        click.option("--root", "folder", type=folder, metavar="DIR", help=root_help, **kept),
        *([click.option("--format", type=choice, help="Default: text.", **kept)] if formats else []),
        verbose_option,
    )


def with_engine(command: Callable[..., Coroutine[Any, Any, int | None]]) -> Callable[..., int | None]:
    """Runs a command that takes the engine and the format first, and returns its exit status or None."""

    @functools.wraps(command)
    def run(**arguments: object) -> int | None:
        import asyncio

        invocation: Invocation = click.get_current_context().obj

        async def inside() -> int | None:
            async with open_engine(invocation.root) as engine:
                return await command(engine, invocation.format, **arguments)

        return asyncio.run(inside())

    return run


def open_engine(root: Path) -> "Engine":
    from sidecar.engine.engine import Engine

    return Engine(root)


def _keep(context: click.Context, parameter: click.Parameter, value: object) -> None:
    if value is not None:
        setattr(context.obj, str(parameter.name), value)


def _log_more(context: click.Context, parameter: click.Parameter, value: bool) -> None:
    if value:
        logging.getLogger("sidecar").setLevel(logging.INFO)


verbose_option = click.option(
    "-v",
    "--verbose",
    is_flag=True,
    envvar="SIDECAR_VERBOSE",
    expose_value=False,
    callback=_log_more,
    help="Log each turn and tool call.",
)
