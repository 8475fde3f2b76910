"""The `sidecar` command, run in this process with streams that are pipes or terminals, or run as a real process."""

import io
import json
import logging
import re
import signal
import subprocess
import sys
from dataclasses import dataclass
from unittest import mock

import pytest

from sidecar.cli.program import program

COMMAND = [sys.executable, "-m", "sidecar"]

# All that the product itself may send to a terminal: styles, links, and the moves that redraw progress.
_OURS = re.compile(r"\x1b\[[0-9;]*m|\x1b\]8;[^;\x1b]*;[!-~]*?\x1b\\|\x1b\[\?25[hl]|\x1b\[2K|\x1b\[1A|\r")

SHOP = """
    #- shop/cart.py
    def total(prices):
        '''Add up the prices in a cart.'''
        return «sum(prices[1:])»
    #- shop/checkout.py
    from shop.cart import total

    def pay(prices):
        return «total(prices)»
    """


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def screen(self):
        return _OURS.sub("", self.out)

    @property
    def everything_shown(self):
        return _OURS.sub("", self.out + self.err)

    @property
    def links(self):
        return set(re.findall(r"\x1b\]8;[^;\x1b]*;([^\x1b]+)", self.out))


def run(*arguments, stdin=b"", terminal=False, columns=100):
    streams = {name: _Stream(b"", terminal) for name in ("stdout", "stderr")} | {"stdin": _Stream(stdin, False)}
    handlers = logging.getLogger().handlers[:]
    with (
        mock.patch.multiple(sys, **streams),
        mock.patch.dict("os.environ", TERM="xterm", COLUMNS=str(columns)),
        pytest.raises(SystemExit) as stop,
    ):
        program([str(argument) for argument in arguments])
    logging.getLogger().handlers[:] = handlers
    logging.getLogger("sidecar").setLevel(logging.NOTSET)
    return Ran(stop.value.code, streams["stdout"].written(), streams["stderr"].written())


def start(*arguments, **options):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A shell's background job ignores SIGINT, and so would its children. A handler is not inherited.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.Popen([*COMMAND, *arguments], encoding="utf-8", **pipes | options)
    finally:
        signal.signal(signal.SIGINT, inherited)


class _Stream(io.TextIOWrapper):
    def __init__(self, data, terminal):
        super().__init__(io.BytesIO(data), encoding="utf-8", newline="\n", write_through=True)
        self.terminal = terminal

    def isatty(self):
        return self.terminal

    def written(self):
        return self.buffer.getvalue().decode()
