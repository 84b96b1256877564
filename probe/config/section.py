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
    def _as_meant(cls, value: object, info: ValidationInfo) -> object:
        """A choice may be typed in any case, but `true` is not the number 1."""
        field = cls.model_fields[info.field_name or ""]
        if isinstance(value, bool) and {int, float} & {field.annotation, *get_args(field.annotation)}:
            raise ValueError("it should be a number")
        allowed = choices(field)
        return next((choice for choice in allowed if str(choice).lower() == str(value).strip().lower()), value)
