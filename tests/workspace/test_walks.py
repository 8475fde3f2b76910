"""A walk is reused only while a new one would find the same."""

import sys
import time

import pytest

from sidecar.workspace import walks
from sidecar.workspace.disk import list_disk

CHANGES = {
    "a file is written": lambda project: project.write_bytes("lib/a.py", b"x = 2\n"),
    "a file is added": lambda project: project.write_bytes("lib/deep/c.py", b""),
    "a file is deleted": lambda project: (project.root / "lib/a.py").unlink(),
    "a rule is added": lambda project: project.write_bytes("lib/.ignore", b"a.py\n"),
    "a rule is edited": lambda project: project.write_bytes(".gitignore", b"lib\n"),
    "a rule that hides itself is edited": lambda project: project.write_bytes("own/.gitignore", b".gitignore\n"),
    "git's own rules are edited": lambda project: project.write_bytes(".git/info/exclude", b"new.py\n"),
    "the user's rules are edited": lambda project: (project.root.parent / "rules").write_text("new.py\n"),
    "an ignored file becomes tracked": lambda project: project.git("add", "-f", "out/made.py"),
}


@pytest.mark.skipif(sys.platform == "win32", reason="no walk is reused there")
@pytest.mark.parametrize("change", CHANGES)
def test_a_listing_after_a_change_is_that_of_a_new_walk(project, monkeypatch, change):
    project.commit("#- .gitignore\nout\n#- lib/a.py\nx = 1\n#- lib/deep/b.py\n")
    project.write("#- new.py\n#- out/made.py\n#- own/.gitignore\n*\n#- own/kept.py\n")
    (rules := project.root.parent / "rules").write_text("")
    project.git("config", "--global", "core.excludesFile", str(rules))
    time.sleep(2 * walks.CLOCK_STEP_NS / walks.SECOND_NS)
    for _ in range(3):
        before = list_disk(project.root, 100)
    with monkeypatch.context() as patch:
        patch.delattr(walks.rignore, "walk")
        assert list_disk(project.root, 100) == before
    CHANGES[change](project)
    after = list_disk(project.root, 100)
    monkeypatch.setattr(walks, "_latest", {})
    assert before != after == list_disk(project.root, 100)
