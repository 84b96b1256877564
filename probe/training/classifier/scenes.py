"""Labelled scenes: photographs seen anew, synthetic walls, and each laid over the other."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.records import Array
from probe.sim.rock import Rock
from probe.training.classifier import fittings, marks
from probe.training.classifier.camera import filmed
from probe.training.classifier.cracks import add_crack, add_ruled_crack, add_weathered_crack
from probe.training.classifier.fields import SCENE_PX, SHAPE, blurred, log_uniform, noise
from probe.training.classifier.photographs import Labelled, Photographs
from probe.training.classifier.surfaces import texture

# Laid over a photographed crack, any other mark would hide it or move it from under its label.
SEE_THROUGH_MARKS = (marks.stains, marks.pits, marks.veins, marks.runs, fittings.joints, fittings.joints)
# A coarse camera means a borehole, where a blurred straight line is far likelier a fracture than a joint.
ROCK_MARKS = (
    *(marks.stains, marks.pits, marks.veins, marks.runs, marks.mud, marks.glare),
    *(marks.flakes, marks.scoring, marks.scoring, marks.stitching, fittings.edges, fittings.graticule),
)
FITTINGS = (*(fittings.joints,) * 6, *(fittings.courses, fittings.hardware) * 2, fittings.writing, fittings.scrawl)
MARKS = (*ROCK_MARKS, marks.stains, marks.pits, *(marks.flakes,) * 3, *FITTINGS)
BOREHOLE_COARSENESS = 2


def any_of(rng: Generator, pictures: Sequence[Labelled]) -> Labelled:
    return pictures[int(rng.integers(len(pictures)))]


def viewed(rng: Generator, picture: Labelled, scale: float, size_px: int) -> Labelled:
    """A square of the picture, enlarged by `scale` and often turned; mirrored where it runs out."""
    grey, mask = picture.grey, picture.mask
    if scale < 0.7:  # a warp alone would alias
        grey, mask = (cv2.resize(x, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for x in (grey, mask))
        mask, scale = cv2.threshold(mask, 50, 255, cv2.THRESH_BINARY)[1], 1
    extent = np.array(grey.shape[::-1])
    centre = extent / 2 + rng.uniform(-0.5, 0.5, 2) * np.maximum(extent - size_px / scale, 0)
    turn_deg = rng.uniform(0, 360) if rng.random() < 0.5 else rng.normal(0, 2)
    move = cv2.getRotationMatrix2D(tuple(centre), turn_deg, scale)
    move[:, 2] += size_px / 2 - centre
    size = (size_px, size_px)
    return Labelled(
        cv2.warpAffine(grey, move, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT),
        cv2.warpAffine(mask, move, size, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT),
    )


def synthetic_scene(rng: Generator, photographs: Photographs) -> Labelled:
    """A wall with marks and perhaps cracks, often through a coarse camera."""
    coarseness = log_uniform(rng, 1.2, 5.5) if rng.random() < 0.35 else 1
    wall, mask = _background(rng, photographs, coarseness)
    kinds = SEE_THROUGH_MARKS if mask.any() else ROCK_MARKS if coarseness > BOREHOLE_COARSENESS else MARKS
    count = rng.integers(1, 3) if mask.any() else rng.choice(4, p=(0.15, 0.35, 0.3, 0.2))
    drawn = [kinds[index] for index in rng.integers(len(kinds), size=count)]
    for mark in drawn:
        wall = mark(rng, wall)
    built = coarseness == 1 and (mask.any() or any(mark in FITTINGS for mark in drawn))
    wall = np.clip(wall, 0.01, 1)
    lit = blurred(wall, 6) > 0.07
    for _ in range(rng.choice(3, p=(0.35, 0.52, 0.13))):
        choice = rng.random()
        if choice < 0.22 and photographs.wide:
            wall, crack = _transplant(rng, wall, photographs, coarseness)
        elif choice > 0.85 and not built:
            wall, crack = add_ruled_crack(rng, wall)
        elif choice > 0.65 and coarseness > BOREHOLE_COARSENESS and not mask.any():
            wall, crack = add_weathered_crack(rng, wall)
        else:
            wall, crack = add_crack(rng, wall, thinnest_px=max(1, 0.8 * coarseness))
        mask |= crack * lit
    wall = blurred(wall * np.exp(rng.uniform(0, 0.2) * noise(rng, 200)), rng.uniform(0.3, 0.9))
    return Labelled(filmed(rng, cv2.convertScaleAbs(wall, alpha=255), coarseness), mask)


def _background(rng: Generator, photographs: Photographs, coarseness: float) -> tuple[Array, Array]:
    choice = rng.random()
    if choice < 0.2 and photographs.hairlines:
        photo = viewed(rng, any_of(rng, photographs.hairlines), coarseness * rng.uniform(0.8, 1.3), SCENE_PX)
        return photo.grey.astype(np.float32) / 255, photo.mask
    if choice < 0.45 and photographs.clear:
        grey = viewed(rng, any_of(rng, photographs.clear), log_uniform(rng, 0.5, 1.6), SCENE_PX).grey
        factor = (grey.astype(np.float32) / float(grey.mean())) ** rng.uniform(1, 3)
        if rng.random() < 0.4:
            factor *= texture(rng)
    elif choice < 0.55:
        rock = Rock(int(rng.integers(2**31)), SCENE_PX, rng.choice([0.1, 0.1, 0.2])).rows(0, SCENE_PX)
        grey = cv2.cvtColor(rock, cv2.COLOR_BGR2GRAY)
        factor = grey.astype(np.float32) / float(grey.mean())
    else:
        factor = texture(rng)
    return factor * rng.uniform(0.25, 0.7), np.zeros(SHAPE, np.uint8)


def _transplant(rng: Generator, wall: Array, photographs: Photographs, coarseness: float) -> tuple[Array, Array]:
    """A photographed crack, shrunk and faded, on another surface."""
    scale = log_uniform(rng, min(0.22 * coarseness, 1), 1.6)
    photo = viewed(rng, any_of(rng, photographs.wide), scale, SCENE_PX)
    if scale < 1:  # keep one copy of the mirrored pattern's cracks, and the label as wide as a hairline's
        parts = cv2.connectedComponents(photo.mask)[1]
        sizes = np.bincount(parts.ravel(), minlength=2)[1:]
        photo = Labelled(photo.grey, np.where(parts == 1 + sizes.argmax(), 255, 0).astype(np.uint8))
    near = blurred(cv2.dilate(photo.mask, np.ones((5, 5), np.uint8)).astype(np.float32) / 255, 1.5)
    darkening = photo.grey.astype(np.float32) / float(np.median(photo.grey[::4, ::4]) + 1) - 1
    return wall * (1 + rng.uniform(0.7, 1.1) * near * np.clip(darkening, -0.9, 0.3)), photo.mask
