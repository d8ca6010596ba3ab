"""Changing libraries from outside, without the program noticing."""

import sys

from .session import Any, Callable  # noqa: F401


class _Builtin(object):
    """A function that, like one written in C, does not become a method when a class holds it."""

    def __init__(self, module, name, function):
        # type: (Any, str, Callable[..., Any]) -> None
        self._function, self.__name__, self.__module__ = function, name, module.__name__
        self.__doc__ = getattr(module, name).__doc__

    def __call__(self, *args, **kwargs):
        # type: (*Any, **Any) -> Any
        return self._function(*args, **kwargs)

    def __reduce__(self):
        # type: () -> str
        return self.__name__


def replace(module, name, function):
    # type: (Any, str, Callable[..., Any]) -> None
    """Put `function` in the place of a module's built-in one."""
    setattr(module, name, _Builtin(module, name, function))


class _ImportWatcher(object):
    """Calls back once a module has been imported, so that a program pays only for the libraries that it uses."""

    def __init__(self, name, callback):
        # type: (str, Callable[[Any], None]) -> None
        self._name, self._callback, self._busy = name, callback, False

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> Any
        if name != self._name:
            return None
        finders = [finder for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(finder, "find_spec")]
        spec = next((found for found in (finder.find_spec(name, path) for finder in finders) if found), None)  # type: Any
        # Only a loader of one file is this module's alone.
        if spec is not None and hasattr(spec.loader, "path"):
            execute = spec.loader.exec_module

            def execute_and_tell(module):
                # type: (Any) -> None
                del spec.loader.exec_module
                execute(module)
                self._callback(module)

            spec.loader.exec_module = execute_and_tell
        return spec

    if sys.version_info[0] == 2:

        def find_module(self, name, path=None):
            # type: (str, Any) -> Any
            return self if name == self._name and not self._busy else None

        def load_module(self, name):
            # type: (str) -> Any
            self._busy = True
            try:
                __import__(name)
            finally:
                self._busy = False
            self._callback(sys.modules[name])
            return sys.modules[name]


def when_imported(name, needs, callback):
    # type: (str, str, Callable[[Any], None]) -> None
    """Call back with a module, now or later. One without the attribute `needs` is the program's own namesake."""

    def if_genuine(module):
        # type: (Any) -> None
        if hasattr(module, needs):
            callback(module)

    if name in sys.modules:
        if_genuine(sys.modules[name])
    else:
        sys.meta_path.insert(0, _ImportWatcher(name, if_genuine))
