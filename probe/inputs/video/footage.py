"""One hole's video files, one after another on one clock."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from pipeline.records import Array
from probe.errors import InputError
from probe.inputs.video.file import MIN_SEEK_S, Video
from probe.store.capture import Capture
from probe.store.capture_writer import CaptureWriter
from probe.store.events import Event

CUT_OFF_BY_S = 1.0  # a clip that was trimmed still counts its frames back to a key frame
PAUSE_S = 30.0  # stands for an unknown time between two files: long enough that no roll is carried across

# A frame's time, and what gives its picture: None if damaged, and only until the next frame is taken.
TimedFrame = tuple[float, Callable[[], Array | None]]
# Whether the frames between these two times can be done without.
MaySkip = Callable[[float, float], bool]


@dataclass(frozen=True)
class VideoFile:
    path: Path
    name: str  # as the user had it
    start_s: float  # on the run's clock
    length_s: float
    rate_hz: float

    @property
    def end_s(self) -> float:
        return self.start_s + self.length_s


class Footage:
    """Not thread-safe. Reading forward is cheapest, since the last file stays open.

    Where the recorder stopped between two files, the clock has a pause. `pauses_s` holds the times at which each ends.
    """

    def __init__(self, files: Sequence[VideoFile]) -> None:
        self.files, self.end_s = list(files), files[-1].end_s
        self.pauses_s = [later.start_s for file, later in pairwise(files) if later.start_s > file.end_s + PAUSE_S / 2]
        self._open: tuple[VideoFile, Video] | None = None
        self._read_to_s = 0.0

    @classmethod
    def of(cls, paths: Sequence[Path], rate_hz: float | None = None) -> "Footage":
        """The files end to end. `rate_hz` is for bare streams."""
        files: list[VideoFile] = []
        sizes = []
        for path in paths:
            video = Video(path, rate_hz)
            length_s = video.length_s()
            if length_s * video.rate_hz < 1.5 and cv2.haveImageReader(str(path)):
                raise InputError(f"{path} is a single image. If it is an unwrapped wall, give --top and --bottom.")
            if not video.timed:
                raise InputError(f"{path} is a bare stream that does not state its frame rate. Set [camera] fps.")
            if any(path.samefile(file.path) for file in files):
                raise InputError(f"{path} is given twice. Name each file once.")
            sizes.append(f"{video.width}×{video.height}")
            if sizes[-1] != sizes[0]:
                raise InputError(f"{path} is {sizes[-1]}, but {paths[0]} is {sizes[0]}. Import them as separate runs.")
            files.append(VideoFile(path, path.name, files[-1].end_s if files else 0.0, length_s, video.rate_hz))
        return cls(files)

    @classmethod
    def kept_in(cls, capture: Capture) -> "Footage | None":
        """None unless the capture is an imported video."""
        files = [
            VideoFile(
                capture.folder / Path(e.data["file"]).name,
                e.data["name"],
                e.time_s,
                e.data["length_s"],
                e.data["rate_hz"],
            )
            for e in capture.events("video")
        ]
        if not files and (path := capture.video):  # run format 1 has one file, and no event
            video = Video(path)
            files = [VideoFile(path, path.name, 0.0, video.length_s(), video.rate_hz)]
        return cls(files) if files else None

    def keep(self, capture: CaptureWriter) -> None:
        for number, file in enumerate(self.files, 1):
            kept = capture.keep_file(file.path, "video", number)
            data = {"file": kept, "name": file.name, "length_s": file.length_s, "rate_hz": file.rate_hz}
            capture.add_event(Event(file.start_s, "video", data=data))

    def with_pauses(self, before: Sequence[bool]) -> "Footage":
        """With a pause before each later file for which this is set."""
        files = self.files[:1]
        for file, paused in zip(self.files[1:], before, strict=True):
            files.append(replace(file, start_s=files[-1].end_s + PAUSE_S * paused))
        return Footage(files)

    def leg_end_s(self, time_s: float) -> float:
        """When the recording that is running at this time stops."""
        return next((pause_s - PAUSE_S for pause_s in self.pauses_s if pause_s > time_s), self.end_s)

    def on_clock_of(self, other: "Footage", time_s: Array) -> Array:
        """These times, on the clock of the same files with other pauses."""
        own_s, others_s = (np.array([file.start_s for file in each.files]) for each in (self, other))
        return np.asarray(time_s + (others_s - own_s)[np.searchsorted(own_s[1:], time_s + 1e-6, side="right")])

    def file_at(self, time_s: float) -> VideoFile:
        return min(reversed(self.files), key=lambda file: max(file.start_s - time_s, time_s - file.end_s, 0))

    def frames(
        self, from_s: float = 0.0, warn: Callable[[str], None] = lambda _: None, may_skip: MaySkip | None = None
    ) -> Iterator[TimedFrame]:
        """From the frame nearest to that time. With `may_skip`, the frames that no other refers to are left out."""
        for file, next_s in zip(self.files, [*(file.start_s for file in self.files[1:]), math.inf], strict=True):
            if from_s >= file.end_s:
                continue
            video, time_s, count = self._video(file, from_s, may_skip is not None), 0.0, 0
            for time_s, image in self._file_frames(file, video, from_s - file.start_s, may_skip):
                self._read_to_s, count = file.start_s + time_s, count + 1
                if self._read_to_s < next_s:
                    yield self._read_to_s, image
            self._read_to_s = file.end_s
            if count < video.stated_frames and time_s < video.stated_s - CUT_OFF_BY_S:
                warn(
                    f"The video is cut off: {file.name} holds {time_s:.1f} s "
                    f"of the {video.stated_s:.1f} s that its header states."
                )

    def _video(self, file: VideoFile, from_s: float, skim: bool) -> Video:
        if self._open and self._open[0] is file and from_s >= self._read_to_s:
            video = self._open[1]
            if not video.skimming or (skim and from_s - self._read_to_s < MIN_SEEK_S):
                return video
        self._open = file, Video(file.path, file.rate_hz, skim=skim and from_s - file.start_s < MIN_SEEK_S)
        return self._open[1]

    def _file_frames(
        self, file: VideoFile, video: Video, from_s: float, may_skip: MaySkip | None
    ) -> Iterator[TimedFrame]:
        """On the file's own clock. At the first gap that may not be skipped, it goes back and reads every frame."""
        last_s, frame_s = math.inf, 1 / video.rate_hz
        for time_s in video.times_s(from_s):
            gap = video.skimming and time_s - last_s > 1.5 * frame_s
            if gap and may_skip and not may_skip(file.start_s + last_s, file.start_s + time_s):
                break
            yield time_s, video.image
            last_s = time_s
        else:
            return
        video = Video(file.path, file.rate_hz)
        self._open = file, video
        for time_s in video.times_s(last_s - MIN_SEEK_S):  # a seek lands late where the recorder lost frames
            if time_s > last_s:
                yield time_s, video.image

    def stills(self, times_s: Iterable[float]) -> Iterator[tuple[float, Array]]:
        """The first whole frame at or after each time, if there is one."""
        for wanted_s in times_s:
            for time_s, image in self.frames(wanted_s):
                if (frame := image()) is not None:
                    yield time_s, frame
                    break

    def spread_s(self, count: int) -> list[float]:
        """Times evenly through the recorded parts."""
        recorded_s, times_s, before_s = sum(file.length_s for file in self.files), [], 0.0
        wanted_s = [(number + 0.5) * recorded_s / count for number in range(count)]
        for file in self.files:
            times_s += [file.start_s + at_s - before_s for at_s in wanted_s if 0 <= at_s - before_s < file.length_s]
            before_s += file.length_s
        return times_s
