"""Child processes for work that may crash or stall. One pool serves the whole process, as its cores do."""

import faulthandler
import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar

from sidecar.errors import SidecarError

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
STALL_SECONDS = 30.0
IDLE_SECONDS = 10.0

T = TypeVar("T")

# Not multiprocessing: `fork` hangs under threads, and `spawn` runs the host program's main module again.
# -P keeps the working folder, which may be an untrusted repository, off the import path.
_START = ("-P", "-c", f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()")
_READY = b"\0ready\n"
# faulthandler ends a process with this status. On Windows so does `taskkill`, so the time taken counts too.
_STALLED = 1

# One more than a build uses, so that a single call never queues behind it.
_slots = threading.Semaphore(CORES + 1)
_lock = threading.Lock()
_idle: list["_Worker"] = []


class WorkerLost(Exception):
    """The message is what the call did to its worker: "crashed" or "stalled"."""


def call(function: Callable[..., T], *arguments: object) -> T:
    """Runs a module-level function in a worker. Raises what it raises, or `WorkerLost`.

    Raises `SidecarError` if no worker starts, which is no fault of the call.
    """
    job = STALL_SECONDS, pickle.dumps((function, arguments))
    with _slots:
        with _lock:
            worker = _idle.pop() if _idle else None
        worker = worker or _Worker()
        reply = worker.run(job)
        if reply is None and not worker.stalled:
            # Something else may have ended it. Only a second death is the job's fault.
            worker = _Worker()
            reply = worker.run(job)
        if reply is None:
            raise WorkerLost("stalled" if worker.stalled else "crashed")
        with _lock:
            _idle.append(worker)
    error, result = pickle.loads(reply)
    if error:
        raise error
    return result  # type: ignore[no-any-return]


def serve() -> None:
    """A worker's whole life. Its input closes when the parent ends, however that happens."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # On Windows, a library that looks at standard input as it loads would wait for the thread that reads it.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    jobs: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                jobs.put(pickle.load(requests))
        finally:
            os._exit(0)

    # A parse makes thousands of small objects and hardly a cycle.
    gc.set_threshold(100_000)
    threading.Thread(target=listen, daemon=True).start()
    replies.write(_READY)
    replies.flush()
    try:
        while True:
            seconds, job = jobs.get(timeout=IDLE_SECONDS)
            # This watchdog needs neither the interpreter's lock, which a stalled call may hold, nor a living parent.
            faulthandler.dump_traceback_later(seconds, exit=True)
            reply = _outcome(job)
            faulthandler.cancel_dump_traceback_later()
            _send(reply, replies)
    finally:
        os._exit(0)


def _outcome(job: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(job)
        return pickle.dumps((None, function(*arguments)))
    except Exception as error:
        return pickle.dumps((error, None))


def _send(message: Any, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


class _Worker:
    def __init__(self) -> None:
        self.stalled = False
        try:
            self._process = subprocess.Popen(
                [sys.executable, *_START, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the parent
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise SidecarError(f"Could not start a parse worker: {error}.") from error
        # Python's own start-up may print something first.
        if not any(line.endswith(_READY) for line in self._process.stdout or ()):
            self._stop()
            raise SidecarError(f"A parse worker ended as it started. Check that {sys.executable} can import sidecar.")
        threading.Thread(target=self._reap, name="sidecar-worker", daemon=True).start()

    def run(self, job: tuple[float, bytes]) -> bytes | None:
        """None means that the worker has ended."""
        assert self._process.stdin and self._process.stdout
        allowed_seconds, _ = job
        started = time.monotonic()
        try:
            _send(job, self._process.stdin)
            return pickle.load(self._process.stdout)  # type: ignore[no-any-return]
        except (OSError, EOFError, pickle.UnpicklingError):
            self._stop()
            # The two processes measure with different clocks, so half of the time is enough.
            self.stalled = self._process.returncode == _STALLED and time.monotonic() - started > allowed_seconds / 2
            return None

    def _stop(self) -> None:
        with suppress(OSError), self._process:  # closes the pipes, and waits
            pass

    def _reap(self) -> None:
        self._process.wait()
        with _lock:
            if self in _idle:
                _idle.remove(self)
                self._stop()
