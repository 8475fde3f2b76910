"""Which folder is the root, when the user has not named one."""

from pathlib import Path


def holds_home(folder: Path) -> bool:
    """Such a folder is not one project, even if a repository of dotfiles lies in it."""
    return Path.home().resolve().is_relative_to(folder)


def enclosing_repository(folder: Path) -> Path | None:
    candidates = (place for place in (folder, *folder.parents) if not holds_home(place))
    return next((place for place in candidates if (place / ".git").exists()), None)
