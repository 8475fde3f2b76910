"""The tutorial's commands run in a real shell, and print what the page shows. A scripted API plays the model."""

import os
import re
import subprocess
import sysconfig

import pytest
from mcp import Client

from sidecar import Engine
from sidecar.mcp_server.server import make_server
from tests.support.proofs import needs_sandbox, proving
from tests.test_docs import blocks

PAGE = "docs/tutorial.md"
NEEDS_A_MODEL = "sidecar review --run"

CLAIM = {
    "path": "cart.py",
    "start_line": 7,
    "end_line": 7,
    "quote": "amount > 50",
    "severity": "error",
    "category": "bug",
    "title": "An order of exactly 50 pays for shipping",
    "message": "The docstring says that orders of 50 or more ship free.",
}
REPRODUCTION = {
    "path": "test_shipping.py",
    "command": "python3 -m unittest test_shipping",
    "content": """import unittest

from cart import shipping


class ShippingTest(unittest.TestCase):
    def test_fifty_ships_free(self):
        self.assertEqual(shipping(50), 0)
""",
}

pytestmark = needs_sandbox


class Reader:
    """Someone who types the page's commands into a shell that has `sidecar` on its path, and no key."""

    def __init__(self, folder, programs=None):
        self.folder = folder
        self.finding_id = "ID"
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("ANTHROPIC_")}
        self._environment["PATH"] = os.pathsep.join(
            [str(programs or sysconfig.get_path("scripts")), os.environ["PATH"]]
        )
        for role in ("AUTHOR", "COMMITTER"):
            self._environment |= {f"GIT_{role}_NAME": "Reader", f"GIT_{role}_EMAIL": "reader@example.com"}

    def make_project(self):
        [script] = blocks(PAGE, "sh")
        self.type(script)
        self.folder /= "shop"

    def type(self, command, variables=None):
        """Returns what the command printed. Sidecar's progress is left out, since a terminal erases it."""
        is_sidecar = command.startswith("sidecar ")
        done = subprocess.run(
            ["bash", "-ec", command.replace(" ID", f" {self.finding_id}")],
            cwd=self.folder,
            env=self._environment | (variables or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if is_sidecar else subprocess.STDOUT,
            encoding="utf-8",
        )
        finding = re.search(r" · id (?P<id>\w+)", done.stdout)
        assert done.returncode == (1 if finding and " review" in command else 0), (command, done.stdout, done.stderr)
        if finding:
            self.finding_id = finding["id"]
        return done.stdout


def steps():
    """Each command of the page, with the output that stands below it."""
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(PAGE, "console")), re.MULTILINE)


def assert_shows(shown, printed):
    """In `shown`, three dots stand for any text."""
    pattern = ".*".join(map(re.escape, shown.replace("...\n", "...").split("...")))
    assert re.fullmatch(pattern, printed, re.DOTALL), printed


def follow_the_tutorial(reader, api):
    reader.make_project()
    api.script(proving(CLAIM, REPRODUCTION))
    for command, shown in steps():
        assert_shows(shown, reader.type(command, api.env if command == NEEDS_A_MODEL else None))
    assert api.requests


@pytest.mark.timeout(600)
def test_every_command_prints_what_the_page_shows(tmp_path, api):
    follow_the_tutorial(Reader(tmp_path), api)


@pytest.mark.timeout(600)
async def test_a_coding_agent_can_take_the_place_of_the_key(tmp_path, user_settings):
    reader, commands = Reader(tmp_path), [command for command, _ in steps()]
    reader.make_project()
    reader.type(next(command for command in commands if ">= 50" in command))
    user_settings(allowExecution=True)

    async with Engine(reader.folder) as engine, Client(make_server(engine)) as agent:
        review = (await agent.call_tool("start_review", {})).structured_content
        await agent.call_tool(
            "submit_findings", {"id": review["id"], "findings": [CLAIM | {"reproduction": REPRODUCTION}]}
        )

    assert "proved" in reader.type("sidecar findings")
    reader.type("sidecar add-test ID")
    assert (reader.folder / REPRODUCTION["path"]).read_text() == REPRODUCTION["content"]
