from pathlib import Path

import pytest

from probe.config.devices import CounterSettings, ImuSettings, LiftSettings, check_ports
from probe.config.loading import validate
from probe.config.rig import load_config
from probe.errors import InputError

LIFT = {"port": "a", "mm_per_turn": 10, "direction": 1}
COUNTER = {"port": "b", "mm_per_count": 0.05, "direction": 1, "modulus": 4096}


@pytest.mark.parametrize(
    ("model", "values", "finding"),
    [
        (LiftSettings, {"port": "a", "direction": 1}, "mm_per_turn is missing"),
        (LiftSettings, {"port": "a", "mm_per_turn": 10}, "direction is missing"),
        (LiftSettings, LIFT | {"max_speed_m_min": 12}, "cannot brake"),
        (LiftSettings, LIFT | {"home_input": "DI1", "top_limit_input": "DI1"}, "two jobs"),
        (LiftSettings, LIFT | {"stroke_mm": 900, "bottom_mm": 800}, "past bottom_mm"),
        (LiftSettings, LIFT | {"bottom_mm": 1e9}, "more than the drive can count"),
        (CounterSettings, COUNTER | {"modulus": None}, "needs modulus"),
        (CounterSettings, COUNTER | {"preset": "omron"}, "briter"),
        (ImuSettings, {"port": "c", "rate_hz": 400}, "does not fit"),
        (ImuSettings, {"port": "c", "camera_from_sensor": [[1, 0, 0], [0, 1, 0], [0, 0, -1]]}, "not a rotation"),
        (ImuSettings, {"port": "c", "camera_from_sensor": [[0, 0, 0]] * 3}, "not a rotation"),
    ],
)
def test_unworkable_settings_are_refused(model, values, finding):
    with pytest.raises(InputError, match=finding):
        validate(model, values, "probe.toml")


def test_a_preset_gives_way_to_what_is_written():
    counter = CounterSettings(**COUNTER, preset="autonics-ct", stop_bits=1)
    assert (counter.function, counter.first_register, counter.stop_bits) == (4, 0x03EB, 1)


def test_a_shared_port_needs_two_addresses_and_one_speed():
    lift = LiftSettings(**LIFT)
    shared = COUNTER | {"port": "a", "address": 2, "baud": 115200}
    check_ports(lift, CounterSettings(**shared), ImuSettings(port="c"))
    for change, finding in [({"address": 1}, "different addresses"), ({"baud": 9600}, "same baud")]:
        with pytest.raises(ValueError, match=finding):
            check_ports(lift, CounterSettings(**shared | change), None)
    with pytest.raises(ValueError, match="port of its own"):
        check_ports(lift, None, ImuSettings(port="a"))


def test_the_wiring_pages_example_is_valid(tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "wiring.md").read_text()
    (tmp_path / "probe.toml").write_text(page.partition("```toml")[2].partition("```")[0])
    assert load_config(tmp_path / "probe.toml").lift.spec.bottom_mm == 1050
