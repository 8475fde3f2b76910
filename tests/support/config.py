"""Settings and agent files for tests of the configuration."""

import json

from sidecar.folders import config_folder
from tests.support.files import Project


def user_folder():
    """The user's own folder, to write `config.json` and `agents/` in."""
    return Project(config_folder())


def write_settings(project, **settings):
    project.write_bytes(".sidecar/config.json", json.dumps(settings, indent=1).encode())


def agent_text(*lines, name="helper"):
    return "\n".join(["---", f"name: {name}", *lines, "---", "Help with it.", ""])


def messages(config):
    return [problem.message for problem in config.problems]
