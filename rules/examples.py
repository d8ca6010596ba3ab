"""A rule's examples as files."""

from collections.abc import Iterator, Mapping

from rules.rule import Example


class _Notebook(Mapping[str, str]):
    """It is written out only when it is read, so that loading a rule costs the hook nothing."""

    def __init__(self, cells: list[dict[str, object]]) -> None:
        self._files = {"main.ipynb": {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}}

    def __getitem__(self, path: str) -> str:
        import json

        return json.dumps(self._files[path])

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


def notebook(*cells: tuple[str, int | None] | tuple[str, int | None, dict[str, object]]) -> Example:
    """A project of one notebook. A cell is its code, its execution count and perhaps its saved output."""
    made: list[dict[str, object]] = [
        {"cell_type": "code", "metadata": {}, "source": code, "execution_count": count, "outputs": outputs}
        for code, count, *outputs in cells
    ]
    return _Notebook(made)


def printed(text: str) -> dict[str, object]:
    """A cell's saved output."""
    return {"output_type": "stream", "name": "stdout", "text": text}


def example_files(example: Example) -> dict[str, bytes]:
    """The project that an example stands for. Text is dedented; bytes are taken as they are."""
    from textwrap import dedent

    files = {"main.py": example} if isinstance(example, str) else example
    return {
        path: content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()
        for path, content in files.items()
    }
