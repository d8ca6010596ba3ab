from textwrap import dedent

import pytest

from auditor.cli import main
from rules.checks.randomness import unseeded_rng, worker_rng
from rules.checks.repository.incomplete_bundle import has_unseeded_draw
from rules.source.project import Project
from rules.static import run_static
from tests.support.repositories import write_tree

START = "import random, time\nimport numpy as np\n"


def findings(source, rule=unseeded_rng.RULE, entries=None, **others):
    files = {"main.py": source, **{f"{name}.py": text for name, text in others.items()}}
    return run_static(Project({path: (START + dedent(text)).encode() for path, text in files.items()}, entries), [rule])


UNSEEDED = {
    "another generator's seed": ("random.seed(1)\nnp.random.rand()", "numpy"),
    "seeded by the clock": ("random.seed(int(time.time()))\nrandom.random()", "python"),
    "a loop that seeds another": ("for lib in (random,):\n    lib.seed(0)\nnp.random.rand()", "numpy"),
    "seeded with nothing": ("random.seed()\nrandom.random()", "python"),
    "seeded too late": ("x = random.random()\nrandom.seed(1)", "python"),
    "seeding never called": ("def fix():\n    random.seed(1)\nrandom.random()", "python"),
    "a global seed misses a new generator": ("np.random.seed(1)\nnp.random.default_rng()", "numpy own"),
    "an alias": ("from numpy.random import shuffle as mix\nmix([])", "numpy"),
    "None handed down": (
        "def inner(seed):\n    return random.Random(seed)\ndef outer(seed=None):\n    return inner(seed)\nouter()",
        "python own",
    ),
    "a fallback that is always taken": (
        "class M:\n    def __init__(self, rng=None):\n        self.rng = rng or np.random.mtrand._rand\nM()",
        "numpy",
    ),
    "shuffled folds": ("from sklearn.model_selection import KFold\nKFold(5, shuffle=True)", "numpy"),
    "a bit generator": ("np.random.seed(1)\nnp.random.Generator(np.random.PCG64())", "numpy own"),
    "a scorer that is handed over": (
        "from sklearn.feature_selection import SelectKBest, mutual_info_classif\nSelectKBest(mutual_info_classif)",
        "numpy",
    ),
    "TensorFlow's old seed": (
        "import tensorflow as tf\ntf.compat.v1.random.set_random_seed(1)\nnp.random.rand()",
        "numpy",
    ),
    "a count of centres": ("from scipy.cluster.vq import kmeans\nK = 3\nkmeans(rows, K)", "numpy"),
    "a table's sample": ("import pandas as pd\npd.read_csv('t').sample(10)", "numpy"),
    "keras weights": ("from tensorflow.keras import layers\nlayers.Dense(3)", "keras"),
    "keras under tensorflow's seed": (
        "import tensorflow as tf\ntf.random.set_seed(0)\ntf.keras.layers.Dense(3)",
        "keras",
    ),
    "a named initialiser": ("import keras\nkeras.layers.Dense(3, kernel_initializer='he_normal')", "keras"),
    "weights made before the seed": ("import torch\nnet = torch.nn.Linear(1, 1)\ntorch.manual_seed(0)", "torch"),
    "an untrained backbone": ("from torchvision import models\nnet = models.resnet18()", "torch"),
    "a solver that samples": ("from sklearn.linear_model import LogisticRegression as L\nm = L(solver='sag')", "numpy"),
    "an option that defaults to None": (
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('--seed')\n"
        "random.seed(p.parse_args().seed)\nrandom.random()",
        "python",
    ),
}
SEEDED = {
    "keras by its own seeder": "import keras\nkeras.utils.set_random_seed(0)\nkeras.layers.Dense(3)",
    "by another library": "import torch\nfrom accelerate.utils import set_seed\nset_seed(1)\ntorch.rand(1)",
    "after creation": "dice = random.Random()\ndice.seed(0)\ndice.random()",
    "weights that are loaded": "import torch\nnet = torch.nn.Linear(1, 1)\nnet.load_state_dict(torch.load('w'))",
    "a pretrained backbone": "from torchvision import models\nnet = models.resnet18(weights='DEFAULT')",
    "in a helper": "def fix(seed):\n    random.seed(seed)\nfix(3)\nrandom.random()",
    "from an option": "import sys\nrandom.seed(int(sys.argv[1]))\nrandom.random()",
    "through keywords": "def f(seed=None):\n    return random.Random(seed)\nf(**{'seed': 1})",
    "an unused fallback": "def f(rng=None):\n    return rng or np.random.default_rng()\nf(np.random.default_rng(1))",
    "an estimator fitted later": "from sklearn.cluster import KMeans\nm = KMeans()\nnp.random.seed(1)\nm.fit([])",
    "an estimator's attribute": "from sklearn.cluster import KMeans\nm = KMeans()\nm.random_state = 0\nm.fit([])",
    "a seed by position": "from surprise.model_selection import KFold\nKFold(5, 1)",
    "steps in order": "from sklearn.linear_model import SGDClassifier\nSGDClassifier(shuffle=False)",
    "given centres": "from scipy.cluster.vq import kmeans\nkmeans(rows, rows[:3])",
    "by a trainer": "import torch, transformers\ntransformers.Trainer(net).train()\ntorch.rand(1)",
    "a library that nobody here imports": "def name():\n    return random.random()\nold = name\nt = time.time()",
    "plain folds": "from sklearn.model_selection import KFold\nKFold(5)",
    "a function that nothing calls": "def old():\n    return random.random()",
    "a generator's sample": "import pandas\nrandom.Random(1).sample(range(9), 3)",
}


@pytest.mark.parametrize(("source", "key"), UNSEEDED.values(), ids=UNSEEDED)
def test_unseeded(source, key):
    assert [found.key for found in findings(source)] == [key]


@pytest.mark.parametrize("source", SEEDED.values(), ids=SEEDED)
def test_seeded(source):
    assert findings(source) == []


def test_a_seed_in_an_unrelated_script_does_not_count():
    assert [found.path for found in findings("random.random()", other="random.seed(1)\nrandom.random()")] == ["main.py"]


def test_a_seed_under_an_imported_modules_main_guard_does_not_count():
    helper = "if __name__ == '__main__':\n    random.seed(1)"
    assert [found.path for found in findings("import helper\nrandom.random()", helper=helper)] == ["main.py"]


def test_a_side_scripts_seed_does_not_cover_the_graded_program():
    files = {"lib": "def draw():\n    return random.random()", "side": "import lib\nrandom.seed(1)\nlib.draw()"}
    assert [found.path for found in findings("import lib\nlib.draw()", entries={"A1": "main.py"}, **files)] == [
        "lib.py"
    ]


def test_one_missing_seed_is_one_finding_across_a_programs_files():
    (found,) = findings("import lib\nrandom.shuffle([])\nlib.draw()", lib="def draw():\n    return random.random()")
    assert (found.path, [place.path for place in found.related]) == ("main.py", ["lib.py"])


def test_a_draw_that_depends_on_the_data_is_only_suspected():
    (found,) = findings("from sklearn.decomposition import PCA\nprint(PCA(5).fit_transform(rows))")
    assert (found.basis, found.severity) == ("suspected", "note")


SHARED = {
    "core.py": "import random\ndef steady():\n    return 1\ndef noisy():\n    return random.random()\n",
    "a.py": "from core import steady\nprint(steady())\n",
    "b.py": "from core import noisy\nprint(noisy())\n",
    "c.py": "import core\nprint(core.noisy())\n",
    "d.py": "import core, random\nrandom.seed(1)\nprint(core.noisy())\n",
}


def test_each_script_that_draws_is_seeded_and_no_other(tmp_path):
    write_tree(tmp_path, SHARED)
    assert main(["check", "--fix", str(tmp_path)]) == 0
    assert [name for name, text in SHARED.items() if (tmp_path / name).read_text() != text] == ["b.py", "c.py"]


def test_the_checklist_blames_only_the_programs_that_draw():
    project = Project({name: text.encode() for name, text in SHARED.items()})
    assert [name for name in SHARED if has_unseeded_draw(project, name)] == ["b.py", "c.py"]


def test_the_hook_gives_a_script_one_finding_and_all_its_seeds(tmp_path, capsys):
    write_tree(tmp_path, {"a.py": START + "print(random.random(), np.random.rand())\n"})
    assert main(["check", str(tmp_path)]) == 1
    assert capsys.readouterr().out.count("[unseeded-rng]") == 1
    assert main(["check", "--fix", str(tmp_path)]) == 0
    assert (tmp_path / "a.py").read_text().count(".seed(0)") == 2


def test_a_game_is_not_blocked_for_want_of_a_seed(tmp_path):
    write_tree(tmp_path, {"a.py": START + "print(random.randint(1, 9) == int(input()))\n"})
    assert main(["check", str(tmp_path)]) == 0


def test_the_id_survives_renaming_and_new_draws():
    (before,) = findings("def a():\n    return random.random()\na()")
    (after,) = findings("random.shuffle([])\ndef b():\n    return random.random()\nb()")
    assert before.id == after.id


@pytest.mark.parametrize(
    ("fetch", "extra", "count"),
    [
        ("self.noise()", "", 1),
        ("self.noise()", ", worker_init_fn=print", 0),
        ("np.random.default_rng(index).random()", "", 0),
    ],
)
def test_workers_share_only_a_generator_made_beforehand(fetch, extra, count):
    source = f"""
        from torch.utils.data import DataLoader
        RNG = np.random.RandomState(0)
        class Data:
            def noise(self):
                return RNG.rand()
            def __getitem__(self, index):
                return {fetch}
        data = Data()
        DataLoader(data, num_workers=2{extra})
        """
    assert len(findings(source, worker_rng.RULE)) == count


@pytest.mark.parametrize(
    "loop", ["lib in (random, np.random):\n    lib.seed(0)", "seed in [random.seed, np.random.seed]:\n    seed(0)"]
)
def test_a_loop_over_the_libraries_seeds_each(loop):
    assert not findings(f"for {loop}\nrandom.random()\nnp.random.rand()")


def test_random_state_is_advised_only_for_functions_that_take_it():
    (found,) = findings("np.random.rand()")
    assert "np.random.seed(0)" in found.remedy and "인자를 받는 함수라면" in found.remedy
