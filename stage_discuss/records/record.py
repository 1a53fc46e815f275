"""Filling a form with a record's content. None of the sample's own text is left."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from stage_discuss.markdown.tables import is_delimiter_row, table_cells
from stage_discuss.markdown.text import join_lines, one_line
from stage_discuss.records.content import HEADINGS, Content
from stage_discuss.records.form import FIELD, Form, Heading, is_header_row, role_of
from stage_discuss.records.prose import inline
from stage_discuss.store.schemas import validate

_UNCOVERED = "The discussion has nothing under this heading."
# Where a part goes when the form has no section of its own for it.
_HOSTS = {
    "why": "decision",
    "rejected": "decision",
    "dissent": "consequences",
    "unverified": "consequences",
    "source": "",
}


def cased(word: str, like: str) -> str:
    return word.upper() if like.isupper() else word.capitalize() if like[:1].isupper() else word


def numbered_title(form: Form, title: str, number: int | None) -> str:
    if form.numbering is None or number is None:
        return title
    return f"{form.numbering.prefix}{number:0{form.numbering.width}}{form.numbering.gap}{title}"


def front_matter(metadata: Mapping[str, Any]) -> str:
    import frontmatter

    checked = {key: str(value) if key == "date" else value for key, value in metadata.items()}
    validate({"status": "unstated"} | checked, "record", "the record's front matter")
    post = frontmatter.Post("")
    post.metadata.update(metadata)  # not as keywords, where `content` would clash
    return str(frontmatter.dumps(post, sort_keys=False, width=10**6)).strip()


def render(
    form: Form, content: Content, number: int | None, extra: Mapping[str, str] | None = None
) -> str:
    """`extra` is the text for sections that only one convention has, by their role."""
    values = {
        "status": cased(content.request.status, form.status),
        "date": str(content.date),
        "user": inline(content.user),
        "models": inline(", ".join(content.models)),
    }
    title = numbered_title(form, content.title, number)
    metadata = dict(_metadata(form, content, number))
    fields = join_lines(_fields(form.fields, values))
    roles = {heading.role for heading in form.headings}
    if "status" in roles:
        values["status"] = "\n\n".join([values["status"], *content.links])
        content.links = []
    elif (
        "status" not in metadata
        and not re.search(re.escape(values["status"]), fields)
        and not extra
    ):
        content.links.insert(0, f"Status: {content.request.status}")
    parts = [front_matter(metadata)] if metadata else []
    parts += [f"# {title}"] * (form.has_title or "title" not in metadata)
    parts += [
        fields,
        *_sections(form, content, values | dict(extra or {})),
        f"<!-- {content.marker} -->",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _metadata(form: Form, content: Content, number: int | None) -> Iterator[tuple[str, Any]]:
    title = one_line(content.request.title or content.discussion.header.title)
    values: dict[str, Any] = {
        "status": cased(
            content.request.status, form.front.get("status", "").lstrip("{[<").replace("STATUS", "")
        ),
        "date": content.date,
        "user": content.user,
        "models": ", ".join(content.models),
        "title": title if form.has_title else numbered_title(form, title, number),
    }
    for key, sample in form.front.items():
        if key in ("id", "number", "nav_order", "sidebar_position"):
            digits = re.search(r"(\d+|N{3,}|X{3,})(?!.*\d)", sample)
            if number is not None and digits and key == "id" and not sample.isdigit():
                yield key, f"{sample[: digits.start()]}{number:0{len(digits[0])}}"
            elif number is not None:
                yield key, number
        elif value := values.get(
            role_of(key) or key, {"true": True, "false": False}.get(sample, sample)
        ):
            yield key, value


def _fields(lines: list[str], values: Mapping[str, str]) -> Iterator[str]:
    """The sample's lines for status, date and people, with our values."""
    gap = False
    for number, line in enumerate(lines):
        field, below = FIELD.match(line[:300]), "".join(lines[number + 1 : number + 2])
        is_table_top = "|" in line and is_delimiter_row(lines, number + 1)
        if is_header_row(line):
            cells = (
                values.get(role_of(cell), "").replace("|", "\\|") for cell in table_cells(line)
            )
            made = [line, below, f"| {' | '.join(cells)} |"]
        elif field and role_of(field[2]) in values:
            value = values[role_of(field[2])].replace("|", "\\|" if "|" in field[3] else "|")
            space = "" if field[3].endswith(" ") else " "
            made = [f"{field[1]}{field[2]}{field[3]}{space}{value}{field[5]}"] + [below] * bool(
                is_table_top
            )
        else:
            made = [line, below] if is_table_top else []
        if made:
            yield from [""] * gap + made
        gap = not made and (gap or not line.strip())


def _sections(form: Form, content: Content, values: Mapping[str, str]) -> Iterator[str]:
    headings = list(form.headings)
    level = min(heading.level for heading in headings)
    for role, title in (("decision", "Decision"), ("question", "Context")):
        if role not in {heading.role for heading in headings}:
            first = next((n for n, h in enumerate(headings) if h.role not in values), len(headings))
            headings.insert(
                first + (role == "question" and headings[first].role == "decision"),
                Heading(title, role, level),
            )
    roles = [heading.role for heading in headings]
    decision = roles.index("decision")
    # A part is whole in its own section only after the decision; before, it is a short list.
    own = {role: roles.index(role, decision) for role in roles[decision:] if role}
    lead = next((n for n, role in enumerate(roles[:decision]) if role not in values), None)
    for at, heading in enumerate(headings):
        is_first = heading.role not in roles[:at] or own.get(heading.role) == at
        texts = [content.lead] * (at == lead)
        texts.append(_own_text(content, heading.role, values, at < decision) if is_first else "")
        for part, host in _HOSTS.items():
            if part not in own and own.get(host, decision if host else len(headings) - 1) == at:
                text = getattr(content, part)()
                depth = level + 1 if part == "source" else heading.level + 1
                texts += [f"{'#' * depth} {HEADINGS[part]}", text] * bool(text)
        yield f"{'#' * heading.level} {heading.title}"
        yield "\n\n".join(filter(None, texts)) or _UNCOVERED


def _own_text(content: Content, role: str, values: Mapping[str, str], is_early: bool) -> str:
    match role:
        case "decision":
            return f"{content.decision}\n\n{content.outcome()}".rstrip()
        case "question":
            return content.question()
        case "why":
            return content.drivers() if is_early else content.why()
        case "rejected":
            return content.options() if is_early else content.rejected() or "No point was rejected."
        case "source" if not is_early:
            return content.source()
    return values.get(role, "")
