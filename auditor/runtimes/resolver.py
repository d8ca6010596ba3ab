"""From package names and a date to exact versions. Each answer is remembered, so a second audit needs no network."""

import json
import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date, timedelta
from itertools import product

from packaging.utils import parse_wheel_filename

from auditor.cache.memo import Memo
from auditor.runtimes.eras import PYTHON2, dotted
from auditor.runtimes.index import index_key, run_uv
from auditor.runtimes.interpreters import Interpreter
from auditor.runtimes.needs import STAFFS_LIST, Needs
from auditor.runtimes.tools import ToolFailed, run_tool
from auditor.sandbox.workspace import scratch_folder
from reference_impls.common.text import quote
from rules.lab import NotChecked

_CURRENT_FOR = timedelta(days=90)
_UNSATISFIABLE = re.compile(r"No solution found|No matching distribution")
_UNREACHABLE = re.compile(r"network was disabled|could not be queried|NewConnectionError|Retrying \(")
# These releases ask for `pytz>=2011k`, which is no valid version, so uv passes over them unless told what they need.
_OLD_PANDAS = [f"0.{minor}.{patch}" for minor in range(19, 25) for patch in range(5)]
MENDED_METADATA = "".join(
    f'[[dependency-metadata]]\nname = "pandas"\nversion = "{version}"\n'
    'requires-dist = ["numpy>=1.12", "python-dateutil>=2.5", "pytz"]\n'
    for version in _OLD_PANDAS
)


@dataclass(frozen=True)
class Resolution:
    """`size` is of the wheels, in bytes, as far as the index tells."""

    pins: dict[str, str] = field(default_factory=dict)
    size: int = 0
    cutoff: str | None = None
    notes: Sequence[str] = ()


def resolve(interpreter: Interpreter, needs: Needs, cutoff: date | None) -> Resolution:
    """The newest wheels of that day. Without a day they are today's, looked up again every three months."""
    if missing := [name for name in needs.packages if name in needs.unlisted]:
        raise not_installed(missing)
    needs = replace(needs, optional=tuple(name for name in needs.optional if name not in needs.unlisted))
    if not needs.packages and not needs.optional:
        return Resolution()
    if interpreter.minor == PYTHON2:
        cutoff = None
    memo = Memo("resolutions", lasting=True)
    key = json.dumps([interpreter.minor, needs.packages, needs.optional, needs.constraints, str(cutoff)])
    try:
        saved = json.loads(memo[key])
        known = Resolution(**saved["resolution"])
    except (KeyError, ValueError):
        known = None
    if known:
        recent = date.today() - date.fromisoformat(saved["day"]) < _CURRENT_FOR
        # Versions that are not the day's are the best that one index could do, and another may do better.
        if known.cutoff == str(cutoff) or (recent and (not cutoff or saved.get("index") == index_key())):
            return known
    try:
        found = _loosen(interpreter, needs, cutoff)
    except ToolFailed as error:
        if known:
            return known
        raise unreachable(error) from error
    memo[key] = json.dumps({"day": str(date.today()), "index": index_key(), "resolution": asdict(found)})
    return found


def upgrade(interpreter: Interpreter, pins: Mapping[str, str], name: str) -> Resolution:
    """The newest `name` for this interpreter. The other releases stay, unless it needs newer ones."""
    memo, key = Memo("resolutions", lasting=True), json.dumps([interpreter.minor, sorted(pins.items()), name])
    if (saved := memo.get(key)) is None:
        try:
            alone = _solve(interpreter, [name], None)
            wanted = alone and [f"{name}=={alone.pins[name]}", *(other for other in pins if other != name)]
            kept = [f"{other}=={version}" for other, version in pins.items() if other != name]
            found = _solve(interpreter, wanted, None, preferred=kept) if wanted else None
        except ToolFailed as error:
            raise unreachable(error) from error
        saved = memo[key] = json.dumps(asdict(found or Resolution(dict(pins))))
    return Resolution(**json.loads(saved))


def not_installed(names: Sequence[str]) -> NotChecked:
    return NotChecked(
        f"프로그램이 가져오는 {_listed(names)} 모듈은 제출물에 없다. 널리 쓰는 패키지도 아니고 "
        "`requirements.txt` 파일에도 없어서, 패키지 인덱스에서 찾지 않았다.",
        f"빠진 소스 파일인지 확인한다. 외부 패키지라면 `requirements.txt` 파일에 적거나, 조교가 `{STAFFS_LIST}` "
        "환경 변수에 그 이름을 적고 다시 감사한다.",
    )


def unreachable(error: ToolFailed) -> NotChecked:
    return NotChecked(
        f"프로그램이 쓰는 라이브러리를 내려받지 못했다: {error.summary}",
        "네트워크와 pip 또는 uv의 인덱스 설정을 확인하고 다시 감사한다. 한 번 만든 환경은 네트워크 없이 쓴다.",
    )


def _loosen(interpreter: Interpreter, needs: Needs, cutoff: date | None) -> Resolution:
    """Give up as little as possible: the date of single packages, then the declared versions, then the date."""
    names = [*needs.packages, *needs.optional]
    if found := _solve(interpreter, names, cutoff, needs.constraints):
        return found
    late = [name for name in names if not _solve(interpreter, [name], cutoff)]
    absent = [name for name in late if not cutoff or not _solve(interpreter, [name], None)]
    if needed := [name for name in absent if name in needs.packages]:
        raise NotChecked(
            f"프로그램이 가져오는 {_listed(needed)} 모듈은 제출물에 없고, "
            f"패키지 인덱스에도 Python {dotted(interpreter.minor)}용 휠이 없다.",
            "빠진 소스 파일인지 확인한다. 외부 패키지라면 `pip wheel` 명령으로 휠을 만들어 "
            "그 폴더를 `PIP_FIND_LINKS` 환경 변수로 알려 준다.",
        )
    names, late = ([name for name in group if name not in absent] for group in (names, late))
    for day, constraints in dict.fromkeys(product((cutoff, None), (needs.constraints, ()))):
        if found := _solve(interpreter, names, day, constraints, undated=late if day else ()):
            concessions = {
                f"휠이 없어 설치하지 않은 패키지: {_listed(absent)}": absent,
                f"당시의 휠이 없어 나중 버전을 쓴 패키지: {_listed(late)}": late and day,
                "`requirements.txt` 파일에 적힌 버전으로는 환경을 만들 수 없었다.": constraints != needs.constraints,
                "당시의 라이브러리를 구하지 못해 이 Python에서 되는 최신 버전을 썼다.": day != cutoff,
            }
            return replace(found, notes=[note for note, made in concessions.items() if made])
    raise NotChecked(
        f"다음 패키지를 함께 설치할 수 있는 버전 조합이 없다: {_listed(names)}", "조교가 직접 실행해 확인한다."
    )


def _solve(
    interpreter: Interpreter,
    names: Sequence[str],
    cutoff: date | None,
    constraints: Sequence[str] = (),
    undated: Collection[str] = (),
    preferred: Sequence[str] = (),
) -> Resolution | None:
    if not names:
        return Resolution()
    files = {"wanted.txt": "\n".join(names), "constraints.txt": "\n".join(constraints), "uv.toml": MENDED_METADATA}
    try:
        if interpreter.minor == PYTHON2:
            return _solve_with_pip(interpreter, files)
        command = ["pip", "compile", "wanted.txt", "-c", "constraints.txt"]
        command += ["--python", str(interpreter.executable), "--only-binary", ":all:"]
        command += ["--exclude-newer", f"{cutoff}T23:59:59Z"] if cutoff else []
        command += [f"--exclude-newer-package={name}={date.today()}T23:59:59Z" for name in undated]
        if preferred:  # uv keeps the versions that it finds in its output file, where it can
            listing = run_uv([*command, "-o", "kept.txt"], {**files, "kept.txt": "\n".join(preferred)})
            return Resolution(dict(re.findall(r"^([\w.-]+)==(\S+)", listing, re.MULTILINE)))
        packages = tomllib.loads(run_uv([*command, "--format", "pylock.toml"], files)).get("packages", [])
    except ToolFailed as error:
        if _UNSATISFIABLE.search(error.log) and not _UNREACHABLE.search(" ".join(error.log.split())):
            return None
        raise
    size = sum(max((wheel.get("size", 0) for wheel in package.get("wheels", ())), default=0) for package in packages)
    return Resolution({package["name"]: package["version"] for package in packages}, size, str(cutoff or date.today()))


def _solve_with_pip(interpreter: Interpreter, files: dict[str, str]) -> Resolution:
    """uv cannot serve Python 2.7. Its own pip takes the last releases that supported it."""
    with scratch_folder() as folder:
        arguments = ["download", "--only-binary", ":all:", "-r", "wanted.txt", "-c", "constraints.txt", "-d"]
        run_tool([interpreter.executable, "-E", "-m", "pip", *arguments, folder], files=files)
        wheels = sorted(folder.glob("*.whl"))
        pins = {str(name): str(version) for name, version, *_ in (parse_wheel_filename(wheel.name) for wheel in wheels)}
        return Resolution(pins, sum(wheel.stat().st_size for wheel in wheels))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(quote, names))
