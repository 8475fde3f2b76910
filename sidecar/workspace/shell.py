"""Commands that are shown for the user to type, quoted for the shells of this platform."""

import re
import shlex
import sys
from collections.abc import Iterable

_NEEDS_NO_QUOTES_ON_WINDOWS = re.compile(r"[\w./\\:=+-]+")


def shell_line(words: Iterable[str]) -> str:
    """The words as one command. On Windows it has double quotes, which both cmd.exe and PowerShell read."""
    return " ".join(map(_quoted_for_windows, words)) if sys.platform == "win32" else shlex.join(words)


def _quoted_for_windows(word: str) -> str:
    if _NEEDS_NO_QUOTES_ON_WINDOWS.fullmatch(word):
        return word
    # A backslash escapes only a quote, so those before a quote are doubled.
    escaped = re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word)
    return f'"{escaped}"'
