"""An assignment of functions as a kit holds it: the public calls, and the solution's answers without the solution."""

from collections.abc import Mapping
from dataclasses import replace

from auditor.functions.sheet import dump_sheet
from auditor.functions.transcript import Recording, identity
from auditor.kit.answers import PRACTICE_CASES
from reference_impls.common.abilities import Generative
from reference_impls.functions.function import Function
from reference_impls.functions.task import FunctionsTask, weighted_cases


def public_functions(task: FunctionsTask) -> dict[str, Function]:
    shown = {name: function for name, function in task.functions.items() if not function.is_hidden}
    return {
        name: replace(
            function,
            listed=tuple(one for one in function.listed if not one.hidden),
            helpers=tuple(helper for helper in function.helpers if helper in shown),
        )
        for name, function in shown.items()
    }


def sheet_and_transcript(task: FunctionsTask, functions: Mapping[str, Function]) -> tuple[bytes, bytes]:
    """Ask the solution all that a check of these functions will ask, but for anything about a hidden call."""
    hidden = {identity(name, one.call) for name, f in task.functions.items() for one in f.listed if one.hidden}
    recording = Recording(task.solution, hidden)
    public = FunctionsTask(task.name, functions, recording)
    for name, function in functions.items():
        cases, part = [case for case, _ in weighted_cases(function)], public.part(name)
        if isinstance(part, Generative):
            cases += map(part.small_case, range(PRACTICE_CASES))
        if function.helpers:
            for case in cases:
                public.helper_table(case, function.helpers, None)
    return dump_sheet(functions.values()), recording.dump()
