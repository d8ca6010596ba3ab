"""Seeded property tests of the parsers: every saving of a file reads alike, and no bytes break a judge."""

from dataclasses import replace
from random import Random

import pytest

from reference_impls.common.errors import InputError
from reference_impls.registry import NAMES, load_task

SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "spaces": lambda text: text.replace("\t", "  ").encode(),
    "trailing space": lambda text: text.replace("\n", " \t\n").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}
NOISE = [
    b"\t",
    b"\n",
    b"\0",
    b"\xff",
    b"{",
    b"}",
    b"-",
    b".",
    b"nan",
    b"inf",
    b"1e999",
    b"9" * 5000,
    "가²".encode(),
    b"",
]


@pytest.fixture(params=NAMES)
def task(request):
    return load_task(request.param)


def mangled(files, rng):
    name = rng.choice(sorted(files))
    data = files[name]
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        data = data[:at] + rng.choice(NOISE) + data[at + rng.choice([0, 1, 5, len(data)]) :]
    return {**files, name: data}


@pytest.mark.parametrize("saving", SAVINGS)
def test_every_saving_reads_alike(task, saving):
    def saved(files):
        return {name: SAVINGS[saving](data.decode()) for name, data in files.items()}

    case = task.tiny()
    outputs = task.solve(case)
    assert task.solve(replace(case, inputs=saved(case.inputs))) == outputs
    assert task.judge(case, saved(outputs)).metrics == task.judge(case, outputs).metrics
    assert task.judge(case, saved(outputs)).quality == "right"


def test_a_mangled_output_always_gets_a_verdict(task):
    case, rng = task.tiny(), Random(1)
    outputs, qualities = task.solve(case), set()
    for _ in range(150):
        broken = mangled(outputs, rng)
        qualities.add(task.judge(case, broken).quality)
        assert 0 <= task.distance(case, outputs, broken) == pytest.approx(task.distance(case, broken, outputs))
        assert all(flaw.text for flaw in task.damage(case, broken))
    assert "wrong" in qualities


def test_a_mangled_input_is_solved_or_refused_by_name(task):
    case, rng, refusals = task.tiny(), Random(2), []
    for _ in range(40):
        try:
            task.solve(replace(case, inputs=mangled(case.inputs, rng)))
        except InputError as error:
            refusals.append(str(error))
    assert refusals
    assert all(any(name in refusal for name in case.inputs) for refusal in refusals)
