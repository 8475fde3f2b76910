"""The command line of bubblewrap: the system's programs, the mounts that it is given, and nothing else."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from sidecar.folders import cache_folder, config_folder, state_folder
from sidecar.runner.process import Caps

# Not the whole of /usr, as containers often keep a project and its secrets in /usr/src.
SYSTEM = tuple(
    Path(prefix, name)
    for prefix in ("/", "/usr", "/usr/local")
    for name in ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
)
SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")

_SYSTEM_SETTINGS = (
    *("alternatives", "ld.so.cache", "localtime", "timezone", "os-release", "mime.types", "protocols", "services"),
    *("fonts", "ssl/certs", "java*", "maven/m2.conf", "maven/logging", "pki/ca-trust/extracted", "crypto-policies"),
)
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR = (
    "AppArmor keeps bubblewrap from making user namespaces, as on Ubuntu 24.04. "
    "Load a profile that allows it: see docs/running.md"
)


@dataclass(frozen=True)
class Mount:
    """Something that the sandbox has at `target`.

    `read` and `write` show the file or folder `source`. `overlay` shows a folder, and throws away what is written;
    where bubblewrap cannot do that, it is `read`. `link` is a link to `source`, and `empty` is a folder in memory.
    """

    how: Literal["read", "write", "overlay", "link", "empty"]
    target: Path
    source: Path = Path()


def shown(path: Path) -> Mount:
    return Mount("read", path, path)


def hidden(path: Path) -> Mount:
    return Mount("empty", path) if path.is_dir() else Mount("read", path, Path(__file__).with_name("blank"))


def in_system(path: Path) -> bool:
    return any(map(path.is_relative_to, SYSTEM))


def unavailable() -> str | None:
    """Why there is no sandbox here, or None if there is one."""
    if sys.platform != "linux":
        return "the sandbox needs Linux"
    if not (program := shutil.which("bwrap")):
        return "bubblewrap (bwrap) is not installed"
    if not (failure := _trial(program)):
        return None
    with suppress(OSError):
        if _APPARMOR_SWITCH.read_text().strip() == "1":
            return f"{_APPARMOR} ({failure})"
    return f"bubblewrap 0.8 or later, with user namespaces, is needed ({failure})"


def has_overlays() -> bool:
    """Whether overlays can be mounted, which takes bubblewrap 0.11 and Linux 5.11."""
    return not _trial(str(shutil.which("bwrap")), "--overlay-src", "/usr/bin", "--tmp-overlay", "/tmp/trial")


def sandboxed(command: Sequence[str], folder: Path, root: Path, mounts: Iterable[Mount], caps: Caps) -> list[str]:
    """The command that runs `command` in the sandbox. `root` is the workspace, which only `mounts` may show."""
    private = {path.resolve() for path in (root, Path.home(), config_folder(), cache_folder(), state_folder())}
    covers = [Mount("empty", path) for path in private if in_system(path) and path.is_dir()]
    # A mount hides what was mounted below it before, so the outer ones come first.
    ordered = sorted(dict.fromkeys([*covers, *mounts]), key=lambda mount: len(mount.target.parts))
    options = [option for mount in ordered for option in _option(mount)]
    limited = f'ulimit -c 0 -f {caps.scratch_bytes >> 10} && exec "$@"'
    bwrap = _command(str(shutil.which("bwrap")), caps, [*options, "--chdir", str(folder)])
    return [*bwrap, "/bin/bash", "-c", limited, "bash", *command]


def accounts(folder: Path) -> Iterator[Mount]:
    """Stand-ins, written to `folder`, for the files that name the user and the host. Programs fail without them."""
    texts = {
        "passwd": f"sandbox:x:{os.getuid()}:{os.getgid()}::/tmp:/bin/bash\n",
        "group": f"sandbox:x:{os.getgid()}:\n",
        "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
        yield Mount("read", Path("/etc", name), folder / name)


@cache
def _trial(program: str, *options: str) -> str | None:
    command = [*_command(program, Caps(), options), "/bin/bash", "-c", "true"]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env={}, timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if done.returncode == 0:
        return None
    return " ".join(done.stderr.decode(errors="replace").split()) or f"exit status {done.returncode}"


def _command(program: str, caps: Caps, mounts: Sequence[str]) -> list[str]:
    options = ["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--die-with-parent"]
    options += ["--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
    for scratch in ("/tmp", "/dev/shm"):
        options += ["--size", str(caps.scratch_bytes), "--tmpfs", scratch]
    for path in (*SYSTEM, *(path for pattern in _SYSTEM_SETTINGS for path in Path("/etc").glob(pattern))):
        if path.is_symlink():
            options += _option(Mount("link", path, path.readlink()))
        elif path.exists():
            options += _option(shown(path))
    return [program, *options, *mounts, "--remount-ro", "/dev", "--remount-ro", "/", "--"]


def _option(mount: Mount) -> list[str]:
    source, target = str(mount.source), str(mount.target)
    match mount.how:
        case "overlay" if has_overlays():
            return ["--overlay-src", source, "--tmp-overlay", target]
        case "read" | "overlay":
            return ["--ro-bind", source, target]
        case "write":
            return ["--bind", source, target]
        case "link":
            return ["--symlink", source, target]
        case "empty":
            return ["--tmpfs", target]
