"""Which commands a workspace has, by name. It runs nothing and reads no source, so every review can afford it."""

from collections.abc import Collection

from sidecar.config.settings import RunSettings
from sidecar.review.job import Planned
from sidecar.review.running.tools import as_settings_say
from sidecar.runner.checkers import checks_for
from sidecar.runner.programs import Programs
from sidecar.runner.projects import find_projects
from sidecar.workspace.snapshot import Snapshot


def sketch(snapshot: Snapshot, settings: RunSettings, programs: Programs, changed: Collection[str]) -> list[Planned]:
    """The commands that a change to these paths calls for, without their words."""
    checks = checks_for(snapshot, find_projects(snapshot), changed, programs, is_sketch=True)
    commands = [
        Planned(name=check.name, folder=check.folder, command="", program=check.program)
        for check in as_settings_say(checks, settings, changed)
    ]
    return list(dict.fromkeys(commands))


def with_problems(commands: Collection[Planned], programs: Programs) -> list[Planned]:
    """Says of each command whose program is missing that it is."""
    named = (command for command in commands if command.program)
    missing = {command for command in named if not programs.find(command.program, command.folder)}
    return [
        command.but(problem=f"{command.program} is not installed") if command in missing else command
        for command in commands
    ]
