"""MADR 3 and 4, which keep the status and the people in front matter."""

from stage_discuss.records.styles import Style

_SKELETON = """\
---
status: accepted
date: DATE
{deciders}: USER
consulted: MODELS
---

# TITLE

## Context and Problem Statement

## Decision Drivers

## Considered Options

## Decision Outcome

Chosen option: TITLE

### Consequences

## More Information
"""


class Madr3(Style):
    name = "madr3"
    usual_folder = "docs/decisions"
    skeleton = _SKELETON.format(deciders="deciders")


class Madr4(Style):
    name = "madr4"
    usual_folder = "docs/decisions"
    skeleton = _SKELETON.format(deciders="decision-makers")
