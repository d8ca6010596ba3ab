import shutil
import subprocess

import pytest

from auditor.runtimes.dialects import own_fault


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
@pytest.mark.parametrize(
    ("source", "own"),
    [
        ("int main() {\n  int x\n  return 0;\n}", True),
        ("int main() {\n  int x = 1 + ;\n}", True),
        ("int main() {\n  if 1 return 0;\n}", True),
        ("int main() {\n  }\n  return 0;\n}", True),
        ("int f() {\n  return 1;\nint main() {\n}", True),
        ("int WINAPI run() { return 0; }", False),
        ("int main() { return unsigned int(1); }", False),
        ("int main() { int xor = 1; }", False),
    ],
)
def test_broken_syntax_is_the_students_and_another_compilers_habit_is_not(source, own):
    command = [shutil.which("g++"), "-fsyntax-only", "-fpermissive", "-x", "c++", "-"]
    log = subprocess.run(command, input=source, capture_output=True, text=True, env={"LC_ALL": "C"}).stderr
    assert "error" in log
    assert bool(own_fault(log, {"<stdin>": source.encode()})) == own
