"""One run from start to finish, with this process as the controller: `probe log`."""

import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from tqdm import tqdm

from drivers.clock import Clock
from probe.cli import terminal
from probe.cli.console import Keyboard
from probe.config.job import Hole
from probe.config.rig import Config
from probe.control.motion.plan import FeedCourse, check_plan, within
from probe.control.recording import space
from probe.control.recording.processor import Processor
from probe.control.recording.ties import AT_MARK_M
from probe.control.state import State
from probe.control.station import Station
from probe.errors import InputError, ProbeError
from probe.store.run import Run, require_unused

MIN_RUN_M = 0.002


@dataclass(frozen=True)
class StartPlace:
    """What the crew says of where the rig is."""

    reference: Literal["home", "here"] | None = None
    zero: bool = False  # the probe's mark is level with the casing top
    from_m: float | None = None  # or else the lens's depth
    bearing_deg: float | None = None
    resume: bool = False
    coupled: bool = False  # a rod change that was left unfinished is over


AS_LEFT = StartPlace()


def log_run(
    config: Config,
    out: Path,
    to_m: float,
    speed_m_min: float | None = None,
    *,
    ties: StartPlace = AS_LEFT,
    keyboard: Keyboard | None = None,
    hold: bool = False,
) -> None:
    """Returns once the run is closed and its results are finished. With `hold`, only the crew ends the run."""
    settings = config.control.model_copy(update={"runs_dir": out})  # so that this disk is the one watched
    if not ties.resume:
        require_unused(out)
    hole = Run.open(out).job.hole if ties.resume else config.hole
    station = Station(config.model_copy(update={"control": settings}), Clock())
    with terminal.refusal_is_bad_input():
        check_plan(config, hole, to_m, speed_m_min)
    to_m = within(hole, to_m)
    with station.running("probe log", closes_run=True):
        terminal.wait_for_devices(station, station.controller.rig.devices)
        start_m = _check_start(station, hole, out, to_m, speed_m_min, ties)
        terminal.settle_rods(station, ties.coupled, keyboard)
        _open_and_tie(station, out, start_m, ties)
        terminal.say(f"Logging from {start_m:.2f} to {to_m:.2f} m. Ctrl-C stops the lift.")
        logbook, start = station.controller.rig.logbook, partial(station.lift.start, None, to_m, speed_m_min)
        station.runs.close_run(terminal.follow(station, start, speed_m_min, keyboard, hold))
    if logbook and logbook.processor:
        _wait_for_results(logbook.processor, out)


def _check_start(
    station: Station, hole: Hole, out: Path, to_m: float, speed_m_min: float | None, ties: StartPlace
) -> float:
    """Ask everything that could refuse the run, before anything is changed. Returns the depth it starts from."""
    controller, rig = station.controller, station.controller.rig
    rig.require(*(name for name in rig.devices if name != "disk"))
    if ties.reference and (rig.mover is None or (ties.reference == "home" and not rig.mover.lift.spec.home_input)):
        raise InputError(f"The settings give nothing to reference {ties.reference}. Check [lift] and its home_input.")
    if not (ties.reference or rig.referenced):
        raise ProbeError("The lift does not know its position. Add `--reference home`, or `here` if it is at its top.")

    from_m = ties.from_m
    if ties.zero or (from_m is None and rig.gauge.never_zeroed and not ties.resume):
        from_m = hole.datum_m
    raw_m = rig.gauge.raw_m()
    start_m = raw_m + hole.datum_m if from_m is None and raw_m is not None else from_m
    if start_m is None or (ties.resume and from_m is None):
        belief = "The depth is unknown" if start_m is None else f"The counter has the lens at {start_m:.3f} m"
        raise InputError(f"{belief}. Add `--from DEPTH`, or `--zero` with the probe's mark at the casing top.")
    if abs(to_m - start_m) < MIN_RUN_M:
        raise InputError(f"The lens is at {start_m:.2f} m already. Choose another depth, or add `--zero`.")
    planned = State(hole=hole, settings_hole=hole, feed="log", to_m=to_m, speed_m_min=speed_m_min)
    course = FeedCourse(planned, controller.config)
    with terminal.refusal_is_bad_input():
        station.lift.check_room(course, start_m - hole.datum_m, controller.config.job, space.free_mb(out))
    return start_m


def _open_and_tie(station: Station, out: Path, start_m: float, ties: StartPlace) -> None:
    """Depth and bearing hold for where the probe is now, so they are tied before homing moves it."""
    if ties.resume:
        with terminal.refusal_is_bad_input():
            station.runs.reopen_run(out)
    else:
        station.runs.open_run(out, {} if ties.bearing_deg is None else {"heading_deg": None})
        _warn_of_stale_heading(station.controller.hole, start_m)
    station.ties.zero(start_m)
    station.ties.bearing(ties.bearing_deg)
    if ties.reference == "here":
        station.lift.reference()
    elif ties.reference == "home":
        terminal.say("Homing the lift.")
        station.lift.home(None)
        terminal.wait_for_motion(station)
    terminal.raise_if_stopped(station)
    if not station.controller.rig.referenced:
        raise ProbeError(f"The home switch was not reached. {station.controller.message}")


def _warn_of_stale_heading(hole: Hole, start_m: float) -> None:
    if hole.heading_deg is not None and abs(start_m - hole.datum_m) > AT_MARK_M:
        terminal.say(
            f"North rests on [hole] heading_deg = {hole.heading_deg:g}, but the probe is already down the hole. "
            "If it has turned since, correct or remove that in the run's job.toml."
        )


def _wait_for_results(processor: Processor, out: Path) -> None:
    with tqdm(bar_format="Finishing the results [{elapsed}]", disable=None, leave=False) as bar:
        while processor.running:
            time.sleep(terminal.POLL_S)
            bar.update()
    if failure := processor.failure:
        raise ProbeError(f"The run is recorded, but processing failed: {failure}\nTry `probe process {out}`.")
