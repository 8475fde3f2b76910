"""Where a setting or an environment variable is spelled, for a query that names one and matches no definition."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from sidecar.index.store.corpus import Corpus

_SETTING = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[a-z][\w-]*(?:\.[\w-]+)+")
_APPLICATION_ROLES = ("", "data")


class SettingLine(NamedTuple):
    line: int
    defines: bool  # It gives the setting a value, in a file that is not a test or a document.


def is_like_setting(name: str) -> bool:
    """Whether a name is written like `DATABASE_URL` or `spring.jpa.open-in-view`."""
    return bool(_SETTING.fullmatch(name))


def setting_lines(corpus: Corpus, name: str, paths: Iterable[str]) -> dict[str, SettingLine]:
    """Finds in each file the first line that sets the name, or else the first that holds it."""
    setting = re.compile(rf"^[ \t]*(?:export |ENV |- )?{re.escape(name)}[ \t]*[=:]", re.MULTILINE)
    anywhere = re.compile(rf"\b{re.escape(name)}\b")
    found = {}
    for path in paths:
        text = corpus.text(path)
        if name in text and (match := setting.search(text) or anywhere.search(text)):
            defines = match.re is setting and corpus.layout.roles[path] in _APPLICATION_ROLES
            found[path] = SettingLine(text.count("\n", 0, match.start()) + 1, defines)
    return found
