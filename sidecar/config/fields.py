"""The types that settings are made of, each of which takes a value as users really write it."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from sidecar.config.spelling import agent_name, did_you_mean, fold, shown
from sidecar.config.tools import split_names
from sidecar.report import Record
from sidecar.workspace.globs import matcher


def _choice(value: object) -> object:
    return "_".join(value.lower().replace("-", " ").split()) if isinstance(value, str) else value


def _number(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _one_or_many(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _compiles(patterns: tuple[str, ...]) -> tuple[str, ...]:
    try:
        matcher(patterns)
    except Exception as error:  # wcmatch's errors share no base class.
        raise ValueError(f"has a pattern that cannot be used: {error}") from error
    return patterns


def _name(name: str) -> str:
    name = agent_name(name)
    if not (0 < len(name) <= 100 and name[0].isalnum() and name.isprintable() and not set(name) & set("/\\")):
        raise ValueError("an agent's name starts with a letter or digit, has no slash, and is at most 100 characters")
    return name


CHOICE, NUMBER, LIST = BeforeValidator(_choice), BeforeValidator(_number), BeforeValidator(_one_or_many)

AgentName = Annotated[str, AfterValidator(_name)]
ModelName = Annotated[str, Field(min_length=1, max_length=2048, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]
Text = Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
Globs = Annotated[tuple[Text, ...], Field(max_length=500), LIST, AfterValidator(_compiles)]
ToolNames = Annotated[tuple[Text, ...], Field(max_length=1000), BeforeValidator(split_names)]
Count = Annotated[int, Field(ge=1, le=10**12), NUMBER]
Turns = Annotated[int, Field(ge=1, le=1000), NUMBER]
Dollars = Annotated[float, Field(ge=0), NUMBER]
Seconds = Annotated[float, Field(gt=0, le=604_800), NUMBER]


class Section(Record):
    """Keys are taken in any letter case, and null is the same as leaving a key out."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @classmethod
    def spellings(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def hint(cls, key: str) -> str:
        """What to say of an unknown key."""
        return did_you_mean(key, cls.spellings()) or f" The keys here are {', '.join(cls.spellings())}."

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = {fold(key): key for key in cls.spellings()}
        respelled = {}
        for key, value in given.items():
            if fold(key) not in known:
                raise PydanticCustomError("key", "no such setting.{hint}", {"hint": cls.hint(key), "key": shown(key)})
            if value is not None:
                respelled[known[fold(key)]] = value
        return respelled
