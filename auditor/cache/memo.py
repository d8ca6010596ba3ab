"""Small texts that are dear to work out, kept on disk by content key."""

from collections.abc import Iterator, MutableMapping
from pathlib import Path

from auditor import __version__
from auditor.cache.storage import cache_root, digest, write_atomically


class Memo(MutableMapping[str, str]):
    """One file an entry, so that auditors side by side need no lock."""

    def __init__(self, topic: str) -> None:
        self._folder = cache_root() / "memos" / __version__ / topic

    def __getitem__(self, key: str) -> str:
        try:
            return self._path(key).read_bytes().decode(errors="surrogatepass").partition("\0")[2]
        except FileNotFoundError:
            raise KeyError(key) from None

    def __setitem__(self, key: str, value: str) -> None:
        write_atomically(self._path(key), f"{key}\0{value}".encode(errors="surrogatepass"))

    def __delitem__(self, key: str) -> None:
        self._path(key).unlink()

    def __iter__(self) -> Iterator[str]:
        return (path.read_bytes().partition(b"\0")[0].decode() for path in self._folder.glob("[!.]*"))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _path(self, key: str) -> Path:
        return self._folder / digest(key)
