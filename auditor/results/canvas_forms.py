"""A report in a form that opens under the name of the student's own file.

Canvas takes a re-uploaded file only as an answer to one of the student's attachments, and gives it that attachment's
name (`infer_comment_context_from_filename` in app/models/abstract_assignment.rb). So the student downloads
`apriori.py`, whatever we called it, and their computer opens it as Python.
"""

import gzip
import io
import json
import tarfile
from collections.abc import Callable, Mapping
from functools import partial

from auditor.cache.storage import zipped
from reports.record.model import Audit
from reports.student.render import render_files, single_markdown, single_page, single_text

_NO_PROGRAM = "이 파일은 프로그램이 아니라 채점 보고서다. 제출한 파일과 이름이 같으니 그 위에 덮어쓰지 않도록 한다."


def best_form(attachments: Mapping[str, str], audit: Audit) -> tuple[str, str, bytes] | None:
    """Return the number of the attachment to answer, the suffix and the content, or None if no form suits any."""
    for suffixes, make in _FORMS:
        for number, name in attachments.items():
            if suffix := next((suffix for suffix in suffixes if name.lower().endswith(suffix)), None):
                return number, suffix, make(audit)
    return None


def _page_and_patches(audit: Audit) -> dict[str, bytes]:
    patches = {name: data for name, data in render_files(audit).items() if name.endswith(".patch")}
    return {"report.html": single_page(audit).encode(), **patches}


def _tar(audit: Audit) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in _page_and_patches(audit).items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def _notebook(audit: Audit) -> bytes:
    cell = {"cell_type": "markdown", "metadata": {}, "source": single_markdown(audit)}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


def _as_comments(mark: str, audit: Audit) -> bytes:
    """Every line is a comment, so an editor finds no errors in the file, and running it does nothing."""
    lines = [_NO_PROGRAM, "", *single_text(audit).splitlines()]
    return "".join(f"{mark} {line}".rstrip() + "\n" for line in lines).encode()


# The forms that show the most come first.
_FORMS: tuple[tuple[tuple[str, ...], Callable[[Audit], bytes]], ...] = (
    ((".zip",), lambda audit: zipped(_page_and_patches(audit))),
    ((".html", ".htm"), lambda audit: single_page(audit).encode()),
    ((".tar.gz", ".tgz"), lambda audit: gzip.compress(_tar(audit), mtime=0)),
    ((".tar",), _tar),
    ((".ipynb",), _notebook),
    ((".txt",), lambda audit: single_text(audit).encode()),
    ((".md",), lambda audit: single_markdown(audit).encode()),
    ((".py", ".pyx", ".r", ".rb", ".jl"), partial(_as_comments, "#")),
    ((".java", ".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".js", ".cs", ".go", ".rs"), partial(_as_comments, "//")),
)
