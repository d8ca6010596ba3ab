import shutil
import sys
from pathlib import Path

import Cython
import pytest

from auditor.runtimes.extensions import build_extensions
from auditor.runtimes.runtime import BuildFailed
from auditor.runtimes.tools import describe
from auditor.sandbox.choose import choose_sandbox
from rules.lab import NotChecked

java = pytest.mark.skipif(not shutil.which("javac"), reason="no JDK")
native = pytest.mark.skipif(not shutil.which("g++"), reason="no GCC")


@java
def test_java_from_windows_runs_and_its_crash_is_located(launch):
    main = "package app;\r\npublic class Main { // 시작\r\npublic static void main(String[] a) {\r\nRow.show(); } }"
    row = 'package app;\nclass Row { static void show() { System.out.println("행");\nInteger.parseInt("x"); } }'
    _, product = launch({"[1] a/app/main.java": main.encode("cp949"), "[1] a/app/Row.java": row.encode("utf-8-sig")})
    assert (product.stdout, product.failure.kind) == ("행\n", "NumberFormatException")
    assert (product.failure.place.path, product.failure.place.line) == ("[1] a/app/Row.java", 3)


@java
def test_java_that_is_broken_fails_but_a_missing_library_is_not_checked(launch):
    _, product = launch({"A.java": "class A {\nint x = 1 }"})
    assert (product.ending, product.failure.place.line) == ("build-failed", 2)
    with pytest.raises(NotChecked, match=r"org\.example"):
        launch({"A.java": "import org.example.Table;\nclass A {}"})


@pytest.mark.parametrize(
    ("entry", "remedy"), [("A.java", "JDK"), ("a.c", "build-essential"), ("a.cpp", "build-essential")]
)
def test_a_missing_toolchain_is_not_checked(launch, monkeypatch, tmp_path, entry, remedy):
    sandbox = choose_sandbox()
    (tmp_path / "bwrap").symlink_to(shutil.which("bwrap") or tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    with pytest.raises(NotChecked) as raised:
        launch({entry: ""})
    assert remedy in raised.value.remedy and sandbox.tier != "none"


@native
def test_c_is_built_from_its_units_once(launch, monkeypatch):
    tree = {
        "src/main.c": '#include <stdio.h>\n#include "root.h"\nint main(void) { printf("%g", root(9)); }',
        "include/root.h": "double root(double);",
        "src/root.c": '#include <math.h>\n#include "root.h"\ndouble root(double x) { return sqrt(x); }',
    }
    environment, product = launch(tree)
    assert (product.stdout, environment.notes) == ("3", [])
    monkeypatch.setattr("auditor.runtimes.native.compile_in", None)
    assert launch(tree)[1].stdout == "3"


@native
def test_code_for_another_compiler_is_built_unedited_with_a_note(launch):
    source = '#include "stdafx.h"\n#include "Lib\\Two.h"\n// 주석\nvoid main() { printf("%g", ceil(TWO)); }'
    environment, product = launch({"a.cpp": source.encode("utf-16"), "lib/two.h": "#define TWO 1.5"})
    assert (product.ending, product.stdout) == ("ok", "2") and "소스는 고치지 않고" in environment.notes[0]


@native
def test_a_silent_crash_is_named_by_its_signal(launch):
    _, product = launch({"a.cpp": "int main() { int *volatile nowhere = nullptr; return *nowhere; }"})
    assert (product.ending, product.failure.kind) == ("crashed", "SIGSEGV")


@native
def test_a_missing_return_is_not_left_to_the_optimiser(launch):
    source = "#include <cstdio>\nint show() { for (int i = 0; i < 2; i++) putchar('x'); }\nint main() { show(); }"
    environment, product = launch({"a.cpp": source})
    assert (product.ending, product.stdout) == ("ok", "xx") and "최적화 없이" in environment.notes[0]


@native
@pytest.mark.parametrize("line", ["int x = 1 return x;", "return total + 1;", "for (int i = 0;;) i++ return 0;"])
def test_what_no_compiler_takes_is_a_failed_build(launch, line):
    _, product = launch({"a.c": f"int main(void) {{\n{line}\n}}"})
    assert (product.ending, product.failure.place.line) == ("build-failed", 2)


@native
@pytest.mark.parametrize("source", ["#include <direct.h>\nint main() {}", "int main() { return _getch(); }"])
def test_what_another_system_provides_is_not_checked(launch, source):
    with pytest.raises(NotChecked, match="컴파일러나 운영체제의 차이"):
        launch({"a.c": source})


@native
def test_the_compiler_cannot_read_outside_the_submission(launch, tmp_path):
    (tmp_path / "answer.h").write_text("int main(void) { return 0; }")
    with pytest.raises(NotChecked, match=r"No such file|Permission denied"):
        launch({"a.c": f'#include "{tmp_path}/answer.h"'})


class OwnPython:
    """The test's own environment, which has Cython, in place of one that would have to be downloaded."""

    environment = describe("python", sys.version, {"cython": Cython.__version__})
    readable = (Path(sys.prefix), Path(sys.base_prefix))
    variables = {}  # noqa: RUF012


@native
def test_cython_is_built_in_place_even_if_setup_py_is_broken():
    pytest.importorskip("setuptools")
    files = {"hw/lib/__init__.py": b"", "hw/lib/fast.pyx": b"cdef int x = 1", "hw/setup.py": b"import cython; 1 / 0"}
    [(path, data)] = build_extensions(OwnPython, choose_sandbox(), sys.executable, files).items()
    assert path.startswith("hw/lib/fast.") and data.startswith(b"\x7fELF")
    with pytest.raises(BuildFailed) as raised:
        build_extensions(OwnPython, choose_sandbox(), sys.executable, {"hw/fast.pyx": b"\ncdef unknown_t x"})
    assert (raised.value.failure.place.path, raised.value.failure.place.line) == ("hw/fast.pyx", 2)
