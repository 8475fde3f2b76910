"""Where settings files and agent files lie."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sidecar.folders import config_folder


@dataclass(frozen=True)
class ConfigPlace:
    """A settings file in some `format` or, with none, a folder of agent files. Claude Code's folders are not `ours`."""

    path: Path
    format: Literal["sidecar", "bike4mind", "claude"] | None = None
    ours: bool = True

    def holds(self, file: Path) -> bool:
        if self.format:
            return file == self.path
        return file.is_relative_to(self.path) and file.suffix.lower() == ".md"


BUILTIN = ConfigPlace(Path(__file__).parent.parent / "agents" / "builtin")


def user_places() -> list[ConfigPlace]:
    """The places of the user's own files. Later places win, here and in `project_places`."""
    return [
        ConfigPlace(Path.home() / ".claude" / "agents", ours=False),
        ConfigPlace(Path.home() / ".bike4mind" / "config.json", "bike4mind"),
        ConfigPlace(config_folder() / "agents"),
        ConfigPlace(config_folder() / "config.json", "sidecar"),
    ]


def project_places(root: Path) -> list[ConfigPlace]:
    return [
        ConfigPlace(root / ".claude" / "agents", ours=False),
        ConfigPlace(root / ".claude" / "config.json", "claude"),
        ConfigPlace(root / ".bike4mind" / "config.json", "bike4mind"),
        ConfigPlace(root / ".sidecar" / "agents"),
        ConfigPlace(root / ".sidecar" / "config.json", "sidecar"),
    ]
