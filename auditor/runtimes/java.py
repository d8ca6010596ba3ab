"""Java, with the JDK of this machine."""

import os
import posixpath
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from auditor.runtimes.builds import PRODUCTS, Build, cached_build, compile_in
from auditor.runtimes.runtime import MESSAGE_LENGTH, MOST_FRAMES
from auditor.runtimes.sources import code_of, java_package, java_sources, java_types, locate, text_of
from auditor.runtimes.tools import describe
from auditor.sandbox.job import Sandbox
from auditor.sandbox.workspace import workspace
from reference_impls.common.task import Files
from reference_impls.common.text import quote
from rules.finding import Place
from rules.lab import Failure, NotChecked

# The same heap and collector on every machine, and no thread for each of its cores.
MACHINE = ("-XX:+UseSerialGC", "-XX:-UsePerfData", "-XX:ActiveProcessorCount=1", "-Xms64m", "-Xmx3g")
CLASSES = f"{PRODUCTS}/classes"
_MAIN = f"{PRODUCTS}/main"
_ERROR = re.compile(r"^(?:\./)?(.+\.java):(\d{1,9}): error: (.*)", re.MULTILINE | re.IGNORECASE)
_JAVA_ERROR = re.compile(
    r'^(?:Exception in thread ".*?" |Caused by: )?(?:[\w$]+\.)*([\w$]*(?:Exception|Error))(?:: (.*))?$', re.MULTILINE
)
_JAVA_FRAME = re.compile(r"^\tat (?:\S+/)?([\w$.<>]+)\(([^:()]+):(\d{1,9})\)$", re.MULTILINE)
# Another JDK or a library would have compiled these. A symbol that is looked for in a JDK class may be a newer one.
_DIFFERENCE = re.compile(
    r"package \S+ (?:does not exist|is not visible)|preview feature|not supported in -source|is ambiguous"
    r"|as of release \d+|restricted identifier|should be declared in a file named"
    r"|location: (?:package|(?:class|interface|variable \w+ of type) (?:java\.|(?:String|Math|List|ArrayList|LinkedList"
    r"|Map|HashMap|Set|HashSet|TreeSet|TreeMap|Stream|Files|Path|Collections|Arrays)\b))"
)


class JavaRuntime:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox, self._home = sandbox, find_jdk()
        release = (self._home / "release").read_text(errors="replace")
        version = re.search(r'JAVA_VERSION="(.*)"', release)
        self.environment = describe("java", version[1] if version else "?", {})
        self.readable: tuple[Path, ...] = (self._home,)
        # The launcher finds its libraries through /proc/self, which not every sandbox lets it read.
        self.variables: Mapping[str, str] = {"LD_LIBRARY_PATH": str(self._home / "lib")}

    def build(self, files: Files, entry: str) -> Files:
        sources = {path: files[path] for path in java_sources(files, entry)}
        return cached_build([self.environment.fingerprint, entry], sources, lambda: self._build(sources)).products()

    def command(self, root: Path, entry: str) -> tuple[str, ...]:
        options = (*MACHINE, "-Dfile.encoding=UTF-8", "-Djava.awt.headless=true", "-cp", str(root / CLASSES))
        return str(self._home / "bin" / "java"), *options, (root / _MAIN).read_text(encoding="utf-8")

    def typed(self, entry: str) -> str:
        return f"java {posixpath.splitext(posixpath.basename(entry))[0]}"

    def failure(self, stderr: str, root: Path, files: Files) -> Failure | None:
        return java_failure(stderr, files)

    def _build(self, sources: Files) -> Build:
        main, names, texts = as_compiled(sources, next(iter(sources)))
        with workspace({name: text.encode() for name, text in texts.items()}) as space:
            (space.root / CLASSES).mkdir(parents=True)
            command = [str(self._home / "bin" / "javac"), *(f"-J{option}" for option in MACHINE)]
            command += ["-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-proc:none", "-nowarn", "-d", CLASSES]
            command += [f"./{name}" for name in names]
            built, log = compile_in(self._sandbox, space, command, self.readable, self.variables)
            if built:
                return Build({**space.changes(), _MAIN: main.encode()})
        error, difference = _ERROR.search(log), _DIFFERENCE.search(log)
        if error and error[1] in names and not difference:
            return Build(failure=Failure("CompileError", error[3], (Place(names[error[1]], int(error[2])),)), log=log)
        reason = (
            f"이 컴퓨터의 JDK({self.environment.version})로는 컴파일되지 않는다. "
            f"JDK 버전이나 외부 라이브러리의 차이일 수 있다: {quote(error[0] if error else log[-200:])}"
        )
        return Build(
            obstacle=(reason, "학생이 쓴 JDK를 `JAVA_HOME` 환경 변수로 지정하거나 조교가 직접 빌드해 확인한다.")
        )


def as_compiled(files: Files, entry: str) -> tuple[str, dict[str, str], dict[str, str]]:
    """Return the main class, and the path and the text of each source, by the name under which javac gets it."""
    types = java_types(files[entry])
    name = max(types, key=types.__getitem__, default=posixpath.splitext(posixpath.basename(entry))[0])
    main = ".".join(filter(None, (java_package(files[entry]), name)))
    paths = {_file_name(path, files[path]): path for path in java_sources(files, entry)}
    return main, paths, {name: text_of(files[path]) for name, path in paths.items()}


def _file_name(path: str, data: bytes) -> str:
    """Windows takes `apriori.java` for the class `Apriori`."""
    folder, name = posixpath.split(path)
    public = re.search(r"\bpublic\s+(?:final\s+|abstract\s+)*class\s+(\w+)", code_of(data))
    same = public and f"{public[1]}.java".lower() == name.lower()
    return posixpath.join(folder, f"{public[1]}.java") if public and same else path


def find_jdk() -> Path:
    javac = shutil.which("javac")
    homes = [os.environ.get("JAVA_HOME"), javac and Path(javac).resolve().parents[1]]
    for home in (Path(home).resolve() for home in homes if home):
        if (home / "bin" / "javac").is_file() and (home / "release").is_file():
            return home
    raise NotChecked(
        "Java 컴파일러(`javac`)가 이 컴퓨터에 없다.",
        "JDK를 설치하거나(`sudo apt install default-jdk-headless`) `JAVA_HOME` 환경 변수를 지정한다.",
    )


def java_failure(stderr: str, files: Files) -> Failure | None:
    """The last exception, which is the first cause."""
    errors = list(_JAVA_ERROR.finditer(stderr))
    if not errors:
        return None
    frames = [
        Place(path, int(line), method.rpartition(".")[2])
        for method, name, line in _JAVA_FRAME.findall(stderr, errors[-1].end())
        if not method.startswith(("java.", "jdk.", "sun.")) and (path := locate(name, files))
    ]
    return Failure(errors[-1][1], (errors[-1][2] or "")[:MESSAGE_LENGTH], tuple(frames[:MOST_FRAMES][::-1]))
