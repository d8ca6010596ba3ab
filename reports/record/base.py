"""What all saved and hand-written values are built on."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Points = Annotated[float, Field(ge=0, le=100)]


class Model(BaseModel):
    """The base of everything saved."""

    model_config = ConfigDict(frozen=True, validate_default=True)  # a default saves as it would after loading


class Written(BaseModel):
    """The base of what people write by hand, where a misspelt key must not pass."""

    model_config = Model.model_config | ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)
