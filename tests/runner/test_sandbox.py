import os
import socket
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from sidecar.errors import RunError
from sidecar.folders import cache_folder
from sidecar.runner import sandbox, tree
from sidecar.runner.copies import Runner
from sidecar.runner.process import Caps
from sidecar.tools.execution import BashArguments, PythonArguments, bash_execute, python_execute
from sidecar.tools.tool import MAX_RESULT_CHARS, ToolContext
from sidecar.workspace.git import Repository
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot

KEY = "-----BEGIN " + "PRIVATE KEY-----\n" + "A" * 64 + "\n"


@pytest.fixture
def working():
    if reason := sandbox.unavailable():
        pytest.skip(reason)


@pytest.fixture
def with_python(working, project):
    if run(project.snapshot(), "command -v python3").status:
        pytest.skip("the system has no python3")


def run(snapshot, command, stopped=None, *, masked=True, foreign=False, **caps):
    with Runner(stopped or threading.Event(), foreign=foreign) as runner, runner.open(snapshot, masked=masked) as copy:
        return copy.shell(command, caps=Caps(**{"seconds": 120} | caps))


def files(snapshot):
    return run(snapshot, "find . -type f -printf '%P\\n' | sort").output.split()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def sleepers(tag):
    return [process for process in psutil.process_iter(["cmdline"]) if process.info["cmdline"] == [tag, "600"]]


def test_output_and_exit_status(working, project):
    context = ToolContext(project.write("#- a.txt\none\ntwo\n").snapshot(), None)
    command = "wc -l a.txt; echo 'héllo' >&2; cat; exit 3"
    assert bash_execute(BashArguments(command=command), context) == "2 a.txt\nhéllo\n[exit status 3]"


def test_python_imports_the_workspace(with_python, project):
    context = ToolContext(project.write("#- sums.py\ndef add(a, b): return a + b\n").snapshot(), None)
    assert python_execute(PythonArguments(code="import sums; print(sums.add(2, 3))"), context) == "5\n[exit status 0]"


def test_it_shows_only_what_the_policy_admits(working, project, tmp_path):
    project.commit("#- .gitignore\nbuild/\n#- app.py\nx = 1\n#- build/out.txt\nx\n#- .env\nA=1\n#- .ssh/config\nx\n")
    project.write_bytes("deploy.txt", KEY.encode()).write_bytes("big.txt", b"x" * 2000)
    project.write_bytes("logo.png", b"\x89PNG\r\n\x1a\n" + bytes(200))
    (tmp_path / "outside.txt").write_text("private")
    (project.root / "out.txt").symlink_to(tmp_path / "outside.txt")
    (project.root / "alias.txt").symlink_to(".env")
    assert files(project.snapshot(max_file_bytes=1000)) == [".gitignore", "app.py", "logo.png"]
    assert files(project.snapshot({"new.py": ""}, max_file_bytes=1000)) == [
        ".gitignore",
        "app.py",
        "logo.png",
        "new.py",
    ]
    assert ".env" in files(project.snapshot(max_file_bytes=1000, expose_secrets=(".env",)))
    assert run(project.snapshot(), "cat out.txt alias.txt 2> /dev/null", masked=False).output == ""


def test_it_shows_buffers_and_edits_in_place_of_the_disk(working, project):
    project.write("#- a.txt\nsaved\n#- b.txt\nkept\n#- c.txt\ngone\n#- d.txt\nharmless\n")
    opened = project.snapshot({"a.txt": "unsaved\n", "d.txt": KEY, ".env": "A=1\n"})
    edited = opened.with_texts({"c.txt": None, "new/e.txt": "made\n", "../escape.txt": "x"})
    assert run(edited, "grep -r . | sort").output == "a.txt:unsaved\nb.txt:kept\nnew/e.txt:made\n"
    assert run(opened, "grep -r . | sort").output == "a.txt:unsaved\nb.txt:kept\nc.txt:gone\n"
    assert not list(cache_folder().rglob("escape.txt"))


def test_it_shows_a_version_from_git(working, project):
    commit = project.commit("#- a.txt\nold\n#- .env\nA=1\n")
    project.write("#- a.txt\nnew\n")
    with Repository(project.root) as repository:
        assert run(Snapshot(project.root, repository.tree(commit), Policy()), "grep -r .").output == "a.txt:old\n"


def test_files_keep_their_bytes_and_scripts_can_be_run(working, project):
    project.write_bytes("crlf.txt", b"a\r\nb\r\n").write("#- go.sh\n#!/bin/sh\nwc -c < crlf.txt\n")
    (project.root / "go.sh").chmod(0o755)
    assert run(project.snapshot(), "./go.sh").output == "6\n"


def test_no_home_no_real_workspace_and_no_environment(working, project, home, monkeypatch):
    (home / "diary.txt").write_text("private")
    project.write("#- .env\nA=private\n")
    monkeypatch.setenv("SOME_TOKEN", "private")
    ran = run(project.snapshot(), f"env; cat /proc/*/environ {home}/diary.txt {project.root}/.env")
    assert "HOME=/tmp" in ran.output
    assert "private" not in ran.output


def test_a_workspace_inside_a_system_folder_is_covered(working, project, tmp_path, monkeypatch):
    project.write("#- .env\nA=private\n")
    (tmp_path / "beside.txt").write_text("shown\n")
    monkeypatch.setattr(sandbox, "SYSTEM", (*sandbox.SYSTEM, tmp_path))
    assert run(project.snapshot(), f"cat {tmp_path}/beside.txt {project.root}/.env 2> /dev/null").output == "shown\n"


def test_no_network(working, project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert subprocess.run(["bash", "-c", connect]).returncode == 0
        assert "Connection refused" in run(project.snapshot(), connect).output


@pytest.mark.parametrize(
    ("command", "caps", "reason"),
    [
        ("sleep 600", {"seconds": 0.2}, "more than 0.2 seconds"),
        ("exec > /dev/null 2>&1; sleep 600", {"seconds": 0.2}, "more than 0.2 seconds"),
        ("yes", {"output_bytes": 1000}, "more than 1,000 bytes"),
        ("for i in {1..12}; do sleep 600 & done; wait", {"processes": 10}, "more than 10 processes"),
        (
            "for i in {1..30}; do (printf -v x %2000000s; sleep 600; :) & done; wait",
            {"memory_bytes": 32 << 20},
            "32 MB",
        ),
    ],
)
def test_a_command_is_stopped_at_a_cap(working, project, command, caps, reason):
    assert reason in run(project.snapshot(), command, **caps).stopped


def test_scratch_space_is_capped(working, project):
    ran = run(project.snapshot(), "for i in 1 2 3; do head -c 500000 /dev/zero > /tmp/$i; done", scratch_bytes=1 << 20)
    assert "No space left" in ran.output


def test_long_output_keeps_both_ends(working, project):
    result = bash_execute(BashArguments(command="seq 100000"), ToolContext(project.snapshot(), None))
    assert result.startswith("1\n2\n")
    assert result.endswith("100000\n[exit status 0]")
    assert "characters cut]" in result
    assert len(result) <= MAX_RESULT_CHARS


def test_the_end_of_the_run_kills_all_that_a_command_started(working, project):
    tag, stopped = uuid.uuid4().hex, threading.Event()
    command = f"setsid bash -c 'exec -a {tag} sleep 600' & exec -a {tag} sleep 600"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, project.snapshot(), command, stopped)
        wait_until(lambda: len(sleepers(tag)) == 2)
        stopped.set()
        assert running.result().stopped == "the run has ended"
    wait_until(lambda: not sleepers(tag))


def test_a_background_job_ends_with_its_command(working, project):
    tag = uuid.uuid4().hex
    ran = run(project.snapshot(), f"(exec -a {tag} sleep 600) & echo started")
    assert (ran.output, ran.stopped) == ("started\n", None)
    wait_until(lambda: not sleepers(tag))


def test_a_killed_process_leaves_no_command_and_its_copy_is_cleared_later(working, project):
    tag = uuid.uuid4().hex
    program = f"""if True:
        import pathlib, threading
        from sidecar.runner.copies import Runner
        from sidecar.workspace.buffers import Policy, take_snapshot
        snapshot = take_snapshot(pathlib.Path({str(project.root)!r}), Policy())
        with Runner(threading.Event(), foreign=True).open(snapshot) as copy:
            copy.shell("exec -a {tag} sleep 600")
    """
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.DEVNULL) as process:
        wait_until(lambda: sleepers(tag))
        process.kill()
    wait_until(lambda: not sleepers(tag))
    [left] = (cache_folder() / "sandbox").iterdir()
    run(project.snapshot(), "true")
    assert not left.exists()


def test_a_workspace_past_the_limit_is_refused(working, project, monkeypatch):
    monkeypatch.setattr(tree, "MAX_BYTES", 3)
    with pytest.raises(RunError, match="too large for the sandbox"):
        run(project.write("#- a.txt\nsaved\n").snapshot(), "true")


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")
@pytest.mark.parametrize(
    ("script", "reason"), [(None, "is not installed"), ("echo 'bwrap: No permissions' >&2; exit 1", "No permissions")]
)
def test_without_a_working_sandbox_nothing_runs(project, tmp_path, monkeypatch, script, reason):
    if script:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert reason in sandbox.unavailable()
    with pytest.raises(RunError, match=reason):
        bash_execute(BashArguments(command=f"echo > {tmp_path}/ran"), ToolContext(project.snapshot(), None))
    assert not (tmp_path / "ran").exists()


def test_what_a_command_writes_reaches_neither_the_workspace_nor_the_next_copy(working, project):
    snapshot = project.write("#- a.txt\nsaved\n#- sub/b.txt\nkept\n").snapshot()
    writes = "for f in a.txt new /new /usr/bin/new /dev/new /tmp/new; do (echo x > $f) 2> /dev/null && echo $f; done"
    assert run(snapshot, f"{writes}; rm -r sub; ln -s /tmp sub; pwd").output.split() == [
        *("a.txt", "new", "/tmp/new"),
        str(project.root),
    ]
    assert run(snapshot, "grep -r . | sort; cat /tmp/new 2> /dev/null").output == "a.txt:saved\nsub/b.txt:kept\n"
    assert project.read("a.txt") == "saved\n"


def test_a_modification_time_moves_with_the_content_and_only_forwards(working, project):
    commit = project.commit("#- same.txt\nx\n#- edited.txt\nold\n")
    project.write("#- edited.txt\nnew\n")
    os.utime(project.root / "edited.txt", (0, 0))
    with Repository(project.root) as repository:
        base = Snapshot(project.root, repository.tree(commit), Policy())
        versions = [project.snapshot(), project.snapshot(), base, project.snapshot()]
        times = [run(version, "stat -c %Y same.txt edited.txt").output.split() for version in versions]
    assert len({same for same, _ in times}) == 1
    first, again, at_base, back = (int(edited) for _, edited in times)
    assert first == again < at_base < back


def test_the_cache_lasts_but_is_shared_with_no_pull_request_and_no_model(working, project):
    snapshot, count = project.snapshot(), "echo >> $XDG_CACHE_HOME/runs; wc -l < $XDG_CACHE_HOME/runs"
    kinds = [{"masked": False}, {"masked": False, "foreign": True}, {"masked": True}, {"masked": False}]
    assert [int(run(snapshot, count, **kind).output) for kind in kinds] == [1, 1, 1, 2]
    assert len(list((cache_folder() / "sandbox").iterdir())) == 1


def test_the_projects_commands_get_the_true_text_and_their_output_is_masked(working, project):
    secret = "q7Zx" + "91LmNo44PwRt8"
    snapshot = project.write(f'#- conf.py\napi_key = "{secret}"\n').snapshot()
    assert run(snapshot, "rev conf.py", masked=False).output.startswith(f'"{secret[::-1]}"')
    assert secret[::-1] not in run(snapshot, "rev conf.py", masked=True).output
    assert secret[:8] not in run(snapshot, "cut -c 12- conf.py; cut -c 12-22 conf.py", masked=False).output


def test_a_buffer_gets_the_line_ends_of_its_file(working, project):
    project.write_bytes("a.txt", b"a\r\n")
    assert run(project.snapshot({"a.txt": "a\nb\n"}), "cat -v a.txt").output == "a^M\nb^M\n"


def test_generated_code_is_there_and_other_ignored_files_are_not(working, project):
    project.commit("#- .gitignore\n_version.py\nlocal.py\ndist\n#- app/a.py\n#- web/package.json\n{}\n")
    project.write("#- app/_version.py\n#- app/local.py\n#- web/dist/a.js\n#- web/dist/.env\n#- dist/dump.sql\n")
    assert files(project.snapshot()) == [
        ".gitignore",
        "app/_version.py",
        "app/a.py",
        "web/dist/a.js",
        "web/package.json",
    ]


@pytest.mark.parametrize("sandboxed", [True, False])
def test_an_editable_install_leads_to_the_copy(working, project, monkeypatch, sandboxed):
    project.write("#- src/shop.py\nNAME = 'saved'\n")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True)
    [packages] = project.root.glob(".venv/lib/*/site-packages")
    (packages / "shop.pth").write_text(f"{project.root / 'src'}\n")
    (project.root / ".venv" / "pip.conf").write_text("index-url = private")
    (project.root / ".venv/.env").write_text("MODE=private")
    if not sandboxed:
        monkeypatch.setattr(sandbox, "unavailable", lambda: "there is none")
    with Runner(threading.Event(), unsandboxed=True).open(project.snapshot({"src/shop.py": "NAME = 'typed'"})) as copy:
        assert copy.run(["python", "-c", "import shop; print(shop.NAME)"]).output == "typed\n"
        assert not sandboxed or "private" not in copy.shell("cat .venv/pip.conf .venv/.env").output


@pytest.mark.parametrize("way", ["overlay", "read-only", "no sandbox"])
def test_a_workspace_link_leads_to_the_copy(working, project, monkeypatch, way):
    project.write("#- package.json\n{}\n#- packages/a/index.js\nsaved\n#- node_modules/b/index.js\ninstalled\n")
    project.write("#- node_modules/.bin/vite\n#- node_modules/.cache/old\nprivate\n")
    (project.root / "node_modules/@shop").mkdir()
    (project.root / "node_modules/@shop/a").symlink_to("../../packages/a")
    if way == "read-only":
        monkeypatch.setattr(sandbox, "has_overlays", lambda: False)
    if way == "no sandbox":
        monkeypatch.setattr(sandbox, "unavailable", lambda: "there is none")
    with Runner(threading.Event(), unsandboxed=True).open(project.snapshot({"packages/a/index.js": "typed\n"})) as copy:
        ran = copy.shell("cd node_modules; mkdir -p .vite-temp; >.vite-temp/a; cat @shop/a/* b/* .cache/* 2>/dev/null")
    assert ran.output == "typed\ninstalled\n"
    assert not (project.root / "node_modules/.vite-temp").exists()


def test_a_toolchain_in_the_home_folder_comes_without_what_lies_beside_it(working, project, home, monkeypatch):
    files = {"sdk/bin/greet": "#!/bin/sh\ncat ~real/sdk/lib/words", "sdk/lib/words": "hello\n", "sdk/.npmrc": "private"}
    for name, text in (files | {".local/share/diary": "private"}).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text.replace("~real", str(home)))
    (home / "sdk/bin/greet").chmod(0o755)
    (home / ".local/bin").mkdir()
    (home / ".local/bin/greet").symlink_to(home / "sdk/bin/greet")
    monkeypatch.setenv("PATH", f"{home}/.local/bin:{os.environ['PATH']}")
    assert run(project.snapshot(), f"greet; grep -rs private {home}").output == "hello\n"


@pytest.mark.parametrize(("foreign", "masked"), [(True, False), (False, True)])
def test_a_pull_request_and_a_models_code_never_run_without_the_sandbox(project, monkeypatch, foreign, masked):
    monkeypatch.setattr(sandbox, "unavailable", lambda: "there is none")
    runner = Runner(threading.Event(), foreign=foreign, unsandboxed=True)
    with pytest.raises(RunError, match="there is none"), runner.open(project.snapshot(), masked=masked):
        pass


def test_a_short_secret_is_masked_as_a_word_and_a_commonplace_one_is_left(working, project):
    project.write('#- settings.py\nPASSWORD = "1"\nDB_PASSWORD = "k3y9Z"\n')
    output = run(project.snapshot(), "echo app.py:11: k3y9Z ak3y9Za", masked=False).output.split()
    assert (output[0], output[1] == "k3y9Z", output[2]) == ("app.py:11:", False, "ak3y9Za")


def test_an_environment_made_in_a_folder_of_the_project_brings_nothing_else_along(working, project):
    project.commit("#- api/app.py\ncommitted = 1\n")
    project.write("#- api/.env\nA=1\n#- api/app.py\non_disk = 1\n")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.root / "api"], check=True)
    with Repository(project.root) as repository:
        committed = Snapshot(project.root, repository.tree(repository.find("HEAD")), Policy())
        with Runner(threading.Event()) as runner, runner.open(committed) as copy:
            ran = copy.shell("cat app.py .env 2>/dev/null; python -c 'import sys; print(sys.prefix)'", "api")
    assert ran.output == f"committed = 1\n{project.root / 'api'}\n"
