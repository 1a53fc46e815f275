"""The top of a new record: its front matter, title and fields, like those of the others."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from stage_discuss.markdown.front_matter import FrontMatter, Key
from stage_discuss.markdown.lines import is_delimiter_row
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import comparable, has_words, join_lines, strip_emphasis
from stage_discuss.records.compose.content import Content
from stage_discuss.records.compose.prose import inline
from stage_discuss.records.conventions.form import Example, Form
from stage_discuss.records.read.document import Document
from stage_discuss.records.read.fields import Field, date_like, status_like
from stage_discuss.records.read.markup import MARKER_WORDS
from stage_discuss.records.read.naming import read_title, usual_title_form
from stage_discuss.records.read.vocabulary import status_word
from stage_discuss.store.schemas import validate

_NUMBER_KEYS = ("id", "number", "nav_order", "sidebar_position", "weight")
# What Jekyll and its themes, Hugo, MkDocs and Docusaurus read to lay a page out.
_LAYOUT_KEYS = (
    "layout", "template", "type", "parent", "grand_parent", "nav_exclude", "has_children", "toc",
    "has_toc", "hide", "hide_title", "hide_table_of_contents", "displayed_sidebar", "draft",
)  # fmt: skip
_PLACEHOLDER = lazy_pattern(r"[{<].*[}>]|^\[.* .*\]$|^[A-Z]{4,}$")
_NOTHING = ("n/a", "none", "-", "–", "—")
# A component, an import, a comment or a directive: none is a sentence.
_MARKUP = lazy_pattern(r"<[A-Z!][^\n]*>$|\{[%{/][^\n]*\}$|import .* from |\[\[?_?TOC_?\]\]?$")


class Identity(NamedTuple):
    """What a record is called."""

    number: int | None
    stem: str
    file_name: str = ""


class Links(NamedTuple):
    """Markdown links to the earlier records."""

    superseded: Sequence[str] = ()
    amended: Sequence[str] = ()

    @property
    def lines(self) -> list[str]:
        supersedes = [f"Supersedes {link}" for link in self.superseded]
        return supersedes + [f"Amends {link}" for link in self.amended]


class Header:
    """Writes a new record's front matter, title and fields after the form's model record.

    `replaced` are the records that the new one supersedes.
    """

    def __init__(
        self, form: Form, content: Content, identity: Identity, replaced: Sequence[Identity] = ()
    ) -> None:
        self.form = form
        self.content = content
        self.identity = identity
        self.replaced = replaced
        self.records = form.documents
        self.blank_keys: list[str] = []  # those that `front_matter` left for the user to fill
        self.title = form.title.filled(inline(content.title), identity.number, content.date)

    def front_matter(self) -> str:
        """Return the keys that most records have, with our values; empty if there are none."""
        keys = [key for key in self.form.model.keys.values() if key.name in self.form.shared_labels]
        if self.replaced and all(self._purpose(key) != "supersedes" for key in keys):
            keys += filter(None, [precedent(self.records, "supersedes")])
        lines = [line for key in keys if (line := self._key_line(key))]
        if not lines:
            return ""
        self._validate(lines)
        return "\n".join(["---", *lines, "---"])

    def _purpose(self, key: Key) -> str:
        meaning = self.form.model.purposes.meaning(key.name)
        return meaning.purpose if meaning.is_exact else ""

    def _validate(self, lines: Sequence[str]) -> None:
        values = FrontMatter(lines).load()
        stated = {name: value for name, value in values.items() if value and name != "date"}
        validate({"status": "unstated"} | stated, "record", "the record's front matter")

    def _key_line(self, key: Key) -> str:
        """Write one key for the new record; empty for a template's key that we cannot fill."""
        purpose = self._purpose(key)
        if purpose == "supersedes" and self.replaced:
            return reference_line(key.name, self.replaced, precedent(self.records, purpose) or key)
        value = self._value_for(purpose, key)
        if value is not None:
            return yaml_line(key.name, value, key.text)
        if own_name := self._own_name_line(key):
            return own_name

        others = [record.keys[key.name] for record in self.records if key.name in record.keys]
        names_other_records = purpose in ("supersedes", "superseded-by")
        if not others:
            return "" if _PLACEHOLDER.search(key.written) or names_other_records else key.text
        if names_other_records:
            return _blank_line(key)
        if from_template := self._line_in_template(key.name):
            return from_template
        usual, count = Counter(other.text for other in others).most_common(1)[0]
        if key.name in _LAYOUT_KEYS and count * 2 > len(others):
            return usual
        self.blank_keys.append(key.name)
        return _blank_line(key)

    def _line_in_template(self, name: str) -> str:
        """Return a key as the template has it, if it holds a value that a record has too."""
        key = self.form.template.keys.get(name) if self.form.template else None
        values = [record.keys[name].value for record in self.records if name in record.keys]
        return key.text if key and key.value in values else ""

    def _value_for(self, purpose: str, key: Key) -> Any:
        """The new record's value for a front matter key, in the form of the earlier records."""
        content = self.content
        is_list = isinstance(key.value, list) and self.form.model in self.records
        match purpose:
            case "status":
                examples = [str(each.value) for each in self._keys_with(purpose)] or [key.written]
                return status_word(content.status, examples)
            case "date":
                is_text = isinstance(key.value, str) and not _PLACEHOLDER.search(key.written)
                dates = [str(each.value) for each in self._keys_with(purpose)] or [str(key.value)]
                return date_like(content.date, dates) if is_text else content.date
            case "deciders":
                return [content.decider] if is_list else content.decider
            case "consulted":
                return content.models if is_list else ", ".join(content.models)
            case "title":
                return self._title_value()
            case "summary":
                return content.summary
            case "applies-to":
                has_patterns = is_list and any(isinstance(item, dict) for item in key.value)
                if has_patterns:
                    return [key.value[0] | {"pattern": path} for path in content.applies_to]
                return list(content.applies_to) if is_list else ", ".join(content.applies_to)
        return None

    def _keys_with(self, purpose: str) -> list[Key]:
        return [key for record in self.records if (key := record.key(purpose))]

    def _title_value(self) -> str:
        titles = [
            read_title(str(key.value), example.number)
            for example in self.form.examples
            if (key := example.document.key("title"))
        ]
        title_form = usual_title_form(titles)
        return title_form.filled(self.content.title, self.identity.number, self.content.date)

    def _own_name_line(self, key: Key) -> str:
        """Write a key that holds the record's own number or name; empty for any other key."""
        model = next(
            (each for each in self.form.examples if each.document is self.form.model), None
        )
        if model and model.stem and model.stem in key.written:
            return yaml_line(key.name, str(key.value).replace(model.stem, self.identity.stem))
        found = re.fullmatch(r"(.*?)(\d+|NUMBER|N{3,}|X{3,})([\"']?)", key.written)
        if found is None or self.identity.number is None:
            return ""
        examples = [each for each in self.form.examples if key.name in each.document.keys]
        holds_number = bool(examples) and all(
            _holds_own_number(each, key.name) for each in examples
        )
        if holds_number or key.name in _NUMBER_KEYS:
            return f"{key.name}: {_renumbered(found, self.identity.number)}"
        return ""

    def preamble(self, links: Sequence[str] = ()) -> str:
        """Return the title, and the model record's fields with our values; not its sentences."""
        model = self.form.model
        title_level = model.title_heading.level if model.title_heading else 1
        title = f"{'#' * title_level} {self.title}"
        lines = [] if model.title_heading or model.key("title") else [title, ""]
        for number in model.preamble:
            if model.title_heading and number == model.title_heading.line:
                lines += ["", title, ""]
            elif not self.form.uses_labels:
                lines += self._line_like(number, links)
        return re.sub(r"\n{3,}", "\n\n", join_lines(lines))

    def _line_like(self, number: int, links: Sequence[str]) -> Iterator[str]:
        """Yield the new record's version of a line of the model record's preamble, if any."""
        model = self.form.model
        line = model.lines[number]
        fields = [field for field in model.fields if field.line == number]
        shared = [field for field in fields if comparable(field.label) in self.form.shared_labels]
        values = {field: self._field_value(field, links) for field in shared}
        is_table_header = is_delimiter_row(model.lines, number + 1)
        is_table_top = is_table_header or is_delimiter_row(model.lines, number)
        frames_the_fields = is_table_top and self._has_table_of_fields()
        if any(values.values()):
            yield _with_values(line, {field: values.get(field, "") for field in fields})
        elif not line.strip():
            yield ""
        elif frames_the_fields or self._is_shared_markup(line):
            yield line

    def _has_table_of_fields(self) -> bool:
        model = self.form.model
        return any(
            field.purpose and "|" in model.lines[field.line][: field.start]
            for field in model.fields
        )

    def _is_shared_markup(self, line: str) -> bool:
        """Whether a line is markup that all of several records have."""
        if not _MARKUP.match(line):
            return False
        return len(self.records) > 1 and all(line in record.lines for record in self.records)

    def _field_value(self, field: Field, links: Sequence[str]) -> str:
        if field.purpose == "supersedes" and links:
            return ", ".join(links)
        if value := self.short_value(field.purpose):
            return value
        label = comparable(field.label)
        others = [each for record in self.records for each in record.fields]
        values = [each.value for each in others if comparable(each.label) == label]
        return next((value for value in values if strip_emphasis(value).lower() in _NOTHING), "")

    def short_value(self, purpose: str) -> str:
        """Write the status, the date or the people as a field or a section has them."""
        content = self.content
        examples = [field.value for record in self.records for field in record.values(purpose)]
        example = next((field.value for field in self.form.model.values(purpose)), "")
        match purpose:
            case "status":
                word = status_word(
                    content.status, examples or [example.replace("STATUS", "Accepted")]
                )
                return status_like(word, content.date, example)
            case "date":
                return date_like(content.date, examples or [example])
            case "deciders":
                return inline(content.decider)
            case "consulted":
                return inline(", ".join(content.models))
        return ""

    def closing_markup(self) -> str:
        """Return the components that end every record. Our own marker is not among them."""
        model = self.form.model
        lines: list[str] = []
        for line in reversed(model.lines[model.preamble.stop : model.end]):
            if self._is_shared_markup(line):
                lines.insert(0, line)
            elif has_words(line) and MARKER_WORDS not in line:
                break
        return "\n".join(lines)

    @property
    def remarks(self) -> list[str]:
        """What to tell the user, once `front_matter` has been called."""
        if not self.blank_keys:
            return []
        return [f"Left blank in its front matter, for you to fill: {', '.join(self.blank_keys)}."]


def yaml_line(name: str, value: Any, like: str = "") -> str:
    """Write one key, with a list in brackets unless `like` has its items on lines of their own."""
    import yaml

    is_flow = isinstance(value, list) and "\n" not in like
    if is_flow:
        items = yaml.safe_dump(value, default_flow_style=True, allow_unicode=True, width=10**6)
        return f"{name}: {items.strip()}"
    text = yaml.safe_dump({name: value}, allow_unicode=True, width=10**6).strip()
    indent = re.search(r"\n( *)- ", like)
    return text.replace("\n", f"\n{indent[1]}") if indent else text


def reference_line(name: str, targets: Sequence[Identity], like: Key) -> str:
    """Write a key that names other records as `like` names one: by file, by name or by number."""
    is_list = isinstance(like.value, list)
    example = re.split(r"[,\n]", like.written.strip("[]- \n"))[0].strip()
    values = [_reference(target, example) for target in targets]
    if is_list or len(values) > 1:
        return f"{name}: [{', '.join(values)}]"
    return f"{name}: {values[0]}"


def _reference(target: Identity, example: str) -> str:
    numbered = re.fullmatch(r"([\"']?[A-Za-z-]*)(\d+)([\"']?)", example)
    if numbered and target.number is not None:
        return _renumbered(numbered, target.number)
    if re.search(r"\.(?:md|mdx|rst)\W*$", example):
        return json.dumps(target.file_name, ensure_ascii=False)
    return json.dumps(target.stem, ensure_ascii=False)


def _renumbered(example: re.Match[str], number: int) -> str:
    before, digits, after = example.groups()
    width = len(digits) if digits[0] in "0NX" and digits != "NUMBER" else 1
    return f"{before}{number:0{width}}{after}"


def precedent(records: Sequence[Document], purpose: str) -> Key | None:
    """Find a key with this purpose in any record; one with a value if there is one."""
    keys = [key for record in reversed(records) if (key := record.key(purpose))]
    return max(keys, key=lambda key: bool(key.value), default=None)


def _blank_line(key: Key) -> str:
    if isinstance(key.value, list | dict | str):
        return yaml_line(key.name, type(key.value)())
    return f"{key.name}:"


def _holds_own_number(example: Example, name: str) -> bool:
    digits = re.findall(r"\d+", example.document.keys[name].written)
    return len(digits) == 1 and int(digits[0]) == example.number


def _with_values(line: str, values: Mapping[Field, str]) -> str:
    is_table_row = line.lstrip().startswith("|")
    for field, value in sorted(values.items(), key=lambda item: -item[0].start):
        before = line[: field.start]
        if is_table_row:
            value = value.replace("|", "\\|")
        if before.count("**") % 2 and "**" not in value:
            value += "**"  # the bold that its label opened
        space = "" if before.endswith((" ", "：")) else " "
        line = f"{before}{space}{value}{line[field.end :]}"
    return line
