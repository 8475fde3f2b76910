import pytest

from sidecar.index import Index


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def open_index(project, cache):
    """Each call is a start of the product: a new index of the project, on the same cache."""
    opened = []

    def start():
        opened.append(Index(project.root, cache))
        return opened[-1]

    yield start
    for index in opened:
        index.close()


@pytest.fixture
def index(open_index):
    return open_index()
