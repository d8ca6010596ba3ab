import ast

import pytest

from rules.examples import example_files
from rules.source.calls import CallGraph
from rules.source.options import program_options
from rules.source.origins import options_behind
from rules.source.project import Project


def project_of(example, **settings):
    return Project(example_files(example), **settings)


def marked(project, path="main.py"):
    """The argument of the call `mark(...)`."""
    module = project.module(path)
    return module, next(call.args[0] for call in module.nodes(ast.Call) if getattr(call.func, "id", "") == "mark")


@pytest.mark.parametrize(
    "source",
    [
        "import numpy as np\nmark(np.random.shuffle)",
        "from numpy.random import shuffle as mix\nmark(mix)",
        "from numpy.random import *\nmark(shuffle)",
        "import numpy\nr = numpy.random\nmark(r.shuffle)",
        "from lib.tools import mix\nmark(mix)",
        "from lib import tools\nmark(tools.mix)",
    ],
)
def test_aliases_resolve_across_modules(source):
    project = project_of({"main.py": source, "lib/tools.py": "from numpy.random import shuffle as mix"})
    assert project.qualified(*marked(project)) == "numpy.random.shuffle"


def test_each_program_imports_its_own_library():
    project = project_of({f"{folder}/{name}": "import lib.io" for folder in "ab" for name in ("main.py", "lib/io.py")})
    assert [module.path for module in project.closure("b/main.py")] == ["b/main.py", "b/lib/io.py"]


def test_a_subpackage_named_after_a_library_does_not_hide_it():
    files = dict.fromkeys(("pkg/__init__.py", "pkg/backends/__init__.py", "pkg/backends/torch/__init__.py"), "")
    project = project_of({**files, "pkg/backends/torch/ops.py": "import torch"})
    assert project.external_imports("pkg/backends/torch/ops.py") == {"torch"}


@pytest.mark.parametrize(
    "source",
    [
        "import sys\npath = sys.argv[1]\neps = float(sys.argv[2])",
        "from sys import argv\n_, path, eps = argv\nprint(float(eps))",
        "import sys\ndef main(path, eps):\n    float(eps)\nmain(*sys.argv[1:])",
        "import sys\ndef main(args):\n    path, eps = args[0], float(args[1])\nmain(sys.argv[1:])",
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('path')\np.add_argument('eps', type=float)",
        "import click\n@click.argument('path')\n@click.argument('eps', type=float)\ndef main(path, eps): pass",
    ],
)
def test_options_however_they_are_read(source):
    options = program_options(project_of(source), "main.py")
    assert [(option.position, option.dest, option.type) for option in options] == [
        (0, "path", None),
        (1, "eps", "float"),
    ]


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("x = 1\nx = 2\nmark(x)\nx = 4", [2]),
        ("x = 1\nif a:\n    x = 3\nmark(x)", [1, 3]),
        ("if a:\n    x = 2\nelse:\n    x = 4\n    mark(x)", [4]),
        ("x = 1\nwhile a:\n    mark(x)\n    x = 4", [1, 4]),
        ("x = 1\nfor x in a:\n    mark(x)\n    x = 4", [2]),
        ("x = 1\ndef f():\n    global x\n    x = 4\nmark(x)", [1, 4]),
        ("def f():\n    mark(x)\n    x = 3", []),
        ("x = 1\nwith open(a):\n    x = 3\nmark(x)", [3]),
        ("x = 1\nwith suppress(OSError):\n    x = 3\nmark(x)", [1, 3]),
    ],
)
def test_reaching_assignments(source, lines):
    module, name = marked(project_of(source))
    assert [binding.node.lineno for binding in module.reaching(name)] == lines


def test_an_option_is_followed_through_calls_and_attributes():
    project = project_of(
        {
            "main.py": """
            import argparse
            from job import Job

            def parse():
                parser = argparse.ArgumentParser()
                parser.add_argument("--target")
                return parser.parse_args()

            Job(parse().target).run()
            """,
            "job.py": """
            class Job:
                def __init__(self, where):
                    self.path = where

                def run(self):
                    mark(self.path)
            """,
        }
    )
    assert [option.name for option in options_behind(project, *marked(project, "job.py"))] == ["--target"]


def test_super_with_arguments_skips_the_named_class():
    project = project_of(
        """
        class A:
            def f(self): pass
        class B(A):
            def f(self): pass
        class C(B):
            def f(self):
                mark(super(B, self).f())
        """
    )
    (site,) = project.derived(CallGraph).sites(*marked(project))
    assert site.function.owner.node.name == "A"
