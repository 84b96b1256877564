"""What a camera and its stitching do to a wall, and what hides the wall from it."""

import cv2
import numpy as np

from pipeline.records import Array
from pipeline.structures.overview import RADIUS_PX, WIDTH_PX
from probe.training.structures.canvas import ANGLES, COLUMNS, HEIGHT_PX, ROWS, SHAPE, WallDrawing, above, blurred


def _moved(c: WallDrawing, columns: Array, rows: Array) -> None:
    mirrored = HEIGHT_PX - 1 - np.abs(HEIGHT_PX - 1 - np.abs(rows))
    maps = [np.broadcast_to(each, SHAPE).astype(np.float32) for each in (columns, mirrored)]

    def moved(plane: Array) -> Array:
        return cv2.remap(plane, maps[0], maps[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    c.colour, c.certain = np.stack([moved(plane) for plane in c.colour]), moved(c.certain)
    c.labels = {name: moved(plane) if plane.any() else plane for name, plane in c.labels.items()}


def _by_frame(c: WallDrawing, frame_rows: float) -> Array:
    """A random value for each row, which is the same within one frame's slice of the wall."""
    frames = (c.rng.random(HEIGHT_PX) < 1 / frame_rows).cumsum()
    return np.asarray(c.rng.standard_normal(HEIGHT_PX + 1, np.float32)[frames][:, None])


def off_centre(c: WallDrawing) -> None:
    """A probe that lies on one side sees the near wall large, and the far wall small and farther along the hole."""
    offset, turned = c.between(0.1, 0.6), ANGLES + c.between(0, 7) + c.along_hole(128) * 0.1
    reach = np.sqrt(1 - (offset * np.sin(turned)) ** 2) - offset * np.cos(turned)
    rows = ROWS + (reach - reach.mean()) * RADIUS_PX * c.between(0.3, 2)
    _moved(c, COLUMNS - np.arcsin(offset * np.sin(turned)) * RADIUS_PX, rows)
    soft = np.stack([blurred(plane, 1.2, 1.2) for plane in c.colour])
    c.paint(soft, above(c.wave(1), c.between(-0.5, 1), 1))


def stretch(c: WallDrawing) -> None:
    """A wrong scale and an uneven push draw the wall out along the hole."""
    pace = np.minimum(np.exp(c.along_hole(c.scale(32, 128)) * c.between(0, 0.4)) / c.scale(1.2, 3.2), 1)
    rows = pace.cumsum(axis=0)
    _moved(c, COLUMNS, rows + c.between(0, 1) * (HEIGHT_PX - rows[-1]))
    c.shade(c.noise(c.scale(1, 3), c.scale(4, 24)) * c.scale(0.005, 0.04))


def crop(c: WallDrawing) -> None:
    """An image that has lost its edges, so that its sides do not meet."""
    _moved(c, COLUMNS * c.between(0.65, 0.97), ROWS)


def stitch_slices(c: WallDrawing) -> None:
    """A push-rod logger lays slices of frames one under another, each a little off in place and exposure."""
    frame_rows = c.scale(3, 24)
    rows = ROWS + _by_frame(c, frame_rows) * c.scale(0.1, 1.5) * (1 + c.wave(0.8))
    _moved(c, COLUMNS + _by_frame(c, frame_rows) * c.scale(0.1, 1.2), rows)
    sawtooth = (ROWS / frame_rows % 1 - 0.5) * c.scale(0.005, 0.12)
    c.shade((_by_frame(c, frame_rows) * c.scale(0.004, 0.035) + sawtooth) * (1 + c.wave(c.between(0, 1))))


def rule_seams(c: WallDrawing) -> None:
    """Faint level lines, where slices meet."""
    for _ in c.count(1, 6):
        rows = ROWS - int(c.between(0, HEIGHT_PX))
        line = np.exp(-np.abs(rows) / np.where(rows < 0, c.scale(0.3, 1.2), c.scale(0.4, 6)).astype(np.float32))
        c.shade(
            line * np.clip(0.8 + c.round_hole(64) * 0.4, 0, 1.3) * c.scale(0.05, 0.3) * (-1 if c.chance(0.75) else 1)
        )


def splice(c: WallDrawing) -> None:
    """Where a rod was added: a level cut, with a twist and a change of light."""
    row = int(c.between(10, HEIGHT_PX - 10))
    below = (row <= ROWS).astype(np.float32)
    if c.chance(0.5):
        _moved(c, COLUMNS + below * c.rng.normal(0, 25), ROWS)
    c.shade(below * (c.wave(c.between(0, 0.2)) + c.round_hole(32) * 0.05 + c.rng.normal(0, 0.12)))
    if c.chance(0.5):  # the probe rested, and one ring of wall is drawn again and again
        stop = row + int(c.scale(2, 16))
        c.colour[:, row:stop] = c.colour[:, row : row + 1] * np.exp(c.round_hole(c.scale(2, 16)) * c.between(0, 0.2))
        c.shade(((row <= ROWS) & (stop > ROWS)) * (c.along_hole(2) * c.between(0, 0.1) + c.between(-0.15, 0.2)))
        for name in ("fracture", "vein"):
            c.labels[name][row:stop] = 0


def smear(c: WallDrawing) -> None:
    """The counter ran while the probe stood, so a few rows are drawn out along the hole."""
    top, length = c.between(-60, HEIGHT_PX - 30), c.scale(25, 260)
    inside = ((top <= ROWS) & (top + length > ROWS)).astype(np.float32)
    _moved(c, COLUMNS, (1 - inside * min(c.between(0.88, 1.06), 1)).cumsum(axis=0) - 1)
    c.shade(inside * _by_frame(c, c.scale(8, 40)) * c.scale(0.003, 0.08))
    c.hide(inside)
    c.mark("smeared", inside * np.ones(SHAPE, np.float32))


def obscure(c: WallDrawing) -> None:
    """Mud of any shade, murky water, or a lens out of focus."""
    cover = c.interval(40, 600, c.between(0, 20), c.scale(2, 25))
    if c.chance(0.4):
        blur_px = c.scale(2.6, 9)
        c.paint(np.stack([blurred(plane, blur_px, blur_px) for plane in c.colour]), cover)
    else:
        if c.chance(0.35):
            cover = above(c.ragged(64), c.between(-0.8, 0.8), c.scale(0.1, 0.6))
        clouds = np.exp(c.noise(c.scale(16, 64)) * c.scale(0.003, 0.07) + c.noise(8) * c.scale(0.001, 0.008))
        mud = c.tint(c.level * c.scale(0.5, 1.5), c.between(-0.02, 0.35)) * clouds
        c.paint(mud, cover * c.between(0.9, 1))
    c.hide(cover)
    c.mark("obscured", cover)


def streak(c: WallDrawing) -> None:
    """What is fixed to the camera or ruled on the picture runs straight along the hole."""
    c.shade(c.noise(c.scale(1, 8), 128) * c.scale(0.008, 0.06))
    for _ in c.count(0, 3):
        apart = np.abs(COLUMNS - c.between(0, WIDTH_PX) + c.along_hole(128) * c.scale(0.05, 4))
        c.shade(above(-apart, -c.scale(0.3, 5), c.scale(1, 5)) * c.between(-0.5, 0.3))
    if c.chance(0.15):
        cover = above(-np.abs(COLUMNS - c.between(0, WIDTH_PX)), -c.between(8, 28), 4) * np.ones(SHAPE, np.float32)
        c.paint(c.tint(c.between(0.2, 0.85), 0.03) * np.exp(c.round_hole(16) * 0.2 + c.along_hole(4) * 0.03), cover)
        c.hide(cover)
        c.mark("obscured", cover)


def light(c: WallDrawing) -> None:
    side = np.cos(COLUMNS * (2 * np.pi / WIDTH_PX) + c.between(0, 7) + c.along_hole(128) * 0.3)
    glare = np.exp((side - 1) * c.scale(2, 12)) * (1 + 0.4 * c.along_hole(32)) * c.between(0, 0.4)
    c.shade(side * c.between(0, 0.35) + glare * (1 + c.noise(4, 2) * c.between(0, 0.3)) + c.noise(64) * 0.06)
    if c.chance(0.5):  # dust in the air
        c.colour += (c.level - c.colour) * c.between(0, 0.5)


def letter(c: WallDrawing) -> None:
    """A header of compass letters, or text written on the wall."""
    ink, row = np.zeros(SHAPE, np.uint8), int(c.between(12, HEIGHT_PX))
    text = "".join(c.rng.choice(list("NESW0123456789.m-   "), 24))
    cv2.putText(ink, text, (int(c.between(-20, 60)), row), 0, c.between(0.3, 0.7), 255, 1, cv2.LINE_AA)
    shade = float(c.rng.choice([0.05, 1.0]))
    if c.chance(0.6):
        paper = above(-np.abs(ROWS - row + 5), -c.between(6, 14), 1) * np.ones(SHAPE, np.float32)
        c.paint(c.tint(1, 0), paper)
        c.hide(paper)
        c.mark("obscured", paper)
        shade = 0.1
    c.paint(c.tint(shade, 0), ink / np.float32(255))


def photograph(c: WallDrawing) -> Array:
    """The wall as a BGR picture: soft, noisy and compressed."""
    image = cv2.merge(list(c.colour))
    image = blurred(image, c.scale(0.25, 1.1), c.scale(0.25, 1.3))
    image += c.noise(1)[..., None] * c.scale(0.001, 0.012)
    picture = cv2.convertScaleAbs(np.maximum(image, 0), alpha=255)
    if c.chance(0.12):
        picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    if c.chance(0.5):
        packed = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(c.between(60, 95))])[1]
        return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return picture
