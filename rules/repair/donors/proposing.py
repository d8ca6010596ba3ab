"""Donors and the model as proposers. Like all the others, they see only the known inputs, which are public.

The model is asked about the functions that a failing run executes, and one such input. The question holds no path, no
comment from outside those functions, and nothing of the staff's or of a classmate's. The code in its answer is then a
donor like any other.
"""

import re
import shlex
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from reference_impls.common.task import Files
from reference_impls.common.text import quote
from reference_impls.declared.comparison import STREAM
from rules.finding import Finding, Place, Skip
from rules.help import Sources
from rules.lab import NotChecked
from rules.repair.donors.alignment import Alignment
from rules.repair.donors.borrowing import Borrowing
from rules.repair.donors.outline import Function, outline
from rules.repair.donors.writing import arranged, written
from rules.repair.patch import Patch
from rules.repair.proposers import patch_of
from rules.repair.runner import Example, Runner

MODEL = "언어 모델의 수정안"  # what a skip is called when the server gave no answer
_WORK, _CPU = 600, 4  # that each of these proposers may spend, in units of work and in CPU seconds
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


class Lenders:
    """Without donors and without a model, nothing is proposed and nothing is run."""

    def __init__(self, runner: Runner, known: list[Example]) -> None:
        self._runner, self._known, self._help = runner, known, runner.subject.help
        self.skips: list[Skip] = []

    @cached_property
    def _donors(self) -> Borrowing:
        return Borrowing(self._runner, self._known, self._help.donors)

    def from_donors(self) -> Iterator[Patch]:
        """Small patches that mend every known input."""
        if self._help.donors:
            self._runner.allow(_CPU)
            yield from (patch_of(self._runner, chain, "donor") for chain in self._donors.shown(_WORK))

    def withheld(self) -> Iterator[Patch]:
        """Patches that give too much away. Only the functions that they change may be told."""
        if self._help.donors:
            self._runner.allow(_CPU)
            yield from (patch_of(self._runner, chain, "donor") for chain in self._donors.withheld(_WORK))

    def from_model(self) -> Iterator[Patch]:
        """Ask about a failing input of middle size, and then the smallest. A server that fails is not asked again."""
        runner, ask = self._runner, self._help.ask_model
        if ask is None:
            return
        failing = sorted(runner.failing(self._known), key=lambda example: example.case.size)
        for example in dict.fromkeys((failing[len(failing) // 2], failing[0])):
            if question := _question(runner, self._donors.suspects, example):
                try:
                    answer = ask(question)
                except NotChecked as error:
                    self.skips.append(Skip(MODEL, error.reason, error.remedy, runner.subject.assignment))
                    return
                runner.allow(_CPU)
                for chain in Borrowing(runner, self._known, _code_in(answer)).shown(_WORK):
                    yield patch_of(runner, chain, "model")


def changed_functions(runner: Runner, patch: Patch) -> list[Function]:
    """Return the functions that a patch changes, or none if it also changes code outside them."""
    program = outline({path: each.text for path, each in runner.patcher.texts.items()}, runner.subject.language)
    holders = dict.fromkeys(program.function_at(edit.path, edit.lines[0]) for edit in patch.edits)
    return [] if None in holders else list(filter(None, holders))


def told_of_withheld(failure: Finding, functions: Sequence[Function]) -> Finding:
    """A large repair also rewrites lines that were right, so it is evidence for a function and not for a line."""
    names = ", ".join(quote(function.name) for function in functions)
    detail = (
        f"{failure.detail} {names} 함수만 고쳐도 실행해 본 입력을 모두 통과한다. "
        "그 수정은 몇 줄로 끝나지 않거나 풀이 자체에 가까워서 싣지 않는다."
    )
    note = "원인은 이 함수 안에 있고, 줄까지는 가리지 못했다"
    places = (Place(function.path, function.root.line, note) for function in functions)
    return replace(failure, detail=detail, related=(*places, *failure.related))


def _question(runner: Runner, functions: Sequence[Function], example: Example) -> str | None:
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


def _code_in(answer: str) -> list[Sources]:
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
