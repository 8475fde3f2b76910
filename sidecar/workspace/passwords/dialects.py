"""What a file's name says about how its text is to be read."""

import re
from enum import Enum


class Dialect(Enum):
    """A word without quotes is a variable in `CODE`, may be one in `PROSE`, and is a literal in the others.

    `SETTINGS` may hold commands, so that a space ends the value in `name=value`. In `PROPERTIES` only the line does.
    """

    CODE = 1
    PROSE = 2
    SETTINGS = 3
    PROPERTIES = 4

    @property
    def has_bare_literals(self) -> bool:
        return self in (Dialect.SETTINGS, Dialect.PROPERTIES)


_CODE_FILE = re.compile(
    r"\.(?:py[iwx]?|ipynb|[cm]?[jt]sx?|vue|svelte|astro|go|rs|java|kts?|scala|sc|sbt|groovy|gradle|csx?|fs|vb|swift"
    r"|[ch](?:pp|xx|\+\+)?|cc|hh|[it]pp|inl|mm?|rb|rake|gemspec|ru|php|phtml|lua|dart|exs?|erl|hs|ml|clj|p[lm]|r|jl"
    r"|zig|nim|sol|tf|hcl|nix|proto|graphql|sql|s?css|json[c5]?)$"
)
_PROPERTIES_FILE = re.compile(r"\.(?:ini|cfg|cnf|properties|env)(?:\.[^/]+)?$")
_SETTINGS_FILE = re.compile(
    r"\.(?:ya?ml|conf|toml|(?:ba|z)?sh|bat|cmd|service|mk)(?:\.\w+)?$"
    r"|(?:^|/)(?:\.?[\w-]+|(?:docker|container)file[^/]*)$|\.dockerfile$"
)
# In a catalogue of messages, the value of `password` is that word in some language.
_TRANSLATIONS = re.compile(
    r"(?i)(?:^|/)(?:locales?|i18n|intl|l10n|langs?|translations?)/.*\.(?:json|ya?ml|properties|php|arb|ftl|pot?)$"
)


def is_translation(path: str) -> bool:
    return bool(_TRANSLATIONS.search(path))


def dialect_of(path: str) -> Dialect:
    if _CODE_FILE.search(path.lower()):
        return Dialect.CODE
    if _PROPERTIES_FILE.search(path.lower()):
        return Dialect.PROPERTIES
    return Dialect.SETTINGS if _SETTINGS_FILE.search(path.lower()) else Dialect.PROSE
