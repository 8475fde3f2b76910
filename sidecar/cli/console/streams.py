"""Plain writing to the standard streams. No character that could command a terminal gets through."""

import contextlib
import errno
import io
import json
import logging
import os
import re
import sys
from collections.abc import Iterator
from typing import TextIO

import click

# C0 and C1 controls but tab and line feed, the controls that reorder text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LABEL_COLORS = {"error": "red", "warning": "yellow"}


def printable(text: str) -> str:
    """The text with a visible sign, such as ␛, in the place of each control character."""
    return _UNPRINTABLE.sub(lambda found: chr(0x2400 + ord(found[0])) if found[0] < " " else "\ufffd", text)


def is_live(stream: TextIO) -> bool:
    """Whether what is written there can be redrawn."""
    return stream.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")


def one_line(text: str) -> str:
    return " ".join(text.split())


def write(text: str) -> None:
    """Writes a result."""
    with closed_pipe_as_on_posix():
        print(printable(text), flush=True)


def write_json(value: object) -> None:
    write(json.dumps(value, indent=2))


def tell(text: str, label: str = "") -> None:
    """Writes progress, a warning or an error. The work goes on if nobody reads them."""
    prefix = f"{label}: " if label else ""
    if label and sys.stderr.isatty() and not os.environ.get("NO_COLOR"):
        prefix = click.style(prefix, fg=_LABEL_COLORS[label], bold=True)
    with contextlib.suppress(OSError):
        click.echo(prefix + printable(text), file=sys.stderr)


@contextlib.contextmanager
def standard_streams() -> Iterator[None]:
    """Makes pipes carry UTF-8 and line feeds on every platform, and sends logged warnings to standard error."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace", newline="\n")
    if isinstance(sys.stdin, io.TextIOWrapper) and not sys.stdin.isatty():
        sys.stdin.reconfigure(encoding="utf-8", errors=sys.stdin.errors)
    logging.getLogger().addHandler(_LOG_HANDLER)
    logging.getLogger("sidecar").setLevel(logging.WARNING)
    yield
    # Python flushes both as it exits. If that failed, it would complain and replace the exit status.
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            abandon(stream)


@contextlib.contextmanager
def closed_pipe_as_on_posix() -> Iterator[None]:
    """Raises `BrokenPipeError` where Windows reports a write to a closed pipe as an invalid argument."""
    try:
        yield
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:
            raise BrokenPipeError from error
        raise


def abandon(stream: TextIO) -> None:
    """Points a stream at the null device, so that whatever is still written there goes nowhere."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            tell(self.format(record), "error")
        else:
            tell(self.format(record), "warning" if record.levelno >= logging.WARNING else "")


_LOG_HANDLER = _LogHandler()
