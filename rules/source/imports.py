"""Which file an import statement means."""

import ast
import posixpath
from collections import defaultdict
from collections.abc import Iterable
from sys import stdlib_module_names
from typing import NamedTuple

from rules.source.module import Module
from rules.source.source import kind_of
from rules.source.syntax import word_set

PYTHON2_LIBRARY = word_set(
    """BaseHTTPServer ConfigParser HTMLParser Queue SocketServer StringIO Tkinter UserDict UserList __builtin__ cPickle
    cStringIO commands cookielib copy_reg exceptions httplib md5 sets thread tkFileDialog tkMessageBox urllib2 urlparse
    asyncore cgi distutils imghdr imp lib2to3 pipes telnetlib"""
)
# The modules that some of the Pythons which run the auditor have and others lack.
_IN_SOME_VERSIONS = word_set(
    """aifc annotationlib asynchat audioop cgitb chunk compression crypt mailcap msilib nis nntplib ossaudiodev smtpd
    sndhdr spwd sunau uu xdrlib"""
)


class Import(NamedTuple):
    """One imported module. `name` is dotted as written; `target` is the project's own module, if it is one."""

    node: ast.Import | ast.ImportFrom
    name: str
    target: Module | None


class Finder:
    """Works on paths alone. A *stem* is a module's path without its suffix, or a package's folder."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.files: dict[str, str] = {}
        self._folders: set[str] = set()
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in sorted(paths, reverse=True):  # so that x.py wins over x.pyx
            if kind_of(path) in ("python", "cython"):
                folder, name = posixpath.split(stem := path.rpartition(".")[0])
                self.files[folder if name == "__init__" else stem] = path
                self._folders.update(folders_above(path))
        for stem in sorted({*self.files, *self._folders}):
            self._by_name[posixpath.basename(stem)].append(stem)

    def exists(self, stem: str) -> bool:
        return stem in self.files or stem in self._folders

    def find(self, importer: Module, name: str, level: int = 0) -> str | None:
        """The stem that `name` means in `importer`, or None if it is not in the project."""
        if not level and name.partition(".")[0] not in self._by_name:
            return None
        folders = folders_above(importer.path)
        if level:
            stem = "/".join(filter(None, (*folders[level - 1 : level], *name.split("."))))
            return stem if level <= len(folders) and self.exists(stem) else None
        top, *rest = name.split(".")
        for root in self._roots(importer, folders, top):
            stem = "/".join((root, *rest))
            if self.exists(stem) and self.files.get(stem) != importer.path:
                return stem
        return None

    def _roots(self, importer: Module, folders: list[str], top: str) -> list[str]:
        """Where a top-level name may live: beside the importer, in a folder above it, or where `sys.path` points."""
        near = [posixpath.join(folder, top) for folder in folders]
        if is_standard(top):  # only a script's own folder can shadow the standard library
            return near[:1] if near[0] in self.files and folders[0] not in self.files else []
        plain = [root for root, folder in zip(near, folders, strict=True) if folder not in self.files]
        # A script may be run from inside a package: from its own folder or the package's top, but not in between.
        inside = [root for root in near if root not in plain]
        roots = [root for root in (*plain, *inside[:1], *inside[-1:]) if self.exists(root)]
        if roots or top not in self._by_name:
            return roots
        anywhere = self._by_name[top]
        if "sys.path" not in importer.text:
            anywhere = [root for root in anywhere if posixpath.basename(posixpath.dirname(root)) == "src"]
        return sorted(anywhere, key=lambda root: -len(posixpath.commonprefix([root, importer.path])))


def is_standard(top: str) -> bool:
    """Whether a top-level module ships with Python, now or in the past."""
    return top in stdlib_module_names or top in PYTHON2_LIBRARY or top in _IN_SOME_VERSIONS


def folders_above(path: str) -> list[str]:
    """From the file's own folder out to the root, which is the empty string."""
    parts = path.split("/")[:-1]
    return ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]
