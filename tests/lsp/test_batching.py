"""What the user is told when work that nobody asked for fails."""

import asyncio
from types import SimpleNamespace

import pytest

from sidecar.errors import GitError, SettingsError
from sidecar.lsp.protocol.batching import BatchedWork


@pytest.mark.parametrize(
    ("failure", "told"),
    [(GitError("Git is missing."), ["Git is missing."]), (SettingsError("config.json:2: not a number."), [])],
)
async def test_a_failure_is_told_unless_it_has_its_own_diagnostic(failure, told):
    async def fail(_):
        raise failure

    shown = []
    connection = SimpleNamespace(start=asyncio.create_task, describe=str, show_once=shown.append)
    await BatchedWork(connection, fail).add().wait()
    assert shown == told
