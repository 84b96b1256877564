"""The attitude filter's error on the BROAD recordings, and its cost on a long log."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from pipeline.geometry.attitude import SMOOTHING_LAG_S, Tuning, estimate_attitude
from probe.export.table import write_table
from probe.inputs.logs import read_imu_log
from tests.benchmarks.measure import print_heading, print_row
from tests.conftest import SHARED

HALF_SAMPLE_S = 0.00175  # the lead of a filter that holds each rate over the interval before it
TUNED_ON = ("broad_05_slow_rotation_breaks", "broad_25_tapping")
# Live and smoothed inclination RMSE of vqf 2.1.2, with its defaults and no magnetometer.
VQF_DEG = {
    "broad_05_slow_rotation_breaks": (0.35, 0.27),
    "broad_25_tapping": (0.38, 0.27),
    "broad_02_slow_rotation": (0.43, 0.31),
    "broad_14_slow_translation_breaks": (0.41, 0.24),
    "broad_27_vibration": (0.37, 0.28),
}


def score(path, lag_s, tuning=None):
    """Inclination RMSE (°), heading drift (°/min), final heading error (stated sd), share of tilts in their 95%."""
    data = np.load(path)
    time_s = np.linspace(0, float(data["t"][-1]), len(data["t"]))
    attitude = estimate_attitude(time_s, data["gyr"], data["acc"], lag_s=lag_s, tuning=tuning)
    valid = data["valid"]
    estimate, truth = (Rotation.from_quat(q[valid], scalar_first=True) for q in (attitude.quaternion, data["quat"]))
    w, _, _, z = (estimate * truth.inv()).as_quat(scalar_first=True).T
    time_s, moving = time_s[valid], data["movement"][valid]
    tilt_deg = np.degrees(2 * np.arccos(np.hypot(w, z).clip(max=1)))[moving]
    heading_deg = np.degrees(np.unwrap(2 * np.arctan2(z, w)))
    first_s, last_s = time_s[moving][[0, -1]]
    before, after = (heading_deg[(time_s > end - 1) & (time_s <= end)].mean() for end in (first_s, last_s))
    inside = tilt_deg < np.sqrt(-2 * np.log(0.05)) * attitude.tilt_sd_deg[valid][moving]
    heading_sds = abs(after - before) / attitude.heading_sd_deg[valid][moving][-1]
    drift = abs(after - before) / (last_s - first_s) * 60
    return np.sqrt(np.mean(tilt_deg**2)), drift, heading_sds, inside.mean()


def accuracy():
    print_heading("recording", "live, °", "VQF", "smoothed, °", "VQF", "heading drift, °/min", "in sd", "tilt in 95%")
    rows = {}
    for name, vqf in VQF_DEG.items():
        live, smoothed = (score(SHARED / f"data/imu/{name}.npz", lag_s) for lag_s in (0, SMOOTHING_LAG_S))
        rows[name] = (live[0], vqf[0], smoothed[0], vqf[1], *smoothed[1:])
    held_out = [row for name, row in rows.items() if name not in TUNED_ON]
    means = {"mean of the three not tuned on": np.mean(held_out, 0), "mean of five": np.mean([*rows.values()], 0)}
    for name, row in (rows | means).items():
        print("| {} | {:.3f} | {:.2f} | {:.3f} | {:.2f} | {:.2f} | {:.1f} | {:.0%} |".format(name, *row))
    for latency_s in (HALF_SAMPLE_S, 0):
        tuning = replace(Tuning(), latency_s=latency_s)
        live, smoothed = (
            np.mean([score(SHARED / f"data/imu/{name}.npz", lag_s, tuning)[0] for name in VQF_DEG])
            for lag_s in (0, SMOOTHING_LAG_S)
        )
        print(f"\nLatency taken as {latency_s * 1000:g} ms: mean of five {live:.3f} live, {smoothed:.3f} smoothed")


def cost(folder, rows=1_000_000):
    rng = np.random.default_rng(0)
    time_s = np.arange(rows) / 100
    gyro, accel = rng.normal(0, 0.002, (rows, 3)), rng.normal((0, 0, -9.81), 0.03, (rows, 3))
    columns = dict(zip(("time_s", "gx", "gy", "gz", "ax", "ay", "az"), (time_s, *gyro.T, *accel.T), strict=True))
    path = folder / "imu.csv"
    work = {
        "write_table": lambda: write_table(path, columns, dict.fromkeys(columns, 5)),
        "numpy.loadtxt (yardstick)": lambda: np.loadtxt(path, delimiter=",", skiprows=1),
        "read_imu_log": lambda: read_imu_log(path),
        "live filter": lambda: estimate_attitude(time_s, gyro, accel, lag_s=0),
        "smoother": lambda: estimate_attitude(time_s, gyro, accel),
    }
    print_heading(f"{rows:,} samples", "CPU s")
    for name, task in work.items():
        started = time.process_time()
        task()
        print_row(name, f"{time.process_time() - started:.2f}")


if __name__ == "__main__":
    accuracy()
    with tempfile.TemporaryDirectory() as scratch:
        cost(Path(scratch))
