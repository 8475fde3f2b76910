"""Whether a name, such as `DB_PASSWORD`, `apiKey` or `spring.datasource.password`, means a secret."""

import re
from enum import Enum
from functools import lru_cache


class Secrecy(Enum):
    """What a name says of its value.

    A `PASSWORD` or a `KEY` is secret whatever it holds. With `MAYBE`, as in `cache_key`, the value decides.
    """

    NONE = 0
    MAYBE = 1
    KEY = 2
    PASSWORD = 3


# Every name that can mean a secret holds one of these.
STEMS = ("pass", "pw", "secret", "key", "token", "cred", "salt")

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SERVICE = (
    "aws|azure|gcp|google|maps|openai|anthropic|stripe|sendgrid|mailgun|twilio|hub|gitlab|slack|discord|telegram|npm"
    "|pypi|vault|database|sql|mysql|postgres|pg|redis|mongo|smtp|ldap|ftp"
)
# These words may follow the one that matters, as in `PASSWORD_PROD`. Any other, as in `password_label`, is the subject.
_QUALIFIER = re.compile(
    r"prod(?:uction)?|dev(?:elopment)?|test|stag(?:e|ing)|live|local|default|old|new|admin|root|db|master|primary"
    r"|secondary|val(?:ue)?|hash|confirm(?:ation)?|repeat|again|base|b|hex|str(?:ing)?|bytes|plain(?:text)?|raw|v"
    rf"|for|{_SERVICE}"
)
_PASSWORD = re.compile(
    r"(?:pass_?(?:word|wd|phrase|code)s?|pswd|pwd|(?:\b|_)(?:db|user|admin|root)?pw"
    r"|(?:\b|_|db|user|admin|root|smtp|mail|ftp|ssh|sql|store|key|require)(?<!first_)(?<!second_)(?<!render_)pass)$"
)
_KEY = re.compile(
    r"(?:secret|(?:api|secret|private|priv|access|auth|sign|signing|encrypt|encryption|decryption|master|licen[cs]e"
    r"|app|application|client|consumer|hmac|jwt|aes|crypto|cipher|account|shared|subscription|deploy|admin)_?key"
    r"|(?:api|access|auth|refresh|bearer|secret|session|private|personal|bot|admin|deploy|jwt)_?token"
    rf"|(?:{_SERVICE})_(?:key|token))$"
)
_MAYBE = re.compile(r"(?:\b|_)(?:key|token|credentials?|creds|salt)$")
# Random characters seldom form runs of letters that have a vowel and make up this much of a value.
_SHARE_OF_WORDS = 0.6
_LONGEST_WORD = 15


@lru_cache(maxsize=10_000)
def secrecy_of(name: str) -> Secrecy:
    words = words_of(name)
    while words and _QUALIFIER.fullmatch(words[-1]):
        words.pop()
    subject = "_".join(words)
    if _PASSWORD.search(subject):
        return Secrecy.PASSWORD
    if _KEY.search(subject):
        return Secrecy.KEY
    # A token of a lexer is seldom named in capitals together with a service, as `SLACK_TOKEN` is.
    if subject.endswith("_token") and name.isupper():
        return Secrecy.KEY
    return Secrecy.MAYBE if _MAYBE.search(subject) else Secrecy.NONE


def words_of(name: str) -> list[str]:
    """The words of a name in any naming style, in lower case and without digits."""
    return [word.lower() for word in _WORD.findall(name)]


def reads_as_words(value: str) -> bool:
    """Whether a value is made of words, as `parsedJwt2Claims` and `cache-v2` are, and not of random characters."""
    words = re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])", value)
    spoken = sum(len(word) for word in words if re.search("(?i)[aeiouy]", word) and len(word) <= _LONGEST_WORD)
    return spoken >= _SHARE_OF_WORDS * sum(map(str.isalnum, value)) and len(re.findall(r"\d+", value)) <= 2
