"""The folders that hold most of a project's code."""

import re
from collections import defaultdict
from typing import NamedTuple

from sidecar.index import family_of, role_of
from sidecar.workspace.snapshot import Snapshot

_SOURCE_FOLDERS_SHOWN = 10
_TEST_FOLDERS_SHOWN = 2
# A folder with more than this share of the source says little, so its own folders are shown in its place.
_LARGEST_SHARE = 0.5
_NOT_LOGIC = re.compile(r"(?:^|/)(?:dist|migrate|migrations|lang|locales?|i18n|public|static|generated)/")


class Folder(NamedTuple):
    """A folder, and how many files of code it holds."""

    path: str
    files: int
    is_test: bool = False


def main_folders(snapshot: Snapshot) -> list[Folder]:
    """The folders of the source, the largest first, and then those of the tests."""
    code = [path for path in snapshot.paths if family_of(path) and not path.startswith(".")]
    source = [path for path in code if not role_of(path) and not _NOT_LOGIC.search(path)]
    folders = _divided(source, "", len(source))
    tests = _divided([path for path in code if role_of(path) == "test"], "", len(code))
    shared = {"", *(folder.path for folder in folders)}
    only_of_tests = [folder._replace(is_test=True) for folder in tests if folder.path not in shared]
    return _largest(folders, _SOURCE_FOLDERS_SHOWN) + _largest(only_of_tests, _TEST_FOLDERS_SHOWN)


def _divided(paths: list[str], folder: str, total: int) -> list[Folder]:
    """Groups the paths under a folder, which is empty or ends in a slash, by the folders that are worth showing."""
    inner = defaultdict(list)
    for path in paths:
        name, slash, _ = path.removeprefix(folder).partition("/")
        inner[folder + name + slash if slash else folder].append(path)
    folders = []
    for name, held in inner.items():
        has_one_child = len({path.removeprefix(name).partition("/")[0] for path in held}) == 1
        if name != folder and (has_one_child or len(held) > _LARGEST_SHARE * total):
            folders += _divided(held, name, total)
        else:
            folders.append(Folder(name, len(held)))
    return folders


def _largest(folders: list[Folder], count: int) -> list[Folder]:
    return sorted(folders, key=lambda folder: (-folder.files, folder.path))[:count]
