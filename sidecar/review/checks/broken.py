"""Uses that worked in the old version of the code and do not in the new."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import NamedTuple

from sidecar.index import Index
from sidecar.review.checks.modules import Call, Class, Function, Module, Use
from sidecar.review.checks.program import Found, Gap, Program, family_of

_MEMBERS = ("method", "property", "field", "constant")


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

    def breakages(self, path: str) -> Iterator[Breakage]:
        old_path = self._changed.get(path) or path
        for use in self._new.module(path, with_uses=True).uses:
            now = self._new.follow(path, use.trail)
            if isinstance(now, Gap) and use.spelled:
                was = self._old.follow(old_path, use.trail)
                if isinstance(was, Found) and not self._supplied_elsewhere(path, use, now):
                    yield self._missing(path, use, was, now)
            elif use.call and (callee := _callee(self._new, now)) and (problem := _misfit(callee, use.call)):
                before = _callee(self._old, self._old.follow(old_path, use.trail))
                if before and not _misfit(before, use.call):
                    assert isinstance(callee.value, Function)
                    title = f"The call no longer fits the parameters of `{use.word}`"
                    message = f"The parameters changed in {callee.path}, so this call raises TypeError: {problem}."
                    yield Breakage(use, title, message, (callee.path, callee.value.line))

    def _supplied_elsewhere(self, path: str, use: Use, gap: Gap) -> bool:
        """An object may get a member from a subclass, a mixin or an assignment, of which a trail knows nothing."""
        if not gap.holder or not isinstance(gap.holder.value, Class):
            return False
        snapshot, family = self._new.snapshot, family_of(path)
        if gap.holder.through != "class":
            hits = self._index.view(snapshot).definitions(use.word)
            if any(family_of(hit.path) == family and hit.definition.kind in _MEMBERS for hit in hits):
                return True
        assigned = rf"\.{re.escape(use.word)}\s*(,[^=()]*|:[^=()]*)?=[^=>]"
        return bool(self._index.grep(snapshot, assigned, lambda other: family_of(other) == family, 1, None).matches)

    def _missing(self, path: str, use: Use, was: Found, gap: Gap) -> Breakage:
        if not gap.holder or (isinstance(was.value, Module) and not self._new.snapshot.exists(was.path)):
            moved = next((new for new, old in self._changed.items() if old == was.path and new != old), None)
            if self._new.snapshot.exists(was.path):
                fate = "is no longer where this import leads"
            else:
                fate = f"was moved to {moved}" if moved else "was deleted"
            return Breakage(use, f"The module `{use.word}` is no longer there", f"{was.path} {fate}.")
        name, home = use.trail.steps[-1], gap.holder.path
        subject = "The default export" if name == "default" and family_of(path) == "script" else f"`{name}`"
        member = isinstance(gap.holder.value, Class)
        place = "this file" if home == path and not member else f"its class in {home}" if member else home
        message = f"{subject} was removed from {place}, and this code still uses it."
        if successor := self._successor(name, gap.holder):
            message += f" It may have been renamed to `{successor}`."
        return Breakage(use, f"{subject} no longer exists", message)

    def _successor(self, name: str, holder: Found) -> str | None:
        """A similar name that is new in the same file."""
        old_text = self._old.snapshot.text_or_none(self._changed.get(holder.path) or holder.path) or ""
        old_words = set(re.findall(r"[\w$]+", old_text))
        match holder.value:
            case Class(members=names) | Module(names=names):
                return next(iter(get_close_matches(name, sorted(names.keys() - old_words), n=1)), None)
        return None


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
