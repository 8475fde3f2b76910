"""Works around valid Kotlin that the grammar refuses. Every byte keeps its place."""

import re

# A body that closes on the line of its last member needs a semicolon there.
_ONE_LINE_BODY = re.compile(rb"^(.*\b(?:class|object|interface)\b.*\{.*[^\s{;,]) (\}\)?[ \t]*)$", re.MULTILINE)
# A backing field with a type of its own, which is read as the property's initial value.
_BACKING_FIELD = re.compile(rb"(\bval \w+: [^=\n]+\n[ \t]+)(field(?:: [^=\n]+)?)(?= = )")


def repair(data: bytes) -> bytes:
    data = _BACKING_FIELD.sub(lambda found: found[1] + b" " * len(found[2]), data)
    return _ONE_LINE_BODY.sub(rb"\1;\2", data)
