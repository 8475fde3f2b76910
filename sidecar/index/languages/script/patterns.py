"""The patterns with a star that package.json and tsconfig.json map to paths."""

from collections.abc import Iterator, Mapping


def targets_of(table: Mapping[str, object], spelling: str) -> list[str] | None:
    """Gives the targets of the most specific key that fits a spelling, with the star filled in, or None if none fits.

    Node and TypeScript agree on the order: the exact key, then the longest text before a star, then the longest key.
    """
    if spelling in table:
        return list(strings_in(table[spelling]))
    patterns = sorted((key for key in table if "*" in key), key=lambda key: (key.index("*"), len(key)), reverse=True)
    for pattern in patterns:
        before, _, after = pattern.partition("*")
        if spelling.startswith(before) and spelling.endswith(after) and len(spelling) >= len(pattern):
            middle = spelling[len(before) : len(spelling) - len(after)]
            return [target.replace("*", middle) for target in strings_in(table[pattern])]
    return None


def strings_in(value: object) -> Iterator[str]:
    """The strings of a JSON value, in their order. Conditions and fallbacks nest them to any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings_in(inner)
