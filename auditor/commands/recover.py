"""`auditor recover`: estimate the options and arguments that produced an output file."""

import argparse
import json
import math
import posixpath
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from auditor.cache.storage import write_atomically
from auditor.commands.options import add_run_options, request_from
from auditor.commands.progress import steps
from auditor.intake.snapshot import normal
from auditor.pipeline.session import Session, open_session
from reference_impls.common.errors import InputError, os_errors_as
from reference_impls.common.task import Files
from reference_impls.common.text import printable
from reports.layout.pages import standalone
from reports.layout.prose import to_plain
from reports.pictures.figures import picture
from rules.experiments.recovery import Ranges, Recovery, estimates, figures, recovery_of
from rules.lab import NotChecked
from rules.numerics.gaussian_process import KERNELS

NO_MATCH = 1


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="PATH", help="체크아웃, bare 저장소, 폴더, zip 파일 또는 git 주소")
    add("output", metavar="OUTPUT", help="결과 파일: 제출물 안의 경로 또는 이 컴퓨터의 파일")
    add("--only", type=lambda name: [name], default=[], metavar="ID", help="과제 (기본: 파일이 놓인 곳의 과제)")
    add("--range", action="append", default=[], metavar="NAME=LOW:HIGH", help="수치 설정의 탐색 범위. 예: eps=1:30")
    add("--runs", type=int, default=100, metavar="N", help="일치하는 값을 찾을 때까지 실행할 최대 횟수 (기본: 100)")
    add("--kernel", choices=list(KERNELS), default="matern", help="가우스 과정의 커널 (기본: matern)")
    add("--plot", type=Path, metavar="DIR", help="평균, 불확실성, 실행한 점을 그린 SVG 파일을 쓸 폴더")
    add("--format", choices=("text", "json"), default="text", help="출력 형식")
    add_run_options(parser)


def run(args: argparse.Namespace) -> int:
    ranges = _ranges(args.range)
    if args.runs < 1:
        raise InputError("--runs 값은 1 이상이어야 한다.")
    if args.plot and args.plot.exists() and not args.plot.is_dir():
        raise InputError(f"--plot 값은 폴더여야 한다: {args.plot}")
    with steps() as progress, open_session(args.path, request_from(args), progress) as session:
        folder, path = _folder(session, args.output)
        try:
            subject = session.subject(_assignment(session, path))
            recovery = recovery_of(subject, folder, path, ranges, args.kernel)
            progress("설정을 탐색하는 중")
            recovery.find(args.runs, recovery.hints(), every_range=True)
        except NotChecked as error:
            raise InputError(to_plain(f"{error.reason} {error.remedy}".strip())) from error
    plots = _write_plots(recovery, args.plot) if args.plot else []
    if args.format == "json":
        print(json.dumps(_summary(recovery, plots), ensure_ascii=False, indent=2))
    else:
        _announce(recovery, plots)
    return 0 if recovery.run else NO_MATCH


def _ranges(texts: list[str]) -> Ranges:
    ranges = {}
    for text in texts:
        name, _, span = text.partition("=")
        try:
            low, high = map(float, span.split(":"))
        except ValueError:
            low = high = math.nan
        if not (low <= high and math.isfinite(high - low)):
            raise InputError(f"--range 값({text})을 읽을 수 없다. eps=1:30처럼 이름=작은 값:큰 값 꼴로 적는다.")
        ranges[name.lstrip("-")] = (low, high)
    return ranges


def _folder(session: Session, output: str) -> tuple[Files, str]:
    """The file with its neighbours of the same kind, from the submission if it is there."""
    files, path = session.opened.files, posixpath.normpath(normal(output).replace("\\", "/"))
    if path in files:
        return {other: files[other] for other in files if posixpath.dirname(other) == posixpath.dirname(path)}, path
    local = Path(output)
    if not local.is_file():
        raise InputError(f"결과 파일이 제출물에도 이 컴퓨터에도 없다: {output}")
    with os_errors_as("파일을 읽을 수 없다", local):
        near = [other for other in local.parent.iterdir() if other.suffix == local.suffix and other.is_file()]
        return {normal(other.name): other.read_bytes() for other in near}, normal(local.name)


def _assignment(session: Session, path: str) -> str:
    if session.request.only:
        return session.request.only[0]
    name = session.owners.get(path) or (next(iter(session.choices)) if len(session.choices) == 1 else None)
    if name is None:
        raise InputError("어느 과제의 결과 파일인지 알 수 없다. --only 옵션으로 과제를 지정한다.")
    return name


def _write_plots(recovery: Recovery, folder: Path) -> list[Path]:
    paths = []
    for number, figure in enumerate(figures(recovery.search), 1):
        if drawn := picture(figure):
            paths.append(folder / f"search-{number}.svg")
            with os_errors_as("그림을 쓸 수 없다", paths[-1]):
                write_atomically(paths[-1], standalone(drawn.panels[0]).encode())
    return paths


def _summary(recovery: Recovery, plots: list[Path]) -> dict[str, object]:
    search = recovery.search
    closest = recovery.runs.get(search.best)
    values = {}
    for index, axis in enumerate(search.axes):
        matching = search.matching(index) if axis.numeric else []
        values[axis.name] = {"value": search.best[index], "range": matching and [matching[0], matching[-1]]}
    return {
        "matched": recovery.run is not None,
        "command": closest and closest.command,
        "closeness": search.tried.get(search.best),
        "estimates": values,
        "runs": len(search.tried),
        "budget_spent": recovery.stopped,
        "plots": list(map(str, plots)),
    }


def _announce(recovery: Recovery, plots: list[Path]) -> None:
    search = recovery.search
    if recovery.run:
        print(f"{search.runs_to_match}번째 실행에서 결과 파일과 일치했다. 아래 값은 추정이다.")
        print(f"  {printable(recovery.run.command)}")
    else:
        print(f"{len(search.tried)}가지 설정을 실행했지만 일치하는 것이 없었다.")
        if (closeness := search.tried.get(search.best)) is not None:
            print(f"가장 가까운 명령 (닮은 정도 {closeness:.4f}): {printable(recovery.runs[search.best].command)}")
    if recovery.run and search.axes:
        found = estimates(search)
        table = Table(*found.headers, box=box.SIMPLE_HEAD, caption=found.caption, caption_justify="left")
        for row in found.rows:
            table.add_row(*(Text(to_plain(cell)) for cell in row))
        Console().print(table)
    if recovery.stopped:
        print("CPU 예산이 모자라 탐색을 끝내지 못했다. --budget 값을 늘리면 더 찾는다.")
    for path in plots:
        print(f"그림: {printable(str(path))}")
