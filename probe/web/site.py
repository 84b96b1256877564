"""What the routes share."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Request

from probe.config.service import ServiceSettings
from probe.store.run import Run
from probe.web.library import Library
from probe.web.security.tickets import Tickets
from probe.web.tasks import Tasks

if TYPE_CHECKING:  # the controller's modules need Linux, and `probe view` does not
    from probe.web.rig import Rig


@dataclass(frozen=True)
class Site:
    secret: str
    settings: ServiceSettings
    library: Library
    tasks: Tasks
    rig: "Rig | None" = None
    tickets: Tickets = field(default_factory=Tickets)

    async def open_run(self) -> Path | None:
        """The folder that the controller is writing."""
        return await self.rig.open_run() if self.rig else None


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


ThisSite = Annotated[Site, Depends(_site)]


def _named_run(name: str, site: ThisSite) -> Run:
    return site.library.open(name)


NamedRun = Annotated[Run, Depends(_named_run)]
