"""Works around valid Kotlin that the grammar refuses. Every byte keeps its place."""

import re

# A body that closes on the line of its last member needs a semicolon there.
_ONE_LINE_BODY = re.compile(rb"^(.*\b(?:class|object|interface)\b.*\{.*[^\s{;,]) (\}\)?[ \t]*)$", re.MULTILINE)
# A backing field with a type of its own, which is read as the property's initial value.
_BACKING_FIELD = re.compile(rb"(?P<property>\bval \w+: [^=\n]+\n[ \t]+)(?P<field>field(?:: [^=\n]+)?)(?= = )")


def repair(data: bytes) -> bytes:
    data = _BACKING_FIELD.sub(lambda found: found["property"] + b" " * len(found["field"]), data)
    return _ONE_LINE_BODY.sub(rb"\1;\2", data)
