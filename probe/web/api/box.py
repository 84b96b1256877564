"""The box: its clock, its power, its USB port and its sign-in code."""

import time
from functools import partial
from io import BytesIO

import segno
from fastapi import APIRouter, Request, Response
from pydantic import Field

from probe.config.section import Section
from probe.errors import InputError, ProbeError
from probe.web import work
from probe.web.api.lift import ThisCaller
from probe.web.box import system
from probe.web.progress import runs_in
from probe.web.rig import in_own_thread
from probe.web.security.secret import sign_in_link
from probe.web.site import NamedRun, Site, ThisSite
from probe.web.tasks import Task

YEAR_2025_S, YEAR_2100_S = 1_735_689_600, 4_102_444_800
QR_SCALE = 8
router = APIRouter()


class Time(Section):
    unix_s: float = Field(ge=YEAR_2025_S, le=YEAR_2100_S)


class Shutdown(Section):
    finish_later: bool = False


@router.get("/box")
def box(site: ThisSite) -> dict[str, object]:
    return {"unix_s": time.time(), "can_shut_down": site.settings.allow_shutdown, "processing": _processing(site)}


@router.get("/sign-in.png")
def sign_in_code(site: ThisSite, request: Request) -> Response:
    """The QR code that signs in another screen."""
    picture = BytesIO()
    segno.make(sign_in_link(str(request.base_url).rstrip("/"), site.secret)).save(picture, "png", scale=QR_SCALE)
    return Response(picture.getvalue(), media_type="image/png")


@router.post("/clock")
async def offer_time(body: Time, site: ThisSite) -> dict[str, bool]:
    return {"taken": site.settings.allow_set_clock and await in_own_thread(lambda: system.take_time(body.unix_s))}


@router.post("/runs/{name}/usb")
async def copy_to_usb(run: NamedRun, site: ThisSite) -> Task:
    if run.path == await site.open_run():
        raise InputError("Close the run first, then copy it.")
    return site.tasks.submit(partial(work.copy_to_stick, run, site.settings.usb_dir))


@router.post("/shutdown")
async def shut_down(site: ThisSite, caller: ThisCaller, body: Shutdown | None = None) -> dict[str, bool]:
    """systemd then ends the service, which stops the lift and closes its files."""
    if not site.settings.allow_shutdown:
        raise InputError("This box is not switched off from the page. Set [service] allow_shutdown = true.")
    caller.rig.seat.claim(caller.client)
    status = await caller.rig.status.get()
    if status and status["run"]:
        raise ProbeError("A run is open. Finish it first.")
    if site.tasks.busy:
        raise ProbeError("A copy, an export or other work that was asked for is still under way. Wait for it.")
    if not (body and body.finish_later) and (names := await in_own_thread(lambda: _processing(site))):
        raise ProbeError(f"{names[0]} is still being processed. Wait for it, or have it finished at the next start.")
    await in_own_thread(system.switch_off)
    return {"shutting_down": True}


def _processing(site: Site) -> list[str]:
    return [run.path.name for run in runs_in("processing", site.library)]
