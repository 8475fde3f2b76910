import asyncio
import os
import shutil
import subprocess
import sys
import threading
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from unittest import mock

import pytest
import watchfiles

from sidecar.workspace import watch
from sidecar.workspace.disk import list_disk
from tests.support.index import PATIENCE, wait_until

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")

# Prints each batch. It touches a file until the first comes, which shows that the first listing has been made.
WATCHER = """
import asyncio, logging, pathlib, sys
from sidecar.workspace import watch
logging.basicConfig(stream=sys.stdout, format="%(message)s")
watch.RECHECK_SECONDS = 1
async def main():
    async for batch in watch.changes(pathlib.Path.cwd(), 100):
        print(*batch, flush=True)
asyncio.run(main())
"""


@asynccontextmanager
async def watching(project):
    """Yields a function that waits until the paths have been reported, and returns all that were."""
    seen = set()

    async def listen():
        async with aclosing(watch.changes(project.root, 100)) as batches:
            async for batch in batches:
                seen.update(batch)

    async def reported(*paths):
        await asyncio.to_thread(wait_until, lambda: seen.issuperset(paths))
        found = seen - {"probe"}
        seen.clear()
        return found

    task = asyncio.create_task(listen())
    await asyncio.to_thread(wait_until, lambda: "probe" in seen or (project.root / "probe").touch())
    try:
        yield reported
    finally:
        task.cancel()
        await asyncio.to_thread(wait_until, lambda: all(one.name != "sidecar-watch" for one in threading.enumerate()))


@pytest.fixture(autouse=True)
def only_events(monkeypatch):
    monkeypatch.setattr(watch, "RECHECK_SECONDS", 1e9)


@pytest.fixture(params=[False, True], ids=["each-folder", "recursive"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(watch, "RECURSIVE", request.param)


async def test_writes_atomic_saves_and_deletions_are_reported(project, either_way):
    async with watching(project.write("#- a.py\n#- lib/b.py\n#- c.py\n")) as reported:
        project.write("#- a.py\nnew\n#- node_modules/saved\nnew\n")
        (project.root / "node_modules/saved").replace(project.root / "lib/b.py")
        (project.root / "c.py").unlink()
        assert await reported("a.py", "lib/b.py", "c.py") == {"a.py", "lib/b.py", "c.py"}


async def test_a_new_folder_is_watched_too(project, either_way):
    async with watching(project) as reported:
        for text in (b"one", b"two", b"three"):
            project.write_bytes("new/deep/a.py", text)
            assert await reported("new/deep/a.py") == {"new/deep/a.py"}


async def test_a_folder_made_again_under_its_name_is_still_watched(project, either_way):
    async with watching(project.write("#- lib/a.py\n")) as reported:
        shutil.rmtree(project.root / "lib")
        project.write("#- lib/b.py\n")
        await reported("lib/a.py", "lib/b.py")
        project.write("#- lib/c.py\n")
        assert "lib/c.py" in await reported("lib/c.py")


async def test_a_file_that_is_newer_than_the_watch_is_reported_when_it_changes(project, either_way):
    async with watching(project) as reported:
        for text in (b"one", b"two", b"three"):
            project.write_bytes("a.py", text)
            assert await reported("a.py") == {"a.py"}


async def test_windows_and_macos_get_one_watch_that_ignored_folders_do_not_stir(project, monkeypatch):
    monkeypatch.setattr(watch, "RECURSIVE", True)
    monkeypatch.setattr(watchfiles, "watch", watches := mock.Mock(wraps=watchfiles.watch))
    async with watching(project.write("#- lib/a.py\n#- node_modules/x/a.js\n")) as reported:
        (project.root / "lib").rename(project.root / "src")
        assert await reported("lib/a.py", "src/a.py") == {"lib/a.py", "src/a.py"}
    assert [(call.args, call.kwargs["recursive"]) for call in watches.call_args_list] == [((project.root,), True)]

    disk = list_disk(project.root, 100)
    added = [watch._Event(path, only_modified=False) for path in ("node_modules/x/b.js", "src/b.py")]
    assert [watch._may_matter(event, disk) for event in added] == [False, True]


async def test_the_ignore_rules_decide_what_is_reported(project, either_way):
    async with watching(project.write("#- .gitignore\n*.log\nbuild\n#- build/a.py\n")) as reported:
        project.write("#- a.log\nx\n#- build/a.py\nx\n#- a.py\n")
        assert await reported("a.py") == {"a.py"}
        project.write("#- .gitignore\n*.log\n")
        assert await reported("build/a.py") == {".gitignore", "build/a.py"}


@on_linux
async def test_a_name_that_is_not_unicode_does_not_end_the_watch(project):
    async with watching(project) as reported:
        project.write_bytes(os.fsdecode(b"caf\xe9.py"), b"")
        for path in ("a.py", "b.py"):
            project.write_bytes(path, b"")
            assert await reported(path) == {path}


@on_linux
async def test_ignored_folders_and_links_take_no_watch(project, tmp_path):
    project.write("#- .gitignore\nbuild\n#- lib/a.py\n#- build/deep/a.py\n#- node_modules/x/a.js\n").commit()
    (project.root / "out").symlink_to(tmp_path)
    async with watching(project):
        inodes = set()
        for descriptor in Path("/proc/self/fdinfo").iterdir():
            rows = descriptor.read_text().splitlines() if descriptor.exists() else []
            inodes |= {int(row.split()[2].removeprefix("ino:"), 16) for row in rows if row.startswith("inotify")}
    assert inodes == {folder.stat().st_ino for folder in (project.root, project.root / "lib")}


@on_linux
@pytest.mark.parametrize("limit", ["max_inotify_watches", "max_inotify_instances"])
def test_past_the_inotify_limit_changes_are_still_found_and_the_cause_is_named(project, limit):
    # A user namespace has limits of its own, so no other process is touched.
    limited = ["unshare", "-Ur", "sh", "-c", f'echo 0 > /proc/sys/user/{limit} && exec "$@"', "-"]
    if not shutil.which("unshare") or subprocess.run([*limited, "true"], capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    project.write("#- lib/a.py\n")
    command = ["timeout", str(PATIENCE), *limited, sys.executable, "-u", "-c", WATCHER]
    with subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "is checked every 1 seconds" in process.stdout.readline()
            project.write("#- lib/a.py\nchanged\n")
            assert process.stdout.readline() == "lib/a.py\n"
        finally:
            process.terminate()


async def test_a_home_folder_is_not_watched(home, caplog):
    assert [batch async for batch in watch.changes(home.resolve(), 100)] == []
    assert "holds your home folder" in caplog.text
