"""A listing is kept only while a new one would be the same. No test waits for an event after a change."""

import errno
import mmap
import os
import random
import shutil
import sys
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import psutil
import pytest

from sidecar.engine.engine import Engine
from sidecar.errors import UsageError
from sidecar.workspace import walks
from sidecar.workspace.disk import list_disk
from sidecar.workspace.listing import KeptListing

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")


def write_through_a_map(project):
    with (project.root / "lib/a.py").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:1] = b"y"


def replace_a_folder(project):
    (project.root / "lib").rename(project.root.parent / "old")
    shutil.copytree(project.root.parent / "old", project.root / "lib")


def write_after_the_queue_is_full(project):
    limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if limit > 100_000:
        pytest.skip("the queue is too long to fill")
    for number in range(limit + 1):  # Two events in a row are merged if they are alike.
        os.utime(project.root / ("a.log" if number % 2 else "b.log"))
    project.write_bytes("lib/a.py", b"x = 2\n")


CHANGES = {
    "a file is written": lambda project: project.write_bytes("lib/a.py", b"x = 2\n"),
    "a file at the top is written": lambda project: project.write_bytes("top.py", b"x = 2\n"),
    "a file is written through a memory map": write_through_a_map,
    "a file is written under its other name": lambda project: (project.root.parent / "twin").write_text("x = 2\n"),
    "a file's mode changes": lambda project: (project.root / "lib/a.py").chmod(0o600),
    "a file is added": lambda project: project.write_bytes("lib/new/c.py", b""),
    "a file is deleted": lambda project: (project.root / "lib/a.py").unlink(),
    "a folder is replaced": replace_a_folder,
    "a rule is edited": lambda project: project.write_bytes(".gitignore", b"*.tmp\n"),
    "another commit is checked out": lambda project: project.git("checkout", "-q", "HEAD~"),
    "events are lost": write_after_the_queue_is_full,
}


@pytest.fixture
def listing(project):
    project.commit("#- .gitignore\n*.log\n#- top.py\n#- lib/a.py\nx = 0\n#- lib/linked.py\n#- a.log\n#- b.log\n")
    project.commit("#- lib/a.py\nx = 1\n")
    (project.root.parent / "twin").hardlink_to(project.root / "lib/linked.py")
    with closing(KeptListing(project.root)) as listing:
        yield listing


def settled(listing):
    time.sleep(2 * walks.CLOCK_STEP_NS / walks.SECOND_NS)
    return [listing.current(100) for _ in range(3)][-1]


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_in_the_very_next_listing(project, listing, change):
    before = settled(listing)
    assert listing.current(100) is before
    CHANGES[change](project)
    assert before != listing.current(100) == list_disk(project.root, 100)


def test_after_any_changes_the_listing_is_that_of_the_disk(project, listing):
    chance, paths = random.Random(1), ["top.py", "lib/a.py", "lib/deep/b.py", "src/c.py"]
    for step in range(40):
        file = project.root / chance.choice(paths)
        if chance.random() < 0.2 and file.parent != project.root:
            shutil.rmtree(file.parent, ignore_errors=True)
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(str(step))
        assert listing.current(100) == list_disk(project.root, 100)
        if chance.random() < 0.7:
            assert settled(listing) is listing.current(100)


def test_writing_an_ignored_file_causes_no_listing(project, listing):
    before = settled(listing)
    project.write_bytes("a.log", b"more")
    assert listing.current(100) is before


def test_a_kept_listing_obeys_a_lower_limit(listing):
    settled(listing)
    with pytest.raises(UsageError, match="more than 2 files"):
        listing.current(2)


def test_past_the_limit_on_watches_the_disk_is_listed_each_time(listing, monkeypatch):
    monkeypatch.setattr("inotify_simple.INotify.add_watch", mock.Mock(side_effect=OSError(errno.ENOSPC, "No space")))
    assert settled(listing) is not listing.current(100)


@pytest.mark.parametrize(("place", "kind"), [(".", "nfs4"), ("..", "9p"), ("lib", "fuse.sshfs"), ("top.py", "ext4")])
def test_a_mount_that_may_change_with_no_event_is_listed_each_time(project, listing, monkeypatch, place, kind):
    mounts = [
        *psutil.disk_partitions(all=True),
        SimpleNamespace(mountpoint=str((project.root / place).resolve()), fstype=kind),
    ]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    assert settled(listing) is not listing.current(100)


async def test_a_file_of_an_answer_that_changed_with_no_event_is_read_again(project):
    project.commit("#- a.py\ndef f(): pass\nf()\n")
    async with Engine(project.root) as engine:
        for _ in range(4):
            assert (await engine.graph("callers", "f")).total == 1
        (twin := project.root.parent / "twin").hardlink_to(project.root / "a.py")
        twin.write_text("def f(): pass\nf()\nf()\n")
        assert (await engine.graph("callers", "f")).total == 2
