"""Checking data against the JSON Schemas in the package, with errors that a person can act on.

The schemas do not list the rules. They use the format `rule-name`, which is checked here.
"""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stage_discuss.errors import DiscussError
from stage_discuss.store import files

if TYPE_CHECKING:
    from jsonschema import ValidationError

FOLDER = Path(__file__).parent.parent / "schemas"


def validate(data: Any, schema_name: str, place: object) -> None:
    """Raise an error that names `place` if the data does not fit one of our schemas."""
    from jsonschema import Draft202012Validator, FormatChecker
    from jsonschema.exceptions import best_match

    formats = FormatChecker(["date"])
    formats.checks("rule-name")(lambda name: name in _rule_names())
    schema = json.loads(files.read_text(FOLDER / f"{schema_name}.json").text)
    errors = Draft202012Validator(schema, format_checker=formats).iter_errors(data)
    if error := best_match(errors):
        raise DiscussError(f"{place}: {_explain(error)}")


def _explain(error: "ValidationError") -> str:
    keys = [str(key) for key in error.absolute_path]
    schema: Any = error.schema
    value: Any = error.instance
    if error.validator == "additionalProperties":
        unknown = next(str(key) for key in value if key not in schema["properties"])
        return _unknown_key(keys, unknown, schema["properties"])
    if error.validator == "format" and error.validator_value == "rule-name":
        return _unknown_key(keys, value, _rule_names())
    where = ".".join(keys) or "the file"
    return f"{where}: {error.message}. {schema.get('description', '')}".rstrip()


def _unknown_key(table: list[str], key: str, known: Iterable[str]) -> str:
    return f"unknown key {'.'.join([*table, key])!r}. {suggest(key, known)}"


def _rule_names() -> list[str]:
    from stage_discuss.rules.check import RULES

    return list(RULES)


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest right choice, or else all of them."""
    choices = list(choices)
    if close := get_close_matches(wrong.lower(), choices, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"The choices are: {', '.join(choices)}."
