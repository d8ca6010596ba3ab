"""Where the rules' results collect, and where a rule's own failure stops."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from reference_impls.common.error_log import log_error
from rules.finding import Assessment, Finding, Link, Method, ProbeResult, Result, Skip, Withdrawal
from rules.lab import NotChecked
from rules.observation import Observation

_WEIGHT = ("severity", "scope", "observed", "proposed", "holds", "voids")
_EXPLANATIONS = ("located-fault", "not-attempted")


@dataclass
class Ledger:
    findings: dict[str, Finding] = field(default_factory=dict)
    observations: dict[str | None, dict[str, Observation]] = field(default_factory=lambda: defaultdict(dict))
    links: list[Link] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    assessments: dict[str | None, dict[str, Assessment]] = field(default_factory=lambda: defaultdict(dict))
    probes: dict[str | None, dict[str, ProbeResult]] = field(default_factory=lambda: defaultdict(dict))
    methods: dict[str | None, str] = field(default_factory=dict)
    sealed: set[str] = field(default_factory=set)  # the findings that report what a mark rests on
    is_given: Callable[[Finding], bool] = lambda finding: False  # whether it lies in the course's starter code

    def take(self, what: str, results: Callable[[], Iterable[Result]], assignment: str | None = None) -> Skip | None:
        """Keep results as they come. Whatever cuts them short is listed and returned, and costs no points."""
        try:
            for result in results():
                self.add(result, assignment)
            return None
        except NotChecked as error:
            skip = Skip(what, error.reason, error.remedy)
        except Exception as error:
            reason = f"감사 도구의 내부 오류({log_error(error, what)})로 끝내지 못했다."
            skip = Skip(what, reason, "도구 관리자에게 알린다. 이 오류로 감점하지는 않는다.", crashed=True)
        self.add(skip, assignment)
        return skip

    def add(self, result: Result, assignment: str | None = None) -> None:
        match result:
            case Finding() if result.id in self.sealed:
                # The second pass may tell such a finding better, and may not weigh it anew.
                self.findings[result.id] = replace(result, **{n: getattr(self.findings[result.id], n) for n in _WEIGHT})
            case Finding() if not _tells_of_cases(result) and self.is_given(result):
                pass
            case Finding():
                self.findings[result.id] = result
            case Observation():
                self.observations[result.assignment][result.id] = result
            case Link():
                self.links.append(result)
            case Withdrawal() if result.finding not in self.sealed:
                self.findings.pop(result.finding, None)
            case Assessment():
                self.assessments[assignment][result.level] = result
            case ProbeResult():
                self.probes[assignment][result.id] = result
            case Method():
                self.methods[assignment] = result.phrase
            case Skip():
                skip = replace(result, assignment=result.assignment or assignment)
                if skip not in self.skipped:
                    self.skipped.append(skip)

    def of(self, assignment: str) -> Mapping[str, Finding]:
        """A live view of one assignment's findings."""
        return _View(self.findings, assignment)


def _tells_of_cases(finding: Finding) -> bool:
    """A wrong result is told, and explained, wherever its line lies."""
    return bool(finding.observed) or finding.scope == "result" or finding.rule in _EXPLANATIONS


class _View(Mapping[str, Finding]):
    def __init__(self, findings: Mapping[str, Finding], assignment: str) -> None:
        self._findings, self._assignment = findings, assignment

    def __getitem__(self, key: str) -> Finding:
        if self._findings[key].assignment != self._assignment:
            raise KeyError(key)
        return self._findings[key]

    def __iter__(self) -> Iterator[str]:
        return iter([key for key, finding in self._findings.items() if finding.assignment == self._assignment])

    def __len__(self) -> int:
        return sum(1 for _ in self)
