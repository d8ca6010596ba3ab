"""Which runtimes to try for a program, best first."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from datetime import date
from functools import partial

from auditor.runtimes import eras
from auditor.runtimes.installer import install
from auditor.runtimes.interpreters import Interpreter, Interpreters
from auditor.runtimes.java import JavaRuntime
from auditor.runtimes.languages import runtime_of
from auditor.runtimes.native import OPTIMISATION, NativeRuntime
from auditor.runtimes.needs import Needs, needs_of, written_in_python2
from auditor.runtimes.python import PythonRuntime
from auditor.runtimes.resolver import Resolution, resolve, upgrade
from auditor.runtimes.runtime import Runtime
from auditor.runtimes.shelf import Lease
from auditor.runtimes.tools import describe
from auditor.sandbox.job import Sandbox
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.record.model import Environment
from rules.lab import NotChecked
from rules.source.project import Project

LARGE_MB = 300  # of wheels to download for one program
# Known to pass that size, or to be useless without a package that does. They are refused without asking the index.
_LARGE = re.compile(r"torch(vision|audio|-.*)?|(pytorch-)?lightning|tensorflow(-gpu|-cpu)?|keras|jax|mxnet|nvidia-.*")
_SECOND_CHOICE = "처음 고른 환경에서는 오류로 끝나, 프로그램이 실행되는 다른 시기의 환경을 썼다."
_LIKE_THE_REST = "제출물의 다른 코드가 Python 2여서 이 프로그램도 Python 2로 실행했다."
_MOST_PACKAGES = 300
_NAME = re.compile(r"[a-z0-9]([a-z0-9-]{0,98}[a-z0-9])?")
_VERSION = re.compile(r"[0-9][0-9A-Za-z.!+]{0,60}")


class Runtimes:
    def __init__(self, sandbox: Sandbox, allow_large: bool = False) -> None:
        self._sandbox, self._allow_large = sandbox, allow_large
        self._lease, self._interpreters = Lease(), Interpreters()
        self._upgraded: dict[tuple[str, str], Runtime] = {}

    def candidates(self, project: Project, entry: str, written: date | None) -> Iterator[Runtime]:
        """That of the day the code was written, then others to try if it crashes there. Each is made when asked for.

        If the first cannot be made, this raises `NotChecked`: a crash in another would not be the student's fault.
        """
        first, *others = self._plans(project, entry, written)
        yield (best := first())
        seen = {best.environment.fingerprint}
        for plan in others:
            try:
                runtime = plan()
            except NotChecked:
                continue
            if runtime.environment.fingerprint not in seen:
                seen.add(runtime.environment.fingerprint)
                yield _noting(runtime, _SECOND_CHOICE)

    def exactly_of(self, project: Project, entry: str, day: date) -> Runtime:
        """The Python and the libraries of a day, with no stand-in. Raises `NotChecked` if they cannot be had."""
        needs = needs_of(project, entry)
        if needs.python2:
            return self._today(needs, eras.PYTHON2)
        day = min(day, date.today())
        self._interpreters.exactly(max(eras.python_of(day), needs.least))
        return _noting(self._of_day(needs, day), _SECOND_CHOICE)

    def with_kernel(self, needs: Needs, minor: eras.Minor | None, day: date) -> PythonRuntime:
        """Return the libraries of a day with Jupyter's kernel, on this Python or the nearest. None is any Python.

        The kernel is always the newest for that Python, since the older releases need packages that have no wheels.
        """
        self._refuse_large(needs.packages)
        try:
            interpreter = self._interpreters.exactly(minor) if minor else self._interpreters.newest()
        except NotChecked:
            interpreter = self._interpreters.nearest(minor or eras.OLDEST)
        cutoff = min(max(day, eras.in_use_from(interpreter.minor)), date.today())
        found = self._resolve(interpreter, needs, cutoff)
        kernel = resolve(interpreter, Needs(packages=("ipykernel", "nbclient")), None)
        runtime = self._python(interpreter, replace(found, pins=found.pins | kernel.pins))
        if minor and interpreter.minor != minor:
            return replace(runtime, stand_in=f"Python {eras.dotted(minor)} 인터프리터")
        if found.cutoff not in (None, str(cutoff)):
            return replace(runtime, stand_in=f"{cutoff} 당시의 라이브러리")
        return runtime

    def other_dialect(self, project: Project, entry: str, written: date | None, tried: Runtime) -> Runtime | None:
        """Python 2 after Python 3, or the reverse. None if the source rules the other out."""
        if not isinstance(tried, PythonRuntime):
            return None
        needs = needs_of(project, entry)
        if tried.interpreter.minor == eras.PYTHON2:
            if any(module.python2 for module in project.closure(entry)):
                return None
            other = self._python3_plans(needs, written)[0]()
        elif needs.maybe_python2:
            other = self._today(needs, eras.PYTHON2)
        else:
            return None
        return _noting(other, "Python 2와 3 어느 쪽으로도 읽히는 코드여서, 둘 다 실행해 보고 맞는 쪽을 썼다.")

    def current(self, project: Project, entry: str) -> Runtime:
        """The newest interpreter here with today's libraries, whatever versions the submission declares."""
        if runtime_of(entry) != "python":
            return self._plans(project, entry, None)[0]()
        return self._today(replace(needs_of(project, entry), constraints=()))

    def restore(self, environment: Environment) -> Runtime:
        """The nearest that this machine comes to a recorded environment. The record is not trusted."""
        if environment.language == "java":
            return JavaRuntime(self._sandbox)
        if environment.language in ("c", "c++"):
            return NativeRuntime(self._sandbox, environment.language, environment.packages.get(OPTIMISATION) != "-O0")
        pins = environment.packages
        plain = all(_NAME.fullmatch(name) and _VERSION.fullmatch(version) for name, version in pins.items())
        if environment.language != "python" or not plain or len(pins) > _MOST_PACKAGES:
            raise InputError("기록된 실행 환경의 언어나 패키지 목록이 올바르지 않다.")
        self._refuse_large(pins)
        return self._python(self._interpreter_of(environment), Resolution(pins, cutoff=environment.cutoff))

    def upgraded(self, environment: Environment, library: str) -> Runtime:
        """A Python environment with one library as new as its interpreter allows."""
        if (key := (environment.fingerprint, library)) not in self._upgraded:
            interpreter = self._interpreter_of(environment)
            self._upgraded[key] = self._python(interpreter, upgrade(interpreter, environment.packages, library))
        return self._upgraded[key]

    def _interpreter_of(self, environment: Environment) -> Interpreter:
        version = re.fullmatch(r"(2\.7|3\.(?:[6-9]|[1-9]\d))\.\d+\+?", environment.version)
        if version is None:
            raise InputError("기록된 실행 환경의 Python 버전이 올바르지 않다.")
        major, minor = map(int, version[1].split("."))
        try:
            return self._interpreters.exactly((major, minor))
        except NotChecked:
            if environment.packages or major == 2:
                raise
            return self._interpreters.nearest((major, minor))

    def _plans(self, project: Project, entry: str, written: date | None) -> list[Callable[[], Runtime]]:
        language = runtime_of(entry)
        if language is None:
            raise NotChecked(f"실행할 수 없는 종류의 파일이다: {quote(entry)}", "조교가 직접 실행해 확인한다.")
        if language == "java":
            return [partial(JavaRuntime, self._sandbox)]
        if language != "python":
            return [partial(self._native, project, entry, language, optimised) for optimised in (True, False)]
        needs = needs_of(project, entry)
        if needs.python2:
            return [partial(self._today, needs, eras.PYTHON2)]
        python3 = self._python3_plans(needs, written)
        if needs.maybe_python2 and written_in_python2(project):
            return [partial(self._python2_if_possible, needs, python3[0])]
        return python3

    def _python3_plans(self, needs: Needs, written: date | None) -> list[Callable[[], Runtime]]:
        today = partial(self._today, needs)
        if written and written >= date.today():
            written = None
        earlier = [day for day in eras.LANDMARKS if not written or day < written]
        days = [written, *earlier, *(day for day in eras.LANDMARKS[::-1] if day not in earlier)]
        plans: list[Callable[[], Runtime]] = [partial(self._of_day, needs, day) if day else today for day in days]
        return [*plans, today]

    def _python2_if_possible(self, needs: Needs, otherwise: Callable[[], Runtime]) -> Runtime:
        try:
            return _noting(self._today(needs, eras.PYTHON2), _LIKE_THE_REST)
        except NotChecked:
            return otherwise()

    def _native(self, project: Project, entry: str, language: str, optimised: bool) -> Runtime:
        return NativeRuntime(self._sandbox, language, optimised).noting(project.files, entry)

    def _of_day(self, needs: Needs, day: date) -> Runtime:
        self._refuse_large(needs.packages)
        minor, notes = max(eras.python_of(day), needs.least), []
        try:
            interpreter = (self._interpreters.exactly if needs.packages else self._interpreters.nearest)(minor)
        except NotChecked:
            interpreter = self._interpreters.nearest(minor)
        if interpreter.minor != minor:
            notes.append(f"당시의 Python {eras.dotted(minor)} 대신 이 컴퓨터에 있는 가장 가까운 버전을 썼다.")
        cutoff = max(day, eras.in_use_from(interpreter.minor))
        found = self._resolve(interpreter, needs, cutoff)
        runtime = self._python(interpreter, replace(found, notes=[*notes, *found.notes]))
        if interpreter.minor != minor or found.cutoff not in (None, str(cutoff)):
            return replace(runtime, stand_in=f"{day} 당시의 라이브러리와 Python {eras.dotted(minor)}")
        return runtime

    def _today(self, needs: Needs, minor: eras.Minor | None = None) -> Runtime:
        """The newest libraries for exactly this Python, or else for the newest one here."""
        interpreter = self._interpreters.exactly(minor) if minor else self._interpreters.newest()
        return self._python(interpreter, self._resolve(interpreter, needs, None))

    def _resolve(self, interpreter: Interpreter, needs: Needs, cutoff: date | None) -> Resolution:
        self._refuse_large((*needs.packages, *needs.optional))
        found = resolve(interpreter, needs, cutoff)
        self._refuse_large(found.pins)
        if found.size > LARGE_MB * 10**6 and not self._allow_large:
            raise _too_large(f"{found.size / 10**6:,.0f}MB")
        return found

    def _python(self, interpreter: Interpreter, found: Resolution) -> PythonRuntime:
        environment = describe("python", interpreter.version, found.pins, found.cutoff, found.notes)
        return PythonRuntime(environment, interpreter, install(interpreter, found.pins), self._sandbox, self._lease)

    def _refuse_large(self, names: Collection[str]) -> None:
        if not self._allow_large and (large := [name for name in names if _LARGE.fullmatch(name)]):
            raise _too_large(", ".join(map(quote, large[:3])))


def _noting(runtime: Runtime, note: str) -> Runtime:
    if not isinstance(runtime, PythonRuntime):
        return runtime
    return replace(runtime, environment=runtime.environment.model_copy(update={"notes": [note]}))


def _too_large(what: str) -> NotChecked:
    return NotChecked(
        f"필요한 라이브러리({what})가 내려받기 한도인 {LARGE_MB}MB를 넘어 실행하지 않았다.",
        "`--allow-large` 옵션을 주면 설치하고 실행한다.",
    )
