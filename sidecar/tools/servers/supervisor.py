"""A script that stands between Sidecar and a server's process, and leads their process group.

However the server or Sidecar ends, it ends the whole group. It also stops a message that would fill Sidecar's memory.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO

MAX_MESSAGE_BYTES = 16 * 2**20
GRACE_SECONDS = 2.0
_POLL_SECONDS = 0.1


def main(owner: int, command: list[str]) -> None:
    """Runs the server until it or the `owner` process ends, and then kills all that it started."""
    try:
        server = subprocess.Popen(command, stdout=subprocess.PIPE)
    except OSError as error:
        advice = ". Put only the program in `command`, and the rest in `args`." if " " in command[0] else ""
        sys.exit(f"{command[0]}: {error.strerror}{advice}")
    relay = threading.Thread(target=_relay, args=(server.stdout,), daemon=True)
    relay.start()
    while server.poll() is None and relay.is_alive() and os.getppid() == owner:
        relay.join(_POLL_SECONDS)
    # With Sidecar gone the server's input is closed, which asks it to end.
    with suppress(subprocess.TimeoutExpired):
        server.wait(GRACE_SECONDS)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.killpg(os.getpid(), signal.SIGTERM)
    time.sleep(_POLL_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


def _relay(output: IO[bytes]) -> None:
    with suppress(BrokenPipeError):
        while line := output.readline(MAX_MESSAGE_BYTES + 1):
            if len(line) > MAX_MESSAGE_BYTES:
                print(f"A message was longer than {MAX_MESSAGE_BYTES // 2**20} MiB.", file=sys.stderr, flush=True)
                return
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _, owner_pid, *server_command = sys.argv
    main(int(owner_pid), server_command)
