"""Generated discussions for the benchmark: usual ones of any size, and ones built to be slow."""

import random
import textwrap

PEOPLE = ("Proposer (terminal)", "Critic (web chat)")
HEAD = (
    f"# Cache\n\n- Status: open\n- Participants: {', '.join(PEOPLE)}\n"
    "- Settle criterion: user confirmation\n"
)
SOURCE = "".join(f"value_{number} = {number}\n" for number in range(200))


def one_round(number, seed=0, length=38):
    """About 2 KB by default: three responses, three cited points, a code block and a question."""
    rng = random.Random(f"{seed} {number}")

    def item(start, end=""):
        words = ("".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(length))
        return textwrap.fill(f"- {start} {' '.join(words)}.{end}", 100, subsequent_indent="  ")

    first = 3 * number - 2
    lines = [f"## Round {number} — {PEOPLE[(number - 1) % 2]} — 2026-03-02", ""]
    if number > 1:
        # A random first word could be a condition, as the Spanish `si` is.
        responses = (item(f"P{n} agree: yes,") for n in range(first - 3, first))
        lines += ["### Responses", *responses, ""]
    lines.append("### New points")
    for n in range(first, first + 3):
        lines.append(item(f"P{n}:", f" — evidence: `cache.py:{rng.randint(1, 200)}`"))
    lines += ["", "```python", *SOURCE.split("\n")[:6], "```", "", "### Questions", item("Why")]
    return "\n".join(["", *lines, ""])


def discussion(rounds, seed=0):
    return HEAD + "".join(one_round(number, seed) for number in range(1, rounds + 1))


def slow(size):
    """Round bodies of about `size` bytes, each aimed at the parser or at a pattern of ours."""

    def repeated(unit, before="", after=""):
        return before + unit * (size // len(unit.encode())) + after

    wide = "|a" * (size // 8) + "\n" + "|-" * (size // 8) + "\n"
    alike = (
        f"- P{n}: the same few words, number {n % 7}\n" for n in range(1, min(size // 45, 20_000))
    )
    return {
        "quoted headings": repeated("> # h\nx\n"),
        "quoted fences": repeated("> ```\nx\n"),
        "wide table": wide + "x\n" * (size // 4),
        "escaped pipes": repeated("\\|", "|a|\n|-|\n| P1 "),
        "link titles": repeated('[a](b "'),
        "definitions": repeated('[a]: b "\n'),
        "backticks": repeated("`` ` ``` ", "- P1: <"),
        "brackets": repeated("[<(", "- P1: "),
        "emphasis": repeated("*_", "- P1 "),
        "spaces": repeated(" ", "- P1: x", "y"),
        "ids": repeated(", P1", "- P1", " agree: x"),
        "verbs": repeated("not agree ", "- P1 agree "),
        "paths": repeated("a/b.c", "- P1: ", ":1"),
        "citations": repeated("cache.py:1-200 ", "- P1: "),
        "evidence": repeated("evidence: ", "- P1: "),
        "bare lines": repeated("P1 agree: x.\n", "### Responses\n"),
        "follow-ons": repeated("x\n\n", "### Responses\nP1:\n\n"),
        "fences": repeated("```\n"),
        "wrappers": repeated("```\n## Round 1\n```\n"),
        "reasoning": repeated("</think>\n"),
        "marks": repeated("\ue200a\ue202【F:"),
        "wrapped paths": repeated("a/\n", "- P1: ", "b.py:1"),
        "headings": repeated("### Points\n"),
        "recaps": repeated("- P1 agree: x\n\ny\n\n- P1 refute: x\n\ny\n\n", "### Responses\n"),
        "nesting": repeated("- " * 40 + "x\n"),
        "alike points": "### Points\n" + "".join(alike),
    }


def record(number):
    """A decision record of about 400 words. One in twenty names `cache.py`."""
    path = "cache.py" if number % 20 == 0 else f"src/module{number}.py"
    sentence = "An entry outlives a deploy, because its key holds nothing but the product's id. "
    text = f"{sentence * 3}\n\n" + f"- {sentence}\n" * 7
    sections = [f"## {title}\n\n{text}" for title in ("Context", "Decision", "Consequences")]
    top = f"# {number}. Topic\n\nDate: 2026-03-02\n\n## Status\n\nAccepted\n"
    return "\n".join([top, *sections, f"Applies to: `{path}`\n"])
