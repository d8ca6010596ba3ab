"""How making a fix can end, other than with changed files that are safe."""

from collections.abc import Mapping

TOO_LARGE = "고칠 문장이 너무 길거나 깊이 중첩되어 자동으로 고칠 수 없다."


class Unfixable(Exception):
    """The edit cannot be made safely. The message is the reason, in Korean."""


class Unsafe(dict[str, bytes]):
    """Changed files that could harm a working program or its data, and how. `--fix` leaves them out."""

    def __init__(self, files: Mapping[str, bytes], risk: str) -> None:
        super().__init__(files)
        self.risk = risk


class Declined(dict[str, bytes]):
    """No changed files, and why."""

    def __init__(self, reason: str) -> None:
        super().__init__()
        self.reason = reason
