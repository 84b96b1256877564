"""Read a video file frame by frame, converting only the frames that are wanted."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import cv2

from pipeline.records import Array
from probe.errors import InputError

MAX_SIDE_PX = 8192
USUAL_RATE_HZ = 30.0
DAMAGED_FRAMES = 100  # in a row, before the video counts as ended


class Video:
    """Times count from the first frame. `stated_frames` is what the file's header claims, or 0."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"there is no file {path}. Check the path.")
        # One core is left for the wall; more decoding threads than that only cost time.
        threads = max(1, (os.cpu_count() or 1) - 1)
        self._video = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, threads])
        self.width = int(self._video.get(cv2.CAP_PROP_FRAME_WIDTH))
        self.height = int(self._video.get(cv2.CAP_PROP_FRAME_HEIGHT))
        if max(self.width, self.height) > MAX_SIDE_PX:
            raise InputError(f"{path} is {self.width}×{self.height}, past the limit of {MAX_SIDE_PX} a side.")
        if not self._video.grab():
            raise InputError(
                f"{path} is not a video that can be read. If it is an MP4 that was cut off, its index is lost: "
                "copy it from the camera again, or mend it with a tool such as untrunc."
            )
        rate_hz = self._video.get(cv2.CAP_PROP_FPS)
        self.rate_hz = rate_hz if math.isfinite(rate_hz) and rate_hz > 0 else USUAL_RATE_HZ
        self.stated_frames = max(0, int(self._video.get(cv2.CAP_PROP_FRAME_COUNT)))

    @property
    def stated_s(self) -> float:
        return self.stated_frames / self.rate_hz

    def times_s(self) -> Iterator[float]:
        """Step through the frames, once. `image` gives the current one."""
        first_ms, time_s = self._video.get(cv2.CAP_PROP_POS_MSEC), 0.0
        yield time_s
        while any(self._video.grab() for _ in range(DAMAGED_FRAMES)):
            stamped_s = (self._video.get(cv2.CAP_PROP_POS_MSEC) - first_ms) / 1000
            time_s = stamped_s if stamped_s > time_s else time_s + 1 / self.rate_hz  # a bare stream has no stamps
            yield time_s
        self._video.release()

    def image(self) -> Array | None:
        decoded, image = self._video.retrieve()
        return image if decoded else None
