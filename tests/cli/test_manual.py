"""docs/cli.md says what the command does."""

import re
import shlex
from pathlib import Path

import click
import pytest

from sidecar.cli.exit_status import Exit
from sidecar.cli.program import program
from tests.support.api import submit
from tests.support.cli import run

PAGE = (Path(__file__).parents[2] / "docs/cli.md").read_text(encoding="utf-8")


def rows(title):
    section = PAGE.partition(f"## {title}\n")[2].partition("\n## ")[0]
    return [line.strip("|").split("|") for line in section.splitlines() if line.startswith("| ")][1:]


def commands(group=program, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield prefix + name, command
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")


def test_each_command_is_listed_with_exactly_its_options():
    own = {re.match(r" `([a-z -]*[a-z])", row[0])[1]: set(re.findall(r"--[\w-]+", row[2])) for row in rows("Commands")}
    assert own.keys() == dict(commands()).keys()
    for name, command in commands():
        is_agent = name in ("explore", "plan", "research", "ask", "run", "review")
        shared = {
            re.search(r"--[\w-]+", option)[0]
            for option, users, _ in rows("Options")
            if (users.startswith(" all") and f"`{name}`" not in users) or (users == " agents " and is_agent)
        }
        options = [each for each in command.params if isinstance(each, click.Option)]
        offered = {next(word for word in each.opts if word.startswith("--")) for each in options}
        assert own[name] | shared == offered | {word for each in options for word in each.secondary_opts}, name


def test_the_exit_statuses_are_listed():
    assert [int(row[0]) for row in rows("Exit status")] == list(Exit)


@pytest.mark.parametrize("line", re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1].splitlines())
def test_the_examples_run(shop, api, line):
    shop.git("switch", "-q", "-c", "topic")
    shop.commit("#- src/app.py\n" + "x = 1\n" * 40)
    api.script(lambda request: submit())
    assert run(*shlex.split(line, comments=True)[1:]).status == 0


def test_help_lists_every_command():
    shown = run("--help").out
    assert all(f"\n  {name} " in shown for name, _ in commands() if " " not in name)
