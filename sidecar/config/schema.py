"""Makes the JSON Schema of a settings file. `python -m sidecar.config.schema` writes it to schema.json."""

import json
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from sidecar.config.settings import Settings

SCHEMA_FILE = Path(__file__).with_name("schema.json")


def schema_text() -> str:
    schema = Settings.model_json_schema(schema_generator=_ForEditors)
    schema["properties"]["$schema"] = {"type": "string", "description": "Where an editor finds this schema."}
    # The last two are VS Code's words for JSON with comments.
    header = {"$schema": _ForEditors.schema_dialect, "allowComments": True, "allowTrailingCommas": True}
    return json.dumps(header | schema, indent=2) + "\n"


class _ForEditors(GenerateJsonSchema):
    """Leaves out what only clutters completion: a title for each key, and null beside each type."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        generated = super().default_schema(schema)
        return {key: value for key, value in generated.items() if value is not None}


if __name__ == "__main__":
    SCHEMA_FILE.write_text(schema_text(), encoding="utf-8", newline="\n")
