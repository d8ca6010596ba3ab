"""Tells what the student wrote from the course's handouts, lecture slides and other people's papers."""

import re
from collections.abc import Iterable
from dataclasses import replace

from rules.documents.document import Document, Role

# What a handout says and a report does not. A report may quote one or two of these.
_HANDOUT_SIGNS = (
    r"due date|deadline|제출 ?기한|마감",
    r"late (?:submission|polic)|weeks? delay|지각 ?제출|늦은 제출",
    r"penalt(?:y|ies)\b(?! term)|감점",
    r"\btas?:|teaching assistant|조교 ?:",
    r"please submit|you (?:must|should) submit|submission:|제출 ?(?:방법|물)|제출하(?:시오|세요)",
    r"(?:program|code) must|you must|구현하(?:시오|세요)|작성하(?:시오|세요)",
    r"rubric|grading|will be graded|채점 ?(?:기준|방법)|배점",
    r"plagiari|cheating|표절|부정 ?행위",
)
_OWN_WORK = r"\b(?:my|i) (?:\w+ )?(?:algorithm|implement|code|used?)|구현(?:했|하였)|사용(?:했|하였)|학번"
_RUN_COMMAND = r"\b(?:python3?|java|g\+\+) \S"
_BOILERPLATE = r"(?i)(^|/)(licen[cs]e|copying|notice|change(log|s)|history|code_of_conduct)[^/]*$|\.github/"
_PAPER = r"\babstract\b(?s:.*)\breferences\b"
_PUBLISHED = r"\bdoi\b|arxiv:|copyright|©|\bisbn\b|proceedings of"
_DATA_NOTES = r"usage licen[cs]e|(?:this|these) data ?sets? (?:was|were|consists)"


def role_of(document: Document) -> Role:
    text = document.text.lower()
    if re.search(_BOILERPLATE, document.path):
        return "other"
    if sum(bool(re.search(sign, text)) for sign in _HANDOUT_SIGNS) >= 3:
        return "handout"
    if re.search(_RUN_COMMAND, text):
        return "report"
    if document.role == "slides":
        return "report" if re.search(_OWN_WORK, text) and len(document.lines) < 150 else "slides"
    if document.kind == "pdf" and re.search(_PUBLISHED, text[:5000]) and re.search(_PAPER, text):
        return "other"
    return "other" if len(set(re.findall(_DATA_NOTES, text))) > 1 else "report"


def mark_copies(documents: Iterable[Document]) -> list[Document]:
    """The same documents, where each PDF that renders one of the others names it."""
    documents = list(documents)
    sources = {d.path: _words(d) for d in documents if d.kind in ("markdown", "docx", "hwp", "notebook")}
    marked = []
    for document in documents:
        words = _words(document) if document.kind == "pdf" else set()
        shared, source = max(((len(words & known), path) for path, known in sources.items()), default=(0, None))
        marked.append(replace(document, copy_of=source) if shared > 0.9 * len(words) > 9 else document)
    return marked


def _words(document: Document) -> set[str]:
    return set(re.findall(r"[a-z]{3,}|[가-힣]{2}|\d+\.\d+", document.text.lower()))
