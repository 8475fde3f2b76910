"""Where a setting or an environment variable is spelled, for a query that names one and matches no definition."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from sidecar.index.store.corpus import Corpus

_SETTING = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[a-z][\w-]*(?:\.[\w-]+)+")
_APPLICATION_ROLES = ("", "data")


class Spelling(NamedTuple):
    """A line that holds the name. It `defines` it if it gives it a value, outside tests and documents."""

    line: int
    defines: bool


def is_like_setting(name: str) -> bool:
    """Such as `DATABASE_URL` or `spring.jpa.open-in-view`."""
    return bool(_SETTING.fullmatch(name))


def spellings(corpus: Corpus, name: str, paths: Iterable[str]) -> dict[str, Spelling]:
    """For each of the files that holds the name, the first line that sets it, or else the first that has it."""
    setting = re.compile(rf"^[ \t]*(?:export |ENV |- )?{re.escape(name)}[ \t]*[=:]", re.MULTILINE)
    anywhere = re.compile(rf"\b{re.escape(name)}\b")
    found = {}
    for path in paths:
        text = corpus.text(path)
        if name in text and (match := setting.search(text) or anywhere.search(text)):
            defines = match.re is setting and corpus.layout.roles[path] in _APPLICATION_ROLES
            found[path] = Spelling(text.count("\n", 0, match.start()) + 1, defines)
    return found
