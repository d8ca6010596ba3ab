"""The static pass: every rule that only reads, over one project."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from reference_impls.common.error_log import log_error
from reference_impls.common.text import quote
from rules.finding import Finding, Skip
from rules.rule import Rule, static_rules
from rules.source.project import Project


def run_static(project: Project, rules: Iterable[Rule] | None = None) -> list[Finding | Skip]:
    """Findings on the files in focus, then what could not be checked. A rule that crashes becomes a `Skip`."""
    results = [result for rule in (static_rules() if rules is None else rules) for result in _run(project, rule)]
    findings = [r for r in results if isinstance(r, Finding) and (r.path is None or project.in_focus(r.path))]
    findings.sort(key=lambda found: (found.path or "", found.cell or found.page or 0, found.line or 0))
    skips = [*_unreadable(project), *(result for result in results if isinstance(result, Skip))]
    return [*_numbered(findings), *dict.fromkeys(skips)]


def _run(project: Project, rule: Rule) -> Iterator[Finding | Skip]:
    try:
        if rule.check:
            yield from rule.check(project)
    except Exception as error:
        logged = log_error(error, f"rule {rule.id}")
        yield Skip(f"{quote(rule.id)} 규칙", f"검사 도구의 내부 오류({logged})로 끝까지 검사하지 못했다.")


def _unreadable(project: Project) -> Iterator[Skip]:
    """Source files without a tree. Those that the parser refused are for the rule `syntax-error` to judge."""
    for path in filter(project.in_focus, project.sources):
        problem = project.problem(path)
        if problem and problem.line is None:
            yield Skip(f"{quote(path)} 파일", problem.reason)


def _numbered(findings: list[Finding]) -> Iterator[Finding]:
    """Findings that share an id get a number in their key, in the order of the file."""
    seen: Counter[str] = Counter()
    for found in findings:
        seen[found.id] += 1
        yield found if seen[found.id] == 1 else replace(found, id="", key=f"{found.key}#{seen[found.id]}")
