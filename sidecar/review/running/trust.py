"""The workspaces that the user has called their own. There the project's commands run even with no sandbox."""

from contextlib import suppress
from pathlib import Path

from sidecar.errors import StoreError
from sidecar.report import Record
from sidecar.store import Store, Table


class Trust(Record):
    """That a record exists is all that it says."""


def is_trusted(store: Store, root: Path) -> bool:
    with suppress(StoreError):
        return _table(store).get(str(root)) is not None
    return False


def set_trust(store: Store, root: Path, trusted: bool) -> None:
    """Records whether a workspace is the user's own. Raises `StoreError`."""
    if trusted:
        _table(store).put(str(root), Trust())
    else:
        _table(store).delete(str(root))


def _table(store: Store) -> Table[Trust]:
    return store.table("trust", Trust)
