"""One meaning for every path pattern, whether it comes from settings or from a model."""

from collections.abc import Callable, Iterable

from wcmatch import glob
from wcmatch._wcparse import PatternLimitException

from sidecar.errors import UsageError

MAX_GLOBS = 500

_FLAGS = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.NEGATE | glob.NEGATEALL | glob.FORCEUNIX


def matcher(patterns: Iterable[str], *, ignore_case: bool = False) -> Callable[[str], bool]:
    """As in .gitignore, a pattern with no slash matches at any depth, and a folder stands for all that it holds."""
    widened = []
    for pattern in patterns:
        sign = "!" if pattern.startswith("!") else ""
        body = pattern.removeprefix(sign).removeprefix("./").rstrip("/")
        body = body.lstrip("/") if "/" in body else f"**/{body}"
        widened += [sign + body, f"{sign}{body}/**"]
    try:
        return glob.compile(widened, flags=_FLAGS | (glob.IGNORECASE if ignore_case else 0), limit=2 * MAX_GLOBS).match
    except PatternLimitException:
        raise UsageError(f"Path patterns may stand for at most {MAX_GLOBS} globs, with braces expanded.") from None
