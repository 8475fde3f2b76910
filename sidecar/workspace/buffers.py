"""The editor's buffers, and the snapshot that they make with the disk."""

from collections.abc import Mapping
from pathlib import Path

from sidecar.workspace.disk import list_disk
from sidecar.workspace.listing import KeptListing
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import normalize, whole_characters


def take_snapshot(
    root: Path, policy: Policy, buffers: Mapping[str, str] | None = None, listing: KeptListing | None = None
) -> Snapshot:
    """`buffers` maps resolved, relative paths to texts as the editor holds them. A `listing` of the root saves time."""
    disk = listing.current(policy.max_files) if listing else list_disk(root, policy.max_files)
    overlay = {
        path: whole_characters(normalize(text.removeprefix("\ufeff")))
        for path, text in (buffers or {}).items()
        if not disk.ignores(path)
    }
    return Snapshot(root, disk, policy, overlay)
