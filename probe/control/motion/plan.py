"""Where a feed is going, and how fast. It is worked out afresh from the state, so what is shown is what is done."""

import math
from dataclasses import dataclass

from drivers.lift_spec import MAX_MOVE_MM
from probe.config.control import ControlSettings
from probe.config.devices import MM_S_PER_M_MIN
from probe.config.job import MAX_HOLE_M, Hole
from probe.config.rig import Config
from probe.control.ipc.protocol import RefusedError
from probe.control.state import State

MIN_SPEED_M_MIN = 0.05  # a few steps a second
MAX_HAND_M_MIN = 60.0  # the counter's own limit of 1 m/s
SHORT_OF_BOTTOM_M = 0.2  # unless the crew chooses, the lens stays clear of the mud there
ABOVE_MARK_M = 0.1  # enough to level the mark after the wheel has slipped


def max_speed_m_min(config: Config) -> float:
    return config.lift.max_speed_m_min if config.lift else MAX_HAND_M_MIN


def mm_s(speed_m_min: float, config: Config) -> float:
    return min(speed_m_min, max_speed_m_min(config)) * MM_S_PER_M_MIN


def check_plan(config: Config, hole: Hole, to_m: float | None, speed_m_min: float | None) -> None:
    """Refuses a depth or speed that could never be right. Needs no device."""
    shallowest_m, deepest_m = min(hole.datum_m, -hole.stick_up_m, 0.0), hole.depth_m or MAX_HOLE_M
    if to_m is not None and not shallowest_m - ABOVE_MARK_M <= to_m <= deepest_m:
        raise RefusedError(
            f"{to_m:g} m is not in the hole, which runs from {hole.datum_m + 0:g} to {deepest_m:g} m. "
            "Choose another depth, or correct the depth on the job sheet."
        )
    if speed_m_min is not None and not MIN_SPEED_M_MIN <= speed_m_min <= max_speed_m_min(config):
        raise RefusedError(
            f"The lift cannot feed at {speed_m_min:g} m/min. Choose from {MIN_SPEED_M_MIN:g} up to "
            f"{max_speed_m_min(config):g} ([lift] max_speed_m_min)."
        )


def within(hole: Hole, to_m: float | None) -> float:
    """A depth that the probe may go to. With none, or one that would lift it out of the hole, its zero mark."""
    if to_m is None or to_m < hole.datum_m - ABOVE_MARK_M:
        return hole.datum_m
    return min(to_m, hole.depth_m or MAX_HOLE_M)


def log_to_m(state: State) -> float | None:
    hole = state.hole
    if state.to_m is not None:
        return within(hole, state.to_m)
    short_m = round((hole.depth_m or -math.inf) - SHORT_OF_BOTTOM_M, 2)
    return short_m if short_m > hole.datum_m else None


def log_speed_m_min(state: State, config: Config) -> float:
    return min(state.speed_m_min or config.control.speed_m_min, max_speed_m_min(config))


def feed_to_m(state: State) -> float | None:
    """Of the feed that is under way or paused."""
    return None if state.feed is None else within(state.hole, state.to_m if state.feed == "log" else state.trip_to_m)


def slow_zones_m(
    hole: Hole, settings: ControlSettings, shoe_m: float | None, to_m: float, direction: int
) -> list[tuple[float, float]]:
    """Where to creep, as lens depths: the bottom going down, and the shoe and collar, which snag, coming up."""
    margin_m = settings.approach_m
    if not margin_m:
        return []
    if direction > 0:
        return [((hole.depth_m or to_m) - margin_m, math.inf)]
    zones = [(-math.inf, max(hole.datum_m, 0.0) + margin_m)]
    if shoe_m is not None:  # the probe's top meets the shoe while its lens is still well below
        zones.append((shoe_m - margin_m, shoe_m + max(hole.mark_to_lens_m, 0.0) + margin_m))
    return zones


@dataclass(frozen=True)
class FeedCourse:
    """A feed as the state has it at one moment."""

    state: State
    config: Config
    shoe_raw_m: float | None = None  # as the crew marked it

    @property
    def to_raw_m(self) -> float:
        return within(self.state.hole, feed_to_m(self.state)) - self.state.hole.datum_m

    @property
    def speed_mm_s(self) -> float:
        state, config = self.state, self.config
        trip_m_min = state.trip_m_min or config.control.speed_m_min
        return mm_s(log_speed_m_min(state, config) if state.feed == "log" else trip_m_min, config)

    def speed_at(self, raw_m: float, direction: int) -> float:
        hole, settings = self.state.hole, self.config.control
        marked_m = None if self.shoe_raw_m is None else self.shoe_raw_m + hole.datum_m
        zones_m = slow_zones_m(hole, settings, hole.casing_m or marked_m, self.to_raw_m + hole.datum_m, direction)
        # A move keeps the speed that it began with, so look to where it will end.
        depth_m = raw_m + hole.datum_m
        top_m, bottom_m = sorted((depth_m, depth_m + direction * MAX_MOVE_MM / 1000))
        slow = any(top_m <= zone_bottom and bottom_m >= zone_top for zone_top, zone_bottom in zones_m)
        return min(self.speed_mm_s, mm_s(settings.slow_m_min, self.config)) if slow else self.speed_mm_s
