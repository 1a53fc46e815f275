"""A record as the next file in a folder of records, in that folder's own convention."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.escaping import link
from stage_discuss.protocol import filenames
from stage_discuss.records import index, naming, record, rst, supersede
from stage_discuss.records.content import Content
from stage_discuss.records.form import Form, Sample, learn
from stage_discuss.records.places import Place
from stage_discuss.records.plan import Marker, Plan, Request, Write, created, edited, relative
from stage_discuss.records.toctree import with_toctree_entry
from stage_discuss.store import files, resources
from stage_discuss.store.repository import paths_on_branches
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace

TRANSCRIPTS = "transcripts"
_SAMPLES = 5
_INDEXES = ("readme", "index", "toc", "_index", "log")
_NAMINGS = {"log4brains": naming.Naming(date_format="%Y%m%d"), "rst": naming.Naming(suffix=".rst")}


class Folder:
    def __init__(self, snapshot: Snapshot, request: Request, place: Place) -> None:
        self.snapshot, self.request, self.place, self.path = snapshot, request, place, place.path
        self.style = request.style or snapshot.settings.table("promote").get("style", "")
        self.files = sorted(
            p for p in self.path.rglob("*") if p.is_file() and p.parent.name != TRANSCRIPTS
        )
        records = [
            p for p in self.files if naming.read_name(p.name) and not naming.is_template(p.name)
        ]
        self.unfinished = Marker.of(snapshot, request).find(records)
        self.records = sorted((p for p in records if p != self.unfinished), key=_age)
        self.naming = self._naming()

    def _naming(self) -> naming.Naming:
        here = [path.name for path in self.records if path.parent == self.path]
        learned = naming.usual(here or [path.name for path in self.records])
        learned = learned or naming.usual(p.name for p in self.files if naming.is_template(p.name))
        if self.style:
            wanted = _NAMINGS.get(self.style, naming.Naming())
            return (
                learned if learned and learned[3:] == wanted[3:] and not learned.prefix else wanted
            )
        is_sphinx = any(path.suffix == ".rst" and path.parent == self.path for path in self.files)
        return learned or _NAMINGS.get("rst" if is_sphinx else self.place.style, naming.Naming())

    def _sample(self, path: Path) -> Sample:
        text, read = files.read_text(path).text, naming.read_name(path.name)
        number = None if naming.is_template(path.name) or not read else read[1] or -1
        return Sample(rst.as_markdown(text) if path.suffix == ".rst" else text, number)

    @property
    def _latest(self) -> list[Path]:
        return [path for path in self.records if path.suffix == self.naming.suffix][-_SAMPLES:]

    @property
    def _template(self) -> Path | None:
        places = (self.path / "templates", self.path)
        found = [
            p
            for place in places
            for p in self.files
            if p.parent == place and naming.is_template(p.name)
        ]
        return next((path for path in found if path.suffix == self.naming.suffix), None)

    def form(self) -> Form:
        by_name = (
            "rst"
            if self.naming.suffix == ".rst"
            else "log4brains"
            if self.naming.date_format
            else ""
        )
        style = self.style or self.place.style or by_name or "madr4"
        bundled = Sample(resources.source(self.snapshot.settings, f"records/{style}.md"))
        if self.style:
            return bundled.form()
        template = self._sample(self._template) if self._template else None
        form = learn(template, list(map(self._sample, self._latest)), bundled)
        has_status = any("status" in line.lower() for line in form.fields)
        if self.place.style == "log4brains" and not has_status:  # it would list any as accepted
            return form._replace(fields=bundled.form().fields, bullet="-")
        if form.numbering and form.numbering.width == 1 and self._is_padded(form):
            return form._replace(numbering=form.numbering._replace(width=self.naming.width))
        return form

    def _is_padded(self, form: Form) -> bool:
        """`ADR-118` does not show it; a prefix that the file names share goes with their width."""
        assert form.numbering
        shortest = min((_age(path)[0] for path in self._latest), default=0)
        return bool(form.numbering.prefix) and len(str(shortest)) >= self.naming.width

    def _number(self) -> int | None:
        if self.unfinished:
            return _age(self.unfinished)[0] or None
        names = {path.name for path in self.files}
        workspace = Workspace(next(p for p in (self.path, *self.path.parents) if p.is_dir()))
        if workspace.is_git:
            elsewhere = paths_on_branches(workspace.root, workspace.name(self.path))
            names |= {name.rpartition("/")[2] for name in elsewhere}
        return naming.next_number(self.naming, names)

    def _free_path(self, content: Content, form: Form, number: int | None) -> Path:
        slug = content.slug
        if self._is_pyadr(form):
            from slugify import slugify

            slug = slugify(content.title) or slug
        names = (
            self.naming.name(number, slug + (f"-{n}" if n > 1 else ""), content.date)
            for n in range(1, 999)
        )
        return next(self.path / name for name in names if not os.path.lexists(self.path / name))

    def _is_pyadr(self, form: Form) -> bool:
        """pyadr rejects a record whose name is not made from its title, in ASCII."""
        if (
            not any(line.startswith("* Status:") for line in form.fields)
            or self.naming != naming.Naming()
        ):
            return False
        head = files.read_if_exists(self.path / "index.md") or b""
        first = self.path / "0000-record-architecture-decisions.md"
        return (
            self.place.style == "madr2"
            or b"pyadr" in head[:200]
            or first.exists()
            or self._names_follow_titles()
        )

    def _names_follow_titles(self) -> bool:
        is_default = (
            self.path.parts[-2:] == ("docs", "adr")
            and self.snapshot.discussion.header.title.isascii()
        )
        slugs = ((path.stem[5:], filenames.slug(self._sample(path).title)) for path in self._latest)
        return is_default and all(name == title for name, title in slugs)

    def plan(self) -> Plan:
        form, number = self.form(), self._number()
        content = Content(self.snapshot, self.request, self.path, form.bullet)
        path = self.unfinished or self._free_path(content, form, number)
        transcript = self.path / TRANSCRIPTS / f"{path.stem}.md"
        content.transcript = transcript if self.request.transcript else None
        olds = list(
            dict.fromkeys(supersede.pick(name, self.records) for name in self.request.supersedes)
        )
        content.links = [
            f"Supersedes {link(self._sample(old).title or old.stem, relative(old, self.path))}"
            for old in olds
        ]
        text = record.render(form, content, number)
        like = self._template or next(reversed(self._latest), None)
        if path.suffix == ".rst":
            sample = files.read_text(like).text if like else ""
            text = self._sphinx(rst.convert(text, rst.adornments(sample))) + "\n"
        writes = created(path, text, like)
        title = record.numbered_title(form, content.title, number)
        for old in olds:
            back = link(title, relative(path, old.parent))
            back = self._sphinx(rst.convert(back)) if old.suffix == ".rst" else back
            writes += edited(
                old, partial(supersede.superseded, path=old, link=back, new_stem=path.stem)
            )
        plain_title = self.request.title or self.snapshot.discussion.header.title
        row = index.Row(
            path.name, number, plain_title, self.request.status, str(content.date), content.user
        )
        return Plan(path, text, [*writes, *self._indexes(row, olds)], transcript)

    def _sphinx(self, text: str) -> str:
        """Sphinx links to a document by a role, where plain reStructuredText links to its file."""
        is_sphinx = any(
            (f / "conf.py").exists() or (f / "index.rst").exists()
            for f in (self.path, self.path.parent)
        )
        return (
            re.sub(r"`([^`]+) <([^<>:]+)\.rst>`__", r":doc:`\1 <\2>`", text) if is_sphinx else text
        )

    def _indexes(self, row: index.Row, olds: list[Path]) -> Iterator[Write]:
        known = {path.name: _age(path)[0] or None for path in self.records}
        for folder in (self.path, self.path.parent):
            for path in sorted(folder.glob("*.*")):
                is_index = (
                    path.stem.lower() in (*_INDEXES, self.path.name) and not path.is_symlink()
                )
                if not is_index or not path.is_relative_to(self.snapshot.workspace.root):
                    continue
                try:
                    text = files.read_text(path).text
                except DiscussError:
                    continue
                if path.suffix == ".rst":
                    names = [relative(other, folder) for other in self.records]
                    new = relative(self.path / row.name, folder)
                    yield from edited(path, partial(with_toctree_entry, new=new, known=names))
                elif path.suffix == ".md" and (folder == self.path or self._lists_all(text)):
                    yield from edited(path, partial(_listed, row=row, known=known, olds=olds))

    def _lists_all(self, text: str) -> bool:
        """A page above the folder is an index only if it lists every recent record."""
        return bool(self._latest) and all(
            f"{self.path.name}/{p.name}" in text for p in self._latest
        )


def _listed(text: str, row: index.Row, known: dict[str, int | None], olds: list[Path]) -> str:
    text = index.with_row(text, row, known)
    for old in olds:
        text = index.with_status(text, old.name, "superseded")
    return text


def _age(path: Path) -> tuple[int, str]:
    read = naming.read_name(path.name)
    return (read[1] or 0) if read else 0, path.name
