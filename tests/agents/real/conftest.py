"""Points the real agent CLIs at the mock. `make test-agents` runs this without a network."""

import json
import os
import shlex
from pathlib import Path

import pytest
from agents.real.mock import Mock
from support import put

CODEX_SETTINGS = """\
{top}
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

{tables}
"""
REASONIX_SETTINGS = """\
default_model = "mock"

[[providers]]
name = "mock"
kind = "anthropic"
base_url = "{url}"
model = "mock"
api_key_env = "MOCK_KEY"
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}


class World:
    """A scratch home, a dummy key, and nothing else of the developer's."""

    def __init__(self, folder, mock):
        self.home = folder / "home"
        self.mock = mock
        (folder / "tmp").mkdir()
        self.env = {name: os.environ[name] for name in ("PATH", "XDG_CONFIG_HOME")} | {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "ANTHROPIC_BASE_URL": mock.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "DISABLE_AUTOUPDATER": "1",
            "MOCK_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": mock.url,
            "GEMINI_API_KEY": "dummy",
        }
        put(self.home / ".bash_profile", f"PATH={shlex.quote(self.env['PATH'])}\n")  # codex logs in
        self.set_up_codex()
        self.set_up_gemini()
        self.set_up_pi()
        put(self.home / ".reasonix/config.toml", REASONIX_SETTINGS.format(url=mock.url))
        put(self.home / ".reasonix/.env", "MOCK_KEY=dummy\n")
        put(self.home / ".gemini/trustedFolders.json", json.dumps({os.getcwd(): "TRUST_FOLDER"}))

    def set_up_codex(self, top="", tables=""):
        settings = CODEX_SETTINGS.format(top=top, url=self.mock.url, tables=tables)
        put(self.home / ".codex/config.toml", settings)

    def set_up_pi(self):
        provider = {"baseUrl": self.mock.url, "api": "anthropic-messages", "apiKey": "dummy"}
        models = {"providers": {"mock": provider | {"models": [{"id": "mock"}]}}}
        settings = {"defaultProvider": "mock", "defaultModel": "mock", "retry": {"enabled": False}}
        put(self.home / ".pi/agent/models.json", json.dumps(models))
        put(self.home / ".pi/agent/settings.json", json.dumps(settings))

    def set_up_gemini(self, **more):
        put(self.home / ".gemini/settings.json", json.dumps(GEMINI_SETTINGS | more))


@pytest.fixture
def world(repo, tmp_path):
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    if routes:
        pytest.exit("these tests need a network with only loopback; run `make test-agents`")
    with Mock() as mock:
        yield World(tmp_path, mock)
        mock.shutdown()
