"""Carry one design discussion between several LLMs, check it, and promote the decision.

The functions here are the operations behind the commands of the same names. Each takes a path
or a unique part of a topic as `file`, and raises `DiscussError` or its subclass `Refused`.
They are loaded on first use, so that importing the package costs nothing.
"""

from typing import TYPE_CHECKING

from stage_discuss.errors import DiscussError, Refused

if TYPE_CHECKING:
    from stage_discuss.actions.end import close, reopen
    from stage_discuss.actions.note import note
    from stage_discuss.actions.start import branch, new
    from stage_discuss.actions.undo import undo, waive
    from stage_discuss.agents.wait import wait
    from stage_discuss.checks.run import lint
    from stage_discuss.prompts.handoff import handoff
    from stage_discuss.records.promote import promote
    from stage_discuss.records.why import why
    from stage_discuss.replies.add import add
    from stage_discuss.sealing.restore import restore
    from stage_discuss.views.json_data import status

__version__ = "0.5.0"
__all__ = [
    "DiscussError", "Refused", "add", "branch", "close", "handoff", "lint", "new", "note",
    "promote", "reopen", "restore", "status", "undo", "wait", "waive", "why",
]  # fmt: skip

_FUNCTIONS_BY_MODULE = {
    "replies.add": ("add",),
    "actions.end": ("close", "reopen"),
    "checks.run": ("lint",),
    "actions.note": ("note",),
    "records.promote": ("promote",),
    "actions.undo": ("undo", "waive"),
    "sealing.restore": ("restore",),
    "actions.start": ("branch", "new"),
    "records.why": ("why",),
    "prompts.handoff": ("handoff",),
    "agents.wait": ("wait",),
    "views.json_data": ("status",),
}


def __getattr__(name: str) -> object:
    """Load one of the public functions on first use."""
    from importlib import import_module

    for module, names in _FUNCTIONS_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
