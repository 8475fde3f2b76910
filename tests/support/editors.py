"""Finding the real editors and the programs that they start, and waiting for what they do."""

import os
import shutil
import sysconfig
import time
from pathlib import Path

import pytest

PATIENCE = 120


def find_editor(env_name, program):
    """`program` in $SIDECAR_TEST_EDITORS/`env_name`/bin, else on PATH. Without it the test skips, or fails in CI."""
    folder = os.environ.get("SIDECAR_TEST_EDITORS")
    found = (folder and shutil.which(program, path=Path(folder, env_name, "bin"))) or shutil.which(program)
    if not found:
        unavailable(f"{program} is neither in $SIDECAR_TEST_EDITORS/{env_name}/bin nor on PATH")
    return Path(found).absolute()


def unavailable(reason):
    """Skips the test, or fails it where every editor is required."""
    if os.environ.get("SIDECAR_TEST_REQUIRE_EDITORS") == "1":
        pytest.fail(reason)
    pytest.skip(reason)


def editor_environment():
    """The test's clean environment, in which `sidecar` and `ruff` are those of the Python that runs the tests."""
    return os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}


def wait_until(condition, explain=lambda: ""):
    """The first true value of `condition()`. `explain()` says what there was instead."""
    end = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < end, f"gave up waiting\n{explain()}"
        time.sleep(0.05)
    return value
