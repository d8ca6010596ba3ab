"""Cython modules, built in place: by the submission's setup.py, else plainly from each `.pyx`."""

import posixpath
import re
from pathlib import PurePosixPath

from auditor.runtimes.builds import Build, cached_build, compile_in
from auditor.runtimes.native import find_compiler
from auditor.runtimes.runtime import Runtime
from auditor.runtimes.sources import locate
from auditor.sandbox.job import Sandbox
from auditor.sandbox.workspace import workspace
from reference_impls.common.task import Files
from reference_impls.common.text import quote
from rules.finding import Place
from rules.lab import Failure

_COMPILED = (".pyx", ".pxd", ".pxi", ".c", ".cc", ".cpp", ".h", ".hpp")
_CYTHON_ERROR = re.compile(r"^([^\s:][^:\n]*\.p(?:yx|xd|xi)):(\d{1,9}):\d+: (.*)", re.MULTILINE)
_PLAIN_SETUP = """
import os, sys
from setuptools import setup
from Cython.Build import cythonize
try:
    import numpy
    headers = [numpy.get_include()]
except ImportError:
    headers = []
top = os.getcwd()
for path in sys.argv[1:]:
    folder = os.path.dirname(os.path.join(top, path))
    while folder != top and os.path.exists(os.path.join(folder, "__init__.py")):
        folder = os.path.dirname(folder)
    os.chdir(folder)
    modules = cythonize([os.path.relpath(os.path.join(top, path))])
    setup(name="built", ext_modules=modules, include_dirs=headers, packages=[], script_args=["build_ext", "--inplace"])
"""


def build_extensions(runtime: Runtime, sandbox: Sandbox, python: str, files: Files) -> Files:
    """Only what the compilers read decides the cache key, so a change to plain Python builds nothing again."""
    sources = {path: data for path, data in files.items() if path.endswith(_COMPILED) or _is_setup(path, data)}
    sources |= {path: b"" for path in files if posixpath.basename(path) == "__init__.py"}
    key = [runtime.environment.fingerprint, find_compiler("c").version]
    return cached_build(key, sources, lambda: _build(runtime, sandbox, python, files)).products()


def _build(runtime: Runtime, sandbox: Sandbox, python: str, files: Files) -> Build:
    compiler = find_compiler("c")
    variables = {
        **runtime.variables,
        "CC": str(compiler.program),
        "LDSHARED": f"{compiler.program} -shared",
        "CFLAGS": "-O2 -g0 -w",
    }
    modules = sorted(path for path in files if path.endswith(".pyx"))
    above = {str(folder / "setup.py") for path in modules for folder in PurePosixPath(path).parents}
    setups = sorted((path for path in above if path in files and _is_setup(path, files[path])), key=len, reverse=True)
    attempts = [(posixpath.dirname(path), ["setup.py", "build_ext", "--inplace"]) for path in setups[:1]]
    log = ""
    for folder, arguments in [*attempts, ("", ["-c", _PLAIN_SETUP, *modules])]:
        with workspace(files) as space:
            readable = (*runtime.readable, *compiler.readable)
            built, log = compile_in(sandbox, space, [python, *arguments], readable, variables, folder)
            made = {path: data for path, data in space.changes().items() if path.endswith(".so")}
        if built and made:
            return Build({path: data for path, data in made.items() if "/build/lib." not in f"/{path}"})
    if (error := _CYTHON_ERROR.search(log)) and (path := locate(error[1], files)):
        return Build(failure=Failure("CompileError", error[3], (Place(path, int(error[2])),)), log=log)
    complaint = next((line for line in log.splitlines() if "error" in line.lower()), log[-200:])
    reason = f"Cython 모듈을 이 컴퓨터의 컴파일러로 빌드하지 못했다: {quote(complaint)}"
    return Build(obstacle=(reason, "C 컴파일러와 Python 헤더(`python3-dev`)가 설치되어 있는지 확인한다."))


def _is_setup(path: str, data: bytes) -> bool:
    return posixpath.basename(path) == "setup.py" and b"cython" in data.lower()
