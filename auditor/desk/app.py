"""The desk's pages and the requests that decide. A decision is on disk before the answer to its request is sent."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePosixPath
from urllib.parse import urlencode

from flask import Flask, abort, redirect, request, send_from_directory, url_for
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from auditor.desk.board import Board
from auditor.desk.forms import USUAL_REASONS, decisions_from
from auditor.desk.guard import guard
from auditor.desk.review import review_values
from auditor.results.deciding import keep
from auditor.results.decisions import Entry, Event
from auditor.results.output import as_input_error, audit_files
from reference_impls.common.error_log import log_error
from reference_impls.common.errors import InputError
from reports.layout.pages import page, script
from reports.layout.prose import number
from reports.record.model import Decision
from reports.staff.cohort import assignment_ids, frequent_faults
from reports.staff.concerns import ADVICE, FAILED, OPTIONAL, Concern, Group, stakes_text
from reports.student.decisions import account
from reports.student.render import single_page
from reports.student.words import STATUSES
from rules.finding import SEVERITY_NAMES

_CLASS_FILES = ("index.html", "similarity.html", "grades.csv", "term.csv", "term.xlsx")
_PLACE = ("name", "assignment", "finding", "group", "path")  # the arguments that say where on a student's page we are
_EVENTS_A_PAGE = 50


def create_app(board: Board, token: str) -> Flask:
    """Return the application. It is to be served by one thread."""
    app, desk = Flask(__name__, static_folder=None), _Desk(board)
    app.config["MAX_CONTENT_LENGTH"] = app.config["MAX_FORM_MEMORY_SIZE"] = 4 << 20
    guard(app, token)
    app.before_request(board.update)
    app.get("/")(desk.queue)
    app.get("/students")(desk.students)
    app.get("/student")(desk.student)
    app.get("/log")(desk.log)
    app.get("/files/<path:path>")(desk.file)
    app.post("/decide")(desk.decide)
    app.post("/undo")(desk.undo)
    app.post("/keep")(desk.keep)
    app.register_error_handler(Exception, _error)
    return app


class _Desk:
    def __init__(self, board: Board) -> None:
        self.board, self.store = board, board.folder.decisions

    def queue(self) -> str:
        conflicts = self.store.conflicts()
        todo = [group for group in self.board.groups if group.kind not in (FAILED, *OPTIONAL)]
        return self._page("queue", groups=self.board.groups, todo=todo, conflicts=conflicts)

    def students(self) -> str:
        summaries = [student.summary for student in self.board.students.values()]
        ids = assignment_ids(summaries)
        faults = {id: frequent_faults({s.name: s.marks[id] for s in summaries if id in s.marks}) for id in ids}
        return self._page("students", summaries=summaries, ids=ids, faults=faults)

    def student(self) -> str:
        return self._student_page(request.args)

    def log(self) -> str:
        added, undone = defaultdict(list), defaultdict(list)
        for entry in self.store.entries():
            added[entry.event.id].append(entry)
            if entry.undone_by:
                undone[entry.undone_by.id].append(entry)
        by_id = {entry.id: entry for entry in self.store.entries()}
        listed = {e.id: [by_id[id] for id in e.restored or e.undone if id in by_id] for e in self.store.events()}
        events, start = self.store.events()[::-1], max(request.args.get("from", 0, int), 0)
        end = start + _EVENTS_A_PAGE
        more = end if events[end:] else 0
        return self._page("log", events=events[start:end], added=added, undone=undone, moved=listed, more=more)

    def file(self, path: str) -> Response | str:
        """Serve our own pages as pages, and all else in a student's folder as plain text."""
        folder = self.board.folder
        name, _, rest = path.partition("/")
        if path in _CLASS_FILES:
            return send_from_directory(folder.root.resolve(), path)
        if name in self.board.students and rest == "report.html":
            return single_page(self.board.students[name].audit)
        if name not in self.board.students or rest not in audit_files(folder.folder_of(name)):
            abort(404)
        binary = PurePosixPath(rest).suffix in (".zip", ".gz")
        return send_from_directory(folder.folder_of(name).resolve(), rest, mimetype="text/plain", as_attachment=binary)

    def decide(self) -> Response | tuple[str, int]:
        try:
            made, shown = decisions_from(request.form, self.board)
        except InputError as error:
            return self._student_page(request.args, problem=str(error)), 400
        with as_input_error(self.store.folder):
            return self._answer(self.store.add(made, self.board.author, shown=shown), moves_on=True)

    def undo(self) -> Response:
        with as_input_error(self.store.folder):
            return self._answer(self.store.undo(request.form.get("id", ""), self.board.author))

    def keep(self) -> Response:
        """Make a decision again, about the submission as it is now. Those that conflict with it are undone."""
        entries = self.store.holding(request.form.get("id", ""))
        with as_input_error(self.store.folder):
            return self._answer(keep(self.board.folder, entries, self.board.author), moves_on=True)

    def _answer(self, event: Event, moves_on: bool = False) -> Response:
        """Go back to the page that the form was on, or on through the queue if its matter is settled."""
        self.board.saved(event)
        place = _place(request.args)
        if "name" not in place:
            return redirect(url_for("log" if "log" in request.args else "queue", done=event.id), 303)
        if moves_on and "group" in place:
            group = self.board.group(place["group"])
            if group is None:
                return redirect(url_for("queue", done=event.id), 303)
            if place.get("finding", "") not in [_finding(c) for c in group.concerns if c.submission == place["name"]]:
                later = [concern for concern in group.concerns if concern.submission >= place["name"]]
                place = _place_of(group, (later or group.concerns)[0])
        return redirect(_student_link(place | {"done": event.id}), 303)

    def _student_page(self, asked: Mapping[str, str], problem: str = "") -> str:
        if asked.get("name") not in self.board.students:
            abort(404, problem or "분반에 없는 제출물이다.")
        values = review_values(self.board, self.board.students[asked["name"]], asked)
        return self._page("student", **values, problem=problem, sent=request.form, names=list(self.board.students))

    def _page(self, template: str, **values: object) -> str:
        board = self.board
        done = request.args.get("done", "")
        return page(
            f"desk/{template}.html",
            board=board,
            course=next((student.audit.settings.course for student in board.students.values()), ""),
            current=template,
            place=_place(request.args),
            done=next((event for event in self.store.events() if event.id == done), None) if done else None,
            files=[name for name in _CLASS_FILES if (board.folder.root / name).is_file()],
            url_for=url_for,
            student_link=_student_link,
            place_of=_place_of,
            entry_text=self._entry_text,
            account=account,
            stakes_text=stakes_text,
            number=number,
            advice=ADVICE,
            optional=OPTIONAL,
            statuses=STATUSES,
            severities=SEVERITY_NAMES,
            usual_reasons=USUAL_REASONS,
            script=script("desk/desk.js"),
            **values,
        )

    def _entry_text(self, entry: Entry) -> str:
        """Say what a decision was about and what it said, whether or not it still holds."""
        student, said = self.board.students.get(entry.submission), entry.override
        findings = student.audit.findings if student else []
        subject = next((f"{f.assignment or ''} {f.title}." for f in findings if f.id == said.finding), said.assignment)
        return f"{subject or ''} {account(Decision(override=said, fingerprint=''))}"


def _place(asked: Mapping[str, str]) -> dict[str, str]:
    return {key: asked[key] for key in _PLACE if asked.get(key)}


def _finding(concern: Concern) -> str:
    return concern.anchor if concern.findings else ""


def _place_of(group: Group, concern: Concern) -> dict[str, str]:
    place = {"name": concern.submission, "assignment": concern.assignment, "finding": _finding(concern)}
    return _place(place | {"group": group.id})


def _student_link(place: Mapping[str, str]) -> str:
    return f"/student?{urlencode(place)}"


def _error(error: Exception) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        status = error.code or 500
        ours = error.description != type(error).description
        message = str(error.description) if ours else "없는 주소이거나 처리할 수 없는 요청이다."
    elif isinstance(error, InputError):
        status, message = 400, str(error)
    else:
        status, message = 500, f"내부 오류({log_error(error, 'desk')})다. 이미 저장한 결정은 그대로 남아 있다."
    return page("desk/error.html", message=message, admitted=status != 403), status
