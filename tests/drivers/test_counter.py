from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivers.counter import Counter
from drivers.errors import CounterJumpError, WrongDeviceError
from probe.config.devices import CounterSettings
from tests.drivers.benches import until


@given(st.integers(4, 2**32), st.integers(0, 2**32), st.floats(-0.49, 0.49))
def test_any_modulus_unwraps(modulus, start, share):
    spec = CounterSettings(port="p", mm_per_count=0.5, direction=-1, modulus=modulus).spec
    step = int(share * modulus)
    assert spec.travel_mm(start % modulus, (start + step) % modulus) == -0.5 * step


@pytest.mark.parametrize(
    "options", [{}, {"counter_preset": "autonics-ct"}, {"counter_direction": -1, "shared_port": True}], ids=str
)
def test_travel_follows_the_probe_through_the_roll_over(bench, options):
    opened = bench(rate=10, **options)
    opened.counter.connect()
    opened.counter.zero(500)
    opened.rig.lower_by_hand(300)
    until(lambda: opened.counter.read().travel_mm > 700)
    opened.rig.lower_by_hand(0)
    assert opened.counter.read().travel_mm == pytest.approx(500 + opened.rig.state().depth_m * 1000, abs=0.2)
    assert opened.rig.mechanics.counter.writes == 0


def test_a_jump_loses_depth_until_it_is_zeroed(bench):
    opened = bench()
    opened.counter.connect()
    opened.rig.inject("counter-reset")
    for _ in range(2):
        with pytest.raises(CounterJumpError, match="jumped 7400 mm"):
            opened.counter.read()
    opened.counter.zero(12)
    assert opened.counter.read().travel_mm == 12


def test_a_gap_long_enough_to_roll_over_loses_depth(bench):
    opened = bench()
    counter = Counter(opened.buses, replace(opened.counter.spec, max_speed_mm_s=1e9))
    counter.zero()
    with pytest.raises(CounterJumpError, match="rolled over"):
        counter.read()


@pytest.mark.parametrize(
    ("change", "finding"),
    [({"register": 40}, "no count in that register"), ({"modulus": 4096}, "beyond its modulus")],
)
def test_wrong_settings_are_noticed(bench, change, finding):
    opened = bench()
    with pytest.raises(WrongDeviceError, match=finding):
        Counter(opened.buses, replace(opened.counter.spec, **change)).connect()


def test_the_drive_is_not_taken_for_a_counter(bench):
    opened = bench()
    with pytest.raises(WrongDeviceError, match="is the lift's drive"):
        Counter(opened.buses, replace(opened.counter.spec, link=opened.lift.spec.link)).connect()
