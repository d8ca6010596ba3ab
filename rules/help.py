"""What a diagnosis may draw on besides the student's own program."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

Sources = Mapping[str, str]  # the text of each source file of one program, by its path


@dataclass(frozen=True)
class Help:
    """A *donor* is a right program for the same assignment. Nothing here says whose it is."""

    donors: tuple[Sources, ...] = ()
    starter: tuple[Sources, ...] = ()  # the code that was handed out, which is nobody's own work
    ask_model: Callable[[str], str] | None = None  # raises `NotChecked` if it gets no answer
