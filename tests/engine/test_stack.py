"""Which dependencies count as a project's stack."""

import pytest

from sidecar.overview.stack import stack_of
from sidecar.workspace.buffers import take_snapshot
from sidecar.workspace.policy import Policy


@pytest.mark.parametrize(
    ("name", "manifest", "stack"),
    [
        (
            "pyproject.toml",
            '[project.optional-dependencies]\ntest = [\n  "django>=5",\n]\nweb = ["flask"]\n',
            ["Flask"],
        ),
        (
            "pyproject.toml",
            '[tool.poetry.group.dev.dependencies]\ndjango = "^5"\n[tool.poetry.dependencies]\nflask = "^3"\n',
            ["Flask"],
        ),
        ("Cargo.toml", '[dependencies]\nclap = "4"\n[dev-dependencies]\naxum = "0.8"\n', ["clap"]),
    ],
)
def test_what_only_tests_and_development_need_is_left_out(tmp_path, name, manifest, stack):
    (tmp_path / name).write_text(manifest)
    assert [fact.text for fact in stack_of(take_snapshot(tmp_path, Policy(), {}))] == stack
