"""The commands that a document tells its reader to type."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rules.documents.document import Document, Line

# ASCII only: a Korean particle follows a file name without a space.
FILE = r"(?<![A-Za-z0-9_./\\<>\[\]{}*$#%:~-])[A-Za-z0-9_./\\-]*[A-Za-z0-9_]"
END = r"(?![A-Za-z0-9_]|\.[A-Za-z])"
_RUNNER = r"(?:\b(?:i?python[\d.]*(?:\.exe)?|py|pypy3?)(?:\s+-[\w.]+)*|\busage\s*:|사용법\s*:)\s+"
_PYTHON = rf"(?i)(?:{_RUNNER}|(?=\./))({FILE}\.py){END}"
_ANOTHER_COMMAND = r"[`“”;]|&&| \|\|? | #"


class Command(NamedTuple):
    """`arguments` is the rest of the command, with its continuation lines."""

    script: str
    arguments: str
    line: Line


def scripts_run_in(text: str) -> Iterator[re.Match[str]]:
    """Matches whose group 1 is a Python script that the text runs."""
    return re.finditer(_PYTHON, text) if ".py" in text else iter(())


def python_commands(document: Document) -> Iterator[Command]:
    lines = [line for line in document.lines if line.style != "output"]
    for index, line in enumerate(lines):
        for match in scripts_run_in(line.text):
            rest = line.text[match.end() :]
            for following in lines[index + 1 : index + 30]:
                if not (rest.endswith("\\") or re.match(r"\s*\[-", following.text)):
                    break
                rest = rest.removesuffix("\\") + " " + following.text
            yield Command(match[1], re.split(_ANOTHER_COMMAND, rest)[0], line)
