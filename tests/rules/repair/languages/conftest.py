import shutil
from contextlib import ExitStack
from itertools import count

import pytest

from auditor.pipeline.marking import first_pass
from auditor.pipeline.request import Request
from auditor.pipeline.session import open_session
from rules.diagnosis.diagnose import diagnose

COMPILERS = {"c": "gcc", "cpp": "g++", "java": "javac"}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """Make the subject of a program that reads standard input, after its first pass. `tests` maps inputs to outputs."""
    numbers = count()
    with ExitStack() as stack:

        def make(name, source, tests, *settings):
            if not shutil.which(COMPILERS[name.rpartition(".")[2]]):
                pytest.skip("needs a compiler")
            folder = tmp_path_factory.mktemp(f"program{next(numbers)}")
            (folder / "work").mkdir()
            (folder / "work" / name).write_bytes(source if isinstance(source, bytes) else source.encode())
            limit = 2 if name.endswith(".java") else 0.2
            lines = [
                'name = "C"',
                f"limits.case_cpu = {limit}",
                f"limits.probe_cpu = {limit}",
                "[[assignments]]",
                'id = "Q"',
                'title = "Q"',
                *settings,
            ]
            lines.append(f'names = ["{name.rpartition(".")[0]}"]')
            for number, (given, expected) in enumerate(tests.items()):
                (folder / f"{number}.in").write_text(given + "\n")
                (folder / f"{number}.out").write_text(expected + "\n")
                lines += ["[[assignments.cases]]", f'id = "t{number}"']
                lines += [f'inputs."-" = "{number}.in"', f'answers."-" = "{number}.out"']
            (folder / "course.toml").write_text("\n".join(lines))
            request = Request.build(folder / "course.toml", budget=0)
            session = stack.enter_context(open_session(folder / "work", request))
            subject = session.subject("Q")
            first_pass(session.ledger, subject, is_brief=False)
            stack.callback(subject.lab.toolchain.close)
            return subject

        yield make


@pytest.fixture(scope="module")
def diagnosed(program):
    """Return the diagnosis of such a program."""
    return lambda *given: program(*given).derived(diagnose)
