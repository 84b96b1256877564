"""One run from start to finish, with this process as the controller: `probe log`."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tqdm import tqdm

from drivers.clock import Clock
from drivers.errors import LinkError
from probe.config.rig import Config
from probe.control import space
from probe.control.console import HELP, ROD_PROMPTS, Console, Keyboard
from probe.control.motions import Ending
from probe.control.processor import Processor
from probe.control.protocol import RefusedError
from probe.control.station import Station
from probe.errors import InputError, ProbeError
from probe.store.run import Run, require_unused

POLL_S = 0.05
CONNECT_WAIT_S = 10.0
LINK_WAIT_S = 2.0  # a garbled first answer is not yet a missing device
MIN_RUN_M = 0.002
DEPTH_BAR = "{desc}: {percentage:3.0f}%|{bar}| [{elapsed}<{remaining}]"


@dataclass(frozen=True)
class Ties:
    """What the crew says of where the rig is."""

    reference: Literal["home", "here"] | None = None
    zero: bool = False  # the probe's mark is level with the casing top
    from_m: float | None = None  # or else the lens's depth
    bearing_deg: float | None = None
    resume: bool = False


AS_LEFT = Ties()


def log_run(
    config: Config,
    out: Path,
    to_m: float,
    speed_m_min: float | None = None,
    *,
    ties: Ties = Ties(),
    keyboard: Keyboard | None = None,
    hold: bool = False,
    clock: Clock | None = None,
) -> None:
    """Returns once the run is closed and its results are finished. With `hold`, only the crew ends the run."""
    settings = config.control.model_copy(update={"runs_dir": out})  # so that this disk is the one watched
    if ties.resume:
        config = config.model_copy(update={"hole": Run.open(out).job.hole})
    else:
        require_unused(out)
    station = Station(config.model_copy(update={"control": settings}), clock or Clock())
    _as_input_error(lambda: station.lift.plan(to_m, speed_m_min))
    with station.running("probe log"):
        _wait_for_devices(station)
        start_m = _check_start(station, out, to_m, speed_m_min, ties)
        _open_and_tie(station, out, start_m, ties)
        station.lift.start(None, to_m, speed_m_min)
        _say(f"Logging from {start_m:.2f} to {to_m:.2f} m. Ctrl-C stops the lift.")
        logbook = station.controller.rig.logbook
        station.runs.close_run(_follow(station, Console(station, speed_m_min, _say), keyboard, hold))
    if logbook and logbook.processor:
        _wait_for_results(logbook.processor, out)


def _say(text: str) -> None:
    tqdm.write(text, file=sys.stderr)


def _as_input_error(check: Callable[[], object]) -> None:
    try:
        check()
    except RefusedError as refusal:
        raise InputError(str(refusal)) from refusal


def _raise_if_stopped(station: Station) -> None:
    if reason := station.controller.latch.reason:
        raise ProbeError(f"The lift is stopped. {reason}\nWhen it is safe, clear the stop with `probe reset`.")
    if station.leaving:
        raise ProbeError(station.leaving)


def _wait_for_devices(station: Station) -> None:
    rig, began_s = station.controller.rig, time.monotonic()
    devices = [name for name in rig.devices if name != "disk"]
    while waiting := [name for name in devices if rig.health(name)["age_s"] is None]:
        waited_s = time.monotonic() - began_s
        for error in filter(None, map(rig.error, waiting)):
            if waited_s > LINK_WAIT_S or not isinstance(error, LinkError):
                raise error
        if waited_s > CONNECT_WAIT_S:
            raise ProbeError(rig.problem(*waiting))
        _raise_if_stopped(station)
        time.sleep(POLL_S)
    _raise_if_stopped(station)


def _check_start(station: Station, out: Path, to_m: float, speed_m_min: float | None, ties: Ties) -> float:
    """Ask everything that could refuse the run, before anything is changed. Returns the depth it starts from."""
    controller, rig = station.controller, station.controller.rig
    rig.require(*(name for name in rig.devices if name != "disk"))
    if ties.reference and (rig.mover is None or (ties.reference == "home" and not rig.mover.lift.spec.home_input)):
        raise InputError(f"The settings give nothing to reference {ties.reference}. Check [lift] and its home_input.")
    if not (ties.reference or station.status()["referenced"]):
        raise ProbeError("The lift does not know its position. Add `--reference home`, or `here` if it is at its top.")

    from_m = ties.from_m
    if ties.zero or (from_m is None and rig.gauge.never_zeroed and not ties.resume):
        from_m = controller.hole.datum_m
    start_m = controller.depth_m if from_m is None else from_m
    if start_m is None or (ties.resume and from_m is None):
        belief = "The depth is unknown" if start_m is None else f"The counter has the lens at {start_m:.3f} m"
        raise InputError(f"{belief}. Add `--from DEPTH`, or `--zero` with the probe's mark at the casing top.")
    if abs(to_m - start_m) < MIN_RUN_M:
        raise InputError(f"The lens is at {start_m:.2f} m already. Choose another depth, or add `--zero`.")
    plan = station.lift.plan(to_m, speed_m_min)
    _as_input_error(lambda: station.lift.check_room(plan, start_m, controller.config.job, space.free_mb(out)))
    return start_m


def _open_and_tie(station: Station, out: Path, start_m: float, ties: Ties) -> None:
    """Depth and bearing hold for where the probe is now, so they are tied before homing moves it."""
    if ties.resume:
        _as_input_error(lambda: station.runs.reopen_run(out))
    else:
        station.runs.open_run(out, {} if ties.bearing_deg is None else {"heading_deg": None})
    station.runs.zero(start_m)
    station.runs.bearing(ties.bearing_deg)
    if ties.reference == "here":
        station.lift.reference()
    elif ties.reference == "home":
        _say("Homing the lift.")
        station.lift.home(None)
        while station.controller.motion:
            time.sleep(POLL_S)
    _raise_if_stopped(station)


def _follow(station: Station, console: Console, keyboard: Keyboard | None, hold: bool) -> str:
    """Show progress and take the crew's words until the run is over. Returns why it is."""
    controller, said, plan, from_m = station.controller, "", None, 0.0
    if keyboard and not keyboard.closed and sys.stdin.isatty():
        _say(HELP)
    with tqdm(total=1.0, bar_format=DEPTH_BAR, disable=None) as bar:
        while console.end_reason is None:
            time.sleep(POLL_S)
            with controller.lock:  # a whole turn's outcome, not half of one
                status, ending = station.status(), controller.ending
            _raise_if_stopped(station)
            depth_m = controller.depth_m or 0.0
            if controller.plan not in (None, plan):
                plan, from_m = controller.plan, depth_m
                bar.reset()
            if plan and plan.to_m != from_m:
                bar.set_description_str(f"{depth_m:.2f} m", refresh=False)
                bar.update(min(max((depth_m - from_m) / (plan.to_m - from_m), 0), 1) - bar.n)
            if ending is Ending.ARRIVED and not hold:
                bar.update(1 - bar.n)
                return "Reached the depth asked for."
            if status["message"] != said and (said := status["message"]):
                _say(f"{said} {ROD_PROMPTS[stage]}" if (stage := status["rod_stage"]) else said)
            if keyboard and (line := keyboard.line()) is not None:
                console.obey(line)
            elif status["activity"] in ("idle", "paused") and (keyboard is None or keyboard.closed):
                if ending is Ending.ARRIVED:
                    return "Reached the depth asked for."
                raise ProbeError(f"{said} There is no terminal to go on from: continue the run with `--resume`.")
    return console.end_reason


def _wait_for_results(processor: Processor, out: Path) -> None:
    with tqdm(bar_format="Finishing the results [{elapsed}]", disable=None, leave=False) as bar:
        while processor.running:
            time.sleep(POLL_S)
            bar.update()
    if failure := processor.failure:
        raise ProbeError(f"The run is recorded, but processing failed: {failure}\nTry `probe process {out}`.")
