"""Makes the README's two pictures from what the commands print. It needs Chromium."""

import html
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parent.parent
SOURCE = """\
def cache_key(product):
    return f"price:{product.id}"
"""
REQUESTS = "### Requests\n- search: `cache_key`\n- `deploy.sh`"
STYLE = """<!doctype html><style>
body { width: 860px; margin: 0; padding: 16px; background: #fafaf8; font: 15px system-ui; }
b { display: block; margin-bottom: 6px; color: #59616c; }
pre { margin: 0 0 16px; padding: 12px; border-radius: 8px; white-space: pre-wrap; }
.chat { background: #e3ecfa; }
.terminal { background: #1c2026; color: #e4e7eb; }
</style>"""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def run(*command, stdin="", code=0):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return done


def request_and_answer():
    """A chat's request, what `add` says of it and the prompt that answers it, as HTML."""
    Path("cache.py").write_text(SOURCE)
    Path("deploy.sh").write_text("API_TOKEN=c2f9a7d41be08356\n./roll-out shop\n")
    run("git", "init")
    run("discuss", "new", "Cache keys", "-p", "Proposer (chat A)")
    run("git", "add", ".")
    run("discuss", "handoff", "--inline")
    added = run("discuss", "add", stdin=REQUESTS, code=1)
    steps = [
        ("The chat answers", "chat", REQUESTS),
        ("The tool tells you", "terminal", added.stderr.partition("\n\n")[0]),
        ("You paste", "chat", added.stdout),
    ]
    return STYLE + "".join(
        f'<b>{title}</b><pre class="{kind}">{html.escape(text.strip())}</pre>'
        for title, kind, text in steps
    )


with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
    os.chdir(scratch)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
    tab = browser.new_page(viewport={"width": 1100, "height": 900}, offline=True)
    tab.set_content(request_and_answer())
    tab.locator("body").screenshot(path=ROOT / "docs/request.png")

    shutil.copy(ROOT / ".discuss.example/retry-payments-2026-12-31.md", ".discuss")
    shutil.copytree(ROOT / ".discuss.example/shop", "shop")
    run("git", "add", ".")
    run("discuss", "view", "retry", "-o", "page.html")
    tab.goto(Path("page.html").absolute().as_uri())
    bottom = tab.locator(".hint").bounding_box()["y"] + 36
    clip = {"x": 0, "y": 0, "width": 1100, "height": bottom}
    tab.screenshot(path=ROOT / "docs/view.png", clip=clip, full_page=True)
    os.chdir(ROOT)
