"""One set of data for the whole class: what `--data` lacks is taken from any submission that has a true copy."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from auditor.course.data import data_in
from auditor.intake.submission import is_url, open_submission
from auditor.pipeline.request import Request
from reference_impls.common.errors import InputError


def with_pooled_data(request: Request, sources: Iterable[str]) -> Request:
    data = dict(request.data)
    cases = [case for assignment in request.assignments for case in assignment.cases] if request.run else []
    wanted = {ref for case in cases for ref in (*case.inputs.values(), *case.answers.values())}
    for source in sources:
        if wanted <= data.keys():
            break
        if not is_url(source):
            # A submission that cannot be opened is reported when its turn comes.
            with suppress(InputError), open_submission(source) as opened:
                data |= data_in(request.course, opened.files, have=data.keys())
    return replace(request, data=data, own_data=False)
