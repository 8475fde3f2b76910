"""One version of the code, in which a trail leads to a definition, to a gap, or to something unknown."""

import hashlib
import threading
from collections import OrderedDict
from typing import NamedTuple

from sidecar.index import Index
from sidecar.index.languages import language_of
from sidecar.review.checks.fixtures import providers
from sidecar.review.checks.locate import Locator
from sidecar.review.checks.modules import FIXTURE, INSTANCE, SUPER, Binding, Class, Function, Module, Trail
from sidecar.review.checks.python import read_python
from sidecar.review.checks.script import read_script
from sidecar.workspace.snapshot import Snapshot

MAX_CHARACTERS = 1_000_000

_SCRIPTS = ("javascript", "typescript", "tsx")
_UNKNOWN = Module({}, {}, open=True)
_REMEMBERED = 300

# Saves come one after another, and each reads much the same files.
_recent: OrderedDict[tuple[str, bool, bool, bytes], Module] = OrderedDict()
_lock = threading.Lock()


class Found(NamedTuple):
    """`through` is how a class or its member was reached: "class", "instance" or "super"; else it is empty."""

    path: str
    value: Module | Class | Function | None
    through: str = ""


class Gap(NamedTuple):
    """`holder` is the module or class that lacks the name. It is None if the module itself is what is missing."""

    holder: Found | None


def family_of(path: str) -> str | None:
    """Files of one family import each other. None: there are no checks for it."""
    language = language_of(path)
    return "python" if path.endswith(".py") else "script" if language and language.name in _SCRIPTS else None


class Program:
    def __init__(self, snapshot: Snapshot, index: Index) -> None:
        self.snapshot = snapshot
        self.locator = Locator(snapshot)
        self._index = index
        self._modules: dict[tuple[str, bool], Module] = {}
        self._ends: dict[tuple[str, Trail], Found | Gap | None] = {}

    def module(self, path: str, with_uses: bool = False) -> Module:
        if module := self._modules.get((path, True)) or self._modules.get((path, with_uses)):
            return module
        return self._modules.setdefault((path, with_uses), self._read(path, with_uses))

    def follow(self, path: str, trail: Trail) -> Found | Gap | None:
        """A gap is only ever at the last step. One before it is another trail's to report."""
        if (path, trail) not in self._ends:
            self._ends[path, trail] = None  # A trail that leads back to itself leads nowhere.
            self._ends[path, trail] = self._follow(path, trail)
        return self._ends[path, trail]

    def member(self, owner: Found, name: str) -> Found | Gap | None:
        return self._inherited(owner, name, {id(owner.value)})

    def starred(self, path: str) -> list[str | None]:
        """The file and those whose names it has through any number of stars. None is one that is unknown."""
        files: list[str | None] = [path]
        for file in files:
            for star in self.module(file).stars if file else ():
                if (lender := self.locator.locate(file or "", star) or None) not in files:
                    files.append(lender)
        return files

    def _follow(self, path: str, trail: Trail) -> Found | Gap | None:
        if not trail.steps:
            return self._file(self.locator.locate(path, trail.module))
        name = trail.steps[-1]
        if name.startswith(FIXTURE):
            homes = (file for file in providers(path) if self.snapshot.exists(file) and name in self.module(file).names)
            return next((Found(home, None) for home in homes), Gap(None))
        if not trail.module and len(trail.steps) == 1:
            return self._named(path, name, inside=True)
        holder = self.follow(path, Trail(trail.module, trail.steps[:-1]))
        match holder:
            case Found(value=Module()):
                return None if name == INSTANCE else self._named(holder.path, name, inside=False)
            case Found(value=Class(), through="class") if name in (INSTANCE, SUPER):
                return holder._replace(through="instance" if name == INSTANCE else "super")
            case Found(value=Class()) if name != INSTANCE:
                return self.member(holder, name)
        return None

    def _file(self, path: str | None) -> Found | Gap | None:
        return Found(path, self.module(path)) if path else None if path is None else Gap(None)

    def _named(self, path: str, name: str, inside: bool) -> Found | Gap | None:
        module = self.module(path)
        if inside and family_of(path) == "script":
            return self._bound(path, module.scope[name]) if name in module.scope else Gap(Found(path, module))
        if name in module.names and not self._imports_own_submodule(path, name):
            return self._bound(path, module.names[name])
        if (submodule := self._file(self.locator.submodule(path, name))) is None or isinstance(submodule, Found):
            shadowed = any(file and name in self.module(file).names for file in self.starred(path)[1:])
            return Found(path, None) if shadowed else submodule
        files = [path] if name == "default" and family_of(path) == "script" else self.starred(path)
        lenders = [file for file in files[1:] if file and name in self.module(file).names]
        if lenders:
            ends = [self._bound(file, self.module(file).names[name]) for file in lenders]
            return ends[0] if all(end.value is ends[0].value for end in ends) else Found(lenders[0], None)
        return None if any(not file or self.module(file).open for file in files) else Gap(Found(path, module))

    def _imports_own_submodule(self, path: str, name: str) -> bool:
        trail = self.module(path).names[name]
        if not isinstance(trail, Trail) or not trail.module or trail.steps != (name,):
            return False
        return self.locator.locate(path, trail.module) == path

    def _bound(self, path: str, binding: Binding) -> Found:
        if isinstance(binding, Trail):
            end = self.follow(path, binding)
            return end if isinstance(end, Found) else Found(path, None)
        return Found(path, binding, "class" if isinstance(binding, Class) else "")

    def _inherited(self, owner: Found, name: str, seen: set[int]) -> Found | Gap | None:
        if not isinstance(owner.value, Class):
            return None
        if name in owner.value.members and owner.through != "super":
            member = owner.value.members[name]
            found = self._bound(owner.path, member)
            return found._replace(through=owner.through) if isinstance(member, Function) else found
        ends: list[Found | Gap | None] = []
        for trail in owner.value.bases:
            base = trail and self.follow(owner.path, trail)
            if not isinstance(base, Found) or not isinstance(base.value, Class):
                ends.append(None)
            elif id(base.value) not in seen:
                seen.add(id(base.value))
                through = "class" if owner.through == "class" else "instance"
                ends.append(self._inherited(base._replace(through=through), name, seen))
        answers = [end for end in ends if not isinstance(end, Gap)]
        if first := next(filter(None, answers), None):
            # Which of several bases comes first is more than these few facts can tell.
            return first if answers[0] and not any(answers[1:]) else Found(first.path, None)
        return None if answers or owner.value.open or name.startswith("__") else Gap(owner)

    def _read(self, path: str, with_uses: bool) -> Module:
        if path.endswith("__init__.py") and not self.snapshot.exists(path):
            return Module({}, {})
        text, language = self.snapshot.text_or_none(path), language_of(path)
        if text is None or len(text) > MAX_CHARACTERS or not language or not family_of(path):
            return _UNKNOWN
        ambient = ".d." in path.rpartition("/")[2]
        key = (language.name, ambient, with_uses, hashlib.sha256(text.encode(errors="replace")).digest())
        with _lock:
            module = _recent.pop(key, None)
        if not module and language.name == "python":
            module = self._index.in_worker(read_python, text, with_uses)
        elif not module:
            module = self._index.in_worker(read_script, language.name, text, ambient, with_uses)
        with _lock:
            _recent[key] = module = module or _UNKNOWN
            while len(_recent) > _REMEMBERED:
                _recent.popitem(last=False)
        return module
