"""What chats, browsers, terminals and editors do to a round."""

import re
import textwrap


def outside_code(change):
    def damage(reply):
        parts = re.split(r"(?ms)(^ *```.*?^ *```$)", reply)
        return "".join(part if n % 2 else change(part) for n, part in enumerate(parts))

    return damage


def after_reasons(mark):
    return outside_code(lambda text: re.sub(r"(?m)^(- P\d+ .*\.)$", lambda m: m[1] + mark, text))


def as_table(row, top=""):
    def table(found):
        rows = re.findall(r"(?m)^- (P\d+) (\w+): (.*)", found[0])
        return top + "".join(row.format(*cells) for cells in rows)

    return lambda reply: re.sub(r"(?m)(^- P\d+ \w+: .*\n)+(?=\n#)", table, reply)


def selected_in_browser(reply):
    reply = outside_code(lambda text: re.sub(r"(?m)^(#+|-) |\*\*", "", text))(reply)
    return re.sub(r"(?m)^ *```\n", "", re.sub(r"(?m)^ *```(\w+)$", r"\1\nCopy code", reply))


def selected_in_terminal(glyph, end):
    def wrapped(text):
        options = {"subsequent_indent": "  ", "break_on_hyphens": False, "break_long_words": False}
        return "\n".join(textwrap.fill(line, 60, **options) for line in text.split("\n"))

    def damage(reply):
        reply = outside_code(lambda text: wrapped(re.sub(r"(?m)^#+ ", "", text)))(reply)
        return glyph + textwrap.indent(reply, "  ")[2:] + end

    return damage


HANDOFF = "Follow the procedure in SKILL.md, and respond as Round 3.\nSign as: Proposer (terminal)."
BOX = "┌────┬────┬────┐\n│ Point │ Stance │ Reason │\n"

# One of each stage may be applied, in this order.
STRUCTURE = {
    "bold": outside_code(lambda t: re.sub(r"(?m)^- (P\d+( \w+)?:)", r"- **\1**", t)),
    "sub-headings": outside_code(lambda t: re.sub(r"(?m)^- (P\d+) (\w+): ", r"#### \1\n\2. ", t)),
    "table": as_table("| {} | {} | {} |\n", "| Point | Stance | Reason |\n|---|---|---|\n"),
    "tab table": as_table("{}\t{}\t{}\n", "Point\tStance\tReason\n"),
    "box table": as_table("├────┼────┼────┤\n│ {} │ {} │ {} │\n", BOX),
    "tab bullets": outside_code(lambda t: re.sub(r"(?m)^- ", "\t•\t", t)),
    "browser": selected_in_browser,
    "rich text": outside_code(lambda t: re.sub(r"[#*.-]", r"\\\g<0>", t).replace(": ", ":&#x20;")),
}
MARKS = {
    "oaicite": after_reasons(" :contentReference[oaicite:1]{index=1}"),
    "private": after_reasons(" \ue200cite\ue202turn0search0\ue202turn1view2\ue201"),
    "bare": after_reasons(" fileciteturn0file0"),
    "brackets": after_reasons("【1†L1-L3】[citation:3][reference:0]"),
    "gemini": lambda t: after_reasons(" [cite: 10, 11]")(t).replace("## ", "## [cite_start]"),
    "spans": lambda t: t.replace("alpha", "[span_0](start_span)alpha[span_0](end_span)"),
    "entity": lambda t: t.replace("alpha", '\ue200entity\ue202["company","alpha",0]\ue201'),
    "characters": lambda t: t.replace("2026-03-02", "2026‑03‑02").replace(
        " (web ", "\u202f(web\u00a0"
    ),
}
WRAPPING = {
    "chat": lambda t: f"Sure! CHATTER.\n\n{t}\n---\n\nWould you like me to CHATTER?\n",
    "fence": lambda t: f'CHATTER:\n\n```markdown id="a1"\n{t}```\n\nCHATTER.\n',
    "bare fence": lambda t: f"```\n{t}```\n\nThe CHATTER prompt:\n\n```\n{HANDOFF}\n```\n",
    "long fence": lambda t: f"````md\n{t}````",
    "writing": lambda t: f':::writing{{id="1"}}\n{t}:::\nCHATTER',
    "handoff": lambda t: f"{t}\nThe next prompt, CHATTER:\n\n```text\n{HANDOFF}\n```\n",
    "page": lambda t: f"ChatGPT said:\n{t}\nChatGPT can make mistakes. CHATTER.\n",
    "twice": lambda t: f"Claude responded: {t.partition(chr(10))[0]}\n{t}",
    "stub": lambda t: f"# Cache\n\n- Status: settled\n\n[earlier rounds unchanged]\n\n{t}",
}
REASONING = {
    "think": lambda t: (
        f"<think>\n## Round 2 — Critic (web chat)\n- P1 hold: CHATTER\n```\n</think>\n{t}"
    ),
    "closing tag": lambda t: f"CHATTER\n- P1 hold: maybe\n</think>\n\n{t}",
    "dots": lambda t: f"Thinking...\n- P2 hold: CHATTER\n...done thinking.\n\n{t}",
    "thought": lambda t: f"Thought for 11s\nP1 hold: CHATTER\n\n{t}",
}
TERMINAL = {
    "dot": selected_in_terminal("⏺ ", "\n✻ Baked for 6s\n\n> CHATTER\n"),
    "bullet": selected_in_terminal("• ", "\n─ Worked for 1m 12s ───\n"),
    "no glyph": selected_in_terminal("", ""),
}
