"""From a capture, finished or growing, to strips of wall and the camera's track."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2

from pipeline.geometry.pose import Doubts
from pipeline.geometry.pose_track import Track
from pipeline.records import TrackPoint, WallGrid, WallStrip
from pipeline.wall.follower import Shot
from pipeline.wall.mosaic import Mosaic
from pipeline.wall.odometry import Odometry
from pipeline.wall.unwrapped import UnwrappedWall
from probe.config.job import Lens
from probe.inputs.image import read_image
from probe.processing.wall_notes import Notes
from probe.processing.wall_sensors import MARGIN_S, Log, Watch
from probe.processing.wall_shots import Shots
from probe.store.capture import Capture
from probe.store.run import Run

READ_AHEAD = 12  # shots
STATED_DELAY_SD_S = 0.002
HAND_HELD_TILT_SD_RAD = math.radians(12)
IMAGE_TRACK_M = 0.01


class _FromFrames:
    def __init__(self, run: Run, follow: bool) -> None:
        self._job, self._notes = run.job, Notes(run.job)
        self._watch = Watch(Capture(run), follow)
        self._shots = Shots(run.job, self._watch, self._notes)
        self.grid = WallGrid.for_hole(run.job.hole.diameter_mm, run.job.mm_per_px, self._shots.view.camera_mm_per_px)

    @property
    def progress(self) -> float:
        return self._shots.progress

    @property
    def notes(self) -> dict[str, Any]:
        return self._notes.as_json()

    def __iter__(self) -> Iterator[WallStrip | TrackPoint]:
        cv2.setNumThreads(1)  # the images are small, and OpenCV's idle threads spin
        processing = self._job.processing
        odometry = Odometry(self._shots.view, _doubts(self._job.camera), processing.distortion_net)
        mosaic, track = Mosaic(self.grid, processing.upsampler), Track()
        imu, fed_s = Log(self._watch.capture.imu, self._watch), None
        reader = ThreadPoolExecutor(1, "decoder")
        try:
            for fix in odometry.fixes(_read_ahead(self._shots, reader)):
                self._notes.add(fix)
                samples = imu.within(fix.time_s - MARGIN_S if fed_s is None else fed_s, fix.time_s)
                fed_s = fix.time_s
                yield from track.add(fix.time_s, fix.state, fix.sd, fix.sighting.tracked, samples)
                yield from mosaic.add(fix)
        finally:
            self._watch.cancelled.set()
            reader.shutdown(cancel_futures=True)
        yield from track.finish()
        yield from mosaic.finish()


class _FromImage:
    def __init__(self, run: Run) -> None:
        capture, job = Capture(run), run.job
        assert capture.wall_image
        depths = capture.events("image")[0].data
        self._top_m, self._bottom_m = depths["top_m"], depths["bottom_m"]
        image = read_image(capture.wall_image)
        self._wall = UnwrappedWall(image, self._top_m, self._bottom_m, job.hole.diameter_mm, job.processing.mm_per_px)
        self.grid, self.progress = self._wall.grid, 0.0
        self.notes: dict[str, Any] = {"depth": "measured", "raw_angle": "image", "roll_breaks_s": [], "warnings": []}

    def __iter__(self) -> Iterator[WallStrip | TrackPoint]:
        steps = math.ceil((self._bottom_m - self._top_m) / IMAGE_TRACK_M)
        for step in range(steps + 1):  # as if a camera had passed, a step a second
            yield TrackPoint(float(step), min(self._top_m + step * IMAGE_TRACK_M, self._bottom_m), 0.0, 0.0)
        for done, strip in enumerate(self._wall.strips(), 1):
            self.progress = done / len(self._wall.indexes)
            yield strip


class WallBuilder:
    """Iterate once. A strip that comes again replaces the earlier one.

    With `follow`, it waits for more until the capture is closed or its writer dies.
    """

    def __init__(self, run: Run, follow: bool = False) -> None:
        self._source = _FromImage(run) if Capture(run).wall_image else _FromFrames(run, follow)
        self.grid = self._source.grid

    @property
    def progress(self) -> float:
        """From 0 to 1, of what has been captured so far."""
        return self._source.progress

    @property
    def notes(self) -> dict[str, Any]:
        return self._source.notes

    def __iter__(self) -> Iterator[WallStrip | TrackPoint]:
        return iter(self._source)


def _doubts(lens: Lens) -> Doubts:
    doubts = Doubts() if lens.calibrated else Doubts(scale_sd=0.3, tilt_sd_rad=HAND_HELD_TILT_SD_RAD)
    return doubts if lens.delay_s is None else doubts._replace(delay_s=lens.delay_s, delay_sd_s=STATED_DELAY_SD_S)


def _read_ahead(shots: Iterable[Shot], reader: ThreadPoolExecutor) -> Iterator[Shot]:
    """Decode on the reader's thread, which leaves this one free for the wall."""
    source = iter(shots)
    coming = deque(reader.submit(next, source, None) for _ in range(READ_AHEAD))
    while shot := coming.popleft().result():
        coming.append(reader.submit(next, source, None))
        yield shot
