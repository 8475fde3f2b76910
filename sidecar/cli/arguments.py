"""The arguments and options of the commands that run an agent."""

import sys
from typing import get_args

import click

from sidecar.cli.invocation import options
from sidecar.errors import UsageError
from sidecar.report import SEVERITIES
from sidecar.request import MAX_TASK_CHARS, Thoroughness
from sidecar.workspace.text import decode

_MAX_TASK_BYTES = MAX_TASK_CHARS * 4
_TOO_LONG = f"The text is longer than {MAX_TASK_CHARS:,} characters. Name files instead of pasting them."


def given_text(typed: str) -> str:
    """The text as typed, or standard input for `-`. Input past the limit is refused without being read to its end."""
    text = _standard_input() if typed == "-" else typed
    if len(text) > MAX_TASK_CHARS:
        raise UsageError(_TOO_LONG)
    return text.strip()


def joined_words(context: click.Context, parameter: click.Parameter, value: tuple[str, ...]) -> str:
    """Joins an argument's words, so that a question needs no quotation marks."""
    if text := given_text(" ".join(value)):
        return text
    raise click.UsageError(f"{parameter.metavar} is empty.", context)


def optional_text(context: click.Context, parameter: click.Parameter, value: str | None) -> str:
    return given_text(value or "")


def _standard_input() -> str:
    data = sys.stdin.buffer.read(_MAX_TASK_BYTES + 1)
    if len(data) > _MAX_TASK_BYTES:
        raise UsageError(_TOO_LONG)
    if (text := decode(data)) is None:
        raise UsageError("Standard input is not text.")
    return text


class _Thoroughness(click.Choice[str]):
    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return str(choice).lower().replace("-", "_")


fail_on_option = click.option(
    "--fail-on",
    type=click.Choice([*SEVERITIES, "never"], case_sensitive=False),
    default="error",
    help="Exit with 1 for a finding this severe. Default: error.",
)

run_options = options(
    click.option(
        "--thoroughness", type=_Thoroughness(get_args(Thoroughness)), help="How far to go. Default: the agent's."
    ),
    click.option("--model", metavar="NAME", help="An alias (haiku, sonnet, opus), PROVIDER:NAME, or an id."),
    click.option("--no-model", is_flag=True, help="Use only the index and the structural checks."),
    click.option("--fresh", is_flag=True, help="Ignore cached results, and replace them."),
    click.option("--background", is_flag=True, help="Print the task's id and return. The run goes on by itself."),
    click.option("--label", metavar="TEXT", help="What `sidecar tasks` calls this run."),
)
