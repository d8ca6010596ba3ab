"""One run of the hook: reads the working tree, checks it, makes or shows fixes, and prints the outcome."""

import os
import sys
from typing import TYPE_CHECKING

from auditor import __version__
from auditor.hook.survey import Survey
from auditor.hook.worktree import Files, open_worktree
from reference_impls.common.errors import InputError
from reference_impls.common.text import printable, quote
from reports.hook.check_text import Checked, render_text, skip_line
from rules.finding import Skip
from rules.rule import all_rules, static_rule_ids
from rules.silencing import CONFIGURATION, Settings, mark_silenced, read_settings

if TYPE_CHECKING:
    from auditor.hook.fixing import Repair


def check_worktree(paths: list[str], style: str, course: str | None, *, fix: bool, diff: bool) -> int:
    """Return the exit status: 1 if a finding blocks."""
    files, asked = open_worktree(paths)
    settings = read_settings(files)
    _require_known_rules(settings)
    focus = sorted(path for path in asked if not settings.excludes(path))
    survey, checked = _check(files, focus, course)
    if fix or diff:
        from auditor.hook.fixing import Repair

        repair = Repair()
        repair.make(checked.findings, survey.project_of, unsafe=diff)
        if diff:
            _print_diff(repair, [*checked.skips, *repair.skips])
            return int(bool(checked.blocking))
        repair.save(files)
        if repair.steps:
            survey, checked = _check(files, focus, course)
        fixed = tuple(step.finding for step in repair.steps)
        checked = checked._replace(fixed=fixed, skips=[*checked.skips, *repair.skips])
    sys.stdout.write(_render(checked, style, survey, files))
    return int(bool(checked.blocking))


def _require_known_rules(settings: Settings) -> None:
    """A misspelt id would silence nothing, and the student would not see why."""
    unknown = settings.rules - set(static_rule_ids())
    if unknown := unknown and unknown - all_rules().keys():
        raise InputError(
            f"{CONFIGURATION}: [tool.auditor]에 없는 규칙이 적혀 있다: {quote(min(unknown))}. "
            "규칙 목록은 `auditor explain`으로 본다."
        )


def _check(files: Files, focus: list[str], course: str | None) -> tuple[Survey, Checked]:
    survey = Survey(files, focus)
    findings = survey.checked.findings
    if course or _has_course_file(files.root):
        from pathlib import Path

        from auditor.hook.starter import without_starter

        findings = without_starter(findings, survey.whole, files.root, Path(course) if course else None)
    findings = mark_silenced(survey.whole, findings)
    skips = [Skip(f"{quote(path)} 파일", f"열 수 없다 ({error}).") for path, error in sorted(files.errors.items())]
    return survey, survey.checked._replace(findings=findings, skips=[*skips, *survey.checked.skips])


def _has_course_file(root: str) -> bool:
    """A quick look where `without_starter` looks, which spares most runs its imports."""
    return any(os.path.isfile(os.path.join(root, folder, "course.toml")) for folder in ("", *os.listdir(root)))


def _print_diff(repair: "Repair", skips: list[Skip]) -> None:
    """git passes over the comment lines, and line ends stay as they are, so `git apply` takes the whole output."""
    parts = []
    for found, diff, risk, _ in repair.steps:
        mark = "안전하지 않은 수정(unsafe)" if risk else "안전한 수정"
        parts.append(printable(f"# {mark}: [{found.rule}] {found.title}\n"))
        if risk:
            parts.append(f"#   --fix는 적용하지 않는다. {risk}\n")
        parts.append(diff)
    patch = "".join(parts)
    sys.stdout.buffer.write((printable(patch.replace("\r\n", "\n")) if sys.stdout.isatty() else patch).encode())
    for skip in skips:
        print(skip_line(skip), file=sys.stderr)


def _render(checked: Checked, style: str, survey: Survey, files: Files) -> str:
    if style == "json":
        from reports.hook.check_json import render_json

        return render_json(checked, survey.project_of)
    if style == "sarif":
        from pathlib import Path

        from reports.hook.check_sarif import render_sarif

        return render_sarif(checked, __version__, Path(files.root).as_uri(), files)

    def locate(path: str) -> str:
        location = os.path.join(files.root, path)
        same_drive = os.path.splitdrive(location)[0] == os.path.splitdrive(os.getcwd())[0]
        return os.path.relpath(location) if same_drive else location

    understands_colour = os.name == "posix" or "WT_SESSION" in os.environ
    return render_text(checked, locate, sys.stdout.isatty() and understands_colour and not os.environ.get("NO_COLOR"))
