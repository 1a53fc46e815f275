"""Taking the user through what is left to decide, one step at a time and with a way back."""

from dataclasses import dataclass, field

from stage_discuss.cli import console
from stage_discuss.cli.terminal import terminal
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.to_decide import PointToDecide, ToDecide
from stage_discuss.views.to_decide import HEADING, DecisionPrinter
from stage_discuss.views.wording import ANSWER_IS_QUOTED


class Quit(Exception):
    """The user has left the dialog."""


@dataclass
class Choices:
    answer: str = ""
    rulings: dict[int, str] = field(default_factory=dict)  # "uphold" or "reject", by point
    reasons: dict[int, str] = field(default_factory=dict)


class Walk:
    """Asks the models' questions, and then for a ruling on each point."""

    def __init__(self, discussion: Discussion, to_decide: ToDecide) -> None:
        self.printer = DecisionPrinter(discussion)
        self.questions = to_decide.questions
        self.steps: list[PointToDecide | None] = [*to_decide.points]
        if self.questions:
            self.steps.insert(0, None)
        self.choices = Choices()

    def run(self, *, from_last_step: bool = False) -> None:
        """Go through the steps. Raises `Quit`, which leaves `choices` as they are so far."""
        index = len(self.steps) - 1 if from_last_step else 0
        with terminal().raw():
            console.err(HEADING)
            while index < len(self.steps):
                item = self.steps[index]
                key = self._ask_for_ruling(item, index > 0) if item else self._ask_for_answer()
                index += -1 if key == "b" else 1
        console.err("")

    def _ask_for_answer(self) -> str:
        for question in self.questions:
            console.err("", self.printer.question(question))
        console.err(ANSWER_IS_QUOTED)
        key = choose("a answer, o leave open, q quit: ", "ao")
        self.choices.answer = (terminal().line("Your answer: ") or "") if key == "a" else ""
        return key

    def _ask_for_ruling(self, item: PointToDecide, may_go_back: bool) -> str:
        point = item.trail.point
        console.err("", self.printer.point(item))
        keys = "u uphold, r reject (U, R with a reason), o leave open"
        if may_go_back:
            keys += ", b back"
        key = choose(f"{point.id}? {keys}, q quit: ", "urURob" if may_go_back else "urURo")
        if key == "b":
            return key
        self.choices.rulings.pop(point.number, None)
        self.choices.reasons.pop(point.number, None)
        if key != "o":
            self.choices.rulings[point.number] = "uphold" if key.lower() == "u" else "reject"
        if key.isupper() and (reason := (terminal().line("Your reason: ") or "").strip()):
            self.choices.reasons[point.number] = reason
        return key


def choose(question: str, letters: str) -> str:
    """Ask for one of some keys. Raises `Quit` for `q`."""
    key = terminal().key(question, letters + "q")
    if key is None or key == "q":
        raise Quit
    return key
