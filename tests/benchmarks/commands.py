"""Each remaining command on a small and a large input, start-up included: python -m tests.benchmarks.commands"""

import tempfile
from pathlib import Path

import cv2
import numpy as np

from probe.sim.hole import random_hole
from probe.sim.rig.options import TINY_CAMERA, RigOptions
from probe.sim.rig.rig import SimRig
from probe.sim.specimen import Specimen
from probe.sim.wall import true_wall
from probe.store.run import Run
from tests.benchmarks.measure import best_of, print_heading, print_row, probe_cost, python_cost
from tests.benchmarks.recordings import SD, SEED, import_arguments, recording
from tests.long_run import long_run

START_REPEATS = 7


def start_up(scratch):
    bare = best_of(START_REPEATS, python_cost, "-c", "pass")
    print_heading("start-up", "CPU ms", "× a bare Python start", "wall ms")
    with SimRig(scratch / "rig", RigOptions(camera_size=TINY_CAMERA)) as rig:
        config = ["--config", rig.config_path]
        for name, options in {"--help": [], "stop": config, "reset": config, "doctor": config}.items():
            cost = best_of(1 if name == "doctor" else START_REPEATS, probe_cost, name, *options)
            times = f"{cost.cpu_s / bare.cpu_s:.1f}"
            print_row(f"`probe {name}`", f"{cost.cpu_s * 1000:.0f}", times, f"{cost.wall_s * 1000:.0f}")


def timed(command, size, *arguments):
    print_row(f"`probe {command}`", size, *probe_cost(*arguments).cells())


def table(path, header, *columns):
    np.savetxt(path, np.column_stack(columns), "%.6f", ",", header=header, comments="")
    return path


def tables(scratch):
    random = np.random.default_rng(SEED)
    for rows in (100, 100_000):
        depth_m = np.linspace(0, 3000, rows)
        stations = table(scratch / "stations.csv", "MD,Inc,Azi", depth_m, depth_m / 100, depth_m / 10)
        timed("survey", f"{rows:,} stations", "survey", stations, "--out", scratch / "positions.csv")
    for rows in (1000, 360_000):
        samples = random.normal((0, 0, 0, 0, 0, -9.81), 0.01, (rows, 6))
        log = table(scratch / "imu.csv", "time_s,gx,gy,gz,ax,ay,az", np.arange(rows) / 100, samples)
        timed("attitude", f"{rows:,} samples", "attitude", log, "--out", scratch / "attitude.csv")
    specimen = ["--width-mm", 50, "--thickness-mm", 12.5, "--max-load-kn", 5, "--ratio", 0.1]
    for rows in (30, 30_000):
        share = np.linspace(0, 1, rows)
        lengths = table(
            scratch / "lengths.csv", "cycles,length_mm", np.round(share * 1e6), 15 + 5 * share + 9 * share**3
        )
        timed("growth", f"{rows:,} readings", "growth", lengths, *specimen, "--out", scratch / f"growth-{rows}")


def unwrapped(scratch):
    config = scratch / "image.toml"
    config.write_text("[hole]\ndiameter_mm = 76\n")
    for length_m in (0.2, 3):
        image = scratch / f"wall-{length_m}.jpg"
        cv2.imwrite(str(image), true_wall(random_hole(SEED, 0, length_m), 0, length_m)[0])
        span = ["--top", 0, "--bottom", length_m]
        timed(
            "import IMAGE", f"{length_m} m", "import", image, "--config", config, *span, "--out", image.with_suffix("")
        )


def specimens(scratch):
    specimen = Specimen(SEED, (3840, 2748))
    for count in (1, 20):
        folder = scratch / f"photos-{count}"
        folder.mkdir()
        for number in range(1, count + 1):
            shot = specimen.photograph(specimen.longest_mm * number / (count + 1))
            cv2.imwrite(str(folder / f"cycles_{number}000.jpg"), shot.grey)
        timed("measure", f"{count} of 3840×2748", "measure", folder, "--out", scratch / f"lengths-{count}")


def runs(scratch):
    for length_m in (0.3, 2):
        twins = [scratch / f"{name}-{length_m}" for name in ("one", "two")]
        for twin in twins:
            probe_cost(*import_arguments(recording(SD, length_m), twin))
        timed("check", f"{length_m} m", "check", twins[0])
        timed("process", f"{length_m} m", "process", twins[0])
        timed("process", f"two runs of {length_m} m", "process", *twins)
        timed("compare", f"{length_m} m", "compare", *twins, "--out", scratch / f"changes-{length_m}")
        timed(
            "export --format all", f"{length_m} m", "export", twins[0], "--format", "all", "--out", twins[0] / "files"
        )


def correction(scratch):
    """A corrected job sheet applies on reading, so its whole cost is that of the next export."""
    path = scratch / "long"
    long_run(path, 100)
    run = Run.open(path)
    table(path / "survey.csv", "MD,Inc,Azi", np.arange(0, 101, 10), np.linspace(0, 4, 11), np.full(11, 120))
    sheet = run.job.hole.model_copy(
        update={"stick_up_m": 0.45, "collar": (500_010, 5_200_020, 851), "survey": "survey.csv"}
    )
    run.save_job(run.job.model_copy(update={"hole": sheet}))
    size = "100 m, after a new collar, datum and survey"
    timed("export --format csv", size, "export", path, "--format", "csv", "--out", scratch / "corrected")


def main():
    with tempfile.TemporaryDirectory() as folder:
        start_up(Path(folder))
        print_heading("command", "input", "CPU s", "wall s", "peak MB")
        for benchmark in (tables, specimens, unwrapped, runs, correction):
            benchmark(Path(folder))


if __name__ == "__main__":
    main()
