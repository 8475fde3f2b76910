"""What a newcomer wants to know of a repository, read from its own files. Each fact says where it stands."""

from sidecar.overview.commands import USUAL, Goal, commands_for
from sidecar.overview.fact import Fact
from sidecar.overview.folders import main_folders
from sidecar.overview.purpose import purpose_of
from sidecar.overview.stack import languages_of, stack_of

__all__ = ["USUAL", "Fact", "Goal", "commands_for", "languages_of", "main_folders", "purpose_of", "stack_of"]
