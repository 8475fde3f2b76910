import textwrap

import pytest


@pytest.fixture
def check(project, index):
    """Compares all the entry points with a list of `title -> handler`."""

    def compare(files, expected):
        with index.view(project.write(files).snapshot()).graph() as graph:
            found = graph.entry_points()
        rows = [f"{entry.title} -> {'' if entry.definition else '?'}{entry.handler}" for entry in found.entry_points]
        assert (sorted(rows), found.notes) == (sorted(textwrap.dedent(expected).strip().splitlines()), ())

    return compare
