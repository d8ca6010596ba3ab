"""A rule's examples as files."""

import json
from textwrap import dedent

from rules.rule import Example


def notebook(*cells: tuple[str, int | None] | tuple[str, int | None, dict[str, object]]) -> Example:
    """A project of one notebook. A cell is its code, its execution count and perhaps its saved output."""
    made: list[dict[str, object]] = [
        {"cell_type": "code", "metadata": {}, "source": code, "execution_count": count, "outputs": outputs}
        for code, count, *outputs in cells
    ]
    return {"main.ipynb": json.dumps({"cells": made, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})}


def printed(text: str) -> dict[str, object]:
    """A cell's saved output."""
    return {"output_type": "stream", "name": "stdout", "text": text}


def example_files(example: Example) -> dict[str, bytes]:
    """The project that an example stands for. Text is dedented; bytes are taken as they are."""
    files = {"main.py": example} if isinstance(example, str) else example
    return {
        path: content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()
        for path, content in files.items()
    }
