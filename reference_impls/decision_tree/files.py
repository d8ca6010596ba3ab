"""Tables with a header line. The training table's last column is the class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from reference_impls.common.errors import InputError
from reference_impls.common.lines import bad_line, read_lines, write_rows
from reference_impls.common.task import Case
from reference_impls.common.text import quote
from reference_impls.decision_tree.algorithm import Row, classify

CERTAIN = "dt_certain.txt"  # among a case's answers: the test rows to which every legitimate method gives one class


@dataclass(frozen=True)
class Problem:
    header: Row
    train: Sequence[Row]
    test: Sequence[Row]

    @cached_property
    def classes(self) -> frozenset[str]:
        return frozenset(row[-1] for row in self.train)

    @cached_property
    def predictions(self) -> list[str]:
        return classify(self.train, self.test)

    def written(self, labels: Sequence[str]) -> bytes:
        return write_rows([self.header, *((*row, label) for row, label in zip(self.test, labels, strict=True))])


def cells(text: str) -> Row:
    """Split at tabs, so that a value may hold a space; a line without tabs is split at spaces."""
    return tuple(cell.strip() for cell in text.strip().split("\t" if "\t" in text.strip() else None))


def read_table(data: bytes, name: str) -> tuple[Row, list[Row]]:
    lines = read_lines(data, name)
    if len(lines) < 2:
        raise InputError(f"{quote(name)} 파일에는 머리글 한 줄과 데이터가 한 줄 이상 있어야 한다.")
    header, *rows = (cells(line.text) for line in lines)
    for line, row in zip(lines[1:], rows, strict=True):
        if len(row) != len(header):
            raise bad_line(name, line, f"머리글은 {len(header)}칸인데 이 줄은 {len(row)}칸이다.")
    return header, rows


def problem_of(case: Case) -> Problem:
    train, test, _ = case.args
    return _problem(case.inputs[train], train, case.inputs[test], test)


@lru_cache(maxsize=8)
def _problem(train: bytes, train_name: str, test: bytes, test_name: str) -> Problem:
    (header, rows), (columns, queries) = read_table(train, train_name), read_table(test, test_name)
    if columns != header[:-1]:
        raise InputError(f"{quote(test_name)} 파일의 머리글은 학습 파일의 머리글에서 마지막 열만 뺀 것이어야 한다.")
    return Problem(header, rows, queries)


def certain_of(case: Case) -> dict[Row, str]:
    """Return the class that each test row must get, for the rows that leave no choice."""
    if CERTAIN not in case.answers:
        return {}
    return {row[:-1]: row[-1] for row in read_table(case.answers[CERTAIN], CERTAIN)[1]}


def answers_of(case: Case) -> list[str] | None:
    """The true class of each test row, where the case has them."""
    for name, data in case.answers.items():
        if name == CERTAIN:
            continue
        labels = [row[-1] for row in read_table(data, name)[1]]
        if len(labels) == len(problem_of(case).test):
            return labels
    return None
