"""`auditor serve`: the TA's desk in a browser."""

import argparse
import gc
import logging
import secrets
import socket
from pathlib import Path

import waitress

from auditor.commands.progress import say
from auditor.desk.app import create_app
from auditor.desk.background import Writer
from auditor.desk.board import Board
from auditor.results.class_folder import ClassFolder
from auditor.results.decisions import default_author
from reference_impls.common.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="OUT", help="cohort 또는 audit 명령의 --out 폴더")
    add("--port", type=int, default=0, metavar="N", help="포트 번호 (기본: 비어 있는 아무 포트)")
    add("--author", metavar="NAME", help="결정에 남길 조교의 이름 (기본: AUDITOR_AUTHOR 또는 로그인 이름)")


def run(args: argparse.Namespace) -> int:
    # The records are millions of objects that live as long as the desk. Searching them for garbage takes seconds.
    gc.disable()
    folder, writer = ClassFolder.open(args.path), Writer(args.path.resolve())
    listener, token = _listen(args.port), secrets.token_urlsafe(24)
    board = Board(folder, args.author or default_author())
    board.update()
    gc.freeze()
    gc.enable()
    if folder.decisions.events():
        writer.notify()  # an earlier desk may have been stopped between a decision and its reports
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # with one thread, a queue is normal
    say(*folder.notices, "채점 데스크를 열었다. 아래 주소를 브라우저에서 연다. 끝내려면 Ctrl-C를 누른다.")
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}", flush=True)
    try:
        waitress.serve(create_app(board, token, writer.notify), sockets=[listener], threads=1, _quiet=True)
    finally:
        writer.close()
    return 0


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError("--port 값은 0부터 65535까지다.")
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"{port}번 포트를 열 수 없다 ({error.strerror}). 다른 --port 값을 준다.") from error
