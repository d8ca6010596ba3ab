"""A rule's page for a terminal, and the reference of all rules in Markdown. Both come from the rule files alone."""

import re
import textwrap
from collections.abc import Iterator

from rules.examples import example_files
from rules.rule import Example, Rule, rules_in

# A package under `rules.checks`, with its heading in the reference and in the terminal.
GROUPS = {
    "code": ("Code", "코드"),
    "randomness": ("Randomness", "무작위성"),
    "documentation": ("Documents", "문서"),
    "repository": ("Repository", "저장소"),
    "runs": ("Runs", "실행"),
}
_LANGUAGES = {"py": "python", "pyx": "cython", "md": "markdown", "toml": "toml", "ipynb": "json", "java": "java"}
_LONGEST_FILE = 3000
_INTRODUCTION = """\
# Rules

Generated from the rule files by `auditor explain --markdown > docs/rules.md`; edit those, not this page.
Each rule's reason and remedy are in Korean, as students read them, with one example that fires and one that stays
silent. `auditor explain RULE` prints all of a rule's examples. [The hook](hook.md) runs the rules marked *hook*, may
stop a commit for those marked *blocks*, and offers [a patch](hook.md#fixes) for those marked *fix*; the others need
`auditor audit`.
"""


def rule_list() -> str:
    width = max(len(rule.id) for package in GROUPS for rule in rules_in(package))
    groups = (
        "\n".join([korean, *(f"  {rule.id:{width}}  {rule.name}" for rule in rules_in(package))])
        for package, (_, korean) in GROUPS.items()
    )
    return "\n\n".join([*groups, "자세한 설명은 `auditor explain 규칙`으로 본다."]) + "\n"


def rule_page(rule: Rule) -> str:
    parts = [f"{rule.id}: {rule.name}", f"이유: {rule.why}", *([f"수정: {rule.remedy}"] if rule.remedy else [])]
    for title, examples in (("지적하는 예", rule.firing), ("지적하지 않는 예", rule.silent)):
        for number, example in enumerate(examples, 1):
            files = (f"  [{path}]\n{textwrap.indent(text, '    ')}" for path, text in _files(example))
            parts.append("\n".join([f"{title} {number}", *files]))
    if _in_hook(rule):
        fixing = " 수정안은 `--diff`가 보여 주고, 안전한 경우에는 `--fix`가 적용한다." if rule.fix else ""
        parts.append(
            f"`auditor check`가 검사한다.{fixing} 훅에서 숨기려면 그 줄에 `# auditor: ignore[{rule.id}]` 주석을 단다. "
            "숨긴 지적도 조교의 감사 보고서에는 나온다."
        )
    else:
        parts.append("프로그램을 실행해야 알 수 있으므로 `auditor audit`만 검사한다.")
    return "\n\n".join(parts) + "\n"


def rule_reference() -> str:
    parts = [_INTRODUCTION.rstrip()]
    for package, (heading, _) in GROUPS.items():
        rows = (f"| [`{rule.id}`](#{rule.id}) | {rule.name} | {_marks(rule)} |" for rule in rules_in(package))
        parts += [f"## {heading}", "\n".join(["| rule | name | |", "|---|---|---|", *rows])]
        parts += (part for rule in rules_in(package) for part in _entry(rule))
    return "\n\n".join(parts) + "\n"


def _in_hook(rule: Rule) -> bool:
    return rule.check is not None and rule not in rules_in("runs")


def _marks(rule: Rule) -> str:
    marks = {"hook": True, "blocks": rule.blocks_from, "fix": rule.fix}
    return ", ".join(mark for mark, holds in marks.items() if holds) if _in_hook(rule) else ""


def _entry(rule: Rule) -> Iterator[str]:
    yield from (f"### {rule.id}", f"**{rule.name}.** {rule.why}")
    if rule.remedy:
        yield f"Remedy: {rule.remedy}"
    for title, examples in (("Fires", rule.firing), ("Silent", rule.silent)):
        if not examples:
            continue
        for index, (path, text) in enumerate(_files(examples[0])):
            fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
            yield f"{'with' if index else f'{title} on'} `{path}`:"
            yield f"{fence}{_LANGUAGES.get(path.rpartition('.')[2], 'text')}\n{text}\n{fence}"


def _files(example: Example) -> Iterator[tuple[str, str]]:
    for path, data in example_files(example).items():
        text = data.decode(errors="replace")
        legible = len(data) <= _LONGEST_FILE and not re.search("[\0-\x08\x0e-\x1f\x7f\ufffd]", text)
        yield path, text.rstrip() if legible else f"({len(data):,}바이트, 시작 부분: {repr(data[:12])[2:-1]})"
