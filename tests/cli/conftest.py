import pytest

from tests.support.cli import SHOP


@pytest.fixture
def shop(project, monkeypatch):
    """A small repository with nothing uncommitted, which is the current folder."""
    project.commit(SHOP)
    monkeypatch.chdir(project.root)
    return project
