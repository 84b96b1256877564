"""How fast this computer can process a hole, timed on a short stretch of simulated wall."""

import tempfile
import time
from pathlib import Path

from probe.calibration.check import Check
from probe.config.devices import MM_S_PER_M_MIN
from probe.config.job import Processing
from probe.config.rig import Config
from probe.processing.processor import process
from probe.sim.camera import sim_lens
from probe.sim.hole import SimHole, TruePlane
from probe.sim.recording import write_capture
from probe.sim.script import Script
from probe.sim.sensors import SimSurvey
from probe.store.stages import OWN_MODELS

TRIAL_M = 0.3
USUAL_SIZE = (1920, 1080)  # if the settings give none
DRAWN_PITCH_MM = 0.3  # the wall is drawn coarsely, which is quicker. It is processed at the real pitch
PLANES = (TruePlane(0.14, 35, 220, 2.0), TruePlane(0.26, 25, 100, 1.0))


def check_speed(config: Config) -> Check:
    size = (config.camera.width, config.camera.height) if config.camera.width and config.camera.height else USUAL_SIZE
    speed_m_min = processing_m_min(config, size)
    found = f"This computer processes {size[0]}×{size[1]} pictures at about {speed_m_min:.2g} m/min."
    if speed_m_min >= config.control.speed_m_min:
        return Check("speed", "ok", f"{found} Up to that speed, the wall on the page keeps up with the probe.")
    late = f"At {config.control.speed_m_min:g} m/min nothing is lost, but the wall is finished some time after the run."
    return Check("speed", "warning", f"{found} {late}")


def processing_m_min(config: Config, size: tuple[int, int]) -> float:
    """With the rig's hole size, frame spacing and processing settings."""
    speed_m_min = config.control.speed_m_min
    survey = SimSurvey(
        SimHole(diameter_mm=config.hole.diameter_mm, planes=PLANES, pitch_mm=DRAWN_PITCH_MM),
        Script().feed(TRIAL_M, speed_m_min),
        sim_lens(*size),
        frame_rate_hz=speed_m_min * MM_S_PER_M_MIN / config.control.frame_spacing_mm,
    )
    with tempfile.TemporaryDirectory(prefix="probe-trial-") as folder:
        run = write_capture(survey, Path(folder) / "run")
        processing = Processing(**config.processing.model_dump(exclude=OWN_MODELS))
        run.save_job(run.job.model_copy(update={"processing": processing}))
        process(run)  # loads the libraries and models, which a long hole does only once
        clock_s, processor_s = time.monotonic(), time.process_time()
        process(run)
        # The clock also counts other programs' turns, and processor time counts every core. The smaller is the truer.
        return TRIAL_M / min(time.monotonic() - clock_s, time.process_time() - processor_s) * 60
