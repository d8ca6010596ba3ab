"""Small texts that are dear to work out, kept on disk by content key."""

from collections.abc import Iterator, MutableMapping
from pathlib import Path

from auditor import __version__
from auditor.cache.storage import cache_root, code_version, digest, keep

_WORKED_OUT_BY = ("reference_impls", "rules/documents")


class Memo(MutableMapping[str, str]):
    """One file an entry, so that auditors side by side need no lock. A damaged entry counts as missing.

    Entries lapse when the code that works them out changes. `lasting` ones are facts about the world, and do not.
    """

    def __init__(self, topic: str, lasting: bool = False) -> None:
        version = __version__ if lasting else code_version(*_WORKED_OUT_BY)
        self._folder = cache_root() / "memos" / version / topic
        self._unsaved: dict[str, str] = {}  # what a full or read-only cache did not take

    def __getitem__(self, key: str) -> str:
        if key in self._unsaved:
            return self._unsaved[key]
        try:
            head, separator, value = self._path(key).read_bytes().decode(errors="surrogatepass").partition("\0")
        except (OSError, UnicodeError):
            raise KeyError(key) from None
        if not separator or head != _head(key, value):
            raise KeyError(key)
        return value

    def __setitem__(self, key: str, value: str) -> None:
        self._unsaved.pop(key, None)
        if not keep(self._path(key), f"{_head(key, value)}\0{value}".encode(errors="surrogatepass")):
            self._unsaved[key] = value

    def __delitem__(self, key: str) -> None:
        if self._unsaved.pop(key, None) is None:
            self._path(key).unlink()

    def __iter__(self) -> Iterator[str]:
        heads = (path.read_bytes().partition(b"\0")[0] for path in self._folder.glob("[!.]*"))
        return iter({*self._unsaved, *(head.partition(b"\1")[0].decode(errors="replace") for head in heads)})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _path(self, key: str) -> Path:
        return self._folder / digest(key)


def _head(key: str, value: str) -> str:
    return f"{key}\1{digest(value)}"
