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
    results = run_rules(project, static_rules() if rules is None else rules)
    skips = [*unreadable(project), *(result for result in results if isinstance(result, Skip))]
    return [*(result for result in results if isinstance(result, Finding)), *dict.fromkeys(skips)]


def run_rules(project: Project, rules: Iterable[Rule]) -> list[Finding | Skip]:
    """As `run_static`, but no file is parsed unless a rule asks for it."""
    results = [result for rule in rules for result in _run(project, rule)]
    findings = [r for r in results if isinstance(r, Finding) and (r.path is None or project.in_focus(r.path))]
    return [*_numbered(in_order(findings)), *(result for result in results if isinstance(result, Skip))]


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """By file, and then from the top."""
    return sorted(findings, key=lambda found: (found.path or "", found.cell or found.page or 0, found.line or 0))


def _run(project: Project, rule: Rule) -> Iterator[Finding | Skip]:
    try:
        if rule.check:
            yield from rule.check(project)
    except Exception as error:
        logged = log_error(error, f"rule {rule.id}")
        reason = f"검사 도구의 내부 오류({logged})로 끝까지 검사하지 못했다."
        yield Skip(f"{quote(rule.id)} 규칙", reason, crashed=True)


def unreadable(project: Project) -> Iterator[Skip]:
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
