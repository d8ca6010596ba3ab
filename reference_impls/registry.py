"""The built-in tasks, by the names that course files use."""

from functools import cache
from importlib import import_module

from reference_impls.common.errors import InputError
from reference_impls.common.task import Task
from reference_impls.common.text import quote

NAMES = ("apriori", "decision_tree", "dbscan", "recommender")


@cache
def load_task(name: str) -> Task:
    if name not in NAMES:
        raise InputError(f"알 수 없는 과제 종류다: {quote(name)}. 쓸 수 있는 값은 {', '.join(NAMES)}이다.")
    task: Task = import_module(f"reference_impls.{name}.task").TASK
    return task
