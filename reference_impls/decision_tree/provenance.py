"""A result belongs to the test table whose rows it repeats."""

from reference_impls.common.lines import output_lines
from reference_impls.common.provenance import MOST, Implied
from reference_impls.common.task import Case
from reference_impls.decision_tree.files import cells, problem_of


def implied_arguments(case: Case, output: bytes) -> Implied | None:
    """In the test table's order, since a training table can hold the same rows."""
    problem = problem_of(case)
    rows = [cells(line.text)[:-1] for line in output_lines(output)]
    rows = rows if rows[:1] == problem.test[:1] else rows[1:]
    same = sum(row == test for row, test in zip(rows, problem.test, strict=False))
    return {} if same and same >= MOST * len(rows) else None
