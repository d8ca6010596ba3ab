"""What a command prints. Progress goes to standard error: a live line in a terminal, plain lines in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from reference_impls.common.text import printable
from reports.record.model import Audit
from reports.student.terminal import failed_steps, verdict

LEFT_OUT = (
    "점수만 매겼다. 원인 진단, 수정안, 추가 증거와 느린 프로그램의 남은 실행은 "
    "--marks-only 옵션 없이 같은 명령을 다시 실행하면 채워진다."
)
_LOG_INTERVAL = 10


def say(*lines: str) -> None:
    """Print results on standard output, with nothing in them that a terminal would obey."""
    for line in lines:
        print(printable(line))


def announce(audit: Audit, out: Path) -> None:
    """Print one audit's verdicts, and where its report is."""
    Console().print(verdict(audit))
    say(*failed_steps(audit), f"보고서: {out / 'report.html'}")


@contextmanager
def steps() -> Iterator[Callable[[str], None]]:
    """Shows the current step of one audit."""
    console, logged = Console(stderr=True), -float(_LOG_INTERVAL)
    columns = (SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as display:
        task = display.add_task("")

        def show(step: str) -> None:
            nonlocal logged
            display.update(task, description=printable(step))
            if not console.is_terminal and time.monotonic() - logged >= _LOG_INTERVAL:
                logged = time.monotonic()
                console.out(printable(step), highlight=False)

        yield show


@contextmanager
def countdown(total: int, heading: str = "") -> Iterator[Callable[[str, bool], None]]:
    """Prints a line for each finished submission, with the time left. Reused audits do not count towards the pace."""
    console, started, done, worked = Console(stderr=True), time.monotonic(), 0, 0
    if heading:
        console.out(printable(heading), highlight=False)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as display:
        task = display.add_task("", total=total)

        def finish(line: str, reused: bool) -> None:
            nonlocal done, worked
            done, worked = done + 1, worked + (not reused)
            seconds = (time.monotonic() - started) / max(worked, 1) * (total - done)
            left = f" (남은 시간 약 {timedelta(seconds=round(seconds))})" if worked and done < total else ""
            display.update(task, advance=1, description=left)
            console.out(f"[{done}/{total}] {printable(line)}{'' if console.is_terminal else left}", highlight=False)

        yield finish
