"""The earlier records that a new one supersedes or amends."""

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.records.check import Confirmation
from stage_discuss.records.draft import Draft, DraftRefused
from stage_discuss.records.record import Record
from stage_discuss.records.target import Target, locations


class Relations:
    """The earlier records that the new one supersedes or amends.

    It starts from the options. A claim that only the draft makes is taken over, with a question.
    """

    def __init__(self, target: Target, status: str) -> None:
        self.superseded = list(target.to_supersede(status))
        self.amended = list(target.amended)
        self.confirmations: list[Confirmation] = []

    def read_fields(self, target: Target, draft: Draft) -> None:
        """Compare the draft's `Supersedes:` and `Amends:` with the options of those names."""
        for verb, names, asked in (
            ("supersedes", draft.supersedes, target.superseded),
            ("amends", draft.amends, target.amended),
        ):
            label = f"{verb.capitalize()}:"
            try:
                named = [target.find(name, label) for name in names]
            except DiscussError as error:
                raise DraftRefused(f"{error}.") from None
            for old in named:
                self.claim(verb, old, is_invited=True)
            for old in asked:
                is_in_text = old.stem in draft.content.replace("%20", " ")
                if old.location not in locations(named) and not is_in_text and draft.body:
                    self.confirmations.append(
                        Confirmation(
                            f"The draft does not say that it {verb} {old.location}.",
                            f"To take the draft as it is, leave out --{verb}.",
                            f"It {verb} {old.location}. Add `{label} {old.location}` below File:, "
                            "and say so in the text.",
                        )
                    )

    def claim(self, verb: str, old: Record, *, is_invited: bool) -> None:
        """Add `old` under `verb`, and ask the user unless they named it."""
        records, others = self.superseded, self.amended
        if verb == "amends":
            records, others = others, records
        if old.location in locations(records):
            return
        records.append(old)
        others[:] = [other for other in others if other.location != old.location]
        self.confirmations.append(
            Confirmation(
                f"The draft says that it {verb} {old.location}.",
                f"If that is your decision, give --{verb} {shell_word(old.location)}.",
                f"The user has not confirmed that it {verb} {old.location}. Drop that claim and "
                "any edit of that record. A plain link to it may stay.",
                is_invited,
            )
        )
