import json
import os
import sys
import textwrap

import pytest

from auditor.cli import main

PYTHON = sys.executable


@pytest.fixture
def repro(tmp_path, monkeypatch, capsys):
    """Runs the command on a script, and gives its exit status with what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(source, *options, command=(PYTHON, "main.py"), form="json"):
        (tmp_path / "main.py").write_text(textwrap.dedent(source).lstrip("\n"))
        status = main(["repro", "--format", form, *options, "--", *command])
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if form == "json" and status < 2 else printed.out + printed.err

    return run


def lines(answer):
    return [place["line"] for detail in answer["details"] for place in detail["places"]]


def test_a_steady_program_repeats_and_the_folder_is_left_alone(repro, tmp_path):
    status, answer = repro("import random; random.seed(1); open('log.txt', 'a').write(str(random.random()))")
    assert (status, answer["repeatable"], answer["causes"]) == (0, True, [])
    assert answer["outputs"] == {"<stdout>": "identical", "log.txt": "identical"}
    assert os.listdir(tmp_path) == ["main.py"]


@pytest.mark.parametrize(
    ("source", "cause", "difference"),
    [
        ("print(set('abcdefgh'))", "hash-seed", "same-meaning"),
        ("print(object())", "addresses", "different"),
        ("import time; print(time.time())", "clock", "different"),
        ("import os; print(os.listdir('.'))", "directory-order", "different"),
        ("import os; print(os.urandom(8))", "uncontrolled", "different"),
        ("import locale; print(locale.setlocale(locale.LC_ALL, ''))", "locale", "different"),
    ],
)
def test_causes(repro, tmp_path, source, cause, difference):
    (tmp_path / "other.txt").touch()
    status, answer = repro(source)
    assert (status, answer["causes"], answer["difference"]) == (1, [cause], difference)


def test_numpy_with_the_wrong_generator_seeded(repro):
    source = """
        import random
        import numpy as np
        random.seed(0)
        weights = np.random.normal(size=4)
        np.save("weights.npy", weights)
    """
    _, answer = repro(source)
    assert (answer["causes"], answer["details"][0]["generator"], lines(answer)) == (["rng"], "numpy", [4])


def test_a_generator_made_from_a_seed_is_not_blamed(repro):
    source = """
        import copy, numpy as np
        fixed = copy.deepcopy(np.random.RandomState(0)).rand()
        print(fixed, np.random.RandomState().rand())
    """
    assert lines(repro(source)[1]) == [3]


def test_a_printed_time_and_a_dated_name_are_told_from_the_result(repro):
    source = """
        import time
        start = time.perf_counter()
        open(time.strftime("%m%d-%H%M.txt"), "w").write("0.5")
        print("score 0.5")
        print(time.perf_counter() - start)
    """
    status, answer = repro(source)
    assert (status, answer["repeatable"], answer["causes"]) == (0, True, [])
    assert [(time["kind"], time["line"]) for time in answer["times"]] == [("dated-name", None), ("printed-time", 2)]
    assert [place["line"] for place in answer["times"][0]["places"]] == [2, 3, 5]


def test_a_scikit_learn_forest_without_a_seed(repro):
    source = """
        from sklearn.ensemble import RandomForestRegressor
        forest = RandomForestRegressor(2)
        forest.fit([[n] for n in range(30)], [n * n % 17 for n in range(30)])
        print(forest.predict([[n] for n in range(30)]))
    """
    _, answer = repro(source)
    assert (answer["causes"], lines(answer)) == (["rng"], [3])


def test_the_text_names_cause_line_and_fix_and_keeps_output_as_text(repro):
    status, text = repro("import random\nprint('\\x1b[2J', random.random())", form="text")
    assert status == 1
    assert all(part in text for part in ("반복 가능하지 않다", "`main.py:2`", "random.seed(0)"))
    assert "\x1b" not in text


def test_output_patterns_leave_out_a_timer(repro):
    source = "import time; print(time.time()); open('result.csv', 'w').write('1')"
    status, answer = repro(source, "--output", "*.csv")
    assert (status, answer["outputs"]) == (0, {"result.csv": "identical"})


def test_a_command_that_is_not_python(repro):
    status, answer = repro("", command=("sh", "-c", "echo $OMP_NUM_THREADS"))
    assert (status, answer["causes"], answer["python"]) == (1, ["threads"], False)


def test_absolute_paths_lead_into_the_copy(repro, tmp_path):
    command = (PYTHON, str(tmp_path / "main.py"), str(tmp_path / "out.txt"))
    status, answer = repro("import sys; open(sys.argv[1], 'w').write('1')", command=command)
    assert (status, answer["outputs"]["out.txt"]) == (0, "identical")
    assert not (tmp_path / "out.txt").exists()


@pytest.mark.parametrize(
    ("source", "options", "command", "said"),
    [
        ("raise ValueError('broken')", (), (PYTHON, "main.py"), "ValueError: broken"),
        ("pass", (), (PYTHON, "main.py"), "비교할 결과가 없다"),
        ("print(1)", ("--output", "*.csv"), (PYTHON, "main.py"), "*.csv"),
        ("", (), ("no-such-command",), "no-such-command"),
    ],
)
def test_what_cannot_be_judged_is_bad_input(repro, source, options, command, said):
    status, text = repro(source, *options, command=command)
    assert status == 2
    assert said in text


TRAINING = """
    import torch
    {seeding}
    inputs = torch.randn(4096, 16)
    inputs = (inputs - inputs.mean()) / inputs.abs().mean()
    targets = torch.sin(inputs.cumsum(1))
    model = torch.nn.Sequential(torch.nn.Linear(16, 64), torch.nn.Softplus(), torch.nn.Linear(64, 16))
    optimiser = torch.optim.SGD(model.parameters(), lr=0.05)
    for _ in range(10):
        optimiser.zero_grad()
        ((model(inputs) - targets) ** 2).mean().backward()
        optimiser.step()
    {saving}
"""
PRINT = "print(model[0].weight.flatten().tolist())"


@pytest.fixture
def torch_python():
    """`TORCH_PYTHON` names an interpreter with CPU torch and NumPy, if this one has none."""
    if "TORCH_PYTHON" not in os.environ:
        pytest.importorskip("torch")
    return os.environ.get("TORCH_PYTHON", PYTHON), "main.py"


@pytest.mark.heavy
def test_seeding_numpy_does_not_seed_torch(repro, torch_python):
    seeding = "import numpy; numpy.random.seed(0); torch.set_num_threads(1)"
    _, answer = repro(TRAINING.format(seeding=seeding, saving=PRINT), command=torch_python)
    assert (answer["causes"], answer["details"][0]["generator"], lines(answer)) == (["rng"], "torch", [3, 6])


@pytest.mark.heavy
@pytest.mark.parametrize("saving", [PRINT, "torch.save(model.state_dict(), 'model.pt')"])
def test_the_number_of_threads_moves_the_last_digits(repro, torch_python, saving):
    _, answer = repro(TRAINING.format(seeding="torch.manual_seed(0)", saving=saving), command=torch_python)
    assert (answer["causes"], answer["difference"]) == (["threads"], "float-noise")


@pytest.mark.heavy
def test_torch_repeats_with_a_seed_and_fixed_threads(repro, torch_python):
    seeding = "torch.manual_seed(0); torch.set_num_threads(1)"
    assert repro(TRAINING.format(seeding=seeding, saving=PRINT), command=torch_python)[0] == 0
