"""Makes a release: the wheel, and a VS Code extension that holds the same wheel. It needs pip and npm."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
EXTENSION = ROOT / "editors" / "vscode"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "dist", help="where the two files go")
    folder = parser.parse_args().folder.resolve()
    try:
        _run("npm", "--prefix", EXTENSION, "install", "--no-audit", "--no-fund")
        wheel = build_wheel(folder)
        print(wheel, build_extension(wheel, folder), sep="\n")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"The release was not made: {error}")


def build_wheel(folder: Path, *options: str) -> Path:
    """Builds the wheel in `folder`, with `options` passed on to pip, and returns its path."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as stage:
        _run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", stage, *options, ROOT)
        [wheel] = Path(stage).iterdir()
        return Path(shutil.copy(wheel, folder))


def build_extension(wheel: Path, folder: Path) -> Path:
    """Packages the extension with the wheel inside. It works in a copy, so that no earlier build can get into it."""
    _name, version, *_tags = wheel.name.split("-")
    package = folder / f"sidecar-{version}.vsix"
    with TemporaryDirectory() as stage:
        ignore = shutil.ignore_patterns("node_modules", "dist", "*.vsix")
        shutil.copytree(EXTENSION, stage, ignore=ignore, dirs_exist_ok=True)
        Path(stage, "node_modules").symlink_to(EXTENSION / "node_modules")
        Path(stage, "dist").mkdir()
        shutil.copy(wheel, Path(stage, "dist"))
        _run("npm", "--prefix", stage, "--no-update-notifier", "--silent", "run", "package")
        return Path(shutil.copy(Path(stage, "sidecar.vsix"), package))


def _run(program: str, *arguments: str | Path) -> None:
    """Runs a program with its output on standard error, since standard output is for the names of the two files."""
    subprocess.run([program, *arguments], stdin=subprocess.DEVNULL, stdout=sys.__stderr__, check=True)


if __name__ == "__main__":
    main()
