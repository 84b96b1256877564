"""The `[service]` table: where the field page listens, and whom it answers."""

from pathlib import Path

from pydantic import Field

from probe.config.section import Section


class ServiceSettings(Section):
    """The field page and its API. The secret is kept in the `[control]` table's `state_dir`."""

    host: str = Field(
        default="127.0.0.1",
        description="Address to listen on. A box that tablets join needs `0.0.0.0`.",
    )
    port: int = Field(default=8080, ge=0, le=65535, description="Port to listen on; 0 takes any free one.")
    allowed_hosts: tuple[str, ...] = Field(
        default=(),
        description="Names that open the page, besides the box's own address and name, and `localhost`.",
    )
    usb_dir: Path | None = Field(
        default=None,
        description="A folder that takes the copies. Unset, a USB stick is found and mounted with udisks.",
    )
    allow_shutdown: bool = Field(
        default=False, description="Let the page switch the box off. Leave it off on a laptop."
    )
    allow_set_clock: bool = Field(
        default=False, description="Let a box whose clock is not synchronised take the tablet's time."
    )
