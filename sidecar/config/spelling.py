"""Matches keys and names as people type them, and suggests what a misspelled one may mean."""

import difflib
import re
from collections.abc import Iterable

from sidecar.workspace.text import clip


def fold(word: str) -> str:
    """Gives one spelling for `maxTurns`, `max_turns`, `max-turns` and `Max Turns`."""
    return re.sub(r"[\s_-]", "", word).lower()


def agent_name(name: str) -> str:
    """A name as a command line can take it: "Code Reviewer" is `code-reviewer`."""
    return "-".join(name.lower().split())


def nearest(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    """The known word that `word` may be a typo of. `cutoff` is how alike the two must be, from 0 to 1."""
    spellings = {fold(name): name for name in known}
    found = difflib.get_close_matches(fold(word[:100]), spellings, n=1, cutoff=cutoff)
    return spellings[found[0]] if found else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known word, to add to a message. It is empty if none is near."""
    return f" Did you mean {guess}?" if (guess := nearest(word, known)) else ""


def printable(text: str) -> str:
    """A word from a file, made short and safe for a one-line message."""
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in clip(text, 80))
