"""One meaning for every path pattern, whether it comes from settings or from a model."""

import re
from collections.abc import Callable, Collection, Iterable

from wcmatch import glob
from wcmatch._wcparse import PatternLimitException

from sidecar.errors import UsageError

MAX_GLOBS = 500

_FLAGS = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.NEGATE | glob.NEGATEALL | glob.FORCEUNIX
_BRACKETS = re.compile(r"(?<!\\)\[+[^\]/]+\]+")


def matcher(
    patterns: Iterable[str], *, among: Collection[str] | None = None, ignore_case: bool = False
) -> Callable[[str], bool]:
    """A function that tells whether a path fits the patterns.

    As in .gitignore, a pattern with no slash matches at any depth, and a folder stands for all that it holds.

    Brackets are part of many names, such as `app/[id]/page.tsx`. They stand for themselves if one of the paths in
    `among` has them, and else for one of their characters. With no `among` they stand for either.
    """
    widened = []
    for pattern in (reading for typed in patterns for reading in _readings(typed, among)):
        sign = "!" if pattern.startswith("!") else ""
        body = pattern.removeprefix(sign).removeprefix("./").rstrip("/")
        body = body.lstrip("/") if "/" in body else f"**/{body}"
        widened += [sign + body, f"{sign}{body}/**"]
    try:
        return glob.compile(widened, flags=_FLAGS | (glob.IGNORECASE if ignore_case else 0), limit=2 * MAX_GLOBS).match
    except PatternLimitException:
        raise UsageError(f"Path patterns may stand for at most {MAX_GLOBS} globs, with braces expanded.") from None


def _readings(pattern: str, among: Collection[str] | None) -> set[str]:
    """The globs that a pattern may mean, with its brackets taken for part of a name or for a choice."""

    def as_named(brackets: re.Match[str]) -> str:
        named = among is None or any(brackets[0] in path for path in among)
        return glob.escape(brackets[0], unix=True) if named else brackets[0]

    literal = _BRACKETS.sub(as_named, pattern)
    return {pattern, literal} if among is None else {literal}
