"""A rule's examples as files."""

from textwrap import dedent

from rules.rule import Example


def example_files(example: Example) -> dict[str, bytes]:
    """The project that an example stands for. Text is dedented; bytes are taken as they are."""
    files = {"main.py": example} if isinstance(example, str) else example
    return {
        path: content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()
        for path, content in files.items()
    }
