"""Windows Python under Wine, as .ci/windows sets it up, with the checkout's wheel in a virtual environment."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from tests.support.cli import Ran
from tests.support.editors import unavailable
from tests.support.home import clean_environment

WINE, WINE_SERVER = "/usr/lib/wine/wine64", "/usr/lib/wine/wineserver"
PYTHON, SIDECAR = r"C:\venv\Scripts\python.exe", r"C:\venv\Scripts\sidecar.exe"

_CHECKOUT = Path(__file__).parents[2]
_SITE_CUSTOMIZE = """
import faulthandler, socket

# The Anthropic SDK sets these options on each connection if Python knows them. Wine 8 refuses them, so that no
# connection could be made. Python itself hides them in this way on a Windows that is too old for them.
del socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT, socket.TCP_KEEPIDLE
# On a busy machine, the watchdog of a parse worker could take Wine's slow imports for a stall.
faulthandler.dump_traceback_later = lambda *_, **__: None
"""


class Windows:
    """A Wine prefix of its own, so that no other run shares its drive C: or its processes."""

    def __init__(self, prefix):
        self.prefix = prefix
        self.drive = prefix / "drive_c"
        self.variables = {
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            # Nothing here needs .NET, a browser or menus. Each `os.stat` would wait for the mount manager.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,mountmgr.sys=",
        }

    def name_of(self, path):
        """What Windows calls a file or folder on the drive."""
        return str(PureWindowsPath("C:/", path.relative_to(self.drive)))

    def command(self, *words):
        return ["env", *(f"{name}={value}" for name, value in self.variables.items()), WINE, *map(str, words)]

    def run(self, *words, cwd=None, stdin=b""):
        """The output must be UTF-8, and keeps its line ends."""
        done = subprocess.run(self.command(*words), cwd=cwd or self.drive, input=stdin, capture_output=True)
        return Ran(done.returncode, done.stdout.decode(), done.stderr.decode())

    def sidecar(self, *arguments, **options):
        ran = self.run(SIDECAR, *arguments, **options)
        assert "Traceback" not in ran.err, ran.err
        return ran

    def evaluate(self, program, cwd):
        """The JSON that a Python program prints."""
        ran = self.run(PYTHON, "-c", textwrap.dedent(program), cwd=cwd)
        assert ran.status == 0, ran.err
        return json.loads(ran.out)


@contextmanager
def running_windows(folder):
    """Starts Wine and installs the wheel. No process of this Wine outlives the block."""
    installed = Path(os.environ.get("SIDECAR_TEST_EDITORS", ""), "windows").absolute()
    if not (installed / "ready").exists():
        unavailable(".ci/windows has not set up Wine in $SIDECAR_TEST_EDITORS")
    windows = Windows(folder / "prefix")
    _copy_prefix(installed / "prefix", windows.prefix)
    (windows.drive / "python").symlink_to(installed / "python")
    environment = clean_environment(folder) | windows.variables
    # Wine's services last as long as its first program, and hold its streams open. This one ends with its input.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    keeper = subprocess.Popen([WINE, r"C:\python\python.exe", "-uc", "input('up\\n')"], env=environment, **pipes)
    try:
        assert b"up\r\n" in keeper.stdout, "Wine did not start"
        _install_wheel(windows, environment)
        yield windows
    finally:
        subprocess.run([WINE_SERVER, "--kill"], env=environment)
        subprocess.run([WINE_SERVER, "--wait"], env=environment)
        keeper.kill()
        keeper.communicate()


def _copy_prefix(original, copy):
    """The system's own 700 MB are only linked."""
    shutil.copytree(original, copy, symlinks=True, ignore=shutil.ignore_patterns("windows", "wineserver"))
    (copy / "drive_c/windows").symlink_to(original / "drive_c/windows")


def _install_wheel(windows, environment):
    def succeed(*command, cwd=windows.drive):
        done = subprocess.run(command, cwd=cwd, env=environment, input="", capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout + done.stderr

    succeed(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", windows.drive, cwd=_CHECKOUT)
    [wheel] = windows.drive.glob("*.whl")
    succeed(WINE, r"C:\python\python.exe", "-m", "venv", "--without-pip", "--system-site-packages", r"C:\venv")
    succeed(WINE, PYTHON, "-m", "pip", "--isolated", "install", "-q", "--no-index", "--no-compile", wheel.name)
    (windows.drive / "venv/Lib/site-packages/sitecustomize.py").write_text(_SITE_CUSTOMIZE)
