"""What a worker's death costs, and that none is left behind."""

import os
import re
import subprocess
import sys

import psutil
import pytest

from sidecar.errors import SidecarError
from sidecar.index import workers
from tests.support.index import has_ended, places, wait_until, write_steps

# The scanner of the Python grammar overruns a buffer on this.
TOO_DEEP = "needle = 1\n" + "".join(f"{' ' * depth}if x:\n" for depth in range(1200)) + " " * 1200 + "'''a'''\n"
NEVER_ENDS = (re.match, "(a+)+$", "a" * 99 + "!")  # and holds the interpreter's lock


def test_a_call_gives_its_result_or_its_error():
    assert workers.call(os.getpid) != os.getpid()
    assert workers.call(print, "into the pipe?") is None
    with pytest.raises(ValueError, match="seven"):
        workers.call(int, "seven")


def test_a_crash_or_a_stall_costs_only_its_call(monkeypatch):
    with pytest.raises(workers.WorkerLost, match="crashed"):
        workers.call(os._exit, 139)
    with pytest.raises(workers.WorkerLost, match="crashed"):
        workers.call(os._exit, 1)
    with monkeypatch.context() as patch, pytest.raises(workers.WorkerLost, match="stalled"):
        patch.setattr(workers, "STALL_SECONDS", 0.2)
        workers.call(*NEVER_ENDS)
    assert workers.call(int, "7") == 7


def test_a_worker_killed_from_outside_is_no_fault_of_the_next_call():
    psutil.Process(workers.call(os.getpid)).kill()
    assert workers.call(int, "7") == 7


def test_a_file_that_crashes_the_parser_is_set_aside_named_and_not_tried_again(project, open_index):
    write_steps(project, 3)
    project.write_bytes("deep.py", TOO_DEEP.encode())
    for parsed in (4, 0):
        index = open_index()
        view = index.view(project.snapshot())
        assert view.stats.parsed == parsed
        assert index.problems() == ["deep.py crashed the parser, so it is searched as plain text."]
        assert places(view.search("needle")) == [("deep.py", 1)]
        assert len(view.uses("shared")) == 3
    assert index.view(project.write("#- deep.py\nneedle = 1\n").snapshot()).definitions("needle")
    assert not index.problems()


def test_a_file_that_stalls_the_parser_is_set_aside_and_named(project, index, monkeypatch):
    write_steps(project, 3)
    index.view(project.snapshot())
    monkeypatch.setattr(workers, "STALL_SECONDS", 0.001)
    view = index.view(project.write_bytes("slow.py", b"needle = f(1, [2, 3])\n" * 100_000).snapshot())
    view.parse_all()
    assert index.problems() == ["slow.py stalled the parser, so it is searched as plain text."]
    assert view.search("needle") and view.definitions("step_0")


@pytest.mark.parametrize("fault", [("sys.executable", "no-such-python"), ("sys.path", [])])
def test_workers_that_cannot_start_set_no_file_aside(project, index, monkeypatch, fault):
    write_steps(project, 3)
    snapshot = project.snapshot()
    assert index.view(snapshot.with_texts(dict.fromkeys(snapshot.paths))).stats.files == 0
    with monkeypatch.context() as patch, pytest.raises(SidecarError, match="parse worker"):
        patch.setattr(workers, "_idle", [])
        patch.setattr(*fault)
        index.view(snapshot)
    assert index.view(snapshot).definitions("step_0")
    assert not index.problems()


def test_an_idle_worker_ends():
    pid = workers.call(eval, "globals().update(IDLE_SECONDS=0.1) or os.getpid()")
    wait_until(lambda: not psutil.pid_exists(pid))


@pytest.mark.parametrize(
    ("job", "seconds"), [("pass", 9999), ("time.sleep(9999)", 9999), ("re.match('(a+)+$', 'a' * 99 + '!')", 5)]
)
def test_a_worker_ends_with_a_killed_parent(tmp_path, job, seconds):
    mark = tmp_path / "begun"
    code = f"import re, time; globals()['IDLE_SECONDS'] = 9999; open({str(mark)!r}, 'w').close(); {job}"
    parent = f"from sidecar.index import workers as w; w.STALL_SECONDS = {seconds}; w.call(exec, {code!r}); input()"
    with subprocess.Popen([sys.executable, "-c", parent], stdin=subprocess.PIPE) as process:
        wait_until(mark.exists)
        children = psutil.Process(process.pid).children()
        process.kill()
    assert children
    wait_until(lambda: all(map(has_ended, children)))


def test_a_module_in_the_working_folder_is_not_imported(project, monkeypatch):
    monkeypatch.chdir(project.write("#- queue.py\nraise SystemExit\n").root)
    monkeypatch.setattr(workers, "_idle", [])
    assert workers.call(int, "7") == 7


def test_a_worker_starts_without_the_graph():
    script = "import sys, sidecar.index.workers; assert not {'pydantic', 'sidecar.index.graph'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", script], check=True)
