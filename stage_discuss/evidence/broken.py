"""Finding citations that point at nothing.

The hook asks this for unchanged files too, so it must not import the parser.
"""

import os
from collections.abc import Iterable, Iterator

from stage_discuss.evidence.sources import Sources
from stage_discuss.markdown.text import plural
from stage_discuss.protocol.citations import Citation
from stage_discuss.store.workspace import FOLDER

# `example.com:8080` and `cache.get:3` look like citations too, so only these count as missing.
_SOURCE_SUFFIXES = (
    "c", "cc", "cfg", "cpp", "cs", "css", "go", "h", "hpp", "html", "ini", "java", "js", "json",
    "jsx", "kt", "lua", "md", "mjs", "php", "py", "pyi", "rb", "rs", "rst", "scala", "sh", "sql",
    "swift", "tf", "toml", "ts", "tsx", "txt", "vue", "xml", "yaml", "yml",
)  # fmt: skip


def broken_citations(sources: Sources, citations: Iterable[Citation]) -> Iterator[tuple[int, str]]:
    """For each citation that certainly points at nothing, its line and what is wrong."""
    for citation in dict.fromkeys(citations):
        name = sources.resolve(citation.path)
        if name is None:
            if _is_missing(sources, citation.path):
                problem = f"{citation} is cited, but there is no such file."
                yield citation.line, problem
            continue
        line_count = len(sources.lines(name) or [])
        if not 1 <= citation.first <= citation.last <= line_count:
            problem = f"{citation} is cited, but {name} has {plural(line_count, 'line')}."
            yield citation.line, problem


def is_broken(sources: Sources, citation: Citation) -> bool:
    return any(broken_citations(sources, [citation]))


def why_unresolved(sources: Sources, cited: str) -> str:
    """Why a cited file cannot be shown; empty for something that may be no file at all."""
    if len(sources.matches(cited)) > 1:
        return "several files have that name"
    if _is_missing(sources, cited):
        return "there is no such file"
    exists = sources.matches(cited) or os.path.lexists(sources.workspace.root / cited)
    if not exists and cited.rpartition(".")[2].lower() not in _SOURCE_SUFFIXES:
        return ""
    if sources.inside(cited).startswith(("/", "../")):
        return "it is outside the repository"
    return "it is not a text file that git tracks"


def _is_missing(sources: Sources, cited: str) -> bool:
    """Whether a cited file surely does not exist.

    A path that does not resolve may still exist: it may be ignored, or match several files.
    """
    cited = sources.inside(cited)
    if cited.startswith("/") or ".." in cited or " " in cited or "." not in cited:
        return False
    if cited.rpartition(".")[2].lower() not in _SOURCE_SUFFIXES:
        return False
    root = sources.workspace.root
    candidates = [root / name for name in sources.matches(cited)]
    candidates += [base / cited for base in (root, sources.component, sources.component / FOLDER)]
    return not any(map(os.path.lexists, candidates))
