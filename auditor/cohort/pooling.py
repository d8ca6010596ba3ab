"""One set of data for the whole class: what `--data` lacks is taken from any submission that has a true copy."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from auditor.cache.storage import digest
from auditor.course.data import data_in
from auditor.course.model import FINGERPRINT
from auditor.intake.submission import is_url, open_submission
from auditor.pipeline.request import Request
from auditor.results.durable import write_durably
from reference_impls.common.errors import InputError


def with_pooled_data(request: Request, sources: Iterable[str], kept: Path) -> Request:
    """The data stays in the folder `kept`, so that a resubmission that is graded alone meets the same cases."""
    data = dict(request.data)
    cases = [case for assignment in request.assignments for case in assignment.cases] if request.run else []
    wanted = {ref for case in cases for ref in (*case.inputs.values(), *case.answers.values())}
    paths = {ref: kept / digest(ref) for ref in sorted(wanted) if ref.startswith(FINGERPRINT)}
    data |= {ref: path.read_bytes() for ref, path in paths.items() if ref not in data and path.is_file()}
    for source in sources:
        if wanted <= data.keys():
            break
        if not is_url(source):
            # A submission that cannot be opened is reported when its turn comes.
            with suppress(InputError), open_submission(source) as opened:
                found = data_in(request.course, opened.files, have=data.keys())
                data |= {ref: content for ref, content in found.items() if ref in wanted}
    for ref, path in paths.items():
        if ref in data and not path.exists():
            write_durably(path, data[ref])
    return replace(request, data=data, own_data=False)
