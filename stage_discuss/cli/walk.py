"""Walking the user through what is left to decide, one key each."""

from dataclasses import dataclass, field

from stage_discuss.cli import console
from stage_discuss.cli.keyboard import Keyboard, keyboard
from stage_discuss.errors import Refused
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.to_decide import ToDecide
from stage_discuss.views.to_decide import HEADING, DecisionPrinter
from stage_discuss.views.wording import ANSWER_IS_QUOTED


@dataclass
class Choices:
    uphold: list[str] = field(default_factory=list)
    reject: list[str] = field(default_factory=list)
    answer: str = ""


def walk(discussion: Discussion, to_decide: ToDecide) -> Choices:
    printer = DecisionPrinter(discussion)
    choices = Choices()
    with keyboard() as keys:
        console.err(HEADING)
        if to_decide.questions:
            for question in to_decide.questions:
                console.err("", printer.question(question))
            console.err(ANSWER_IS_QUOTED)
            if _choose(keys, "a answer, o leave open, q quit: ", "ao") == "a":
                choices.answer = keys.line("Your answer: ") or ""

        for item in to_decide.points:
            point_id = item.trail.point.id
            console.err("", printer.point(item))
            key = _choose(keys, f"{point_id}? u uphold, r reject, o leave open, q quit: ", "uro")
            if key == "u":
                choices.uphold.append(point_id)
            elif key == "r":
                choices.reject.append(point_id)
    console.err("")
    return choices


def _choose(keys: Keyboard, question: str, letters: str) -> str:
    key = keys.key(question, letters + "q")
    if key is None or key == "q":
        raise Refused("nothing was written")
    return key
