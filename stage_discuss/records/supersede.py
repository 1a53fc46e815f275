"""Marking an old record as superseded, where its convention keeps the status, and nowhere else."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.text import content_end
from stage_discuss.records import rst
from stage_discuss.records.form import Sample
from stage_discuss.records.naming import read_name
from stage_discuss.records.record import cased


def pick(wanted: str, records: Sequence[Path]) -> Path:
    """The record with a number (`4`, `ADR-0004`), a file name or a path."""
    name = Path(wanted).name
    found = [path for path in records if name in (path.name, path.stem)]
    if not found and (digits := re.fullmatch(r"[A-Za-z]*[-_ ]?(\d{1,9})", wanted)):
        found = [p for p in records if (read := read_name(p.name)) and read[1] == int(digits[1])]
    found = found or [path for path in records if not name.isdigit() and name in path.name]
    found = found or [path for path in records if path.name.startswith(f"{name}-")]
    if len(found) != 1:
        names = ", ".join(path.name for path in (found or records)[-20:]) or "none"
        problem = "fits several records" if found else "is no record here"
        raise DiscussError(f"--supersedes {wanted} {problem}; give one of these by name: {names}")
    return found[0]


def superseded(text: str, path: Path, link: str, new_stem: str) -> str:
    """The old record's text, pointing to the new one by `link`."""
    sample = Sample(rst.as_markdown(text) if path.suffix == ".rst" else text)
    lines, section, field = sample.lines, sample.section("status"), sample.field("status")
    key = next((n for n in range(sample.start) if lines[n].lower().startswith("status:")), None)
    places = [*(section or ()), *([field[0]] if field else []), *([] if key is None else [key])]
    if link in text or any(new_stem in lines[number] for number in places):
        return text
    if sample.status.lower() in ("superseded", "superceded"):
        raise Refused(f"{path} is superseded already; supersede the record that replaced it")
    words = f"{cased('superseded', sample.status[:1] + 'x' if sample.status else 'S')} by {link}"
    edits = []
    if key is not None:
        value = "superseded" if section or field else json.dumps(words, ensure_ascii=False)
        edits.append(Edit(key, key + 1, f"{lines[key].partition(':')[0]}: {value}"))
    if field:
        number, parts = field
        edits.append(Edit(number, number + 1, f"{parts[1]}{parts[2]}{parts[3]}{words}{parts[5]}"))
    elif section:
        edits.append(_in_section(lines, section, words))
    elif key is None:
        at = content_end(lines, sample.field_lines.stop) + (path.suffix == ".rst")
        edits.append(Edit(at, at, f"\n{words}"))
    return apply_edits(text, edits)


def _in_section(lines: Sequence[str], section: range, words: str) -> Edit:
    """In the place of a bare `Accepted`; after anything else, which stays."""
    for number in section:
        if re.fullmatch(r"\W*+(?i:accepted|approved|proposed)\W*+", lines[number]):
            return Edit(number, number + 1, words)
    end = max(content_end(lines, section.stop), section.start)
    return Edit(end, end, f"\n{words}")
