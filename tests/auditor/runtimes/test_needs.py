import pytest

from auditor.runtimes.needs import needs_of
from rules.examples import example_files
from rules.source.project import Project


def needs(example):
    return needs_of(Project(example_files(example)), "main.py")


def test_imports_become_package_names_across_modules():
    found = needs({"main.py": "import os, util\nfrom sklearn import tree", "util.py": "def f():\n    import yaml"})
    assert (found.packages, found.optional) == (("scikit-learn",), ("pyyaml",))


def test_the_manifest_names_the_package_of_an_unknown_import():
    assert needs({"main.py": "import louvain", "requirements.txt": "python_louvain"}).packages == ("python-louvain",)


def test_cython_brings_its_build_tools():
    found = needs({"main.py": "import fast", "fast.pyx": "cimport numpy\ndef f(): pass"})
    assert found.packages == ("cython", "numpy", "setuptools")


def test_source_that_cannot_be_parsed_still_gets_its_libraries():
    assert needs("import numpy\nimport sys\nsyntax of the future").optional == ("numpy",)


@pytest.mark.parametrize(
    ("source", "python2", "maybe"),
    [
        ("print 'x'", True, True),
        ("for i in xrange(3): pass", True, True),
        ("import cPickle", True, True),
        ("print('x')", False, True),
        ("try:\n    input = raw_input\nexcept NameError:\n    pass", False, True),
        ("xrange = range\nxrange(3)", False, True),
        ("print(f'{xrange}')", False, False),
    ],
)
def test_the_dialect_is_read_from_the_source(source, python2, maybe):
    assert (needs(source).python2, needs(source).maybe_python2) == (python2, maybe)


@pytest.mark.parametrize(
    ("source", "least"), [("x = 1", (3, 6)), ("print(x := 1)", (3, 8)), ("match 1:\n    case _: pass", (3, 10))]
)
def test_new_syntax_sets_the_oldest_python(source, least):
    assert needs(source).least == least


@pytest.mark.parametrize(
    ("beside", "unlisted"),
    [
        ({}, ("rare",)),
        ({"setup.py": "setup(name='rare', install_requires=['numpy'])"}, ("rare",)),
        ({"requirements.txt": "rare>=1\n"}, ()),
        ({"pyproject.toml": '[project]\ndependencies = ["numpy", "rare ~= 1.0"]\n'}, ()),
        ({"README.md": "Run `pip install -U numpy rare` first."}, ()),
    ],
)
def test_a_package_must_be_well_known_or_declared(beside, unlisted):
    assert needs({"main.py": "import numpy, rare, sklearn", **beside}).unlisted == unlisted
