"""The form of a folder's records, learned from its template or from the records themselves."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from stage_discuss.markdown.blocks import outline
from stage_discuss.markdown.front_matter import front_matter_end
from stage_discuss.markdown.headings import split_heading
from stage_discuss.markdown.tables import table_cells
from stage_discuss.markdown.text import comparable, split_lines, strip_emphasis
from stage_discuss.protocol.parse.sections import section_name

# What a heading or a field is for, by its words. The first that fits counts.
_ROLES = {
    "status": r"status|state|statut|estado|상태|ステータス|状態|状态",
    "date": r"date|decided on|created|(last )?updated|datum|fecha|날짜|일자|日付|日期",
    "user": r"deciders?|decision[ -]makers?|authors?|owners?|decided by|작성자|결정자",
    "models": r"consulted|participants|reviewers",
    "principles": r"principles.*|.*원칙.*",
    "scope": r"where this applies|scope|적용.*",
    "why": r".*drivers|reasons?|reasoning|rationale|justification|why|argument|이유|근거|理由",
    "rejected": r"(?!pros).*(options?|alternatives?).*|rejected.*|대안.*|선택지|選択肢|代替案",
    "question": r"context.*|problem.*|background|question|motivation|issue|kontext.*|배경|맥락|질문"
    r"|背景|コンテキスト|文脈",
    "decision": r"(the )?decision.*|chosen.*|outcome|solution|resolution|proposal|what we decided"
    r"|entscheidung|décision|decisión|결정.*|決定.*|决策|决定",
    "consequences": r"cons[eé]quences|implications|impact|risks.*|trade-?offs|follow-?ups?"
    r"|open .*|konsequenzen|consecuencias|결과|영향|후속.*|結果|影響|后果",
    "source": r"more information|links|references|notes|related.*|see also|참고.*|参考.*",
}
FIELD = re.compile(
    r"([-*+>|:\s]*+[*_]{0,2})([^\W\d_][\w -]{0,20}?)([*_]{0,2} *+[:：|](?:[*_]{1,2}(?= ))? "
    r"*+)(.*?)(\s*+(?:\||\\|<br ?/?>)?\s*+)$"
)
_NUMBERED = re.compile(
    r"(?P<prefix>\[?(?:[A-Z]{2,5}|adr)[- #]{0,2}|)(?P<number>\d++|NUMBER|N{2,}+|X{2,}+"
    r"|[{<\[]++ ?(?i:number|num|id|n++|x++) ?[}>\]]++)(?P<gap>\]?(?:[.:] ++| [-–—] | ))(?=\S)"
)
_PLACEHOLDER = re.compile(r"[{<\[].*[}>\]]|TITLE")


class Numbering(NamedTuple):
    """How a title carries its record's number: `ADR-012: `."""

    prefix: str
    width: int
    gap: str


class Heading(NamedTuple):
    title: str
    role: str
    level: int = 2


class Form(NamedTuple):
    front: dict[str, str]  # the keys of the front matter, with the sample's values
    has_title: bool
    numbering: Numbering | None
    fields: list[str]  # the sample's lines between the title and the first section
    headings: list[Heading]
    status: str  # the sample's own, for its letter case
    bullet: str

    @property
    def is_usable(self) -> bool:
        return bool(self.headings)


def role_of(name: str) -> str:
    name = section_name(name.replace("_", "-"))
    return next((role for role, form in _ROLES.items() if re.fullmatch(form, name)), "")


def split_title(title: str, number: int | None = None) -> tuple[Numbering | None, str]:
    """A title's numbering and its words. In a record, only its own number counts as one."""
    found = _NUMBERED.match(title)
    digits = found["number"] if found else ""
    if not found or (number is not None and not (digits.isdigit() and int(digits) == number)):
        return None, title
    is_padded = re.fullmatch(r"0\d+|N{2,}|X{2,}", digits)
    return Numbering(found["prefix"], len(digits) if is_padded else 1, found["gap"]), title[
        found.end() :
    ]


class Sample:
    """One record or template, as Markdown."""

    def __init__(self, text: str, number: int | None = None) -> None:
        self.lines = lines = split_lines(text)
        self.number = number
        self.start = start = front_matter_end(lines)
        pairs = (re.match(r"([\w-]+): *(.*)", line) for line in lines[:start])
        self.front = {pair[1]: pair[2].strip().strip("\"'") for pair in pairs if pair}
        blocks = outline([""] * start + lines[start:]).blocks
        self.headings = [
            (b.start, *split_heading(lines[b.start])) for b in blocks if b.kind == "heading"
        ]
        self.title_line = (
            self.headings[0][0] if self.headings and self.headings[0][1] == 1 else None
        )
        self.sections = self.headings[self.title_line is not None :]

    @property
    def title(self) -> str:
        return self.front.get("title", "") if self.title_line is None else self.headings[0][2]

    @property
    def field_lines(self) -> range:
        first = self.start if self.title_line is None else self.title_line + 1
        return range(first, self.sections[0][0] if self.sections else len(self.lines))

    def field(self, role: str) -> tuple[int, re.Match[str]] | None:
        found = ((n, FIELD.match(self.lines[n][:300])) for n in self.field_lines)
        return next(
            ((n, f) for n, f in found if f and role_of(f[2]) == role and not is_header_row(f[0])),
            None,
        )

    def section(self, role: str) -> range | None:
        """The lines under the first heading with a role."""
        ends = [line for line, _, _ in self.sections[1:]] + [len(self.lines)]
        spans = zip(self.sections, ends, strict=False)
        return next(
            (range(at + 1, end) for (at, _, name), end in spans if role_of(name) == role), None
        )

    @property
    def status(self) -> str:
        field, section = self.field("status"), self.section("status")
        text = " ".join(self.lines[n] for n in section or ())
        word = re.search(
            r"[^\W\d_]+", field[1][4] if field else text or self.front.get("status", "")
        )
        return word[0] if word else ""

    def form(self) -> Form:
        mark = re.search(r"(?m)^([-*+]) ", "\n".join(self.lines[self.start :]))
        return Form(
            self.front,
            self.title_line is not None,
            split_title(self.title, self.number)[0],
            [self.lines[number] for number in self.field_lines],
            self._headings(),
            self.status,
            mark[1] if mark else "-",
        )

    def _headings(self) -> list[Heading]:
        top = min((level for _, level, _ in self.sections), default=2)
        headings = []
        for line, level, text in self.sections:
            title = re.sub(r"\s*<!--.*", "", text)
            role = role_of(title)
            is_optional = "optional" in comparable(
                text + "".join(self.lines[max(line - 1, 0) : line])
            )
            is_wanted = level == top or (role == "consequences" and level == top + 1)
            if is_wanted and not _PLACEHOLDER.search(title) and (role or not is_optional):
                headings.append(Heading(title, role, level))
        return headings


def is_header_row(line: str) -> bool:
    """Whether a table row names several fields, whose values stand in the row below."""
    return (
        "|" in line
        and sum(
            role_of(strip_emphasis(cell)) in ("status", "date", "user")
            for cell in table_cells(line)
        )
        > 1
    )


def learn(template: Sample | None, records: Sequence[Sample], fallback: Sample) -> Form:
    """`records` are the latest ones, the newest last."""
    forms = [record.form() for record in records]
    usable = [form for form in forms if form.is_usable]
    if template and template.form().is_usable:
        form = template.form()
    elif usable:
        form = _common(usable)
    else:
        form = fallback.form()
        if records and (records[-1].field("status") or "status" in records[-1].front):
            form = forms[-1]._replace(headings=form.headings)
    # A template spells these as placeholders, so the records know better.
    status = next(
        (f.status for f in reversed(forms) if f.status), form.status.replace("STATUS", "Accepted")
    )
    numbered = [f.numbering for f in forms if f.numbering]
    numbering = numbered[-1]._replace(width=max(n.width for n in numbered)) if numbered else None
    if template and form.numbering and not numbering:
        numbering = form.numbering
    front = {
        key: value
        for key, value in form.front.items()
        if key in ("title", "id", "number", "nav_order", "sidebar_position")
        or role_of(key) in ("status", "date", "user", "models")
        or (len(forms) > 1 and value and all(other.front.get(key) == value for other in forms))
    }
    return form._replace(
        front=front, status=status, numbering=numbering if usable or numbered else form.numbering
    )


def _common(forms: Sequence[Form]) -> Form:
    """The newest record's form, less the headings that are its own rather than the house's."""

    def is_shared(heading: Heading) -> bool:
        uses = sum(
            comparable(heading.title) in {comparable(h.title) for h in form.headings}
            for form in forms
        )
        return uses > len(forms) / 2

    headings = [heading for heading in forms[-1].headings if heading.role or is_shared(heading)]
    return forms[-1]._replace(headings=headings)
