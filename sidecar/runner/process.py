"""Runs one command to its end, or to the first cap that it passes, and leaves none of its processes behind."""

import io
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

CANCELLED = "the run has ended"

_POLL_SECONDS = 0.05
# Counting a command's processes reads all of /proc, so it is done less often.
_CENSUS_SECONDS = 0.5
_DISK_RESERVE_BYTES = 200 << 20


@dataclass(frozen=True)
class Caps:
    """A command's limits, which fit a real build by default. `scratch_bytes` limits /tmp, and any one file."""

    seconds: float = 300
    memory_bytes: int = field(default_factory=lambda: psutil.virtual_memory().total * 3 // 4)
    scratch_bytes: int = 4 << 30
    output_bytes: int = 32 << 20
    processes: int = 1024


@dataclass(frozen=True)
class Result:
    """How a command ended. If Sidecar ended it, `stopped` says why, as in "it ran for more than 30 seconds"."""

    status: int
    stdout: str
    stderr: str
    seconds: float
    stopped: str | None = None

    @property
    def output(self) -> str:
        return "\n".join(stream for stream in (self.stdout, self.stderr) if stream)

    @property
    def passed(self) -> bool:
        return self.status == 0 and not self.stopped


def run_process(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], caps: Caps, cancelled: threading.Event
) -> Result:
    """Runs a command and gathers its output. Raises `OSError` if it cannot be started."""
    started = time.monotonic()
    # A session of its own takes the terminal away, and gives one process group to kill.
    process = subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    streams = [_PipeReader(pipe, caps.output_bytes) for pipe in (process.stdout, process.stderr)]
    try:
        stopped = _watch(process, streams, folder, caps, cancelled)
    finally:
        _kill(process)
    stdout, stderr = (stream.text() for stream in streams)
    return Result(process.returncode, stdout, stderr, time.monotonic() - started, stopped or _flood(streams, caps))


class _PipeReader(threading.Thread):
    """Reads a pipe until it is closed or has given more than the limit."""

    def __init__(self, pipe: object, limit: int) -> None:
        super().__init__(daemon=True)
        assert isinstance(pipe, io.BufferedReader)
        self.data = bytearray()
        self._pipe = pipe
        self._limit = limit
        self.start()

    def run(self) -> None:
        with self._pipe:
            while len(self.data) <= self._limit and (chunk := self._pipe.read1(1 << 16)):
                self.data += chunk

    def text(self) -> str:
        # With no sandbox, a daemon that the command has started may keep the pipe open.
        self.join(5)
        return bytes(self.data).decode(errors="replace").replace("\r\n", "\n")


def _watch(
    process: subprocess.Popen[bytes], streams: list[_PipeReader], folder: Path, caps: Caps, cancelled: threading.Event
) -> str | None:
    started = time.monotonic()
    next_census = started + _CENSUS_SECONDS
    while not cancelled.is_set():
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
            return None
        if flood := _flood(streams, caps):
            return flood
        now = time.monotonic()
        if now > started + caps.seconds:
            limit = round(caps.seconds, 1)
            return f"it ran for more than {limit:g} {'second' if limit == 1 else 'seconds'}"
        if now > next_census:
            next_census = now + _CENSUS_SECONDS
            if excess := _excess(process.pid, folder, caps):
                return excess
    return CANCELLED


def _flood(streams: list[_PipeReader], caps: Caps) -> str | None:
    if sum(len(stream.data) for stream in streams) > caps.output_bytes:
        return f"it printed more than {caps.output_bytes:,} bytes"
    return None


def _excess(pid: int, folder: Path, caps: Caps) -> str | None:
    descendants = _descendants(pid)
    if len(descendants) > caps.processes:
        return f"it started more than {caps.processes} processes"
    memory = 0
    for member in descendants:
        with suppress(psutil.Error):
            memory += member.memory_info().rss
    if memory > caps.memory_bytes:
        return f"it used more than {caps.memory_bytes >> 20:,} MB of memory"
    if shutil.disk_usage(folder).free < _DISK_RESERVE_BYTES:
        return "the disk is nearly full"
    return None


def _descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def _kill(process: subprocess.Popen[bytes]) -> None:
    for member in _descendants(process.pid) if process.returncode is None else ():
        with suppress(psutil.Error):
            member.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
