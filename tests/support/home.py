"""An empty home folder and an environment with no credentials, so that no test or benchmark can reach a model."""

import os
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from unittest import mock

KEPT = ("PATH", "SYSTEMROOT", "TMPDIR", "TEMP", "CI", "PYTEST_", "SIDECAR_TEST_")


def clean_environment(home):
    kept = {name: value for name, value in os.environ.items() if name.startswith(KEPT)}
    homes = dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(home))
    return kept | homes | {"LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}


@contextmanager
def clean_home():
    """This process and those that it starts have the clean environment, until the block ends."""
    with TemporaryDirectory() as home, mock.patch.dict(os.environ, clean_environment(home), clear=True):
        yield home
