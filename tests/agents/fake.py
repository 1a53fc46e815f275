"""A stand-in agent: fake.py BEHAVIOUR. Under a preset's name it speaks that tool's shape."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path


def answer(prompt, verb="agree"):
    """Fill in the prompt's blank round."""
    blank = prompt.rpartition("Fill in this form")[2]
    owed = re.findall(r"- (P\d+) <(\w+),", blank)
    lines = [f"- {point} {own if own == 'maintain' else verb}: checked." for point, own in owed]
    if opening := re.search(r"### Points\n- (P\d+)", blank):
        lines.append(f"- {opening[1]}: Claim {os.getpid()}. — evidence: {len(prompt)} characters")
    return "\n".join([*lines, "END OF ROUND"])


def shaped(tool, text, failed):
    """The output of pi or reasonix, without the events that nobody reads."""
    if tool == "reasonix":
        usage = {"input_tokens": 7, "output_tokens": 3}
        money = {"total_cost_usd": 0.25, "currency": "CNY"}
        return [{"subtype": "success", "is_error": failed, "result": text, "usage": usage} | money]
    message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
    message |= {"usage": {"totalTokens": 10, "cost": {"total": 0.25}}}
    return [
        {"type": "message_end", "message": message | {"stopReason": "error" if failed else "stop"}}
    ]


def main():
    tool, prompt = Path(sys.argv[0]).stem, sys.stdin.buffer.read().decode()
    if sys.argv[1:3] == ["mcp", "list"]:
        print(os.environ.get("FAKE_SERVERS", "[]"))
        return
    how = sys.argv[1] if tool == "fake" else os.environ.get("FAKE", "agree")
    log = Path(os.environ["XDG_CONFIG_HOME"], "calls.jsonl")
    with log.open("a") as file:
        call = {"argv": sys.argv[1:], "prompt": prompt, "pid": os.getpid(), "folder": os.getcwd()}
        file.write(json.dumps(call | {"environment": list(os.environ)}) + "\n")
    text = answer(prompt, "refute" if how == "refute" else "agree")
    if how == "hang":
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
        log.with_name("child").write_text(str(child.pid))
        time.sleep(100)
    while how == "endless":
        print("x" * 100_000)
    if how == "writes":
        Path(sys.argv[2]).write_text(Path(sys.argv[2]).read_text() + "\n")
    if how == "babbles" or (how == "sloppy" and "needs a fix" not in prompt):
        text = "Nice weather."
    text = {"empty": "", "login": "Please log in to continue.", "error": "Overloaded"}.get(
        how, text
    )
    if tool in ("claude", "codex", "gemini"):
        from agents.shapes import SHAPES

        stdout, stderr, _ = SHAPES[tool]([text], 529 if how == "error" else None)
        print(stdout)
        print(stderr, file=sys.stderr)
        return
    is_plain = tool in ("fake", "llm", "ollama")
    print(text if is_plain else "\n".join(map(json.dumps, shaped(tool, text, how == "error"))))
    sys.exit(3 if how == "exits" else 0)


if __name__ == "__main__":
    main()
