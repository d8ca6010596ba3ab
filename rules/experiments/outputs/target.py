"""Setting up a search that a user asked for: one output file, and ranges of their own."""

import math
import posixpath
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

from reference_impls.common.errors import InputError
from reference_impls.common.task import Files
from rules.experiments.outputs.committed import Committed, outputs_among
from rules.experiments.outputs.comparison import LEAST_RERUNS, WITHIN, gap
from rules.experiments.outputs.recovery import Recovery, argument_axes, option_axes
from rules.experiments.sampling import Sampler
from rules.lab import Experiment
from rules.numerics.axes import Axis
from rules.source.options import program_options
from rules.subject import Subject

Ranges = Mapping[str, tuple[float, float]]

_LOG_RATIO = 50  # a range that is this many times wider at its top is searched on a log scale


def recovery_of(subject: Subject, folder: Files, path: str, ranges: Ranges, kernel: str) -> Recovery:
    """`folder` holds the file at `path` and its neighbours, of which some may belong to the same run."""
    output = _output(subject, folder, path)
    case = output.cases[0]
    options = program_options(subject.project, subject.entry)
    arguments = argument_axes(subject, case, output.settled)
    axes = {axis.name: axis for axis in option_axes(options)}
    known = {axis.name.lstrip("-"): axis for axis in (*arguments.values(), *axes.values()) if axis.numeric}
    for name, (low, high) in ranges.items():
        if name not in known:
            raise InputError(f"범위를 줄 수 있는 수치 설정이 아니다: {name} (있는 것: {', '.join(known) or '없음'})")
        axis = _within(known[name], low, high)
        arguments = {position: axis if other is known[name] else other for position, other in arguments.items()}
        axes = {flag: axis if other is known[name] else other for flag, other in axes.items()}
    sampler = Sampler(subject, 1)
    recovery = Recovery(subject, case, output.files, sampler.run, arguments, list(axes.values()), kernel=kernel)
    if sampler.varies:
        runs = [run for run in sampler.reruns(Experiment(case), LEAST_RERUNS) if run.ok]
        distances = [gap(subject.task, first, second.outputs) or 0 for first, second in combinations(runs, 2)]
        recovery = replace(recovery, tolerance=max(distances, default=0) * WITHIN)
    return recovery


def _output(subject: Subject, folder: Files, path: str) -> Committed:
    name = posixpath.basename(path)
    output = next((output for output in outputs_among(subject, folder) if path in output.paths.values()), None)
    if output is None or not output.cases:
        raise InputError(
            f"{subject.assignment} 과제의 어느 입력에서 나온 결과인지 알 수 없다: {name}. "
            "결과 파일이 맞다면 --data 옵션으로 과목 데이터를 준다."
        )
    return output


def _within(axis: Axis, low: float, high: float) -> Axis:
    integer = isinstance(axis.default, int)
    if integer and math.ceil(low) > high:
        raise InputError(f"{axis.name} 설정은 정수인데 준 범위에 정수가 없다.")
    log = low > 0 and high / low >= _LOG_RATIO
    return Axis.between(axis.name, low, high, float(axis.default), integer=integer, log=log)
