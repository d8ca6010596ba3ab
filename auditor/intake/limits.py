"""How much a submission may hold. Each limit is checked before the content that it guards is read."""

from dataclasses import dataclass

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote

MAX_FILES = 20_000
MAX_FILE_BYTES = 256 << 20
MAX_TOTAL_BYTES = 2 << 30
MAX_DEPTH = 40
MAX_COMMITS = 20_000


@dataclass
class Tally:
    """Counts a submission's files as they are listed, and refuses it at the first one over a limit."""

    name: str
    files: int = 0
    size: int = 0

    def add(self, path: str, size: int) -> None:
        self.files += 1
        self.size += size
        if self.files > MAX_FILES:
            self._refuse(f"파일이 한도 {MAX_FILES:,}개를 넘는다")
        if size > MAX_FILE_BYTES:
            self._refuse(f"{quote(path)} 파일이 한도 {MAX_FILE_BYTES >> 20} MiB를 넘는다")
        if self.size > MAX_TOTAL_BYTES:
            self._refuse(f"전체 크기가 한도 {MAX_TOTAL_BYTES >> 30} GiB를 넘는다")
        if path.count("/") > MAX_DEPTH:
            self._refuse(f"폴더가 한도 {MAX_DEPTH}단계보다 깊다")

    def _refuse(self, reason: str) -> None:
        raise InputError(f"{self.name}: {reason}. 과제와 관계없는 파일을 빼고 다시 제출해야 한다.")
