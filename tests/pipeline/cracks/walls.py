"""Small drawn walls, with a mask that is wider than the crack, as a classifier's is."""

import math
from functools import partial

import cv2
import numpy as np

from pipeline.cracks.surface import Layers, Surface
from pipeline.geology.orientation import Orientation, angle_between_deg, apparent_dip_deg
from pipeline.records import WallGrid
from pipeline.structures.overview import StructureNetwork, WallOverview
from pipeline.structures.picking import Detector

DARK, BRIGHT = 40, 240


def surface_of(grid, grey, crack, first_row=0, seen=None):
    seen = np.ones(grey.shape, bool) if seen is None else seen

    def read(layer, first, rows):
        wanted = np.arange(first, first + rows) - first_row
        inside = ((wanted >= 0) & (wanted < len(grey)))[:, None]
        return layer.take(wanted, 0, mode="clip") * inside

    layers = Layers(*(partial(read, layer) for layer in (grey, crack, seen)))
    return Surface.of_wall(grid, range(first_row, first_row + len(grey)), layers)


def apparent(plane, diameter_mm):
    return Orientation(apparent_dip_deg(plane.amplitude_mm, diameter_mm), plane.deepest_deg)


def error_deg(plane, diameter_mm, dip_deg, deepest_deg):
    return angle_between_deg(apparent(plane, diameter_mm), Orientation(dip_deg, deepest_deg))


class DrawnWall:
    """Depths and lengths are in millimetres."""

    def __init__(self, length_mm=300, diameter_mm=76, mm_per_px=0.2, seed=0):
        self.grid = WallGrid.for_hole(diameter_mm, mm_per_px, mm_per_px)
        self.random = np.random.default_rng(seed)
        shape = (round(length_mm / mm_per_px), self.grid.width_px)
        grains = self.random.normal(140, 14, (shape[0] // 6, shape[1] // 6)).astype(np.float32)
        self.grey = cv2.resize(grains, shape[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 255).astype(np.uint8)
        self.crack = np.zeros(shape, np.uint8)
        self.seen = np.ones(shape, bool)

    def surface(self, first_row=0):
        return surface_of(self.grid, cv2.GaussianBlur(self.grey, (0, 0), 0.5), self.crack, first_row, self.seen)

    def detector(self, first_row=0):
        def read(first, rows, level):
            wanted = np.arange(first << level, (first + rows) << level) - first_row
            inside = ((wanted >= 0) & (wanted < len(self.grey)))[:, None]
            size = (self.grid.width_px >> level, rows)
            grey, seen = (
                cv2.resize(layer.take(wanted, 0, mode="clip") * inside, size, interpolation=cv2.INTER_AREA)
                for layer in (self.grey, self.seen.view(np.uint8))
            )
            return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), seen > 0

        surface = self.surface(first_row)
        return Detector(WallOverview(self.grid, surface.rows, read, StructureNetwork()), surface)

    def shatter(self, top_mm, bottom_mm):
        for _ in range(round((bottom_mm - top_mm) / 2)):
            start = self.random.uniform((0, top_mm), (360, bottom_mm))
            end = np.clip(start + self.random.uniform((-90, -60), (90, 60)), (-90, top_mm), (450, bottom_mm))
            self.line(start, end, self.random.uniform(0.8, 2.5), wander_mm=1.5)

    def rows(self, top_mm, bottom_mm):
        return slice(round(top_mm / self.grid.mm_per_px), round(bottom_mm / self.grid.mm_per_px))

    def plane(self, depth_mm, dip_deg, deepest_deg, aperture_mm=1.0, arc_deg=(0, 360), rough_mm=0.0, **style):
        angles = np.radians(np.arange(arc_deg[0], arc_deg[1] + 0.25, 0.5))
        radius, dip = self.grid.diameter_mm / 2, math.radians(dip_deg)
        depths = depth_mm + radius * math.tan(dip) * np.cos(angles - math.radians(deepest_deg))
        waves = np.arange(2, 30)[:, None]
        bumps = (np.cos(waves * angles + self.random.uniform(0, math.tau, waves.shape)) / waves).sum(axis=0)
        depths += bumps / bumps.std() * rough_mm / math.cos(dip)
        self._band(np.column_stack([angles * radius, depths]), np.array([0, aperture_mm / 2 / math.cos(dip)]), **style)

    def line(self, start, end, width_mm=0.8, wander_mm=0.0, **style):
        """From one (angle_deg, depth_mm) to another."""
        ends = np.array([start, end]) * (math.pi * self.grid.diameter_mm / 360, 1)
        length = np.linalg.norm(ends[1] - ends[0])
        across = (ends[1] - ends[0])[::-1] * (-1, 1) / length
        shares = np.linspace(0, 1, round(length) + 3)
        walk = self.random.normal(size=len(shares)).cumsum()
        walk -= np.linspace(walk[0], walk[-1], len(walk))
        points = ends[0] + shares[:, None] * (ends[1] - ends[0]) + (walk / walk.std() * wander_mm)[:, None] * across
        self._band(points, across * width_mm / 2, **style)

    def _band(self, centres, half, shade=DARK, masked=True):
        outline = np.vstack([centres - half, (centres + half)[::-1]])
        outline = outline / (self.grid.around_mm_per_px, self.grid.mm_per_px)
        left, top = np.floor(outline.min(axis=0)).astype(int) - 3
        width, height = np.ceil(outline.max(axis=0)).astype(int) + 3 - (left, top)
        fine = np.zeros((height * 4, width * 4), np.uint8)
        cv2.fillPoly(fine, [np.floor((outline - (left, top)) * 4).astype(np.int32)], 255)
        cover = cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)
        rows, columns = np.nonzero(cv2.dilate(cover, np.ones((3, 3), np.uint8)) > 60)
        inside = (rows + top >= 0) & (rows + top < len(self.grey))
        rows, columns = rows[inside], columns[inside]
        place, share = (rows + top, (columns + left) % self.grid.width_px), cover[rows, columns] / 255
        if shade is not None:
            self.grey[place] = self.grey[place] * (1 - share) + shade * share
        if masked:
            self.crack[place] = 255
