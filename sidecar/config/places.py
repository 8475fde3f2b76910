"""Where settings files and agent files lie."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sidecar.folders import config_folder


@dataclass(frozen=True)
class Place:
    """A settings file in some `format` or, with none, a folder of agent files."""

    path: Path
    format: Literal["sidecar", "bike4mind", "claude"] | None = None
    ours: bool = True

    def holds(self, file: Path) -> bool:
        return file == self.path if self.format else file.is_relative_to(self.path) and file.suffix.lower() == ".md"


BUILTIN = Place(Path(__file__).parent.parent / "agents" / "builtin")


def user_places() -> list[Place]:
    """Later places win, here and in `project_places`."""
    return [
        Place(Path.home() / ".claude" / "agents", ours=False),
        Place(Path.home() / ".bike4mind" / "config.json", "bike4mind"),
        Place(config_folder() / "agents"),
        Place(config_folder() / "config.json", "sidecar"),
    ]


def project_places(root: Path) -> list[Place]:
    return [
        Place(root / ".claude" / "agents", ours=False),
        Place(root / ".claude" / "config.json", "claude"),
        Place(root / ".bike4mind" / "config.json", "bike4mind"),
        Place(root / ".sidecar" / "agents"),
        Place(root / ".sidecar" / "config.json", "sidecar"),
    ]
