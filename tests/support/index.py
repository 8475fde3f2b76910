"""Indexes for tests, in this process or another, and what one knows in a form that can be compared."""

import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from sidecar.index import Index

PATIENCE = 120

# Commits after every file, and prints each count of files done, then what it parsed and what went wrong.
_BUILD = """
import json, pathlib, sys
from sidecar.index import Index
from sidecar.index.store import build, parsing
from sidecar.workspace.buffers import take_snapshot
from sidecar.workspace.policy import Policy
{before}
root, cache = map(pathlib.Path, sys.argv[1:])
build._COMMIT_FILES, build._JOB_BYTES, parsing._COMMIT_SECONDS = 1, 1, -1
index = Index(root, cache)
view = index.view(take_snapshot(root, Policy()), lambda done, total: print(done, flush=True))
view.parse_all(lambda done, total: print("parsed", done, flush=True))
found = [hit.path for hit in view.definitions("step_0")]
print(json.dumps(dict(parsed=view.stats.parsed, files=view.stats.files, found=found, problems=index.problems())))
"""


def write_steps(project, count, word="step"):
    for number in range(count):
        project.write_bytes(f"{word}{number}.py", f"def {word}_{number}():\n    return shared({number})\n".encode())


def start_build(root, cache, before="", obeying_permissions=False):
    command = [sys.executable, "-c", _BUILD.format(before=before), root, cache]
    return subprocess.Popen(
        without_privilege(command) if obeying_permissions else command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def without_privilege(command):
    """Permissions do not bind root, as which tests often run."""
    return ["setpriv", "--bounding-set=-dac_override,-dac_read_search", *command] if os.getuid() == 0 else command


def knowledge(view, names=("shared", "step_0")):
    return {
        "size": (view.stats.files, view.stats.definitions),
        "facts": {path: view.facts(path) for path in view.snapshot.paths},
        "answers": {name: (view.definitions(name), view.uses(name), view.search(name, 50)) for name in names},
    }


def fresh_knowledge(snapshot, *names):
    with TemporaryDirectory() as cache, closing(Index(snapshot.root, Path(cache))) as index:
        return knowledge(index.view(snapshot), *names)


def places(hits):
    return [(hit.path, hit.definition.start_line) for hit in hits]


def wait_until(condition):
    end = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < end, "the condition never held"
        time.sleep(0.02)
    return value


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
