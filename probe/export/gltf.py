"""The `gltf` format: the wall as a textured tube, with its planes, cracks and patches.

glTF holds single-precision numbers with y up, so points are (east, up, south) in metres from the collar, and the
collar's own coordinates are in the scene's extras.
"""

import io
import math

import numpy as np
import trimesh
from PIL import Image
from trimesh.path.entities import Line
from trimesh.visual.material import PBRMaterial
from trimesh.visual.texture import TextureVisuals

from pipeline.records import Array
from probe.export.columns import stations_m
from probe.export.conventions import statements
from probe.export.formats import Order
from probe.export.lengths import lengths, span_m, to_jpeg
from probe.export.solids import DISC_SIDES, disc_rim_m, plane_colour
from probe.findings.findings import Findings
from probe.findings.patches import patch_blocks

TEXTURE_PIXELS = 32_000_000  # in all, so that a laptop can show the model
TEXTURE_SIDE_PX = 4096
TUBE_SIDES = 48
RING_STEP_M = 0.25
DISC_DIAMETERS = 1.25  # a disc's radius
DISC_OPACITY = 0.6
SCREEN_GAMMA = 2.2  # a material's colour is linear
CRACK_RGBA, AXIS_RGBA, PATCH_RGBA = (255, 40, 40, 255), (40, 40, 40, 255), (255, 170, 0, 255)


def write(order: Order) -> None:
    findings, where = order.findings, order.findings.georeference
    axes = "x east, y up, z south" if where.oriented else "y up; the wall's turn about the vertical is arbitrary"
    about = {"origin_east_north_level_m": where.collar.tolist(), "axes": f"metres from the collar; {axes}"}
    scene = trimesh.Scene(metadata=statements(findings) | about)
    parts: dict[str, trimesh.parent.Geometry] = {"axis": _lines([where.path.position(stations_m(findings))], AXIS_RGBA)}
    level = _texture_level(findings)
    for number, rows in enumerate(order.paced(lengths(findings, level, TEXTURE_SIDE_PX)), 1):
        parts[f"wall-{number}"] = _tube(findings, rows, level)
    if where.oriented:
        parts |= _discs(findings)
    if findings.cracks:
        branches = [where.from_collar_m(*branch.T) for crack in findings.cracks for branch in crack.branches]
        parts["cracks"] = _lines(branches, CRACK_RGBA)
    [patches] = patch_blocks(findings)
    if len(patches["depth_m"]):
        centres_m = where.from_collar_m(patches["depth_m"], patches["angle_deg"])
        parts["patches"] = trimesh.PointCloud(_y_up(centres_m), colors=PATCH_RGBA)
    for name, part in parts.items():
        scene.add_geometry(part, node_name=name, geom_name=name)
    scene.export(str(order.folder / "hole.glb"))


def _texture_level(findings: Findings) -> int:
    wall = findings.wall
    pixels = len(wall.rows(findings.top_m, findings.bottom_m)) * wall.grid.width_px
    shrink = max(math.sqrt(pixels / TEXTURE_PIXELS), wall.grid.width_px / TEXTURE_SIDE_PX)
    return wall.level_for(2 * shrink * wall.grid.mm_per_px)  # the first level that shrinks it by that or more


def _tube(findings: Findings, rows: range, level: int) -> trimesh.Trimesh:
    top_m, bottom_m = span_m(findings, rows, level)
    rings = math.ceil((bottom_m - top_m) / RING_STEP_M) + 1
    down, around = np.meshgrid(np.linspace(0, 1, rings), np.linspace(0, 1, TUBE_SIDES + 1), indexing="ij")
    points_m = findings.georeference.from_collar_m(top_m + down.ravel() * (bottom_m - top_m), 360 * around.ravel())
    corner = np.arange(down.size).reshape(down.shape)[:-1, :-1].reshape(-1, 1)
    below = TUBE_SIDES + 1
    faces = np.vstack([corner + np.array([0, 1, below]), corner + np.array([1, below + 1, below])])
    # trimesh keeps a picture's format, and would make a new one a PNG.
    jpeg = io.BytesIO(to_jpeg(findings.wall.image(rows.start, len(rows), level)))
    material = PBRMaterial(baseColorTexture=Image.open(jpeg), metallicFactor=0.0, doubleSided=True)
    visual = TextureVisuals(uv=np.column_stack([around.ravel(), 1 - down.ravel()]), material=material)
    return trimesh.Trimesh(_y_up(points_m), faces, visual=visual, process=False)


def _discs(findings: Findings) -> dict[str, trimesh.Trimesh]:
    fan = [(0, side, side + 1) for side in range(1, DISC_SIDES - 1)]
    discs = {}
    for plane in findings.planes:
        levels = bytes.fromhex(plane_colour(findings, plane)[1:])
        rgba = [*((level / 255) ** SCREEN_GAMMA for level in levels), DISC_OPACITY]
        material = PBRMaterial(baseColorFactor=rgba, metallicFactor=0.0, doubleSided=True, alphaMode="BLEND")
        numbers = {name: getattr(plane, name) for name in ("depth_m", "dip_deg", "dip_direction_deg", "aperture_mm")}
        extras = {name: round(value, 4) for name, value in numbers.items() if math.isfinite(value)}
        rim_m = disc_rim_m(findings, plane, DISC_DIAMETERS * findings.hole.diameter_mm / 1000)
        discs[f"plane-{plane.id}"] = trimesh.Trimesh(
            _y_up(rim_m), fan, visual=TextureVisuals(material=material), metadata=extras, process=False
        )
    return discs


def _lines(lines: list[Array], rgba: tuple[int, int, int, int]) -> trimesh.path.Path3D:
    stops = np.cumsum([len(line) for line in lines])
    entities = [Line(np.arange(stop - len(line), stop), color=rgba) for line, stop in zip(lines, stops, strict=True)]
    return trimesh.path.Path3D(entities, _y_up(np.concatenate(lines)), process=False)


def _y_up(east_north_up: Array) -> Array:
    return np.asarray(east_north_up[:, [0, 2, 1]] * (1, 1, -1))
