from dataclasses import replace

import pytest

from drivers.errors import DeviceError, LinkError, MoveRefusedError, WrongDeviceError
from drivers.lift import Lift
from drivers.lift_spec import MAX_MOVE_MM
from drivers.nimotion import Drive
from drivers.nimotion_map import Holding
from probe.config.devices import LiftSettings
from probe.config.rig import Config
from probe.sim.rig.options import DriveOptions
from tests.drivers.benches import settle, until

CRAWL_MM_S = 1  # Keeps a move going for as long as a test needs.
UNKNOWNS = [
    {},
    {"mid_move": "queue", "direction": -1},
    {"mid_move": "ignore", "position_as_angle": False, "speed_in_steps": True},
    {"mid_move": "refuse", "settings_in_enable": True, "obeys_slow_speeds": True},
    {"running_bit_delay_s": 0.05, "block_reads": False, "limits_in_steps": True, "link_timeout_s": 30},
]


@pytest.fixture
def ready(bench):
    def start(**options):
        opened = bench(**{"rate": 5} | options)
        opened.lift.connect()
        opened.lift.enable()
        return opened.lift, opened.rig

    return start


@pytest.mark.parametrize("unknowns", UNKNOWNS, ids=str)
def test_a_chain_of_moves_arrives_whatever_the_drive_does(ready, unknowns):
    lift, rig = ready(drive=DriveOptions(**unknowns), rate=10)
    while (status := lift.status()).position_mm < 100 or status.moving:
        if not status.moving or status.position_mm < 50:
            lift.move_to(min(status.position_mm + 45, 100), 50)
        rig.clock.sleep(0.3)
    assert status.position_mm == 100
    assert rig.state().depth_m == pytest.approx(0.1)
    assert rig.max_outstanding_mm <= MAX_MOVE_MM
    assert rig.coil_drops == 0


def test_a_stop_holds_and_blocks_moves(ready):
    lift, rig = ready()
    lift.move_to(50, CRAWL_MM_S)
    until(lambda: rig.state().speed_mm_s)
    status = lift.stop()
    assert not status.moving and status.energised
    assert (rig.state().speed_mm_s, rig.state().outstanding_mm, rig.coil_drops) == (0, 0, 0)
    with pytest.raises(MoveRefusedError, match="stopped"):
        lift.move_to(10, 10)


def test_a_stop_calls_off_a_half_sent_move(ready, monkeypatch):
    lift, rig = ready()
    write = lift.drive.station.write

    def write_then_stop(register, words, *args, **kwargs):
        write(register, words, *args, **kwargs)
        if register == 0x53:
            lift.stop()

    monkeypatch.setattr(lift.drive.station, "write", write_then_stop)
    with pytest.raises(MoveRefusedError):
        lift.move_to(40, 50)
    assert rig.max_outstanding_mm == 0


def test_an_echo_with_no_drive_is_not_taken_for_a_stop(ready):
    lift, rig = ready()
    rig.inject("lift-echo")
    rig.inject("lift-silent")
    with pytest.raises(LinkError):
        lift.stop()


def test_a_new_connection_ends_a_move_and_keeps_the_reference(bench):
    opened = bench()
    opened.lift.connect()
    opened.lift.enable()
    opened.lift.move_to(50, CRAWL_MM_S)
    status = Lift(opened.buses, opened.lift.spec).connect()
    assert status.referenced and status.energised and not status.moving
    assert (opened.rig.state().outstanding_mm, opened.rig.coil_drops) == (0, 0)


def test_the_other_family_is_never_written_to(bench):
    opened = bench(drive=DriveOptions(family="cia402"))
    for attempt in (opened.lift.connect, opened.lift.stop, opened.lift.reference):
        with pytest.raises(WrongDeviceError):
            attempt()
    with pytest.raises(WrongDeviceError, match="swapped"):
        Drive(opened.buses.station(opened.config.counter.link("lift"))).stop()
    assert opened.rig.mechanics.drive.writes == opened.rig.mechanics.counter.writes == 0


def test_unsafe_moves_are_refused(ready):
    lift, rig = ready(stroke_mm=500, start_mm=520)
    for target_mm, speed_mm_s, reason in [(469, 10, "50 mm at most"), (551, 10, "outside"), (500, 170, "brake")]:
        with pytest.raises(MoveRefusedError, match=reason):
            lift.move_to(target_mm, speed_mm_s)
    assert rig.max_outstanding_mm == 0


@pytest.mark.parametrize("unknowns", [{}, {"limits_in_steps": True, "direction": -1}], ids=str)
def test_the_drive_enforces_the_travel_limits_itself(ready, unknowns):
    lift, rig = ready(stroke_mm=500, start_mm=540, drive=DriveOptions(**unknowns))
    lift.drive.start_move(lift.spec.pulses(590))
    until(lambda: lift.status().faulted)
    assert rig.state().carriage_mm == pytest.approx(550, abs=1)
    assert "travel limit" in lift.alarm()


def test_after_a_drive_reset_it_must_be_homed(ready):
    lift, rig = ready(stroke_mm=500, start_mm=130, rate=20)
    rig.inject("drive-reset")
    lift.enable()
    with pytest.raises(MoveRefusedError, match="Reference it again"):
        lift.move_to(20, 10)
    while not lift.switches().home:  # Further than the travel limits reach from where it woke.
        lift.move_by(-45, 50)
        assert not settle(lift).referenced
    lift.reference()
    lift.move_to(30, 50)
    assert settle(lift).referenced
    assert rig.state().carriage_mm == pytest.approx(130 - 3 * 45 + 30)


@pytest.mark.parametrize(
    "unknowns",
    [
        {"alarm_cleared_by": "diagnostics", "alarm_refuses": "writes"},
        {"alarm_cleared_by": "reset", "alarm_refuses": "moves"},
        {"old_firmware": True, "alarm_refuses": "writes"},
    ],
    ids=str,
)
def test_an_alarm_is_explained_and_cleared_with_the_coils_on(ready, unknowns):
    lift, rig = ready(drive=DriveOptions(**unknowns), rate=10)
    lift.move_to(20, 20)
    rig.inject("alarm")
    assert lift.status().alarm
    assert "voltage is too low" in lift.alarm()
    assert not lift.stop().moving
    lift.reset_fault()
    lift.enable()
    lift.move_to(0, 50)
    assert settle(lift).position_mm == 0
    assert rig.coil_drops == 0


@pytest.mark.parametrize("unknowns", [{}, {"limits_act_on_level": True, "direction": -1}], ids=str)
def test_it_backs_off_a_limit_switch(ready, unknowns):
    lift, rig = ready(drive=DriveOptions(**unknowns), rate=10)
    rig.arm("limit", 0.01)
    lift.move_to(40, 50)
    assert settle(lift).faulted
    assert lift.switches().bottom
    with pytest.raises(MoveRefusedError, match="bottom limit switch"):
        lift.enable()
    lift.reset_fault()
    lift.enable()
    lift.move_to(0, 50)
    assert settle(lift).position_mm == 0
    assert not lift.switches().bottom


def test_changed_settings_do_not_free_a_loaded_shaft(bench):
    opened = bench()
    opened.lift.connect()
    opened.lift.enable()
    changed = replace(opened.lift.spec, bottom_mm=900)
    with pytest.raises(DeviceError, match="Secure the probe"):
        Lift(opened.buses, changed).connect()
    assert opened.rig.coil_drops == 0
    assert Lift(opened.buses, replace(changed, holds_unpowered=True)).connect().referenced


@pytest.mark.parametrize(("frame", "supply_v"), [("small", 12), ("STM57H", 36), ("STM86", 48)])
def test_the_drive_is_set_up_for_its_supply(ready, frame, supply_v):
    lift, _ = ready(drive=DriveOptions(frame=frame, supply_v=supply_v), rate=20)
    lift.move_to(20, 50)
    status = settle(lift)
    assert status.position_mm == 20 and not status.alarm


def test_a_supply_beyond_the_stated_frame_is_named(bench):
    opened = bench(drive=DriveOptions(frame="STM86", supply_v=48), settings={"lift": {"frame": "small"}})
    with pytest.raises(DeviceError, match=r"48 V.*\[lift\] frame"):
        opened.lift.connect()


@pytest.mark.parametrize(
    ("register", "factory", "alarm"),
    [(Holding.STALL_PULSES, 5, "stalled"), (Holding.INPUT_FILTERS, 0, "limit"), (Holding.UNDER_VOLTAGE, 12, "too low")],
)
def test_the_simulated_drive_fails_on_a_factory_level(ready, register, factory, alarm):
    lift, rig = ready(drive=DriveOptions(supply_v=13))
    rig.mechanics.drive._store(register, factory)
    lift.move_to(20, CRAWL_MM_S)
    until(lambda: lift.status().alarm)
    assert alarm in lift.alarm()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"frame": "STM57H", "stop_input": "DX1"}, "no input DX1"),
        ({"frame": "STM57H", "run_current_code": 23}, "up to 22"),
        ({"frame": "STM86", "rest_current_code": 38}, "up to 37"),
        ({"supply_v": 36, "run_current_code": 95}, "30 V at most"),
    ],
)
def test_settings_that_the_frame_cannot_take_are_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        LiftSettings(port="lift", mm_per_turn=10, direction=1, **settings)


def test_a_lift_that_would_outrun_a_panel_counter_is_refused():
    lift = {"port": "lift", "mm_per_turn": 10, "direction": 1}
    counter = {"port": "wheel", "preset": "autonics-ct", "mm_per_count": 0.2, "direction": 1, "max_pulse_hz": 30}
    with pytest.raises(ValueError, match="250 pulses a second"):
        Config(hole={"diameter_mm": 76}, lift=lift, counter=counter)


def test_a_drive_that_is_starting_up_is_waited_for_and_a_stop_asks_no_undocumented_step_of_it(bench):
    opened = bench(drive=DriveOptions(unlisted_reads=5), rate=10)
    opened.rig.inject("drive-reset")
    status = opened.lift.stop()
    assert not (status.energised or status.alarm) and opened.rig.mechanics.drive.writes == 0


@pytest.mark.parametrize("fault", ["corrupt", "split", "late", "echo"])
def test_moves_are_right_on_a_bad_line(ready, fault):
    lift, rig = ready(rate=20)
    rig.inject(f"lift-{fault}")
    lift.drive.station.link = replace(lift.spec.link, echo=fault == "echo")
    lift.move_to(25, 50)
    assert settle(lift).position_mm == 25
    assert rig.state().depth_m == pytest.approx(0.025)


def test_an_unplugged_port_is_reopened(ready):
    lift, rig = ready()
    rig.inject("lift-unplugged")
    for _ in range(2):
        with pytest.raises(LinkError, match="went away"):
            lift.status()
    rig.clear("lift-unplugged")
    assert lift.status().referenced
