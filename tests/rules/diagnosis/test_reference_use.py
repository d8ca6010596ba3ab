from importlib.resources import files

import pytest

from rules.rule import all_rules
from tests.support.programs import APRIORI
from tests.support.reference_copies import MAINS

IMPORT = "from reference_impls.apriori.algorithm import mine"
WRAPPER = f"import sys\nfrom fractions import Fraction\n{IMPORT}\n{MAINS['apriori']}"
COMMAND = 'command = ["auditor", "reference", "apriori", *sys.argv[1:]]'
VENDORED = {
    f"reference_impls/{path}": (files("reference_impls") / path).read_bytes()
    for path in ("__init__.py", "apriori/__init__.py", "apriori/algorithm.py", "common/errors.py")
}


@pytest.mark.parametrize(
    ("source", "beside", "line"),
    [
        (WRAPPER, {}, IMPORT),
        (WRAPPER, VENDORED, "in mine("),
        ("import sys\nfrom auditor.cli import main\nmain(['reference', 'apriori', *sys.argv[1:]])", {}, "auditor.cli"),
        (f"import subprocess, sys\n{COMMAND}\nsubprocess.run(command)\n", {}, COMMAND),
        (f"try:\n    {IMPORT}\nexcept ImportError:\n    pass\n{APRIORI}", {}, None),
        (f"import os\ndef check():\n    os.system('auditor reference apriori 5 a b')\n{APRIORI}", {}, None),
        (f"import auditor\n{APRIORI}\nraise SystemExit(1)", {"auditor.py": "own = 1\n"}, None),
        (f"{IMPORT} as ours\nprint(ours([[1]], 50))\n{APRIORI}", VENDORED, None),
    ],
    ids=["failed import", "vendored", "auditor", "command", "done without", "never run", "own module", "only printed"],
)
def test_a_program_that_leans_on_our_references_is_held(subject_of, source, beside, line):
    found = list(all_rules()["library-solution"].observe(subject_of("A1", {"apriori.py": source, **beside})))
    assert [(finding.holds, finding.voids) for finding in found] == ([(True, True)] if line else [])
    assert all(line in source.splitlines()[finding.line - 1] for finding in found)
