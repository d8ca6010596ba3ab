"""`auditor feedback`: the students' reports as one archive that Moodle or Canvas takes back."""

import argparse
import re
from collections.abc import Mapping
from pathlib import Path

from auditor.cache.storage import zipped
from auditor.commands.progress import say
from auditor.results.class_folder import ClassFolder
from auditor.results.exports import check_one_rubric, export, gather
from reference_impls.common.errors import InputError
from reports.gradebook.filling import outsiders_in, with_comments
from reports.gradebook.sheet import key

_NEXT_STEP = {
    "moodle": "Moodle의 과제 채점 화면에서 여러 피드백 파일을 zip으로 올리는 메뉴에 올린다.",
    "canvas": "Canvas의 과제 화면에서 제출물 다시 업로드(Re-Upload Submissions)에 올린다.",
    None: "LMS에서 내려받은 제출물이 아니어서 제출물 이름을 파일 이름으로 썼다. 학생마다 따로 보낸다.",
}
_OUTSIDER = "폴더의 번호가 다른 학생의 번호와 같아, 그 학생에게 갈 수 있으므로 넣지 않은 제출물 (보고서를 따로 보낸다)"
_UNCHECKED = "모둠의 것이면 번호가 같은 다른 학생에게 갈 수 있어 넣지 않은 제출물"
_REMEDY = "Moodle의 채점 워크시트를 --worksheet 옵션으로 준다. 모둠 과제가 아니라면 --individual 옵션만 줘도 된다."


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="DIR", help="cohort 명령이 쓴 폴더")
    add("--out", type=Path, required=True, metavar="FILE.zip", help="보고서를 묶어 쓸 파일")
    add("--assignment", metavar="ID", help="이 과제의 보고서만 넣는다 (기본: 모든 과제)")
    add("--worksheet", type=Path, metavar="FILE", help="Moodle의 채점 워크시트. 의견 열을 채워 --out 파일 옆에 쓴다")
    add("--individual", action="store_true", help="Moodle의 모둠 과제가 아니다. 워크시트나 명단이 없을 때 준다")
    add("--column", metavar="NAME", help="워크시트에서 의견을 채울 열 (기본: Feedback comments)")
    add("--replace", action="store_true", help="이미 적힌 다른 의견도 덮어쓴다")
    add("--force", action="store_true", help="쓸 파일이 auditor가 쓴 것이 아니어도 덮어쓴다")


def run(args: argparse.Namespace) -> int:
    if args.out.suffix.lower() != ".zip":
        raise InputError("--out 파일의 이름은 .zip으로 끝나야 한다.")
    commented = args.out.with_suffix(".csv")
    if args.worksheet and args.worksheet.resolve() == commented.resolve():
        raise InputError(f"의견을 채운 워크시트({commented})가 원본을 덮어쓰게 된다. --out 파일의 이름을 바꾼다.")
    folder = ClassFolder.open(args.path)
    check_one_rubric([folder.audit(name) for name in folder.names()])
    feedback = gather(folder, args.assignment)
    files, lines = {}, [_NEXT_STEP[feedback.platform]]
    # Older Moodle takes the number in a team's folder for a participant's, and gives that person the report.
    if args.worksheet:
        people = folder.term({}).people_by_submission(args.assignment)
        sheet, left = with_comments(args.worksheet, feedback.comments, args.column, args.replace, people)
        files[commented] = sheet.saved()
        feedback.notes |= left
        lines.append(f"의견을 채운 워크시트: {commented}")
        unsafe = outsiders_in(sheet, {own: people.get(name, ()) for name, own in feedback.folders.items()})
        feedback.withhold([name for name, own in feedback.folders.items() if own in unsafe], _OUTSIDER)
    else:
        teams = _possible_teams(folder, feedback.folders, args.assignment, args.individual)
        feedback.withhold(teams, _UNCHECKED)
        if teams and not feedback.files:
            cause = "Moodle은 모둠 폴더의 보고서를 번호가 같은 다른 학생에게 줄 수 있는데, 개인의 폴더인지 알 수 없다."
            raise InputError(f"{cause} {_REMEDY}")
        lines += [f"빠진 보고서를 넣으려면 {_REMEDY}"] if teams else []
    files[args.out] = zipped(feedback.files)
    lines.insert(0, f"보고서 {len(feedback.files)}개를 묶었다: {args.out}")
    export(folder, files, args.force)
    say(*folder.notices, *lines, *(f"{reason}: {', '.join(names)}" for reason, names in feedback.notes.items()))
    return 0


def _possible_teams(
    folder: ClassFolder, folders: Mapping[str, str], assignment: str | None, is_individual: bool
) -> list[str]:
    """Return the submissions whose Moodle folder is not known to be one person's. A team may have any name.

    `is_individual` is the TA's word that there are no teams. It does not outweigh several people on one submission.
    """
    term = folder.term({})
    ids, people = term.ids_by_submission(assignment), term.people_by_submission(assignment)
    teams = []
    for name, own in folders.items():
        persons = [person[0] for person in people.get(name, ())]
        persons = persons or [student.name for student in term.roster if student.number in ids.get(name, ())]
        words = re.findall(r"\w+", key(persons[0])) if persons else []
        bears_the_name = bool(words) and all(word in key(own) for word in words)
        if len(persons) > 1 or not (bears_the_name or is_individual):
            teams.append(name)
    return teams
