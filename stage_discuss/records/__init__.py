"""Decision records: reading those of a repository, and writing the next one from a draft.

To add a check on a record, call it from `find_faults` in `check.py`. A team's form is the model's
to follow, so improve `templates/prompts/whole-record.md` rather than add a rule.
"""
