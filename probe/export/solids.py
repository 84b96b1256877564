"""Shapes and colours that the 3D model and the report share."""

import numpy as np

from pipeline.records import Array
from probe.findings.findings import Findings
from probe.findings.picks import PlanePick

# Okabe and Ito's colours, which stay apart for colour-blind readers.
SET_COLOURS = {"J1": "#d55e00", "J2": "#0072b2", "J3": "#009e73", "J4": "#cc79a7", "J5": "#e69f00"}
UNGROUPED_COLOUR = "#4a4f57"
DISC_SIDES = 24


def set_colour(name: str | None) -> str:
    """By a set's name, such as J2. The lightest sets, past the colours, look like planes in none."""
    return SET_COLOURS.get(name or "", UNGROUPED_COLOUR)


def plane_colour(findings: Findings, plane: PlanePick) -> str:
    return set_colour(findings.set_names.get(plane.id))


def circle_about(axis: Array, points: int) -> Array:
    """Unit vectors at right angles to a unit `axis`, anticlockwise round it. The last repeats the first."""
    first = np.cross(axis, np.eye(3)[np.abs(axis).argmin()])
    first /= np.linalg.norm(first)
    angle = np.linspace(0, 2 * np.pi, points + 1)[:, None]
    return np.asarray(np.cos(angle) * first + np.sin(angle) * np.cross(axis, first))


def disc_rim_m(findings: Findings, plane: PlanePick, radius_m: float) -> Array:
    """A circle in the plane, about the hole's axis: east, north and up from the collar. Oriented runs only."""
    centre_m = findings.georeference.path.position(plane.depth_m)
    return np.asarray(centre_m + radius_m * circle_about(plane.orientation.pole, DISC_SIDES)[:-1])
