"""Works around valid Kotlin that the grammar refuses. Every byte keeps its place."""

import re

# A body that closes on the line of its last member needs a semicolon there.
_ONE_LINE_BODY = re.compile(rb"^(.*\b(?:class|object|interface)\b.*\{.*[^\s{;,]) (\}\)?[ \t]*)$", re.MULTILINE)


def repair(data: bytes) -> bytes:
    return _ONE_LINE_BODY.sub(rb"\1;\2", data)
