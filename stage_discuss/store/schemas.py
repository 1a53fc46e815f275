"""Checking data against the JSON Schemas in the package, with errors that a person can act on."""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from stage_discuss.errors import DiscussError

FOLDER = Path(__file__).parent.parent / "schemas"


def nearest(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest right choice, or else all of them."""
    choices = list(choices)
    close = get_close_matches(wrong.lower(), choices, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"The choices are: {', '.join(choices)}."


def validate(data: Any, schema_name: str, place: object) -> None:
    from jsonschema import Draft202012Validator as Validator
    from jsonschema.exceptions import best_match

    schema = json.loads((FOLDER / f"{schema_name}.json").read_bytes())
    error = best_match(Validator(schema, format_checker=Validator.FORMAT_CHECKER).iter_errors(data))
    if error is None:
        return
    keys = [str(key) for key in error.absolute_path]
    rules: Any = error.schema
    if error.validator == "additionalProperties":
        given: Any = error.instance
        wrong = next(str(key) for key in given if key not in rules["properties"])
        hint = nearest(wrong, rules["properties"])
        raise DiscussError(f"{place}: unknown key {'.'.join([*keys, wrong])!r}. {hint}")
    hint = rules.get("description", "")
    raise DiscussError(f"{place}: {'.'.join(keys) or 'the file'}: {error.message}. {hint}".rstrip())
