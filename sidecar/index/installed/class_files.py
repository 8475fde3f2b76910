"""The classes of the JDK and of a project's jars, read from their class files. No build tool is run."""

import io
import os
import re
import shutil
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from sidecar.index.installed.outlines import BaseReading, TypeOutline, read_outlines
from sidecar.workspace.libraries import folders_above, gradle_home

_MOST_JARS = 30  # No more are opened in search of one class.
_LARGEST_CLASS = 2_000_000  # This counts bytes, since a jar in a repository may unpack to any size.
_DAMAGED = OSError, ValueError, LookupError, RuntimeError, EOFError, struct.error, zipfile.BadZipFile, zlib.error

# These numbers are from chapter 4 of the Java Virtual Machine Specification.
_UTF8, _LONG, _DOUBLE, _CLASS = 1, 5, 6, 7
_CONSTANT_BYTES = {3: 4, 4: 4, 5: 8, 6: 8, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}
_PRIVATE, _ABSTRACT = 0x0002, 0x0400


class ClassFiles:
    """The classes that the project's file `origin` may derive from."""

    def __init__(self, root: Path, origin: str) -> None:
        self._folders = folders_above(root, origin)
        self._find = cache(self._outlines)

    def read(self, candidates: Sequence[str], member: str) -> BaseReading:
        """Looks for a member in a base. `candidates` are the dotted names that its file's imports allow it.

        A field and a method may have one name, so a method is spelt `name()`.
        """
        names = [*map(_binary_name, candidates), _binary_name(f"java.lang.{candidates[-1]}")]
        found = next(filter(self._find, names), None)
        return read_outlines(self._find, found, member) if found else BaseReading(unread=(candidates[-1],))

    def _outlines(self, name: str) -> list[TypeOutline]:
        """All the installed versions of a class, since only a build knows which of them the project uses."""
        outlines = [outline for archive in _jdk_signatures() for outline in _read_class(archive, name)]
        return outlines or [outline for jar in self._jars(name) for outline in _read_class(jar, name)]

    def _jars(self, name: str) -> list[Path]:
        """The jars that may hold a class: the project's own, Android's, and those that Maven or Gradle has fetched."""
        package = name.split("/")[:-1]
        if not package:
            return []
        own = [jar for folder in self._folders for jar in sorted(folder.glob("lib*/*.jar"))]
        if package[0] == "android" and (sdk := os.environ.get("ANDROID_HOME")):
            own += sorted(Path(sdk).glob("platforms/*/android.jar"))

        def shared_words(jar: Path) -> int:
            return len(set(package).intersection(re.findall(r"\w+", jar.as_posix())))

        fetched = sorted(_fetched_jars(package), key=shared_words, reverse=True)
        return [*own, *fetched][:_MOST_JARS]


def _binary_name(dotted: str) -> str:
    """A class's name in an archive, such as `java/util/Map$Entry` for `java.util.Map.Entry`."""
    package, *classes = re.split(r"(?:^|\.)(?=[A-Z])", dotted)
    return "/".join([*filter(None, package.split(".")), "$".join(classes)])


def _jdk_signatures() -> list[Path]:
    """The JDK's `ct.sym`, a zip archive that describes its public classes in each release."""
    homes = [Path(named)] if (named := os.environ.get("JAVA_HOME")) else []
    if compiler := shutil.which("javac"):
        homes.append(Path(compiler).resolve().parent.parent)
    return [archive for home in homes if (archive := home / "lib" / "ct.sym").is_file()][:1]


def _fetched_jars(package: list[str]) -> Iterator[Path]:
    """The jars of a package's publisher, whose group nearly always starts with the package's first two steps."""
    group = ["org", "jetbrains"] if package[0] in ("kotlin", "kotlinx") else package[:2]
    if not all(step.isidentifier() for step in group):
        return
    gradle = gradle_home() / "caches" / "modules-2" / "files-2.1"
    for folder in [Path.home().joinpath(".m2", "repository", *group), *gradle.glob(".".join(group) + "*")]:
        yield from (jar for jar in sorted(folder.rglob("*.jar")) if not jar.stem.endswith(("-sources", "-javadoc")))


def _read_class(archive: Path, name: str) -> Sequence[TypeOutline]:
    with suppress(*_DAMAGED):
        return _unpack(archive, archive.stat().st_mtime_ns, name) if archive.is_file() else ()
    return ()


@lru_cache(maxsize=2048)
def _unpack(archive: Path, modified: int, name: str) -> Sequence[TypeOutline]:
    """Reads a class. That is kept until the archive is `modified`, as a server checks the same bases on each save."""
    # In `ct.sym` an entry starts with its releases and its module, as in `9A/java.base/java/util/Map.sig`.
    wanted = re.compile(rf"{re.escape(name)}\.class|[^/]+/[^/]+/{re.escape(name)}\.sig")
    with zipfile.ZipFile(archive) as opened:
        entries = (entry for entry in opened.infolist() if wanted.fullmatch(entry.filename))
        return [_ClassReader(opened.read(entry)).outline() for entry in entries if entry.file_size <= _LARGEST_CLASS]


class _ClassReader:
    def __init__(self, data: bytes) -> None:
        self._stream = io.BytesIO(data)
        self._texts: dict[int, str] = {}
        self._classes: dict[int, int] = {}

    def outline(self) -> TypeOutline:
        self._stream.read(8)  # The file starts with a magic number and a version.
        self._read_constants()
        _flags, _itself, superclass, interface_count = self._numbers(">4H")
        bases = filter(None, [superclass, *self._numbers(f">{interface_count}H")])
        fields, methods = self._read_members(), self._read_members()
        members = fields + [(f"{name}()", flags) for name, flags in methods]
        names = frozenset(name for name, _ in members)
        concrete = {name for name, flags in members if not flags & _ABSTRACT}
        return TypeOutline(names, tuple(self._texts[self._classes[base]] for base in bases), names - concrete)

    def _read_constants(self) -> None:
        numbers = iter(range(1, self._number(">H")))
        for number in numbers:
            tag = self._number(">B")
            if tag == _UTF8:
                self._texts[number] = self._stream.read(self._number(">H")).decode(errors="replace")
            elif tag == _CLASS:
                self._classes[number] = self._number(">H")
            else:
                self._stream.read(_CONSTANT_BYTES[tag])
            if tag in (_LONG, _DOUBLE):  # Such a constant takes two places.
                next(numbers, None)

    def _read_members(self) -> list[tuple[str, int]]:
        """The name and the flags of each field or method that a subclass inherits."""
        members = []
        for _ in range(self._number(">H")):
            flags, name, _descriptor, attribute_count = self._numbers(">4H")
            for _ in range(attribute_count):
                _attribute, size = self._numbers(">HI")
                self._stream.seek(size, io.SEEK_CUR)
            if not flags & _PRIVATE:
                members.append((self._texts[name], flags))
        return members

    def _numbers(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, self._stream.read(struct.calcsize(layout)))

    def _number(self, layout: str) -> int:
        return self._numbers(layout)[0]
