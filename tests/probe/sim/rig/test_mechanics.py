"""The model alone, on a clock that the test turns."""

from dataclasses import dataclass

import pytest

from drivers.modbus import READ_INPUT, to_words
from probe.sim.rig.mechanics import Mechanics
from probe.sim.rig.options import DriveOptions, RigOptions
from probe.sim.rig.server import ModbusRefusalError

PULSES_PER_MM = 80  # By default 25 mm/s, with ramps of 200 mm/s².


@dataclass
class Model:
    options: RigOptions
    time_s: float = 0.0

    def __post_init__(self):
        self.mechanics = Mechanics(self.options, self)
        self.control(0x06, 0x07)

    def now(self):
        return self.time_s

    def write(self, address, *words):
        with self.mechanics.now():
            self.mechanics.drive.write(address, list(words))

    def control(self, *words):
        for word in words:
            self.write(0x51, word)

    def move_to(self, position_mm):
        self.write(0x53, *to_words(position_mm * PULSES_PER_MM, 2))
        self.control(0x0F, 0x1F)

    def after(self, seconds):
        self.time_s += seconds
        return self.mechanics.state()


def test_a_move_ramps_cruises_and_runs_on_to_its_target():
    model = Model(RigOptions())
    model.move_to(50)
    assert model.after(0.05).speed_mm_s == pytest.approx(10)
    assert model.after(1).speed_mm_s == 25
    assert model.after(1).speed_mm_s > 0
    end = model.after(0.1)
    assert (end.depth_m, end.speed_mm_s) == (pytest.approx(0.05), 0)


def test_a_stop_brakes_and_holds_but_other_words_free_the_shaft():
    model = Model(RigOptions())
    model.move_to(50)
    moving = model.after(1)
    model.control(0x07)
    stopped = model.after(1)
    assert stopped.carriage_mm - moving.carriage_mm == pytest.approx(25**2 / 400, abs=0.1)
    assert stopped.energised
    model.control(0x02)
    assert not model.after(1).energised and model.mechanics.drive.coil_drops == 1


@pytest.mark.parametrize(
    ("mid_move", "outstanding_mm", "end_mm"), [("replace", 10, 10), ("queue", 70, 10), ("ignore", 40, 40)]
)
def test_a_target_sent_during_a_move(mid_move, outstanding_mm, end_mm):
    model = Model(RigOptions(drive=DriveOptions(mid_move=mid_move)))
    model.move_to(40)
    model.move_to(10)
    assert model.after(0).outstanding_mm == pytest.approx(outstanding_mm)
    assert model.after(9).carriage_mm == pytest.approx(end_mm)


def test_velocity_mode_runs_for_ever_and_mode_needs_the_coils_off():
    model = Model(RigOptions())
    with pytest.raises(ModbusRefusalError):
        model.write(0x39, 2)
    model.control(0x06)
    model.write(0x39, 2)
    model.write(0x55, 0, 500)
    model.control(0x07, 0x0F)
    assert model.after(30).speed_mm_s == 50


def test_position_reads_as_an_angle_until_told_otherwise():
    model = Model(RigOptions(start_mm=20))
    assert model.mechanics.drive.read(READ_INPUT, 0x21, 2) == [0, 16384]
    model.write(0x3F, 0)
    assert model.mechanics.drive.read(READ_INPUT, 0x21, 2) == [0, 1600]


@pytest.mark.parametrize(
    ("fault", "wheel_mm", "depth_mm"),
    [("jam", 20, 20), ("slack", 50, 20), ("wheel-slip", 35, 50), ("slip", 130, 130), ("drive-reset", 20, 20)],
)
def test_a_fault_strikes_at_its_depth(fault, wheel_mm, depth_mm):
    model = Model(RigOptions())
    model.mechanics.armed.append((fault, 0.02))
    model.move_to(50)
    assert model.after(5).depth_m * 1000 == pytest.approx(depth_mm, abs=0.2)
    assert model.mechanics.counter.wheel_mm == pytest.approx(wheel_mm, abs=0.2)


def test_a_clamped_probe_stays_while_the_carriage_returns():
    model = Model(RigOptions(stroke_mm=500))
    model.move_to(40)
    model.after(5)
    model.mechanics.clamped = True
    model.move_to(0)
    end = model.after(5)
    assert (end.carriage_mm, end.depth_m, model.mechanics.counter.wheel_mm) == pytest.approx((0, 0.04, 40))


@pytest.mark.parametrize(("stroke_mm", "wheel_mm"), [(None, 50), (500, 30)])
def test_on_the_bottom_a_cable_goes_slack_and_rods_jam(stroke_mm, wheel_mm):
    model = Model(RigOptions(hole_m=0.03, stroke_mm=stroke_mm))
    model.move_to(50)
    assert (model.after(5).depth_m, model.mechanics.counter.wheel_mm) == pytest.approx((0.03, wheel_mm))
