"""Which rules a piece of source can trigger, told without loading them. Loading a rule costs more than running it.

A rule that is listed here can only fire on a file that has one of its words in its code or its path, in any case.
A rule that is not listed always runs, so a new rule needs no entry.
"""

from rules.rule import static_rule_ids

_NOTEBOOK = (".ipynb",)
_OPTIONS = ("argv", "add_argument", "add_option", "click")
_SEEDABLE = ("random", "torch", "tensorflow", "keras", "sklearn", "surprise", "scipy", "imblearn", "sample")
# For these the word may stand in any file of the program, since they follow values from one file into another.
_ACROSS_FILES = ("assigned-to-copy", "fragile-filename", "hardcoded-path", "missing-zero-grad", "test-data-in-fit")
WORDS: dict[str, tuple[str, ...]] = {
    "aliased-snapshot": ("for", "while"),
    "append-output": ("'a", '"a', "+a"),
    "assigned-to-copy": ("pandas", "numpy", "loc[", "unique"),
    "blocking-plot": ("show",),
    "columns-differ": ("test",),
    "endless-loop": ("while",),
    "falsy-index": ("none",),
    "fragile-filename": _OPTIONS,
    "hardcoded-path": ("/", "\\", "path.join"),
    "integer-eps": ("eps", "radius"),
    "missing-eval": ("no_grad", "inference_mode"),
    "missing-zero-grad": ("backward",),
    "mutate-while-iterating": ("remove", "discard", "pop", "del"),
    "notebook-error": _NOTEBOOK,
    "notebook-order": _NOTEBOOK,
    "notebook-unrun-output": _NOTEBOOK,
    "range-misses-first": ("range",),
    "swallowed-exception": ("except",),
    "test-data-in-fit": ("fit", "factorize", "backward", "cross_val", "best", "epoch", "to_csv"),
    "unused-option": _OPTIONS,
    "usage-without-exit": ("argv",),
    "vacuous-test": ("assert",),
    "listing-order": ("listdir", "scandir", "glob", "iterdir"),
    "nondeterministic-kernel": ("torch",),
    "shared-global-rng": ("seed",),
    "unseeded-rng": _SEEDABLE,
    "worker-rng": ("dataloader",),
    "copied-header": ("#", '"""', "'''", "//"),
    "doc-broken-link": _NOTEBOOK,
    "doc-missing-feature": _NOTEBOOK,
    "doc-missing-file": (*_NOTEBOOK, "usage", "사용법", "방법"),
    "doc-wrong-default": (*_NOTEBOOK, "help"),
    "committed-binary": (),
    "committed-dataset": (),
    "foreign-entry-point": ("setup.py",),
    "incomplete-bundle": (),
    "license-conflict": ("setup.py",),
}


def triggered(own: list[str], others: list[str]) -> list[str]:
    """The ids of the rules that may fire, given the paths and code of the files in focus, and the code around them."""
    near = "\n".join(own).lower()
    far = "\n".join((near, *others)).lower()
    return [
        rule
        for rule in static_rule_ids()
        if any(word in (far if rule in _ACROSS_FILES else near) for word in WORDS.get(rule, ("",)))
    ]
