"""The `sidecar` command. An editor waits for `sidecar lsp`, so that starts before any other command is imported."""

import atexit
import gc
import os
import re
import sys

_AS_EDITORS_START_IT = re.compile(r"lsp(?: --stdio| --clientProcessId[= ](?P<editor_pid>[0-9]+))*")


def main() -> None:
    # Imports and the graph make many objects that live long, and hardly a cycle. Nor is the last collection of any use.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if sys.platform == "win32":
        # Windows would look for git first in the current folder, which is a repository that is not trusted.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    found = _AS_EDITORS_START_IT.fullmatch(" ".join(sys.argv[1:]))
    if found and not os.environ.get("SIDECAR_VERBOSE"):
        from sidecar.lsp.server import serve

        sys.exit(serve(int(found["editor_pid"]) if found["editor_pid"] else None))
    else:
        from sidecar.cli.program import program

        program()
