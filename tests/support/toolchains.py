"""Gives a test's project the real compilers and test runners, which `.ci/toolchains` installs."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from sidecar.runner import sandbox
from tests.support.editors import find_editor, unavailable

DEBIAN_MAVEN_REPOSITORY = Path("/usr/share/maven-repo")


def need_sandbox():
    if reason := sandbox.unavailable():
        unavailable(reason)


def install(toolchain, project, monkeypatch):
    """`toolchain` is python, node, go, cargo, maven or gradle. Without it the test skips, or fails in CI."""
    need_sandbox()
    if toolchain == "python":
        monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
        folder = sysconfig.get_path("scripts")
    else:
        folder = find_editor(toolchain, "mvn" if toolchain == "maven" else toolchain).parent
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    if toolchain == "node":
        (project.root / "node_modules").symlink_to(node_modules())
    if toolchain == "maven":
        _fill_maven_repository()


def node_modules():
    folder = Path(os.environ.get("SIDECAR_TEST_EDITORS", ""), "node", "node_modules").absolute()
    if not folder.is_dir():
        unavailable("there is no $SIDECAR_TEST_EDITORS/node/node_modules")
    return folder


def _fill_maven_repository():
    """Debian's packages stand in for downloads. Their links are relative, so each is made anew."""
    if not (DEBIAN_MAVEN_REPOSITORY / "org/apache/maven/plugins/maven-compiler-plugin").is_dir():
        unavailable("Debian's Maven plugins are not installed")
    shutil.copytree(
        DEBIAN_MAVEN_REPOSITORY,
        Path.home() / ".m2" / "repository",
        copy_function=lambda source, link: Path(link).symlink_to(Path(source).resolve()),
        ignore_dangling_symlinks=False,
    )
