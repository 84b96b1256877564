"""`probe demo`: a whole survey on the simulated rig, through the same drivers and processes as a real one."""

import argparse
import itertools
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from pipeline.records import Array
from probe.cli.batch import progress_bar
from probe.cli.logging_run import log_run
from probe.config.rig import load_config
from probe.errors import InputError, ProbeError
from probe.sim.hazards import WET_HOLE
from probe.sim.hole import field_hole
from probe.sim.rig.options import RigOptions
from probe.sim.rig.rig import SimRig
from probe.store.capture import Capture
from probe.store.files import replacing
from probe.store.results import Results, has_results
from probe.store.run import Run, require_unused

RUNS_DIR = Path("runs")
DEPTH_M = 1.0
SPEED_M_MIN = 3.0
HOLE_SEED = 1  # grey-green rock, with casing, a washout and breakouts in its first metre
WALL_PITCH_MM = 0.2
FRAMES_PER_S = 15.0  # two for each keyframe; a wall with relief is slow to draw
SILENCE_S = 10.0  # the simulated devices share the cores, so on a busy computer they pause
LIVE_FILE = "live.jpg"
LIVE_EVERY_S = 0.5
LIVE_LEVEL = 2  # of the wall's pyramid: about as wide as the camera's picture


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="RUN", help="a new folder for the run (runs/demo-N)")
    parser.add_argument("--to", type=float, default=DEPTH_M, metavar="M", help="depth to log to (%(default)g)")
    parser.add_argument("--serve", action="store_true", help="drive the simulated rig from the field page instead")
    parser.add_argument("--port", type=int, metavar="N", help="the page's port, with --serve")


def run(args: argparse.Namespace) -> int:
    out = args.out or (RUNS_DIR if args.serve else _next_free())
    if not args.serve:
        require_unused(out)
    if not 0 < args.to < RigOptions.hole_m:
        raise InputError(f"--to is {args.to:g}. Give a depth within the simulated hole's {RigOptions.hole_m:g} m.")
    cv2.setNumThreads(1)
    hole = field_hole(HOLE_SEED, 0, RigOptions.hole_m, pitch_mm=WALL_PITCH_MM)
    control = {"runs_dir": str(out.absolute()), "silence_s": SILENCE_S}
    options = RigOptions(hole=hole, hazards=WET_HOLE, fps=FRAMES_PER_S, settings={"control": control})
    with tempfile.TemporaryDirectory(prefix="probe-demo-") as folder, SimRig(Path(folder), options) as rig:
        print("The lift, counter, IMU, camera and hole are all simulated.", flush=True)
        if args.serve:
            from probe.web.service import serve

            serve(rig.config_path, args.port)
            return 0
        with _live_picture(out):
            log_run(load_config(rig.config_path), out, args.to, SPEED_M_MIN)
    _hand_over(Run.open(out))
    return 0


def _next_free() -> Path:
    return next(path for number in itertools.count(1) if not (path := RUNS_DIR / f"demo-{number}").exists())


@contextmanager
def _live_picture(out: Path) -> Iterator[None]:
    """Keep a picture of the survey up to date while it runs, and name it as soon as it is there."""
    ended, path = threading.Event(), out / LIVE_FILE

    def watch() -> None:
        named = False
        while not ended.wait(LIVE_EVERY_S):
            try:
                if (picture := _camera_and_wall(Run.open(out))) is None:
                    continue
                with replacing(path) as draft:
                    draft.write_bytes(cv2.imencode(".jpg", picture)[1].tobytes())
            except (ProbeError, OSError):  # the run or its results are only just being made
                continue
            if not named:
                tqdm.write(f"Open now:  {path} shows the camera's picture, and the newest wall beside it.")
                sys.stdout.flush()
                named = True

    watcher = threading.Thread(target=watch, name="live picture")
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()


def _camera_and_wall(logged: Run) -> Array | None:
    capture = Capture(logged)
    newest = capture.frames(max(capture.counts()["frames"] - 1, 0))
    jpeg = capture.jpeg(newest[-1]) if newest else None
    camera = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) if jpeg else None
    if camera is None or not has_results(logged):
        return camera
    results = Results.open(logged)
    if not (rows := results.rows):
        return camera
    first_row = max(rows.start >> LIVE_LEVEL, (rows.stop >> LIVE_LEVEL) - len(camera))
    return np.hstack([camera, results.image(first_row, len(camera), LIVE_LEVEL)])


def _hand_over(surveyed: Run) -> None:
    from probe.export.formats import export  # slow to load, and the survey should start at once
    from probe.findings.summary import summary

    folder = surveyed.path / "export"
    with progress_bar("Exporting") as progress:
        written = export(surveyed, ["csv", "image", "report"], folder, progress=progress)
    print(summary(surveyed))
    print(f"Tables:    {folder / 'patches.csv'}, cracks.csv, planes.csv")
    print(f"Picture:   {next(path for path in written if 'marked' in path.name)}")
    print(f"Report:    {folder / 'report.pdf'}, report.html")
