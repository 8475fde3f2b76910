"""The types that settings are made of, each of which takes a value as users really write it."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from sidecar.config.spelling import agent_name, did_you_mean, fold, printable
from sidecar.config.tool_names import split_names
from sidecar.report import Record
from sidecar.workspace.globs import matcher


def _as_choice(value: object) -> object:
    """Reads "Very thorough" and "very-thorough" as `very_thorough`."""
    return "_".join(value.lower().replace("-", " ").split()) if isinstance(value, str) else value


def _refuse_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _check_globs(patterns: tuple[str, ...]) -> tuple[str, ...]:
    try:
        matcher(patterns)
    except Exception as error:  # wcmatch's errors share no base class.
        raise ValueError(f"has a pattern that cannot be used: {error}") from error
    return patterns


def _check_agent_name(name: str) -> str:
    name = agent_name(name)
    starts_well = name[:1].isalnum()
    has_slash = "/" in name or "\\" in name
    if not starts_well or has_slash or len(name) > 100 or not name.isprintable():
        raise ValueError("an agent's name starts with a letter or digit, has no slash, and is at most 100 characters")
    return name


CHOICE = BeforeValidator(_as_choice)
NUMBER = BeforeValidator(_refuse_boolean)
LIST = BeforeValidator(_as_list)

AgentName = Annotated[str, AfterValidator(_check_agent_name)]
ModelName = Annotated[str, Field(min_length=1, max_length=2048, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]
Text = Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
Globs = Annotated[tuple[Text, ...], Field(max_length=500), LIST, AfterValidator(_check_globs)]
ToolNames = Annotated[tuple[Text, ...], Field(max_length=1000), BeforeValidator(split_names)]
Count = Annotated[int, Field(ge=1, le=10**12), NUMBER]
Turns = Annotated[int, Field(ge=1, le=1000), NUMBER]
Dollars = Annotated[float, Field(ge=0), NUMBER]
Seconds = Annotated[float, Field(gt=0, le=7 * 24 * 3600), NUMBER]


class Section(Record):
    """An object in the settings. It takes keys in any letter case, and null is the same as leaving a key out."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @classmethod
    def spellings(cls) -> list[str]:
        """The section's keys, as the docs spell them."""
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def hint(cls, key: str) -> str:
        """A sentence to add to the error for an unknown key."""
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
                raise PydanticCustomError(
                    "key", "no such setting.{hint}", {"hint": cls.hint(key), "key": printable(key)}
                )
            if value is not None:
                respelled[known[fold(key)]] = value
        return respelled
