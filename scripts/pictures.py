"""Makes the README's two pictures from the open example. It needs Chromium."""

import io
import os
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from stage_discuss.views import page, terminal
from stage_discuss.views.listing import list_discussions
from stage_discuss.views.to_decide import Screen

ROOT = Path(__file__).resolve().parent.parent
COLOURS = ["1c2026", "ff978f", "76d49b", "eec260", "8ab8ff", "c7a8ff", "7fd6d6", "e4e7eb"]
PALETTE = [tuple(bytes.fromhex(colour)) for colour in COLOURS]
THEME = TerminalTheme(PALETTE[0], PALETTE[-1], PALETTE)
FRAME = (
    '<body style="margin:0"><pre style="display:inline-block;margin:0;padding:16px;'
    'font:14px/1.35 monospace;background:#1c2026;color:#e4e7eb">{code}</pre>'
)

with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
    os.chdir(scratch)
    os.mkdir(".discuss")
    shutil.copy(ROOT / ".discuss.example/retry-payments-2026-03-09.md", ".discuss")
    (snapshot,) = list_discussions().snapshots
    os.environ["COLUMNS"] = "80"
    status = Screen(has_colour=True)
    terminal.print_discussion(status, snapshot)
    screen = Console(file=io.StringIO(), width=80, record=True, highlight=False)
    screen.print(Text.from_ansi(status.text().rstrip()), soft_wrap=True)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
    tab = browser.new_page(viewport={"width": 1100, "height": 900}, offline=True)
    tab.set_content(screen.export_html(theme=THEME, code_format=FRAME, inline_styles=True))
    tab.locator("pre").screenshot(path=ROOT / "docs/status.png")
    tab.set_content(page.render_page([snapshot], Path.cwd()))
    bottom = tab.locator(".hint").bounding_box()["y"] + 36
    clip = {"x": 0, "y": 0, "width": 1100, "height": bottom}
    tab.screenshot(path=ROOT / "docs/view.png", clip=clip, full_page=True)
    os.chdir(ROOT)
