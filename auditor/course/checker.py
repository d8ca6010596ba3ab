"""The course's checker command. It reads what a student's program wrote, so it runs in the sandbox."""

import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

from auditor.cache.storage import digest
from auditor.course.staff import StaffFiles
from auditor.sandbox import job
from auditor.sandbox.choose import choose_sandbox
from auditor.sandbox.workspace import Workspace, workspace
from reference_impls.common.task import Case, Files
from reference_impls.common.text import quote
from reference_impls.declared.comparison import STREAM
from rules.lab import NotChecked

_LIMITS = job.Limits(cpu=60, wall=60)
_STREAM_NAMES = {"inputs": "stdin", "outputs": "stdout", "answers": "stdout"}  # by folder, in the checker's order


class CheckerFailed(NotChecked):
    """The checker gave no verdict on an output."""


@dataclass
class CheckerCommand:
    """Meets `Checker`. A checker that fails raises `NotChecked`, so that no student pays for it."""

    command: tuple[str, ...]
    staff: StaffFiles
    _known: dict[str, tuple[float, str]] = field(default_factory=dict)

    def __call__(self, case: Case, outputs: Files) -> tuple[float, str]:
        files: dict[str, bytes] = {}
        for (folder, stream), group in zip(_STREAM_NAMES.items(), (case.inputs, outputs, case.answers), strict=True):
            files |= {f"{folder}/{stream if name == STREAM else name}": data for name, data in group.items()}
        key = digest([case.args, {path: digest(data) for path, data in files.items()}])
        if key not in self._known:
            self._known[key] = _read_result(self._run(case, files))
        return self._known[key]

    def _run(self, case: Case, files: Files) -> job.Outcome:
        places = {path: f"staff/{self.staff.relocated(path)}" for path in self.staff.private}
        code = {places[path]: data for path, data in self.staff.private.items()}
        # An output exists only if its program was allowed to run, so this is the sandbox that the program had.
        sandbox = choose_sandbox(allow_uncontained=True)
        with workspace({**files, **code}) as space:
            home = space.root / "staff" / self.staff.relocated(".")
            folders = [space.root / name for name in _STREAM_NAMES]
            for folder in (home, *folders):
                folder.mkdir(parents=True, exist_ok=True)
            words = [str(space.root / places[word]) if word in places else word for word in self.command]
            program, readable = _program(words[0], space)
            argv = program, *words[1:], *map(str, folders)
            variables = {"AUDITOR_ARGS": json.dumps(case.args), "PYTHONUTF8": "1", "PYTHONHASHSEED": "0"}
            return sandbox.run(job.Job(argv, space.path, home, _LIMITS, env=variables, readable=readable))


def _program(word: str, space: Workspace) -> tuple[str, tuple[Path, ...]]:
    """Return the program to start and what it must read. Python is the auditor's own, which has numpy and pandas."""
    if word in ("python", "python3"):
        return sys.executable, (Path(sys.prefix), Path(sys.base_prefix))
    path = Path(word)
    if not path.is_absolute() or path.is_relative_to(space.path):
        return word, ()
    installations = [place.parent.parent for place in (path, path.resolve()) if place.parent.name == "bin"]
    return word, (path, *(folder for folder in installations if folder != Path("/")))


def _read_result(outcome: job.Outcome) -> tuple[float, str]:
    if outcome.ending == "timed-out":
        raise _failed("제한 시간 안에 끝나지 않았다")
    printed = outcome.stdout.decode(errors="replace").strip()
    if outcome.ending != "ok":
        said = outcome.stderr.decode(errors="replace").strip() or printed or outcome.ending
        raise _failed(f"오류로 끝났다({quote(said.splitlines()[-1])})")
    try:
        # The object may span lines, and may follow other printed lines.
        result = json.loads(printed[max(printed.rfind("\n{"), 0) :])
        score, message = result["score"], result.get("message") or ""
    except (ValueError, LookupError, TypeError) as error:
        raise _failed(f"`score` 값이 든 JSON 객체를 출력하지 않았다({quote(printed)})") from error
    if not isinstance(score, int | float) or not 0 <= score <= 1:
        raise _failed(f"0부터 1까지의 수가 아닌 점수({quote(score)})를 주었다")
    return float(score), str(message)


def _failed(how: str) -> CheckerFailed:
    return CheckerFailed(f"과목의 채점기가 {how}.", "조교가 채점기를 고치고 `auditor init --check` 명령으로 확인한다.")
