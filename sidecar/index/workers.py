"""Child processes for work that may crash or stall. One pool serves the whole process, as its cores do."""

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
STALL_SECONDS = 30.0
IDLE_SECONDS = 10.0

T = TypeVar("T")

# Not multiprocessing: `fork` hangs under threads, and `spawn` runs the host program's main module again.
# -P keeps the working folder, which may be an untrusted repository, off the import path.
_START = ("-P", "-c", f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()")
_TICK_SECONDS = 0.25

# One more than a build uses, so that a single call never queues behind it.
_slots = threading.Semaphore(CORES + 1)
_lock = threading.Lock()
_idle: list["_Worker"] = []


class WorkerLost(Exception):
    """The message is what the call did to its worker: "crashed" or "stalled"."""


def call(function: Callable[..., T], *arguments: object) -> T:
    """Runs a module-level function in a worker. Raises what it raises, or `WorkerLost`."""
    job = pickle.dumps((function, arguments))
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
    error, result = reply
    if error:
        raise error
    return result  # type: ignore[no-any-return]


@atexit.register
def stop_idle() -> None:
    with _lock:
        while _idle:
            _idle.pop().stop()


def serve() -> None:
    """A worker's whole life. Its input closes when the parent ends, however that happens."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                jobs.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            function, arguments = pickle.loads(jobs.get())
            reply = pickle.dumps((None, function(*arguments)))
        except Exception as error:
            reply = pickle.dumps((error, None))
        pickle.dump(reply, replies)
        replies.flush()


class _Worker:
    def __init__(self) -> None:
        self.stalled = False
        self._waited = 0.0
        self._process = subprocess.Popen(
            [sys.executable, *_START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the parent
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        threading.Thread(target=self._watch, name="sidecar-worker", daemon=True).start()

    def run(self, job: bytes) -> tuple[Exception | None, Any] | None:
        assert self._process.stdin and self._process.stdout
        self._waited = 0
        try:
            pickle.dump(job, self._process.stdin)
            self._process.stdin.flush()
            reply = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.stop()
            return None
        self._waited = 0
        return pickle.loads(reply)  # type: ignore[no-any-return]

    def stop(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # closes the pipes, and waits
            pass

    def _watch(self) -> None:
        # Ticks are counted, and no clock is read, so that a laptop's sleep is not taken for a stall.
        while self._process.poll() is None:
            time.sleep(_TICK_SECONDS)
            self._waited += _TICK_SECONDS
            with _lock:
                if self in _idle:
                    if self._waited > IDLE_SECONDS:
                        _idle.remove(self)
                        self.stop()
                elif self._waited > STALL_SECONDS:
                    self.stalled = True
                    self._process.kill()
