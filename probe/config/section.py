from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A table of a settings file. A key that nothing reads is a typo, and is refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
