"""What a model says when it ends a run. None of it is believed until it has been grounded."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from sidecar.report import Category, Severity, Size

# Models do not keep to the letter case of a choice.
_AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
# Models sometimes send a list or an object as a string of JSON.
_MaybeJson = BeforeValidator(lambda value: json.loads(value) if isinstance(value, str) else value)


# These classes have no docstrings, which would become part of the schema that a model is sent.
class Claim(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


class PlaceClaim(Claim):
    # The schema demands these fields, yet they have defaults: a claim that lacks one must not spoil the whole report.
    model_config = ConfigDict(
        json_schema_extra=lambda schema: schema["required"].extend(["start_line", "end_line", "quote"])
    )

    path: str
    start_line: int = 1
    end_line: int = 0
    quote: str = Field(default="", description="Code copied exactly from those lines")


class ReferenceClaim(PlaceClaim):
    note: str = ""


class FindingClaim(PlaceClaim):
    severity: Annotated[Severity, _AnyCase]
    category: Annotated[Category, _AnyCase]
    title: str
    message: str
    replacement: str | None = Field(default=None, description="Code that replaces the quote and mends the problem")
    related: Annotated[list[ReferenceClaim], _MaybeJson] = []


class StepClaim(Claim):
    title: str
    detail: str = ""
    references: Annotated[list[ReferenceClaim], _MaybeJson] = []
    depends_on: list[int] = Field(default=[], description="Numbers, from 1, of earlier steps")
    size: Annotated[Size, _AnyCase] = "medium"


class SourceClaim(Claim):
    url: str
    title: str = ""


class Submission(Claim):
    summary: str = Field(description="The answer, in Markdown")
    references: Annotated[list[ReferenceClaim], _MaybeJson] = []
    findings: Annotated[list[FindingClaim], _MaybeJson] = []
    steps: Annotated[list[StepClaim], _MaybeJson] = []
    sources: Annotated[list[SourceClaim], _MaybeJson] = []


class ReproductionClaim(Claim):
    model_config = ConfigDict(json_schema_extra=lambda schema: schema["required"].extend(["path", "content"]))

    path: str = Field(default="", description="A new test file, relative to the root")
    content: str = ""
    command: str = Field(description="A shell command, run at the root, that fails because of the fault")


class Verdict(Claim):
    verdict: Annotated[Literal["confirmed", "refuted", "unsure"], _AnyCase]
    reason: str = ""
    reproduction: Annotated[ReproductionClaim | None, _MaybeJson] = None
