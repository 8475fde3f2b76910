"""Uses that worked in the old version of the code and do not in the new."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import NamedTuple

from sidecar.index import Index
from sidecar.review.checks.locate import stem_of
from sidecar.review.checks.modules import FIXTURE, Call, Class, Function, Module, Trail, Use
from sidecar.review.checks.program import Found, Gap, Program, family_of


class Breakage(NamedTuple):
    """`definition` is the path and line of a function whose parameters changed."""

    use: Use
    title: str
    message: str
    definition: tuple[str, int] | None = None


class Comparison:
    def __init__(self, old: Program, new: Program, changed: Mapping[str, str | None], index: Index) -> None:
        self._old = old
        self._new = new
        self._changed = changed
        self._index = index

    def breakages(self, path: str, uses: list[Use]) -> Iterator[Breakage]:
        for use in uses:
            now = self._new.follow(path, use.trail)
            if isinstance(now, Gap) and use.spelled:
                was = self._formerly(path, use.trail)
                if isinstance(was, Found) and not self._supplied_elsewhere(path, use, now):
                    yield Breakage(use, *self._missing(path, use, was, now))
            elif use.call and (callee := _callee(self._new, now)) and (problem := _misfit(callee, use.call)):
                before = _callee(self._old, self._formerly(path, use.trail))
                if before and not _misfit(before, use.call):
                    assert isinstance(callee.value, Function)
                    title = f"The call no longer fits the parameters of `{use.word}`"
                    message = f"The parameters changed in {callee.path}, so this call raises TypeError: {problem}."
                    yield Breakage(use, title, message, (callee.path, callee.value.line))

    def _formerly(self, path: str, trail: Trail) -> Found | Gap | None:
        """Where a trail led in the old version, with the help of an import that is new, if it needs one."""
        old_path = self._changed.get(path) or path
        end = self._old.follow(old_path, trail)
        start = None if end or trail.module else self._new.module(path).scope.get(trail.steps[0])
        return self._old.follow(old_path, start.then(*trail.steps[1:])) if isinstance(start, Trail) else end

    def _supplied_elsewhere(self, path: str, use: Use, gap: Gap) -> bool:
        """A name may come from an assignment, a subclass, a mixin or a plugin, of which a trail knows nothing."""
        word = re.escape(use.word)
        assigned = rf"\.{word}\s*(,[^=()]*|:[^=()]*)?=[^=>]"
        match gap.holder:
            case None if _is_fixture(use):
                added = self._new.locator.dependencies - self._old.locator.dependencies
                if any(name.startswith("pytest_") for name in added):
                    return True
                pattern = rf"""\bdef {word}\b|["'](?:\w+, *)*{word}["',]|\b(?:import|as) .*\b{word}\b|^{word} ="""
            case Found(value=Class(), through="instance"):
                pattern = rf"{assigned}|^\s+(?:\w+ )*{word}[?!]?\s*[(:=<]"
            case Found(value=Class()):
                pattern = assigned
            case Found(path=home):
                pattern = rf"\b{re.escape(stem_of(home))}{assigned}"
            case _:
                return False
        family = family_of(path)
        return bool(self._index.grep(self._new.snapshot, pattern, lambda file: family_of(file) == family, 1).matches)

    def _missing(self, path: str, use: Use, was: Found, gap: Gap) -> tuple[str, str]:
        """A title and a message."""
        if _is_fixture(use):
            message = f"The fixture `{use.word}` was removed from {was.path}, and this code still asks for it."
            return f"The fixture `{use.word}` no longer exists", message
        if not gap.holder or (isinstance(was.value, Module) and not self._new.snapshot.exists(was.path)):
            return f"The module `{use.word}` is no longer there", f"{was.path} {self._fate(was.path)}."
        name, home = use.trail.steps[-1], gap.holder.path
        subject = "The default export" if name == "default" and family_of(path) == "script" else f"`{name}`"
        place = "this file" if home == path else home
        if not self._old.snapshot.exists(self._changed.get(home) or home):
            return f"{subject} is no longer there", f"{subject} came from {was.path}, but is now sought in {home}."
        message = f"{subject} was removed from {place}, and this code still uses it."
        if successor := self._successor(name, gap.holder):
            message += f" It may have been renamed to `{successor}`."
        return f"{subject} no longer exists", message

    def _fate(self, path: str) -> str:
        if self._new.snapshot.exists(path):
            return "is no longer where this import leads"
        return next((f"was moved to {new}" for new, old in self._changed.items() if old == path != new), "was deleted")

    def _successor(self, name: str, holder: Found) -> str | None:
        """A similar name that is new in the same file."""
        old_text = self._old.snapshot.text_or_none(self._changed.get(holder.path) or holder.path) or ""
        old_words = set(re.findall(r"[\w$]+", old_text))
        match holder.value:
            case Class(members=names) | Module(names=names):
                return next(
                    iter(
                        get_close_matches(
                            name, [new for new in sorted(names.keys() - old_words) if " " not in new], n=1
                        )
                    ),
                    None,
                )
        return None


def _is_fixture(use: Use) -> bool:
    return use.trail.steps == (FIXTURE + use.word,)


def _callee(program: Program, end: Found | Gap | None) -> Found | None:
    """The function that a call runs, if that is known."""
    if isinstance(end, Found) and isinstance(end.value, Class) and end.through == "class":
        end = program.member(end._replace(through="instance"), "__init__")
    return end if isinstance(end, Found) and isinstance(end.value, Function) else None


def _misfit(callee: Found, call: Call) -> str | None:
    assert isinstance(callee.value, Function)
    signature, receives = callee.value.signature, callee.value.receives
    bound = callee.through == receives or (receives == "class" and bool(callee.through))
    try:
        bind = signature.bind_partial if call.spread else signature.bind
        bind(*[None] * (call.positional + bound), **dict.fromkeys(call.keywords))
    except TypeError as error:
        return str(error)
    return None
