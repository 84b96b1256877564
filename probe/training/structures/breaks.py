"""Draw fractures, veins, broken rock and cavities, with their labels."""

import math

import cv2
import numpy as np

from pipeline.records import Array
from pipeline.structures.overview import RADIUS_PX, WIDTH_PX
from probe.training.structures.canvas import ANGLES, HEIGHT_PX, ROWS, SHAPE, WallDrawing, above, blurred
from probe.training.structures.relief import cut_groove

LINE_SD_PX = 1.35  # of a centre line's label
CRUSHED_SPACING_PX = 7.0
ROUGH_LOOKS = (0.33, 0.21, 0.32, 0.12, 0.02)  # the shares that are dark, lipped, rust, pale and green
SMOOTH_LOOKS = (0.55, 0.17, 0.13, 0.05, 0.1)
GROOVED_SHARE = 0.72  # on a wall in relief


def _course(c: WallDrawing, rough: bool) -> Array:
    """The row of a plane's trace in each column."""
    dips_deg = ((0, 8), (0, 20) if c.in_relief else (5, 55), (5, 55), (40, 72), (62, 80))
    dip_deg = c.between(*dips_deg[0 if c.in_relief and c.chance(0.25) else c.rng.integers(5)])
    amplitude_px = RADIUS_PX * math.tan(math.radians(dip_deg))
    course = c.wave(amplitude_px)
    if rough:
        if c.chance(0.6):  # an off-centre camera sharpens one crest and flattens the other
            phases = ANGLES + c.between(0, math.tau)
            bent = phases + c.between(0, 0.8) * np.sin(phases + c.rng.normal(0, 0.7))
            course = c.sign() * amplitude_px * np.cos(bent)
        course += c.wave(c.between(0, 3 + 0.15 * amplitude_px), 2) + c.wave(c.between(0, 2 + 0.08 * amplitude_px), 3)
        course += c.round_hole(16) * c.scale(0.3, 2.5)
    else:
        course += c.round_hole(32) * c.scale(0.02, 0.8)
    return course + c.between(10, HEIGHT_PX - 10)


def _across(c: WallDrawing, course: Array, rough: bool) -> Array:
    """Each pixel's distance from the trace, positive below it."""
    slope = (np.roll(course, -2) - np.roll(course, 2)) / 4
    across = (ROWS - course) / np.hypot(1, slope)
    return np.asarray(
        across + c.ragged(8, 8 if c.chance(0.6) else 24) * (c.scale(0.3, 1.5) if rough else c.scale(0.02, 0.4))
    )


def _band(across: Array, half_width: Array | float, softness: float = 1.0) -> Array:
    """How much of each pixel a band covers, however thin it is."""
    return np.asarray(above(half_width - across, 0, softness) - above(-half_width - across, 0, softness))


def _label(c: WallDrawing, kind: str, across: Array, half_width: Array, shown: Array) -> None:
    line = np.exp(-0.5 * np.minimum((across / (LINE_SD_PX + 0.22 * half_width)) ** 2, 30))
    c.mark(kind, line * above(shown, 0.1, 0.2))


def _shown(c: WallDrawing, rough: bool) -> Array:
    """How clearly the trace shows in each column. Some die out."""
    shown = np.ones(WIDTH_PX, np.float32)
    if rough:
        shown = np.clip(0.85 + c.round_hole(c.scale(16, 64)) * c.between(0.1, 0.4), 0.22, 1)
    if c.chance(0.18):
        shown = shown * above(c.wave(1), c.between(-0.95, -0.2), c.scale(0.05, 0.5))
    return shown


def paint_fracture(c: WallDrawing, course: Array, rough: bool, widest_px: float = 14, in_set: bool = False) -> None:
    """One of a set is dark and clear, or the set could not be told from bedding and drill marks."""
    across, shown = _across(c, course, rough), _shown(c, rough)
    look = c.rng.choice(["dark", "lipped", "rust", "pale", "green"], p=ROUGH_LOOKS if rough else SMOOTH_LOOKS)
    look = "groove" if c.in_relief and c.chance(GROOVED_SHARE) else look
    look = "dark" if in_set and look != "lipped" else look
    widths_px = {"rust": (3, 2.6 * widest_px), "pale": (4, 1.5 * widest_px), "groove": (2.5, 1.5 * widest_px)}.get(
        look, (1.2, 0.65 * widest_px)
    )
    width_px = c.scale(*sorted(widths_px)) if rough else c.scale(1.5 if look == "pale" else 0.35, 0.45 * widest_px)
    width_px = max(width_px, 0.7 if in_set else 0.8 if look != "dark" else 0.4)
    swell = c.round_hole(c.scale(16, 64)) * c.between(0.15, 0.6) + c.noise(c.scale(2, 8)) * c.between(0.1, 0.5)
    half = np.exp(swell * (1 if rough else c.between(0, 0.5))) * (width_px / 2)
    cover = _band(across, half, c.scale(1, 1 + width_px / 3)) * shown
    if rough and c.chance(0.3):  # bridged by rock, or partly washed clean
        cover *= above(c.noise(c.scale(2, 12)), c.between(-1.2, 0), 0.7)
    if rough and c.chance(0.3):
        halo = _band(across + c.noise(16) * 2, half + c.between(2, 8), 6) * shown
        c.colour *= 1 + (c.tint(c.between(0.8, 1.25), c.between(0, 0.2)) - 1) * halo
    grain = np.exp(c.ragged(c.scale(2, 8)) * c.between(0.03, 0.3 if rough else 0.1))
    if look == "rust":
        c.paint(c.tint(c.level * c.between(0.55, 1.15), c.between(0.15, 0.6)) * grain, cover * c.between(0.6, 1))
        if rough and width_px > 8 and c.chance(0.5):  # the fracture parts round a lens of rock
            lens = _band(across + half * c.between(-0.4, 0.4), half * c.between(0.2, 0.5), 2)
            c.paint(c.tint(c.level * c.between(0.8, 1.5), 0.05) * grain, lens * above(half, width_px / 2, 2))
        for _ in c.count(0, 3 if rough else 0):  # the fill is layered, and has dark or bleached margins
            seam = _band(across + half * c.between(-1.2, 1.2), half * c.between(0.1, 0.35) + 0.4, 2)
            c.shade(seam * above(c.round_hole(32), 0, 1) * shown * c.between(-0.9, 0.6))
    elif look == "green":
        c.paint(c.tint(c.level * c.between(0.45, 0.8), 0, c.between(0.04, 0.2)) * grain, cover)
    elif look == "groove":
        cut_groove(c, across, half, shown)
    elif look == "pale":
        _paint_lip(c, across, half, cover, shown)
    else:
        darkness = c.scale(0.7 if in_set else 0.3 if width_px > 1.2 else 0.6, 2.4)
        c.colour *= 1 + (c.tint(math.exp(-darkness), c.between(-0.03, 0.2)) * grain - 1) * cover
        if look == "lipped":
            lip_px = np.exp(c.round_hole(16) * 0.5 + c.noise(4) * 0.25) * c.scale(0.5, 3)
            lip = _band(across - c.sign() * (half + lip_px), lip_px) * above(c.round_hole(32), c.between(-2, 0), 1)
            c.paint(c.tint(min(c.level * c.between(1.25, 2.3), 1), c.between(0, 0.15)), lip * shown)
    _label(c, "fracture", across, half, shown)


def _paint_lip(c: WallDrawing, across: Array, half: Array, cover: Array, shown: Array) -> None:
    """A groove whose far side faces the lamp: bright and ribbed, with a thin shadow beside it."""
    ribs = 1 + c.noise(c.scale(1.5, 4), 8) * c.between(0.2, 0.7)
    lit, side = above(c.wave(1), c.between(-2, 0.2), 1), c.sign()
    slope = np.clip(1 - side * across / half * c.between(-0.8, 0.8), 0, 2)
    c.shade(cover * ribs * slope * (lit * c.between(0.17, 0.45) - (1 - lit) * c.between(0.1, 0.4)))
    for way in (side, -side)[: 1 + c.chance(0.3)]:
        shadow_px = c.scale(0.8, 3.5)
        shadow = _band(across + way * (half + shadow_px), shadow_px, 2) * (1 + 0.5 * c.noise(4))
        c.shade(shadow * shown * -c.between(0.06, 0.35))


def paint_fractures(c: WallDrawing, rough: bool) -> None:
    if c.chance(0.1 if rough else 0.3):
        _paint_set(c, rough and c.chance(0.5))
    else:
        paint_fracture(c, _course(c, rough), rough)
    for _ in c.count(0, 2):
        paint_fracture(c, _course(c, rough), rough)


def _paint_set(c: WallDrawing, rough: bool) -> None:
    """Parallel fractures, which often look alike. Where they are too close to tell apart, the rock is broken."""
    course, spacing_px = _course(c, rough), c.scale(3.5, 30)
    count = 2 if c.chance(0.3) else int(c.scale(3, min(250 / spacing_px, 30)))
    places_px = (np.arange(count) - (count - 1) / 2 + c.rng.normal(0, c.scale(0.01, 0.25), count)) * spacing_px
    alike, own_rng, seed, splay_px = c.chance(0.7), c.rng, c.rng.integers(2**32), c.scale(0.01, 0.25) * spacing_px
    for place_px in places_px:
        own = course + place_px + c.wave(splay_px) + c.round_hole(16) * splay_px / 3
        c.rng = np.random.default_rng(seed) if alike else own_rng
        paint_fracture(c, own.astype(np.float32), rough, min(0.6 * spacing_px + 1.5, 7), in_set=True)
        c.rng = own_rng
    if count > 4 and spacing_px < CRUSHED_SPACING_PX:
        c.mark("broken", above(-np.abs(ROWS - course), -count * spacing_px / 2, 2))


def paint_level_crack(c: WallDrawing) -> None:
    """As straight as a stitching seam, but far darker. It may not go all the way round."""
    across, half = ROWS - c.between(10, HEIGHT_PX - 10) + c.wave(c.scale(0.01, 1)), np.full(SHAPE, c.scale(0.25, 1.6))
    shown = above(c.wave(1), c.between(-1.5, 0), 0.05)
    c.shade(_band(across, half) * shown * -c.between(1.0, 2.2))
    _label(c, "fracture", across, half, shown)


def paint_vein(c: WallDrawing, rough: bool) -> None:
    across, shown = _across(c, _course(c, rough), rough), _shown(c, rough)
    half = np.exp(c.round_hole(32) * (0.4 if rough else 0.15)) * c.scale(0.35, 2.8)
    mineral = c.tint(min(max(c.level * c.between(1.4, 2.4), 0.6), 1.05), c.between(-0.02, 0.1))
    c.paint(mineral, _band(across, half) * shown * c.between(0.6, 1))
    _label(c, "vein", across, half, shown)


def paint_opening(c: WallDrawing) -> None:
    """A fracture as wide as a finger, empty or full of clay or gouge; or a cavity."""
    planar = c.chance(0.72)
    filled = planar and c.chance(0.45)
    if planar:
        course, rough = _course(c, rough=False), c.chance(0.6)
        half = np.exp(c.round_hole(32) * (0.25 if rough else 0.02)) * (c.scale(9, 36) if filled else c.scale(4, 45))
        across = ROWS - course + c.ragged(16) * (c.scale(0.5, 3) if rough else 0.1)
        cover = _band(across, half, c.scale(1, 4))
        c.hide(cover)
        slope = (np.roll(course, -2) - np.roll(course, 2)) / 4
        _label(c, "fracture", across / np.hypot(1, slope), half, np.ones(WIDTH_PX, np.float32))
    else:
        reach = c.interval(30, 170, 6, 40) * 3 + c.wave(c.between(0.3, 1.4)) + c.ragged(32) * 0.4
        cover = above(reach, c.between(2, 2.8), c.scale(0.05, 0.4))
        c.hide(cover)
    if filled:
        shade, warmth = (c.between(0.55, 1.1), c.between(0.25, 0.55)) if c.chance(0.6) else (c.between(1.35, 1.8), 0.05)
        # No coarser than rock, or coarse rock beside a pale band would pass for a fill.
        grain = c.noise(1) * c.scale(0.008, 0.05) + c.noise(c.scale(2, 16)) * c.scale(0.01, 0.06)
        floor = c.tint(min(c.level * shade, 0.9), warmth) * np.exp(grain)
    else:
        floor = c.tint(c.level * c.scale(0.02, 0.4), c.between(0, 0.2)) * np.exp(c.ragged(8) * c.between(0, 0.4))
    c.shade(np.roll(cover, c.sign() * 3, axis=0) * c.between(-0.1, 0.4))
    c.paint(floor, cover)
    c.mark("open", cover)


def _wanderers(c: WallDrawing, count: int, length_px: float, heading_sd: float) -> Array:
    """Cracks that go their own way. With no spread of heading they run along the hole."""
    doubled, thickness = np.zeros((2 * HEIGHT_PX, 4 * WIDTH_PX), np.uint8), c.scale(1, 6)
    bend, jag = c.scale(0.01, 0.2) * min(heading_sd + 0.1, 1), c.scale(0.03, 0.6)
    for _ in range(count):
        steps = int(length_px * c.between(0.4, 1.3) / 4) + 2
        heading = c.rng.normal(0, heading_sd) + c.rng.normal(0, bend, steps).cumsum() + c.rng.normal(0, jag, steps)
        path = np.column_stack([np.sin(heading), np.cos(heading)]).cumsum(axis=0) * 8
        path += (c.between(0.5, 1.5) * 2 * WIDTH_PX, c.between(0, 2 * HEIGHT_PX)) - path.mean(axis=0)
        cv2.polylines(doubled, [path.astype(np.int32)], False, 255, max(1, round(thickness * c.between(0.5, 1.3))))
    halved = cv2.resize(doubled, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.maximum(halved[:, :WIDTH_PX], halved[:, WIDTH_PX:]) / np.float32(255)


def paint_short_cracks(c: WallDrawing) -> None:
    """They do not cut the hole in two, so they are no planes. Nor is it a great error to see them."""
    axial = c.chance(0.35)
    length_px = 250 if axial else c.scale(20, 75)
    cover = _wanderers(c, len(c.count(1, int(c.scale(250, 1100) / length_px) + 1)), length_px, 0.05 if axial else 3)
    c.shade(cover * (1 + 0.3 * c.noise(8)) * -c.scale(0.25, 1.8))
    c.certain *= 1 - 0.6 * above(blurred(cover, 1.5, 1.5), 0.05, 0.05)


def paint_scratches(c: WallDrawing) -> None:
    """Straight and nearly level, and not half way round."""
    ink = np.zeros((HEIGHT_PX, 2 * WIDTH_PX), np.uint8)
    for _ in c.count(1, 10):
        start = c.rng.uniform(0, (WIDTH_PX, HEIGHT_PX))
        ends = np.round([start * 8, (start + np.array([c.between(25, 90), c.rng.normal(0, 3)])) * 8]).astype(np.int32)
        cv2.polylines(ink, [ends], False, int(c.between(80, 255)), int(c.scale(1, 3)), cv2.LINE_AA, shift=3)
    c.shade(np.maximum(ink[:, :WIDTH_PX], ink[:, WIDTH_PX:]) * np.float32(-c.scale(0.2, 0.8) / 255))


def _blocks(c: WallDrawing) -> tuple[Array, Array]:
    """The joints between angular blocks, and a tone for each block."""
    seeds = (c.rng.random(SHAPE, np.float32) > c.scale(11, 42) ** -2).astype(np.uint8)
    owners = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5)[1]
    tones = c.rng.standard_normal(owners.max() + 1, np.float32)[owners]
    jog_px = c.scale(0.1, 2.5)
    rows, columns = np.indices(SHAPE, np.float32)
    maps = columns + c.ragged(16) * jog_px, rows + c.ragged(16) * jog_px
    tones = cv2.remap(tones, *maps, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)
    edges = (cv2.morphologyEx(tones, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0).astype(np.float32)
    return above(blurred(edges, 1.2, 1.2) * np.exp(c.noise(16) * c.between(0, 0.5)), c.between(0.15, 0.42), 0.3), tones


def paint_broken(c: WallDrawing) -> None:
    where = c.interval(45, 500, c.between(0, 14), 3)
    if c.chance(0.5):
        joints, tones = _blocks(c)
        c.shade(where * (tones * c.between(0, 0.25) + c.ragged(4) * c.between(0, 0.12)))
    else:
        length_px = c.scale(25, 160)
        joints = _wanderers(c, int(c.scale(2300, 7000) / length_px), length_px, 3)
    if c.chance(0.4):
        joints = np.maximum(joints, above(c.ragged(c.scale(8, 24)), c.between(0.7, 1.8), 0.3))
    joints *= where
    c.shade(np.roll(joints, 2 * c.sign(), axis=0) * max(c.between(-0.4, 0.5), 0) - joints * c.scale(0.5, 2.2))
    c.mark("broken", where)
    c.certain *= 1 - 0.7 * where
