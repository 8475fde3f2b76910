"""Findings made from marked text, with no review."""

import re

from sidecar.report import Finding
from tests.support.files import Mark


def finding_in(marked, path="a.py", **fields):
    """The finding whose quote is between `«` and `»`."""
    found = re.search("«(.*?)»", marked, re.DOTALL)
    mark, after = Mark(path, marked, found), marked[found.end() :].partition("\n")[0]
    return Finding(**{"id": "one", "origin": "model", "before": mark.before, "after": after} | mark.finding(**fields))
