"""The client of an OpenAI-compatible server. It is the only place from which a student's code leaves the machine.

It speaks to the named address and to no other: it follows no redirect and uses no proxy.
"""

import json
import os
import time
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from threading import Thread
from typing import Self
from urllib.parse import urlsplit

from reference_impls.common.errors import InputError
from rules.lab import NotChecked

KEY_VARIABLE = "AUDITOR_MODEL_KEY"
_ENDPOINT = "/chat/completions"
_PATIENCE = 180.0  # seconds on the clock for a whole answer
_REST = 600.0  # seconds for which a server that was too slow is not asked, so that a class does not wait for it
_MOST_TOKENS, _MOST_BYTES = 1024, 1 << 20
_REMEDY = "점수와 다른 진단에는 영향이 없다. 조교가 모델 서버를 확인하고 다시 감사한다."
_resting_until: dict[str, float] = {}


@dataclass(frozen=True)
class ModelServer:
    """Its messages go into a student's report, so they hold neither the address nor anything that the server said."""

    url: str
    name: str
    patience: float = _PATIENCE

    @classmethod
    def named(cls, url: str | None, name: str | None) -> Self | None:
        """Return the server that the options name, if they name one."""
        if url is None and name is None:
            return None
        if not url or not name:
            raise InputError("--model-url 옵션과 --model 옵션은 함께 주어야 한다.")
        try:
            parts = urlsplit(url)
            is_sound = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            is_sound = False
        if not is_sound or not url.isascii() or url.split() != [url]:
            raise InputError("--model-url 값은 http://127.0.0.1:8080/v1 꼴의 주소여야 한다.")
        if parts.username or parts.password:
            raise InputError(f"--model-url 값에는 비밀번호를 넣지 않는다. 키는 {KEY_VARIABLE} 환경 변수로 준다.")
        return cls(url, name)

    def ask(self, question: str) -> str:
        """Return the model's answer, or raise `NotChecked`."""
        too_slow = NotChecked("모델 서버가 제한 시간 안에 답하지 않았다.", _REMEDY)
        if time.monotonic() < _resting_until.get(self.url, 0):
            raise too_slow
        # A socket's own limit starts anew with each byte, so another thread talks while this one watches the clock.
        reply: Future[tuple[int, bytes]] = Future()
        Thread(target=self._post, args=(question, reply), daemon=True).start()
        try:
            status, body = reply.result(self.patience)
        except TimeoutError:
            _resting_until[self.url] = time.monotonic() + _REST
            raise too_slow from None
        except (OSError, HTTPException, ValueError):
            raise NotChecked("모델 서버와 통신하지 못했다.", _REMEDY) from None
        if status != 200:
            raise NotChecked(f"모델 서버가 요청을 처리하지 않았다(HTTP {status}).", _REMEDY)
        try:
            answer = json.loads(body)["choices"][0]["message"]["content"]
        except (ValueError, LookupError, TypeError, RecursionError):
            answer = None
        if not isinstance(answer, str):
            raise NotChecked("모델 서버의 응답이 OpenAI 호환 형식이 아니다.", _REMEDY)
        return answer

    def _post(self, question: str, reply: "Future[tuple[int, bytes]]") -> None:
        parts = urlsplit(self.url)
        path = (parts.path.rstrip("/").removesuffix(_ENDPOINT) or "/v1") + _ENDPOINT
        messages = [{"role": "user", "content": question}]
        body = json.dumps({"model": self.name, "messages": messages, "temperature": 0, "max_tokens": _MOST_TOKENS})
        headers = {"Content-Type": "application/json"}
        if key := os.environ.get(KEY_VARIABLE, "").strip():
            headers["Authorization"] = f"Bearer {key}"
        connect = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        try:
            with closing(connect(parts.netloc, timeout=self.patience)) as connection:
                connection.request("POST", f"{path}?{parts.query}" if parts.query else path, body, headers)
                response = connection.getresponse()
                reply.set_result((response.status, response.read(_MOST_BYTES)))
        except (OSError, HTTPException, ValueError) as error:
            reply.set_exception(error)
