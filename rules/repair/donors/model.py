"""What a language model is asked, and the code in its answer. That code is then a donor like any other.

The question holds the functions that a failing run executes, and one public input. It holds no path, no comment from
outside those functions, and nothing of the staff's or of a classmate's.
"""

import re
import shlex
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from reference_impls.common.task import Files
from reference_impls.declared.comparison import STREAM
from rules.help import Sources
from rules.repair.donors.alignment import Alignment
from rules.repair.donors.outline import Function
from rules.repair.donors.writing import arranged, written
from rules.repair.runner import Example, Runner

_MOST_CODE, _MOST_DATA, _MOST_ANSWER = 12_000, 600, 20_000  # characters
_MOST_BLOCKS = 3
_FENCED = re.compile(r"^[ \t]*```[^\n`]*\n(.*?)(?:^[ \t]*```|\Z)", re.DOTALL | re.MULTILINE)
_QUESTION = """\
This {language} code has a bug.

```
{code}
```

{failure}

Fix the bug by changing as few lines as possible, and keep every name.
Answer with only the corrected function, whole, in one code block."""


def question(runner: Runner, functions: Sequence[Function], example: Example) -> str | None:
    """Return None if there is no code to show. Functions that would make the question too long are left out."""
    code = ""
    for function in functions:
        text = _text_of(function, runner.subject.language)
        code += f"{text}\n\n" if len(code) + len(text) <= _MOST_CODE else ""
    case, run = example.case, runner.trial(example).run
    lines = [f"Arguments: {shlex.join(case.args)[:_MOST_DATA]}"] if case.args else []
    lines += _shown("Input", case.inputs) + _shown("Expected output", runner.expected(example))
    if run.ok:
        lines += _shown("Actual output", run.outputs)
    else:
        error = f"{run.failure.kind}: {run.failure.message}" if run.failure else run.ending
        lines.append(f"It fails with: {error[:_MOST_DATA]}")
    if not code:
        return None
    return _QUESTION.format(language=runner.subject.language, code=code.strip("\n"), failure="\n".join(lines))


def code_in(answer: str) -> list[Sources]:
    """Return each block of code in an answer, or all of it if it has no fence. What is not code aligns with nothing."""
    text = answer[-_MOST_ANSWER:].encode(errors="replace").decode().replace("\r\n", "\n")
    blocks = _FENCED.findall(text) or [text]
    return [{"answer": textwrap.dedent(block)} for block in blocks[-_MOST_BLOCKS:]]


def _text_of(function: Function, language: str) -> str:
    """The top level of a file is given without its comments, where authors put their names."""
    if function.name:
        alone = replace(function, before=f"\n{function.indent}", after="")
        return textwrap.dedent(written(arranged(Alignment(alone, alone, {}), ()), alone, language))
    parts = (each for each in function.root.body or () if not each.is_fixed)
    statements = (each for part in parts for each in (part, *part.walk()))
    return "\n".join(each.lead.rpartition("\n")[2] + each.head for each in statements)


def _shown(label: str, files: Files) -> list[str]:
    lines = []
    for name, data in files.items():
        text = data.decode(errors="replace").strip()
        heading = label if name == STREAM else f"{label} ({name})"
        lines.append(f"{heading}:\n{text[:_MOST_DATA]}{'...' if len(text) > _MOST_DATA else ''}")
    return lines
