"""`term.csv` and `term.xlsx`: the term's marks by student, and the class's statistics."""

import pandas as pd

from reports.gradebook import workbook
from reports.gradebook.sheet import inert
from reports.gradebook.term import Term

_TOTAL = "총점"
_STATISTICS = {
    "count": "점수가 있는 학생",
    "mean": "평균",
    "std": "표준편차",
    "min": "최저",
    "25%": "1사분위",
    "50%": "중앙값",
    "75%": "3사분위",
    "max": "최고",
}


def marks_table(term: Term) -> pd.DataFrame:
    """Return a row for each student. A held score is missing, never 0."""
    scores = [f"{id} 점수" for id in term.weights]
    rows = [
        [
            row.student.number if row.student else "",
            row.student.name if row.student else "",
            *row.scores.values(),
            row.total,
            row.grade or "",
            ", ".join(row.notes),
            ", ".join(row.submissions),
        ]
        for row in term.rows()
    ]
    table = pd.DataFrame(rows, columns=["학번", "이름", *scores, _TOTAL, "등급", "비고", "제출물"])
    return table.astype(dict.fromkeys([*scores, _TOTAL], float))


def statistics(table: pd.DataFrame) -> pd.DataFrame:
    """Return the count, mean, spread and quartiles of each column of scores."""
    described = table.select_dtypes("number").describe().round(2)
    return described.rename(index=_STATISTICS).rename_axis("통계").reset_index()


def as_csv(table: pd.DataFrame) -> bytes:
    """With a byte-order mark, without which Korean Excel reads UTF-8 as CP949."""
    safe = table.map(lambda cell: inert(cell) if isinstance(cell, str) else cell)
    text: str = safe.to_csv(index=False, float_format="%g", lineterminator="\r\n")
    return text.encode("utf-8-sig")


def as_xlsx(table: pd.DataFrame) -> bytes:
    """Student numbers are text here, so Excel keeps their leading zeros."""
    graded = table[table["등급"] != ""].sort_values(_TOTAL, ascending=False)
    grades = graded.groupby("등급", sort=False).size().reset_index(name="학생 수")
    return workbook.made({"성적": _cells(table), "통계": _cells(statistics(table)), "등급 분포": _cells(grades)})


def _cells(table: pd.DataFrame) -> list[list[workbook.Value]]:
    rows = table.itertuples(index=False)
    return [list(table.columns), *([None if pd.isna(cell) else cell for cell in row] for row in rows)]
