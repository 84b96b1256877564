"""Small simulated surveys, and what can go wrong in them."""

from collections.abc import Callable
from dataclasses import dataclass

from probe.config.job import Lens, Processing
from probe.sim.hole import SimHole
from probe.sim.motion import Wobble
from probe.sim.script import Script
from probe.sim.sensors import SimSurvey

KEYFRAMES_HZ = 8  # at 3 m/min every frame is then used, so none is rendered in vain
LENGTH_M = 0.25


def unchanged(value):
    return value


@dataclass(frozen=True)
class FaultySurvey(SimSurvey):
    """What is recorded passes through these edits. The truth does not."""

    edit_frame: Callable = lambda time_s, frame: frame  # None for a frame that is lost
    edit_depths: Callable = unchanged
    edit_imu: Callable = unchanged
    stated: dict | None = None  # of the job sheet
    stated_lens: Lens | None = None
    upsampler: bool = False

    @property
    def job(self):
        job = super().job
        hole = job.hole.model_copy(update=self.stated)
        processing = Processing(upsampler=self.upsampler)
        return job.model_copy(update={"camera": self.stated_lens or job.camera, "hole": hole, "processing": processing})

    def frames(self):
        edited = ((time_s, self.edit_frame(time_s, frame)) for time_s, frame in super().frames())
        return ((time_s, frame) for time_s, frame in edited if frame is not None)

    def depths(self):
        return self.edit_depths(super().depths())

    def imu(self):
        return self.edit_imu(super().imu())


def small_survey(seed, script=None, hole=None, **options):
    """`hole` is a SimHole's fields."""
    options = {"frame_rate_hz": KEYFRAMES_HZ, "wobble": Wobble(seed, heading_deg=50 * seed % 360)} | options
    simulated = SimHole(**{"seed": seed, "pitch_mm": 0.2} | (hole or {}))
    return FaultySurvey(simulated, script or Script().rest(0.5).feed(LENGTH_M), **options)


def none(rows):
    return rows[:0]


def outside(start_s, end_s):
    return lambda rows: rows[(rows[:, 0] < start_s) | (rows[:, 0] > end_s)]
