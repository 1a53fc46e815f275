"""A model's words are shown with the characters that it wrote."""

import html
import re

import pytest
from support import MARK, discuss, discussion

SCRIPT = "```sh\ncd app\n  make test\n```"


def shown():
    page = html.unescape(
        re.sub(r"</?(?:code|a|em|strong)\b[^>]*>", "", discuss("view", "-o", "-").stdout)
    )
    return discuss("status").stdout, discuss("show", "P1").stdout, page


@pytest.mark.parametrize(
    "words",
    [
        "2*3*4",
        "2**3**4",
        "f(*a, **b)",
        "src/*.py, lib/*.py",
        "__init__",
        r"\d+\.\d",
        "a&amp;b",
        "~~x~~",
    ],
)
def test_marks_that_are_no_emphasis_stay(words):
    discussion(f"A:- P1: Use {words} here.{MARK}", f"B:- P1 refute: not {words} there.")
    for text in shown():
        assert set(re.findall(r"Use (.*?) here", text)) == {words}
        assert set(re.findall(r"not (.*?) there", text)) == {words}


@pytest.mark.parametrize("name", ["`_cache`", "_cache", "2*3"])
def test_a_reason_gains_no_mark(name):
    discussion(f"A:- P1: So.{MARK}", f"B:- P1 hold on {name}: size is read, not `_id` or a*b.")
    assert '"reason": "size is read' in discuss("status", "--json").stdout


def test_emphasis_is_still_rendered():
    discussion(f"A:- P1: It is **very** *slow*, and **굵게**는.{MARK}")
    page = discuss("view", "-o", "-").stdout
    assert "<strong>very</strong> <em>slow</em>, and <strong>굵게</strong>는" in page


def test_a_script_is_never_put_on_one_line():
    discussion()
    indented = SCRIPT.replace("\n", "\n  ")
    reply = f"- P1: Run this:\n  {indented}\n\n"
    reply += f"### Questions for the user\n- Does it pass?\n  {indented}"
    said = discuss("add", "--as", "Proposer", stdin=reply).stderr
    for text in (said, *shown()):
        assert not re.search(r"cd app +make", text)
        assert re.search(r"(?m)^( *).*cd app\n\1  make test$", text)
