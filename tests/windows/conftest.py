"""One Wine for all of these tests, and for each a project and a home folder on its drive C:."""

import json
import tempfile
from pathlib import Path

import pytest

from tests.support.files import Project
from tests.support.windows import running_windows


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    with running_windows(tmp_path_factory.mktemp("wine")) as windows:
        yield windows


@pytest.fixture
def windows(wine):
    """Windows finds the folder of the settings, the index and the store through the registry, not the environment."""
    data = Path(tempfile.mkdtemp(prefix="data", dir=wine.drive))
    wine.variables["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = wine.name_of(data)
    wine.data = data
    # On a busy machine, Wine may need minutes to import the model's SDK.
    (data / "sidecar").mkdir()
    (data / "sidecar/config.json").write_text(json.dumps({"limits": {"deadlineSeconds": 3600, "idleSeconds": 3600}}))
    return wine


@pytest.fixture
def project(windows):
    return Project(Path(tempfile.mkdtemp(prefix="Work", dir=windows.drive), "Café & Co"))
