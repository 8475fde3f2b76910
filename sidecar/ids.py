"""The first characters of an id stand for it, as in git."""

from collections.abc import Collection

from sidecar.errors import AmbiguousId

_MAX_SHOWN = 5


def full_id(typed: str, ids: Collection[str], field: str) -> str | None:
    """The id that starts with what was typed, or None. If several do, the error names the request's `field`."""
    if typed in ids:
        return typed
    fitting = sorted({id for id in ids if typed and id.startswith(typed)})
    if len(fitting) > 1:
        shown = ", ".join(fitting[:_MAX_SHOWN]) + (", …" if len(fitting) > _MAX_SHOWN else "")
        raise AmbiguousId(
            f"{len(fitting)} ids start with {typed!r}: {shown}. Give more of the one that you mean.", field
        )
    return fitting[0] if fitting else None
