"""Check a rig without moving it."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from drivers.clock import Clock
from drivers.errors import DeviceError, PortMissingError
from drivers.modbus import Buses
from probe.calibration import device_checks, host_checks
from probe.calibration.check import Check
from probe.config.rig import Config
from probe.control.ipc.client import Client
from probe.control.ipc.protocol import NoControllerError
from probe.control.recording.wall_clock import clock_synchronised
from probe.control.safety.holder import Holder, find_holder, hold_rig
from probe.control.safety.latch import read_latch

CONTROLLER_TIMEOUT_S = 2.0


def examine(config: Config) -> Iterator[Check]:
    """Takes a few seconds. While a controller has the devices, it is asked about them instead."""
    state_dir = config.control.state_dir
    yield from host_checks.check_disk(config.control)
    yield host_checks.check_clock(clock_synchronised())
    yield from host_checks.check_kernel()
    if reason := read_latch(state_dir):
        yield Check("latch", "warning", f"The lift is stopped: {reason} `probe reset` clears this.")
    if holder := find_holder(state_dir):
        yield from _ask_controller(config, holder)
    else:
        with _keeping_controllers_out(state_dir):
            yield from _check_devices(config, Clock())
    for name, settings in (("lift", config.lift), ("counter", config.counter), ("imu", config.imu)):
        if settings:
            yield from host_checks.check_port(name, settings.port)


def is_at_work(config: Config) -> bool:
    try:
        return Client(config.control.state_dir, CONTROLLER_TIMEOUT_S).status()["run"] is not None
    except NoControllerError:
        return False


@contextmanager
def _keeping_controllers_out(state_dir: Path) -> Iterator[None]:
    with ExitStack() as stack:
        with suppress(OSError):  # The disk check has reported this, and no controller can start either.
            stack.enter_context(hold_rig(state_dir, "probe doctor"))
        yield


def _check_devices(config: Config, clock: Clock) -> Iterator[Check]:
    with closing(Buses(clock)) as buses:
        if config.lift:
            yield from _reporting("lift", device_checks.check_lift(config.lift, buses))
        else:
            yield Check("lift", "ok", "None is set, so the probe is lowered by hand.")
        if config.counter:
            yield from _reporting("counter", device_checks.check_counter(config.counter, buses))
        else:
            yield Check("counter", "failed", "The settings have no [counter]. Add it.", bad_setting=True)
    if config.imu:
        yield from _reporting("imu", device_checks.check_imu(config.imu, config.hole.inclination_deg, clock))
    else:
        yield Check("imu", "warning", "None is set, so runs will have no measured tilt or spin. Add [imu].")
    yield from _reporting("camera", device_checks.check_camera(config.camera, clock))


def _reporting(subject: str, checks: Iterator[Check]) -> Iterator[Check]:
    """One device's failure does not keep the others from being checked."""
    try:
        yield from checks
    except (DeviceError, OSError) as error:
        yield Check(subject, "failed", str(error), bad_setting=isinstance(error, PortMissingError))


def _ask_controller(config: Config, holder: Holder) -> Iterator[Check]:
    who = f"`{holder.name}` (process {holder.pid})"
    try:
        status = Client(config.control.state_dir, CONTROLLER_TIMEOUT_S).status()
    except NoControllerError:
        yield Check("controller", "failed", f"{who} holds the rig and does not answer. End it, or run `probe stop`.")
        return
    yield Check("controller", "ok", f"{who} holds the rig, and reports on the devices.")
    for name, health in status["devices"].items():
        if not health["ok"]:
            yield Check(name, "failed", health["problem"])
        elif name != "disk":
            yield Check(name, "ok", "It is answering.")
