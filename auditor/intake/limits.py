"""How much a submission may hold. Each limit is checked before the content that it guards is read."""

import re
from dataclasses import dataclass, field

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote

MAX_FILES = 20_000
MAX_FILE_BYTES = 256 << 20
MAX_TOTAL_BYTES = 2 << 30
MAX_DEPTH = 40
MAX_COMMITS = 20_000
MAX_MEDIA_FILES = 5_000  # more pictures or sounds than this are a data set, and the rest of it is left out
# What is left out is not read, but an archive or a tree must still be walked past it.
MAX_LEFT_OUT_FILES = 500_000
MAX_LEFT_OUT_BYTES = 16 << 30
MAX_DOWNLOAD_FILES = 500_000  # of a whole class in one archive, whose list of names is held in memory

_INSTALLED = re.compile(r"(?:^|/)(?:node_modules|site-packages|dist-packages|conda-meta)(?=/)")
_MEDIA = re.compile(r"\.(png|jpe?g|gif|bmp|tiff?|webp|p[bgp]m|dcm|wav|mp3|flac|np[yz])$", re.I)


class TooLarge(InputError):
    """A submission is over one of the limits."""


def installed_folder(path: str) -> str | None:
    """Return the folder of installed packages that a path lies in, if any."""
    match = _INSTALLED.search(path)
    return path[: match.end()] if match else None


def is_media(path: str) -> bool:
    """Tell whether a file is named like a picture, a sound or an array."""
    return bool(_MEDIA.search(path))


@dataclass
class Tally:
    """Counts a submission's files as they are listed, and refuses it at the first one over a limit."""

    name: str
    files: int = 0
    size: int = 0
    left_out: set[str] = field(default_factory=set)  # folders of installed packages, or of a data set
    _media: int = 0
    _passed_files: int = 0
    _passed_size: int = 0

    def admit(self, path: str, size: int) -> bool:
        """Count a file, unless it is an installed package's or a data set's. Return whether it is to be read."""
        folder = installed_folder(path)
        if folder is None and is_media(path):
            self._media += 1
            if self._media > MAX_MEDIA_FILES:
                folder = path.rpartition("/")[0] or "."
        if folder is None:
            self.add(path, size)
            return True
        self.left_out.add(folder)
        self.pass_over(folder, size)
        return False

    def pass_over(self, folder: str, size: int) -> None:
        """Count an entry that is not read."""
        self._passed_files += 1
        self._passed_size += size
        if self._passed_files > MAX_LEFT_OUT_FILES or self._passed_size > MAX_LEFT_OUT_BYTES:
            self._refuse(f"패키지나 데이터 폴더({quote(folder)})가 건너뛰기에도 너무 크다")

    def add(self, path: str, size: int) -> None:
        self.files += 1
        if self.files > MAX_FILES:
            self._refuse(f"파일이 한도 {MAX_FILES:,}개를 넘는다")
        self.grow(path, size)

    def grow(self, path: str, size: int) -> None:
        """Count the content of a file that is itself counted already."""
        self.size += size
        if size > MAX_FILE_BYTES:
            self._refuse(f"{quote(path)} 파일이 한도 {MAX_FILE_BYTES >> 20} MiB를 넘는다")
        if self.size > MAX_TOTAL_BYTES:
            self._refuse(f"전체 크기가 한도 {MAX_TOTAL_BYTES >> 30} GiB를 넘는다")
        if path.count("/") > MAX_DEPTH:
            self._refuse(f"폴더가 한도 {MAX_DEPTH}단계보다 깊다")

    def _refuse(self, reason: str) -> None:
        raise TooLarge(f"{self.name}: {reason}. 과제와 관계없는 파일을 빼고 다시 제출해야 한다.")
