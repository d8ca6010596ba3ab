"""Putting into words everything that was adapted, so that no adapted run passes as a plain one."""

import posixpath
import shlex
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePosixPath

from auditor.discovery.adaptation import undigited
from auditor.discovery.confirmation import Confirmed
from auditor.lab.call import fill
from auditor.lab.prompts import Prompts, prompts_in
from auditor.runtimes.languages import sources_of
from reference_impls.common.task import Case
from reference_impls.common.text import quote
from rules.finding import Place
from rules.source.project import Project
from rules.subject import Adaptation


def adaptations(confirmed: Confirmed, project: Project) -> tuple[Adaptation, ...]:
    """Return all that was done so that the program would run."""
    return tuple(dict.fromkeys(chain(_of_source(confirmed, project), _of_inputs(confirmed), _of_outputs(confirmed))))


def _of_source(confirmed: Confirmed, project: Project) -> Iterator[Adaptation]:
    call = confirmed.program.call
    if call.relocations:
        named = ", ".join(quote(moved.old[1:-1].decode(errors="replace")) for moved in call.relocations[:3])
        text = f"코드에 고정된 경로({named})의 폴더를, 실행하는 사본에서만 현재 폴더로 바꿨다."
        yield Adaptation("author-folder", text, places=tuple(at for moved in call.relocations for at in moved.places))
    if call.prompts:
        kind, note, what = "prompts", "입력 안내 문구를 출력하는 곳", "입력을 읽기 직전에 출력하는 안내 문구를"
        if call.prompts >= Prompts.IN_FUNCTIONS:
            kind, note, what = "debug-prints", "함수 안에서 출력하는 곳", "함수 안에서 화면에 출력하는 내용을"
        places = tuple(
            Place(path, prompt.line, note)
            for path in sources_of(project, confirmed.program.entry)
            for prompt in prompts_in(path, project.files[path])
            if prompt.kind <= call.prompts
        )
        yield Adaptation(kind, f"{what}, 실행하는 사본에서만 뺐다.", places=places)


def _of_inputs(confirmed: Confirmed) -> Iterator[Adaptation]:
    call, case = confirmed.program.call, confirmed.required[0].case
    if call.arguments(case) != case.args:
        ours, asked = quote(shlex.join(call.arguments(case))), quote(shlex.join(case.args))
        yield Adaptation("arguments", f"인자를 명세의 {asked} 대신 {ours} 꼴로 주었다.")
    if call.stdin:
        yield Adaptation("stdin", f"인자({quote(fill(call.stdin, case).strip())})를 표준 입력으로 주었다.")
    if call.unix_newlines:
        yield Adaptation("newlines", "입력의 줄 끝을 CRLF에서 LF로 바꿔 주었다.", deviates=False)
    if call.import_root is not None:
        yield Adaptation("imports", f"{quote(call.import_root)} 폴더를 모듈 검색 경로에 넣었다.", deviates=False)
    for _, path in call.copies:
        kind, where = ("input-folder", "폴더에") if "{name}" in path else ("input-name", "이름으로")
        yield Adaptation(kind, f"입력 파일을 코드에 고정된 {quote(path.replace('{name}', ''))} {where} 두었다.")
    for folder in call.folders:
        yield Adaptation("output-folder", f"저장소에 없는 {quote(folder)} 폴더를 미리 만들어 주었다.")
    for path in call.extra_files:
        yield Adaptation("own-file", f"프로그램이 읽는 {quote(path)} 파일을 함께 두었다.", deviates=False)


def _of_outputs(confirmed: Confirmed) -> Iterator[Adaptation]:
    call = confirmed.program.call
    if call.from_stdout:
        yield Adaptation("stdout", "결과 파일이 없어 표준 출력을 결과로 읽었다.")
    if call.late_failure:
        error = quote(call.late_failure[0] or "0이 아닌 종료 코드")
        yield Adaptation("late-failure", f"결과를 다 쓴 뒤에 나는 오류({error})를 실패로 치지 않았다.", deviates=False)
    for trial in confirmed.required:
        for name, path in confirmed.program.task.collect(trial.case, trial.run.written).items():
            if not _is_same_name(trial.case, name, posixpath.normpath(path)):
                yield Adaptation("output-name", f"결과를 명세의 {quote(name)} 대신 {quote(path)} 파일에서 읽었다.")
                return


def _is_same_name(case: Case, name: str, path: str) -> bool:
    """Clusters may be numbered in any order, so digits may differ, unless they come from an input's name."""
    stems = (PurePosixPath(given).stem for given in case.inputs)
    return undigited(path) == undigited(name) and all(stem in path for stem in stems if stem in name)
