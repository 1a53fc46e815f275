"""What Claude Code needs besides flags: what drops a project's hooks drops its rules too."""

import json
import re
from pathlib import Path

from stage_discuss.sessions.agents.process import Launch, read_tool_settings

_PROJECT_SETTINGS = (Path(".claude", "settings.json"), Path(".claude", "settings.local.json"))


def keep_deny_rules(launch: Launch) -> Launch:
    """Add the project's rules that forbid something to the settings on the command line."""
    permissions: dict[str, list[str]] = {}
    for name in _PROJECT_SETTINGS:
        rules = read_tool_settings(launch.folder / name).get("permissions") or {}
        for kind in ("deny", "ask"):  # nobody is there to be asked, so `ask` forbids too
            for rule in rules.get(kind) or ():
                # `/path` starts at the project only while the rule stands in the project's file.
                anchored = re.sub(r"^((?:Read|Edit)\()/(?!/)", r"\1./", rule)
                permissions.setdefault(kind, []).append(anchored)
    if not permissions:
        return launch
    command = list(launch.command)
    index = command.index("--settings") + 1
    command[index] = json.dumps(json.loads(command[index]) | {"permissions": permissions})
    return launch._replace(command=command)
