"""Every rule, by its public name. A new class in one of the listed modules is picked up here."""

import inspect
from types import ModuleType
from typing import Any

from stage_discuss.rules import header, modes, past, points, responses, rounds, surroundings
from stage_discuss.rules.rule import Rule, TextRule

_MODULES = (header, rounds, points, responses, modes, past, surroundings)


def _rules_in(module: ModuleType) -> list[Rule[Any]]:
    classes = [value for value in vars(module).values() if isinstance(value, type)]
    own_classes = [each for each in classes if each.__module__ == module.__name__]
    return [each() for each in own_classes if issubclass(each, Rule) and hasattr(each, "name")]


def _all_rules() -> dict[str, Rule[Any]]:
    rules = [rule for module in _MODULES for rule in _rules_in(module)]
    errors_first = sorted(rules, key=lambda rule: rule.level != "error")
    return {rule.name: rule for rule in errors_first}


RULES = _all_rules()
TEXT_RULES = [rule for rule in RULES.values() if isinstance(rule, TextRule)]


def manual(rule: Rule[Any]) -> str:
    """A summary line, a bad sample and a good one."""
    return inspect.getdoc(rule) or ""
