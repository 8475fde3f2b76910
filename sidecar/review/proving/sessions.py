"""A session for code that a model wrote, which runs only in the sandbox and sees only masked text."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sidecar.review.running.session import RunSession
from sidecar.review.scoping.scope import Scope
from sidecar.runner.copies import Copy, Runner
from sidecar.runner.programs import Programs
from sidecar.workspace.snapshot import Snapshot


def masked_session(session: RunSession, scope: Scope) -> RunSession:
    """A session on masked copies, with its own record of what ran and what could not."""
    return RunSession(session.job, scope, _MaskedRunner(session.runner), session.deadline)


class _MaskedRunner(Runner):
    """Opens another runner's masked copies. It counts as foreign, so that no result of it is remembered."""

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner.cancelled, foreign=True)
        self._runner = runner

    def programs(self, root: Path) -> Programs:
        return self._runner.programs(root)

    @contextmanager
    def open(self, snapshot: Snapshot, *, masked: bool = True) -> Iterator[Copy]:
        with self._runner.open(snapshot, masked=True) as copy:
            yield copy
