"""Which folder is the root, when the user has not named one."""

from pathlib import Path


def holds_home(folder: Path) -> bool:
    """Whether a folder is or holds the home folder. It is then no project, even with a repository of dotfiles in it."""
    return Path.home().resolve().is_relative_to(folder)


def enclosing_repository(folder: Path) -> Path | None:
    candidates = (place for place in (folder, *folder.parents) if not holds_home(place))
    return next((place for place in candidates if (place / ".git").exists()), None)
