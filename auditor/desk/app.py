"""The desk's pages and the requests that decide. A decision is on disk before the answer to its request is sent."""

import io
import re
import secrets
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import PurePosixPath
from urllib.parse import urlencode

from flask import Flask, abort, redirect, request, send_file, send_from_directory, url_for
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from auditor.desk.background import Order, run_apart
from auditor.desk.board import Board, Draft, Student
from auditor.desk.forms import Tried, mark_text, try_out
from auditor.desk.reading import page_picture
from auditor.desk.review import decisions_text, review_values
from auditor.results.decisions import Entry
from auditor.results.output import audit_files
from auditor.results.saved_code import load_other
from reference_impls.common.error_log import log_error
from reference_impls.common.errors import InputError
from reports.layout.pages import page, script
from reports.layout.prose import number
from reports.record.overrides import submission_of, target_of
from reports.staff.summary import Concern, Group, Kind, among, assignment_ids
from reports.student.render import single_page
from rules.documents.office import MOST_PAGES

_CLASS_FILES = ("index.html", "similarity.html", "grades.csv", "term.csv", "term.xlsx")
_PLACE = ("name", "assignment", "finding", "group", "path")  # the arguments that say where on a student's page we are
_ACTIONS_A_PAGE = 50
_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")


def create_app(board: Board, token: str, changed: Callable[[], None]) -> Flask:
    """Return the application, which is to be served by one thread. `changed` asks for the reports to be rewritten."""
    app, desk = Flask(__name__, static_folder=None), _Desk(board, changed)
    app.config["MAX_CONTENT_LENGTH"] = app.config["MAX_FORM_MEMORY_SIZE"] = 4 << 20
    _guard(app, token)
    app.before_request(desk.update)
    app.get("/")(desk.queue)
    app.get("/students")(desk.students)
    app.get("/log")(desk.log)
    app.route("/student", methods=["GET", "POST"])(desk.student)
    app.route("/undo", methods=["GET", "POST"])(desk.undo)
    app.post("/announce")(desk.announce)
    app.get("/handed-in")(desk.handed_in)
    app.get("/files/<path:path>")(desk.file)
    app.register_error_handler(Exception, _error)
    return app


class _Desk:
    """Each saved form gets a receipt, under which the next page finds what it did or why its run failed."""

    def __init__(self, board: Board, changed: Callable[[], None]) -> None:
        self.board, self.changed = board, changed
        self.effects: dict[str, list[str]] = {}
        self.problems: dict[str, str] = {}
        self.runs: dict[str, tuple[Tried, Future[str]]] = {}
        self.runner = ThreadPoolExecutor(1)

    def update(self) -> None:
        ended = [receipt for receipt, (_, run) in self.runs.items() if run.done()]
        self.board.update()
        for receipt in ended:
            tried, run = self.runs.pop(receipt)
            if problem := run.result():
                self.problems[receipt] = problem
            else:
                self._note(receipt, tried)

    def queue(self) -> str:
        board = self.board
        groups = [group for group in board.groups if group.kind != Kind.FAILED]
        has_page = (board.folder.root / "similarity.html").is_file()
        overlaps = among(board.now.state.overlaps, board.students) if has_page else []
        return self._page("queue", groups=groups, overlaps=overlaps)

    def students(self) -> str:
        ids = assignment_ids([student.summary for student in self.board.students.values()])
        faults = [g for g in self.board.faults if any(fault.is_certain or fault.is_decided for fault in g.faults)]
        return self._page("students", ids=ids, faults=faults, people=self.board.people())

    def log(self) -> str:
        actions, start = self.board.actions(), max(request.args.get("from", 0, int), 0)
        end = start + _ACTIONS_A_PAGE
        return self._page("log", actions=actions[start:end], more=end if actions[end:] else 0)

    def student(self) -> Response | tuple[str, int]:
        def shown(problem: str) -> str:
            student = self._student(request.args.get("name"))
            values = review_values(self.board, student, request.args)
            return self._page("student", problem, **values, people=self.board.people())

        return self._show_or_save(shown)

    def undo(self) -> Response | tuple[str, int]:
        """Say what an action did and for whom, before it is undone or redone."""

        def shown(problem: str) -> str:
            action = next((one for one in self.board.actions() if one.event.id == request.args.get("action")), None)
            if action is None:
                abort(404, "그런 결정이 없다.")
            targets = []
            for entry in (*action.added, *action.removed):
                if student := self.board.students.get(entry.submission):
                    targets.append(student.target(target_of(student.audit, entry.override, entry.made.covers) or ""))
            return self._page("undo", problem, action=action, targets=list(dict.fromkeys(targets)))

        return self._show_or_save(shown)

    def announce(self) -> dict[str, object]:
        """Answer with the marks that a form would give as it is filled in now, or with why it would be refused."""
        try:
            return {"lines": try_out(request.form, self.board).announced()}
        except InputError as error:
            return {"lines": [str(error)], "refused": True}

    def handed_in(self) -> Response:
        """Serve a student's document as a download, or one page of a PDF as a picture."""
        student, path = self._student(request.args.get("name")), request.args.get("path", "")
        fingerprint = submission_of(student.audit, request.args.get("assignment")).fingerprint
        data = load_other(self.board.folder.folder_of(student.name), fingerprint, path)
        if (number := request.args.get("page", None, int)) in range(MOST_PAGES):
            return send_file(io.BytesIO(page_picture(data, number or 0)), "image/png")
        name = "".join(filter(str.isprintable, PurePosixPath(path).name))
        return send_file(io.BytesIO(data), "application/octet-stream", as_attachment=True, download_name=name)

    def file(self, path: str) -> Response | str:
        """Serve our own pages and tables as they are graded now, and all else in a student's folder as plain text."""
        folder = self.board.folder
        name, _, rest = path.partition("/")
        if path in _CLASS_FILES:
            fresh = {} if path == "similarity.html" or folder.lone else Draft(folder).overview_files(0, "term" in path)
            if path in fresh:
                return send_file(io.BytesIO(fresh[path]), download_name=path)
            return send_from_directory(folder.root.resolve(), path)
        if rest == "report.html":
            return single_page(self._student(name).audit)
        if name not in self.board.students or rest not in audit_files(folder.folder_of(name)):
            abort(404)
        binary = PurePosixPath(rest).suffix in (".zip", ".gz")
        return send_from_directory(folder.folder_of(name).resolve(), rest, mimetype="text/plain", as_attachment=binary)

    def _student(self, name: str | None) -> Student:
        if name is None or name not in self.board.students:
            abort(404, "분반에 없는 제출물이다.")
        return self.board.students[name]

    def _show_or_save(self, shown: Callable[[str], str]) -> Response | tuple[str, int]:
        """A form is sent to its own page, so that a refused one comes back there with all that was typed."""
        if request.method != "POST":
            return shown(""), 200
        try:
            tried, receipt = try_out(request.form, self.board), secrets.token_hex(4)
            self._save(tried, receipt)
        except InputError as error:
            return shown(str(error)), 400
        return redirect(self._onward(tried, receipt), 303)

    def _save(self, tried: Tried, receipt: str) -> None:
        folder = self.board.folder
        if tried.reruns:
            order = Order(slots=list(tried.reruns), event=tried.event)
            self.runs[receipt] = tried, self.runner.submit(run_apart, folder.root.resolve(), order)
        elif tried.event:
            folder.decisions.write(tried.event)
            # The result of a hand-in that now counts must be in the record before the next page is made.
            folder.refresh(name for name in tried.before if any(folder.on_the_shelf(name, folder.record(name))))
            self.board.update()
            self._note(receipt, tried)

    def _note(self, receipt: str, tried: Tried) -> None:
        students = self.board.students
        self.effects[receipt] = tried.told(tried.before | {name: students[name].audit for name in students})
        self.changed()

    def _onward(self, tried: Tried, receipt: str) -> str:
        """Return to the form's page, or go on through the queue's group once this student's matter is settled."""
        place = _place(request.args)
        if "name" not in place:
            return url_for("log", done=receipt)
        if "group" in place and not tried.reruns:
            group = self.board.group(place["group"])
            if group is None:
                return url_for("queue", done=receipt)
            if all(concern.submission != place["name"] for concern in group.concerns):
                later = [concern for concern in group.concerns if concern.submission > place["name"]]
                place = _place_of(group, (later or group.concerns)[0])
        return _student_link(place | {"done": receipt})

    def _page(self, template: str, problem: str = "", **values: object) -> str:
        board, receipt = self.board, request.args.get("done", "")
        return page(
            f"desk/{template}.html",
            board=board,
            course=next((student.audit.settings.course for student in board.students.values()), ""),
            current=template,
            place=_place(request.args),
            problem=problem or self.problems.get(receipt, ""),
            sent=request.form,
            effects=self.effects.get(receipt) if not problem else None,
            running=sorted({name for tried, _ in self.runs.values() for name, _ in tried.reruns}),
            is_awaited=receipt in self.runs,
            files=[name for name in _CLASS_FILES if (board.folder.root / name).is_file()],
            url_for=url_for,
            student_link=_student_link,
            place_of=_place_of,
            by_words=self._by_words,
            mark_text=mark_text,
            number=number,
            script=script("desk/desk.js"),
            **values,
        )

    def _by_words(self, entries: Sequence[Entry]) -> dict[str, list[str]]:
        """Return the students of some decisions, gathered by what the decisions say."""
        own, names = defaultdict(list), defaultdict(list)
        for entry in entries:
            own[entry.submission].append(entry)
        for name in own:
            names[decisions_text(self.board.students.get(name), own[name])].append(name)
        return names


def _place(asked: Mapping[str, str]) -> dict[str, str]:
    return {key: asked[key] for key in _PLACE if asked.get(key)}


def _place_of(group: Group, concern: Concern) -> dict[str, str]:
    finding = concern.fault.lead.id if concern.fault else ""
    return _place({"name": concern.submission, "assignment": concern.assignment, "finding": finding, "group": group.id})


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


def _guard(app: Flask, token: str) -> None:
    """Admit only a browser on this machine that was given the token, on the desk's own pages."""

    @app.before_request
    def admit() -> Response | None:
        host = request.headers.get("Host", "")
        if not _HOST.fullmatch(host):
            abort(403, "이 컴퓨터의 127.0.0.1 주소로만 열 수 있다.")
        origin = request.headers.get("Origin")
        if origin != f"http://{host}" and (origin or request.method not in ("GET", "HEAD")):
            abort(403, "채점 데스크의 화면에서 보낸 요청이 아니다.")
        # Cookies do not tell ports apart, and a TA may have two classes open.
        cookie = f"auditor-desk-{host.partition(':')[2]}"
        if request.path == "/" and _is_same(request.args.get("token", ""), token):
            response = redirect("/")
            response.set_cookie(cookie, token, httponly=True, samesite="Strict")
            return response
        if not _is_same(request.cookies.get(cookie, ""), token):
            abort(403, "`auditor serve` 명령이 터미널에 찍어 준 주소로 연다. 주소는 서버를 켤 때마다 바뀐다.")
        return None

    @app.after_request
    def protect(response: Response) -> Response:
        scripts = " ".join(f"'{script(name).digest}'" for name in ("desk/desk.js", "cohort.js"))
        response.headers["Content-Security-Policy"] = (
            f"default-src 'none'; style-src 'unsafe-inline'; script-src {scripts}; img-src 'self' data:; "
            "connect-src 'self'; frame-src 'self'; frame-ancestors 'self'; form-action 'self'; base-uri 'none'"
        )
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cache-Control"] = "no-store"
        return response


def _is_same(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), token.encode())
