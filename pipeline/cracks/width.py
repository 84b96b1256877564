"""Measure cracks on the image: the centre, width and contrast of a line, and where it ends.

A mask says only roughly where to look. The width is that at half contrast, less the camera's blur.
"""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.cracks.polylines import normals
from pipeline.cracks.surface import Surface
from pipeline.records import Array

ACROSS = np.linspace(-1, 1, 41, dtype=np.float32)
ALONG = np.array([-1, 0, 1], np.float32)  # in units of the resolution
SHOULDER = 5  # samples at each end of a profile, which give the background
BLUR_PER_RESOLUTION = 0.55  # standard deviation of the blur
DARK = 1
BRIGHT = -1
EITHER = 0


@dataclass(frozen=True)
class Sections:
    """Cuts across a line. Contrast is against the closer of its two sides, so a mere step has none."""

    centres: Array
    widths: Array
    contrasts: Array  # grey levels
    polarities: Array  # DARK or BRIGHT
    edge_widths: Array  # over which the steepest slope would make up the contrast


def measure_across(
    surface: Surface,
    points: Array,
    directions: Array,
    half_widths: Array | float,
    slack: float = 0.0,
    polarity: Array | int = EITHER,
) -> Sections:
    """Cut across a line at each point. It is looked for within its expected half width, plus `slack`."""
    search = np.broadcast_to(half_widths + slack + surface.resolution, len(points))
    reach = 1.25 * search + half_widths + 2 * surface.resolution
    offsets, across = reach[:, None] * ACROSS, normals(directions)
    rows = _sample(surface, points, across, offsets, directions)
    profiles = rows.mean(axis=0)
    sides = _sides(profiles)
    searched = np.abs(offsets) <= search[:, None]
    darkness = sides.min(axis=0) - np.where(searched, profiles, np.inf).min(axis=1)
    brightness = np.where(searched, profiles, -np.inf).max(axis=1) - sides.max(axis=0)
    polarities = np.where(polarity == EITHER, np.where(brightness > darkness, BRIGHT, DARK), polarity)
    contrasts = np.maximum(np.where(polarities == DARK, darkness, brightness), 0)

    # A lens blurs light, which grey levels encode with a gamma of 2.2, and resampling blurs the levels themselves.
    # An edge therefore lies at half height on a scale between the two: a gamma of 1.5.
    heights = -polarities[:, None] * (rows * np.sqrt(rows)).mean(axis=0)
    peaks, last = np.where(searched, heights, -np.inf).argmax(axis=1), len(ACROSS) - 1
    half_way = (heights[np.arange(len(peaks)), peaks] + _sides(heights)) / 2
    before = last - _edge(heights[:, ::-1], last - peaks, half_way[0])
    after = _edge(heights, peaks, half_way[1])
    step = reach * 2 / last
    centres = points + across * (((before + after) / 2 - last / 2) * step)[:, None]
    blurred = (after - before) * step
    # No crack is darker than black or brighter than white, which bounds its width from below.
    greatest_contrast = np.where(polarities == DARK, sides.min(axis=0), 255 - sides.max(axis=0))
    least = blurred * contrasts / np.maximum(greatest_contrast, 1)
    widths = np.maximum(_without_blur(blurred, BLUR_PER_RESOLUTION * surface.resolution), least)
    steepest = np.maximum(np.abs(np.diff(profiles)).max(axis=1), 1e-6) / step
    return Sections(centres, widths, contrasts, polarities, contrasts / steepest)


def find_tips(surface: Surface, ends: Array, outward: Array, half_widths: Array) -> Array:
    """Where each line's contrast falls to half, near the end that its mask gives."""
    reach = 2 * half_widths + 3 * surface.cell
    offsets, across = reach[:, None] * ACROSS, normals(outward)
    aside = across * (half_widths + 2 * surface.resolution)[:, None]
    middle, left, right = (
        _sample(surface, ends + side * aside, outward, offsets, across / 2).mean(axis=0) for side in (0, -1, 1)
    )
    heights = (left + right) / 2 - middle
    heights *= np.sign(heights[:, :SHOULDER].mean(axis=1, keepdims=True))
    tips = _edge(heights, np.zeros(len(ends), int), heights[:, :SHOULDER].mean(axis=1) / 2)
    tips[tips >= len(ACROSS) - SHOULDER] = len(ACROSS) // 2  # the line goes on: the mask has a gap, not an end
    return np.asarray(ends + outward * (np.interp(tips, np.arange(len(ACROSS)), ACROSS) * reach)[:, None])


def _sample(surface: Surface, points: Array, directions: Array, offsets: Array, sideways: Array) -> Array:
    """Three profiles side by side through each point, to be averaged against noise."""
    spread = ALONG[:, None, None] * surface.resolution
    # Staggering the rows keeps an edge's place when the samples are several pixels apart.
    offsets = offsets + ALONG[:, None, None] * (offsets[:, 1:2] - offsets[:, :1]) / len(ALONG)
    x, y = (
        points[:, axis, None] + offsets * directions[:, axis, None] + spread * sideways[:, axis, None]
        for axis in (0, 1)
    )
    return surface.grey_at(x, y)


def _sides(profiles: Array) -> Array:
    """The background at each end of the profiles."""
    return np.sort(np.stack([profiles[:, :SHOULDER], profiles[:, -SHOULDER:]]))[:, :, SHOULDER // 2]


def _edge(heights: Array, peaks: Array, levels: Array) -> Array:
    """Where each profile falls to its level after its peak, in samples.

    Summing from the peak lets a wide crack have specks in it.
    """
    each, places = np.arange(len(heights)), np.arange(heights.shape[1])
    above = heights - levels[:, None]
    beyond = places >= peaks[:, None]
    inside = np.where(beyond, (above * beyond).cumsum(axis=1), -np.inf)[:, :-1].argmax(axis=1)
    drop = np.maximum(above[each, inside] - above[each, inside + 1], 1e-6)
    return np.asarray(inside + np.clip(above[each, inside] / drop, 0, 1))


def _blur_table() -> tuple[Array, Array]:
    """Widths of a sharp line, and at half contrast once blurred, in standard deviations of the blur."""
    sharp, places, erf = np.linspace(0.1, 8, 24), np.linspace(6, 0, 61), np.vectorize(math.erf)
    profiles = erf((places + sharp[:, None] / 2) / 2**0.5) - erf((places - sharp[:, None] / 2) / 2**0.5)
    return sharp, np.array([2 * np.interp(profile[-1] / 2, profile, places) for profile in profiles])


SHARP_WIDTHS, BLURRED_WIDTHS = _blur_table()


def _without_blur(widths: Array, blur: float) -> Array:
    excess = np.interp(widths / blur, BLURRED_WIDTHS, BLURRED_WIDTHS - SHARP_WIDTHS)
    return np.asarray(np.maximum(widths - excess * blur, 0))
