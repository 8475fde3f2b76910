"""The exit statuses, which scripts rely on."""

from enum import IntEnum


class Exit(IntEnum):
    COMPLETED = 0
    FINDINGS = 1
    BAD_USAGE = 2
    FAILED = 3
    INTERRUPTED = 130
    CLOSED_PIPE = 141
