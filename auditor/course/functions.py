"""The course file's `[[assignments.functions]]` table."""

import ast
import re
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from reference_impls.common.text import quote

Expressions = Annotated[tuple[str, ...], BeforeValidator(lambda given: (given,) if isinstance(given, str) else given)]


class FunctionSpec(BaseModel):
    """One graded function. Its expressions are Python, and are read in the solution's namespace."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: Annotated[str, Field(pattern=r"^[^\W\d]\w*$")]
    points: float = Field(default=1, gt=0)
    calls: Expressions = ()
    hidden: bool | tuple[str, ...] = False  # true hides all of `calls`, and a list gives more calls, which are hidden
    requires: Expressions = ()  # over the names of its parameters
    tolerance: float | None = Field(default=None, ge=0)
    changes: Expressions = ()  # the parameters that it must change in place, though it returns a value too

    @property
    def listed(self) -> list[tuple[str, bool]]:
        """Each call, and whether it is hidden."""
        more = () if isinstance(self.hidden, bool) else self.hidden
        return [*((text, self.hidden is True) for text in self.calls), *((text, True) for text in more)]

    @property
    def expressions(self) -> list[str]:
        return [*(text for text, _ in self.listed), *self.requires]

    @model_validator(mode="after")
    def _readable(self) -> Self:
        if not self.listed:
            raise ValueError(f"{self.name} 함수의 calls 항목에 호출이 하나는 있어야 한다")
        for text in self.expressions:
            try:
                ast.parse(text.strip(), mode="eval")
            except (SyntaxError, ValueError) as error:
                raise ValueError(f"{self.name} 함수에 Python 식이 아닌 것이 있다: {quote(text)}") from error
        for text, _ in self.listed:
            calls = (node for node in ast.walk(ast.parse(text.strip())) if isinstance(node, ast.Call))
            if not any(getattr(call.func, "id", "") == self.name for call in calls):
                raise ValueError(f"호출은 `{self.name}(…)` 꼴로 그 함수를 불러야 한다: {quote(text)}")
        return self


def defined_in(data: bytes, names: list[str]) -> int:
    """Count the functions that a source file or a notebook seems to define."""
    text = data.decode(errors="ignore").replace("\0", "")
    return sum(bool(re.search(rf"(def|class) +{name} *[(:]", text)) for name in names)
