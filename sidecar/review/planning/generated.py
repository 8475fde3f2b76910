"""The files that a program wrote, on which a model's time is wasted."""

import re
from collections.abc import Callable

from sidecar.review.scoping.changes import Change
from sidecar.workspace.generated import has_generated_name, is_lock_file, looks_generated
from sidecar.workspace.globs import matcher
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

_ATTRIBUTE = re.compile(
    r"\s*(?P<glob>[^\s#]\S*)\s(?:.*\s)?(?P<setting>[-!]?linguist-generated(?:=false|=true)?)(?:\s|$)"
)
_SET = ("linguist-generated", "linguist-generated=true")
_LFS_POINTER = re.compile(r"version \S+/spec/v1\noid sha256:[0-9a-f]{64}\nsize \d+\n")


def generated(trusted: Snapshot) -> Callable[[Change], str | None]:
    """Gives a function that says how a file was made, or None if a person may have written it."""
    lines = split_lines(trusted.text_or_none(".gitattributes") or "")
    attributes = filter(None, map(_ATTRIBUTE.match, lines))
    marks = [(matcher([attribute["glob"]]), attribute["setting"] in _SET) for attribute in attributes]

    def reason(change: Change) -> str | None:
        marked = next((value for matches, value in reversed(marks) if matches(change.path)), None)
        if marked is not None:
            return "a generated file, by .gitattributes" if marked else None
        if is_lock_file(change.path):
            return "a lock file"
        if _LFS_POINTER.fullmatch(change.new_text or ""):
            return "a pointer to a file in Git LFS"
        # A change cannot slip past the review by adding a banner to a file that had none.
        texts = filter(None, (change.old_text, change.new_text))
        if has_generated_name(change.path) or (change.new_text and all(map(looks_generated, texts))):
            return "a generated file"
        return None

    return reason
