"""Polylines: arrays with a row for each point, whose first two columns are x and y."""

import numpy as np

from pipeline.records import Array


def distances_along(line: Array) -> Array:
    steps = line[1:, :2] - line[:-1, :2]
    return np.concatenate([[0], np.hypot(steps[:, 0], steps[:, 1]).cumsum()])


def resample(line: Array, spacing: float) -> Array:
    """Evenly spaced points, the first and last among them."""
    along = distances_along(line)
    wanted = np.linspace(0, along[-1], max(round(along[-1] / spacing), 1) + 1)
    return np.column_stack([np.interp(wanted, along, column) for column in line.T])


def smooth(line: Array, passes: int = 1) -> Array:
    """The ends stay where they are."""
    line = line.copy()
    for _ in range(passes):
        line[1:-1] = (line[:-2] + 2 * line[1:-1] + line[2:]) / 4
    return line


def tangents(line: Array, span: int = 1) -> Array:
    """Unit directions, each taken over `span` points on either side."""
    places = np.arange(len(line))
    chords = line[np.minimum(places + span, len(line) - 1), :2] - line[np.maximum(places - span, 0), :2]
    return np.asarray(chords / np.maximum(np.hypot(chords[:, :1], chords[:, 1:]), 1e-9))


def normals(directions: Array) -> Array:
    """A quarter turn from x toward y."""
    return np.asarray(directions[:, ::-1] * (-1, 1))


def runs(flags: Array) -> list[tuple[int, int]]:
    """The start and stop of each run of true values."""
    edges = np.flatnonzero(np.diff(np.concatenate([[False], flags, [False]])))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


def majority(flags: Array, span: int, ring: bool = False) -> Array:
    """Each value replaced by the commoner one within `span` places of it."""
    places = np.arange(-span, len(flags) + span)
    padded = flags.take(places, mode="wrap" if ring else "clip")
    return np.convolve(padded, np.ones(2 * span + 1), mode="valid") > span


def running_median(values: Array, span: int) -> Array:
    places = np.arange(len(values))[:, None] + np.arange(-span, span + 1)
    return np.sort(values.take(places, mode="clip"))[:, span]
