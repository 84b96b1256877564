from typing import Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator
from pydantic.fields import FieldInfo


def choices(field: FieldInfo) -> list[object]:
    """The values that a setting takes, if they are a fixed few."""
    kinds = (field.annotation, *get_args(field.annotation))
    return [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]


class Section(BaseModel):
    """A table of a settings file. A key that nothing reads is a typo, and is refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _choice_in_any_case(cls, value: object, info: ValidationInfo) -> object:
        allowed = choices(cls.model_fields[info.field_name or ""])
        return next((choice for choice in allowed if str(choice).lower() == str(value).strip().lower()), value)
