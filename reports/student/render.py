"""Every file that is made from one audit record, and the order of a report's sections."""

from collections.abc import Iterator

from reference_impls.common.text import quote
from reports.layout.blocks import APPENDIX, Document, Paragraph, Section, to_appendix
from reports.layout.markdown import as_markdown, figure_files
from reports.layout.pages import page
from reports.layout.plain import as_plain
from reports.record.model import Audit, dump_audit
from reports.student.appendix import TIERS, appendix_sections, audited, history_section, unchecked
from reports.student.gradescope import results_json
from reports.student.issues import Review, as_told
from reports.student.ledger import deductions_section
from reports.student.overview import overview
from reports.student.patterns import patterns_section, steps_section
from reports.student.results import assignment_section, has_section
from reports.student.stories import stories
from reports.student.words import HELD, points


def render_files(audit: Audit) -> dict[str, bytes]:
    """Return contents by path within the audit's folder. The record comes last, so a saved one implies the rest."""
    review = as_told(audit)
    document = compose(review)
    return {
        **review.series.files(),
        **figure_files(document),
        APPENDIX: page("report.html", document=document, part="appendix").encode(),
        "report.md": as_markdown(document).encode(),
        "report.html": page("report.html", document=document, part="report").encode(),
        "results.json": results_json(Review(audit), document),
        "audit.json": dump_audit(audit),
    }


def single_page(audit: Audit) -> str:
    """Return the report and its appendix as one page, for a reader who gets no other file."""
    return page("report.html", document=compose(as_told(audit)), part="both")


def single_markdown(audit: Audit) -> str:
    """Return the report and its appendix as one Markdown text, which refers to no other file."""
    return as_markdown(compose(as_told(audit)), alone=True)


def single_text(audit: Audit) -> str:
    """Return the report and its appendix as plain text."""
    return as_plain(compose(as_told(audit)))


def compose(review: Review) -> Document:
    """Return the report with its appendix."""
    audit = review.audit
    sections = [
        overview(review),
        *(assignment_section(review, a) for a in audit.assignments if has_section(review, a)),
        *_repository_section(review),
        *patterns_section(review),
        *steps_section(review),
        *_checklist_section(audit),
        *(deductions_section(review) if audit.assignments else history_section(review)),
        _closing_section(review),
    ]
    title, grade = "코드 리뷰", ""
    if audit.assignments:
        title = f"{audit.settings.course} {'자가 점검' if audit.settings.self_check else title}"
        grade = audit.grade or HELD
    name = quote(audit.submission.name)
    return Document(title, name, grade, points(audit.score), sections, list(appendix_sections(review)))


def _repository_section(review: Review) -> Iterator[Section]:
    if blocks := list(stories(review, None)):
        yield Section("저장소 전체" if review.audit.assignments else "찾은 것", blocks, "repository")


def _checklist_section(audit: Audit) -> Iterator[Section]:
    if audit.checklist and audit.checklist.rows:
        text = "남이 결과를 다시 만들려면 아래 다섯 가지가 모두 있어야 한다. 빠진 것은 README 파일에 적는다."
        yield Section("재현 묶음 점검표", [Paragraph(text), audit.checklist], "checklist")


def _closing_section(review: Review) -> Section:
    audit = review.audit
    parts = [f"감사한 것은 {audited(audit)}이다.", TIERS[audit.settings.sandbox]]
    if count := len(unchecked(audit)):
        parts.append(f"검사하지 못한 것이 {count}가지 있으며, 그것은 통과로 치지도 감점하지도 않았다.")
    text = "지적마다의 번호와 입력, 다시 실행하는 명령, 측정값과 실행 환경은 부록에 있다."
    if audit.assignments and not audit.settings.self_check:
        text += " 감점에 이의가 있으면 그 지적의 번호와 이유를 조교에게 보낸다."
    blocks = [Paragraph(" ".join(parts)), Paragraph(text, links=[to_appendix("부록", "contents")])]
    return Section("근거", blocks, "grounds")
