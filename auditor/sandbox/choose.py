"""The strongest tier that really works here. Being installed is not enough, so each is tried."""

import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from auditor.sandbox.disk import disk_errors_named, require_room
from auditor.sandbox.host import is_linux
from auditor.sandbox.job import Job, Limits, Sandbox, Tier
from auditor.sandbox.portable import Portable
from auditor.sandbox.tiers import Bubblewrap, Landlock, Uncontained
from auditor.sandbox.workspace import scratch_folder
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from rules.lab import NotChecked

CONTAINED: tuple[Tier, ...] = ("bubblewrap", "landlock")
REMEDIES: dict[Tier, str] = {
    "bubblewrap": "bubblewrap 패키지를 설치한다(`sudo apt install bubblewrap`). "
    "설치되어 있다면 사용자 네임스페이스가 막힌 것이다. "
    "Ubuntu 24.04부터는 AppArmor 프로필에서 `bwrap` 명령에 `userns` 권한을 주어야 한다.",
    "landlock": "Landlock 기능을 켠 Linux 5.13 이상의 커널(x86-64 또는 ARM64)을 쓴다.",
}


def choose_sandbox(allow_uncontained: bool = False, prefer: str | None = None) -> Sandbox:
    """`prefer`, or else `AUDITOR_SANDBOX`, names the only tier to try. Raises `NotChecked` if none works."""
    if not is_linux():
        if allow_uncontained:
            return Portable()
        raise NotChecked(
            "프로그램을 격리해서 실행하려면 Linux가 필요하다.",
            "직접 쓴 코드라면 터미널에서 다시 실행해 동의하거나 `--no-sandbox` 옵션을 준다. "
            "남의 코드는 Linux나 WSL2에서 실행한다.",
        )
    wanted = prefer or os.environ.get("AUDITOR_SANDBOX")
    tiers = [tier for tier in CONTAINED if not wanted or tier == wanted]
    if not tiers:
        raise InputError(f"AUDITOR_SANDBOX 값은 bubblewrap 또는 landlock이어야 한다. 지금 값: {quote(wanted)}")
    require_room(Path(tempfile.gettempdir()))
    for tier in tiers:
        with disk_errors_named():
            if obstacle(tier) is None:
                return _sandbox(tier)
    if allow_uncontained:
        return Uncontained()
    raise NotChecked(
        "쓸 수 있는 샌드박스가 없어 제출물을 실행하지 않았다. "
        + " ".join(f"{tier}: {obstacle(tier)}" for tier in tiers),
        f"{REMEDIES[tiers[0]]} 믿을 수 있는 코드라면 `--no-sandbox` 옵션으로 격리 없이 실행할 수 있다.",
    )


@cache
def obstacle(tier: Tier) -> str | None:
    """Why a tier cannot be used, or None if it ran a command and kept a file outside from it."""
    with scratch_folder() as inside, scratch_folder() as outside:
        (outside / "secret").write_text("secret\n")
        script = 'echo started > mark && chmod 600 mark && read word < mark && echo "$word"; '
        script += 'read word < "$0" && echo "$word"'
        job = Job(("/bin/sh", "-c", script, str(outside / "secret")), inside, inside, Limits(cpu=10, wall=60))
        try:
            outcome = _sandbox(tier).run(job)
        except NotChecked as error:
            return error.reason
    if outcome.stdout == b"started\n":
        return None
    return f"시험 실행의 결과가 예상과 다르다: {quote((outcome.stdout + outcome.stderr).decode(errors='replace'))}"


def _sandbox(tier: Tier) -> Sandbox:
    if tier == "landlock":
        return Landlock()
    program = shutil.which("bwrap")
    if program is None:
        raise NotChecked("`bwrap` 명령이 없다.")
    return Bubblewrap(program)
