"""Input past a limit is refused in words, by a process that could not hold it or work through it."""

import subprocess
import sys

import pytest

from sidecar.request import MAX_TASK_CHARS
from sidecar.review.planning.plan import MAX_DIFF_LINES
from sidecar.review.scoping.scope import MAX_FILES
from tests.support.api import call, reviewer, submit
from tests.support.cli import COMMAND
from tests.support.runs import AUTH, result_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are set with Linux's ulimit")

MEMORY_KB = 1_500_000
CPU_SECONDS = 60
HUGE = 8 * 10**9


def capped(*arguments, cwd, stdin=subprocess.DEVNULL):
    limited = ["sh", "-c", f'ulimit -d {MEMORY_KB} && ulimit -t {CPU_SECONDS} && exec "$@"', "sh", *COMMAND]
    done = subprocess.run([*limited, *arguments], cwd=cwd, stdin=stdin, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done.returncode, " ".join((done.stdout + done.stderr).split())


def huge_file(path, start=b""):
    """It is sparse, and takes no room on the disk."""
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.write(start)
        file.truncate(HUGE)
    return path


def test_a_huge_file_is_named_and_the_rest_is_served(project, api):
    project.commit(AUTH)
    huge_file(project.root / "dump.py")
    api.script(call("file_read", path="dump.py"), submit(), reviewer())
    assert capped("explore", "What is dumped?", cwd=project.root)[0] == 0
    assert "limits.maxFileBytes" in result_of(api.requests[1])
    assert "limits.maxFileBytes" in capped("review", cwd=project.root)[1]


def test_huge_settings(project):
    huge_file(project.write(AUTH).root / ".sidecar" / "config.json")
    status, said = capped("explore", "Where?", cwd=project.root)
    assert (status, "500,000 bytes" in said) == (2, True), said


def test_endless_task_text(project, tmp_path):
    with huge_file(tmp_path / "task").open("rb") as task:
        status, said = capped("explore", "-", cwd=project.write(AUTH).root, stdin=task)
    assert (status, f"{MAX_TASK_CHARS:,}" in said) == (2, True), said


def test_a_huge_message(project, tmp_path):
    with huge_file(tmp_path / "message", b"Content-Length: 2000000000\r\n\r\n").open("r+b") as message:
        message.truncate(2_000_000_030)
        assert "over the limit" in capped("lsp", cwd=project.root, stdin=message)[1]


def test_too_many_files(project, user_settings):
    user_settings(limits={"maxFiles": 1})
    status, said = capped("search", "login", cwd=project.write(AUTH).root)
    assert (status, "limits.maxFiles" in said) == (2, True), said


def test_too_long_a_diff(project, api):
    project.commit("#- table.txt\n" + "".join(f"{n % 7}\n" for n in range(10 * MAX_DIFF_LINES)))
    project.write("#- table.txt\n" + "".join(f"{n % 11}\n" for n in range(10 * MAX_DIFF_LINES)))
    status, said = capped("review", cwd=project.root)
    assert (status, f"limit of {MAX_DIFF_LINES:,}" in said, api.requests) == (3, True, []), said


def test_too_many_changed_files(project, api):
    project.commit(AUTH)
    for number in range(MAX_FILES + 1):
        project.write_bytes(f"many/{number}.py", b"x = 1\n")
    status, said = capped("review", cwd=project.root)
    assert (status, f"at most {MAX_FILES:,} files" in said, api.requests) == (2, True, []), said


def test_a_home_folder_is_not_indexed(home):
    (home / "diary.py").write_text("def private(): ...\n")
    status, said = capped("index", cwd=home)
    assert (status, "home folder" in said) == (2, True), said
