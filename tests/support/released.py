"""Comparing what an earlier release saved with what is read from it today."""

import csv


def leaves(value, path=()):
    """Return every plain value in nested tables and lists, by its place."""
    if not isinstance(value, dict | list):
        return {path: value}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, child in children for place, leaf in leaves(child, (*path, key)).items()}


def marks_in(folder):
    """Return the totals in a class's table. A held one is None."""
    with (folder / "grades.csv").open(encoding="utf-8-sig") as table:
        return {row["제출물"]: float(row["총점"]) if row["총점"] else None for row in csv.DictReader(table)}
