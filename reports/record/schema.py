"""The JSON Schema of `audit.json`. `python -m reports.record.schema > docs/audit.schema.json` publishes it."""

import json

from pydantic.json_schema import GenerateJsonSchema

from reports.record.model import Audit


def schema_text() -> str:
    schema = {"$schema": GenerateJsonSchema.schema_dialect, **Audit.model_json_schema()}
    return json.dumps(schema, indent=1)


if __name__ == "__main__":
    print(schema_text())
