"""Who may use the desk: a browser on this machine that was given the token, on the desk's own pages."""

import re
import secrets

from flask import Flask, abort, redirect, request
from werkzeug import Response

from reports.layout.pages import script

_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")


def guard(app: Flask, token: str) -> None:
    """Check every request, and keep every answer out of other sites' reach."""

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
