"""The list of commands, and the exit status of each way in which one can fail."""

import importlib
import logging
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from sidecar.cli.console.streams import standard_streams, tell
from sidecar.cli.exit_status import Exit
from sidecar.cli.invocation import Invocation
from sidecar.errors import GitError, SettingsError, SidecarError, UsageError
from sidecar.version import VERSION

# Each command's module under `commands`, which is imported only when it is needed.
SECTIONS = {
    "Agents": dict.fromkeys(["explore", "plan", "research", "ask", "run"], "agents")
    | {"chat": "chat", "review": "review", "trust": "trust"},
    "Findings": dict.fromkeys(["findings", "add-test", "dismiss", "dismissals", "restore"], "findings"),
    "Index": {"overview": "overview", "search": "search", "index": "index"},
    "Code graph": dict.fromkeys(["references", "callers", "callees", "implementations", "impact"], "graph")
    | {"routes": "routes"},
    "Status": {"tasks": "tasks"} | dict.fromkeys(["agents", "usage", "notes"], "lists") | {"doctor": "doctor"},
    "Servers": dict.fromkeys(["lsp", "mcp", "acp"], "servers"),
}
_MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}

log = logging.getLogger(__name__)


class CommandGroup(click.Group):
    """Loads commands late, and chooses the exit status. Click gives 1 for a failure, where 1 here means findings."""

    def main(self, args: Sequence[str] | None = None, *_: Any, **__: Any) -> NoReturn:
        # Bytes that were not text arrive as halves of surrogate pairs, which can be neither stored nor sent.
        given = [word.encode(errors="replace").decode() for word in (sys.argv[1:] if args is None else args)]
        with standard_streams():
            status = self._run(given)
        sys.exit(status)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _MODULES:
            raise click.NoSuchCommand(cmd_name, possibilities=_MODULES, ctx=ctx)
        module = importlib.import_module(f"sidecar.cli.commands.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{name:15}", self.get_command(ctx, name).get_short_help_str(80)) for name in names]
                )

    def _run(self, arguments: list[str]) -> int:
        try:
            with self.make_context("sidecar", arguments, obj=Invocation()) as context:
                return self.invoke(context) or Exit.COMPLETED
        except click.exceptions.Exit as stop:
            return stop.exit_code
        except click.exceptions.NoArgsIsHelpError as error:
            tell(error.format_message())
            return Exit.BAD_USAGE
        except click.UsageError as error:
            tell(error.format_message(), label="error")
            if isinstance(error, click.NoSuchOption) and error.ctx and not error.ctx.parent:
                tell("Options follow the command.")
            tell(f"Try '{error.ctx.command_path if error.ctx else 'sidecar'} --help'.")
            return Exit.BAD_USAGE
        except SidecarError as error:
            tell(str(error), label="error")
            return Exit.BAD_USAGE if isinstance(error, UsageError | SettingsError | GitError) else Exit.FAILED
        except KeyboardInterrupt:
            return Exit.INTERRUPTED
        except BrokenPipeError:
            return Exit.CLOSED_PIPE
        except OSError as error:
            tell(str(error), label="error")
            return Exit.FAILED
        except Exception:
            log.exception("This is a bug in Sidecar.")
            return Exit.FAILED


@click.group(cls=CommandGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(VERSION, message="sidecar %(version)s")
def program() -> None:
    """Sub-agents that explore and review code, with every citation checked.

    \b
      sidecar explore "where are requests retried?"
      sidecar review --staged
    """
