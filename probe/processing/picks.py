"""Find the structures in a run's stored wall: all of them at the end, the newest as it grows, or one at a tap."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipeline.caliper.planes import on_surface
from pipeline.cracks.surface import Layers, Surface
from pipeline.records import MIN_SCORE, STRIP_ROWS, Crack, Plane, Structure, TrackPoint, WallStrip
from pipeline.structures.axial import find_pairs
from pipeline.structures.overview import ReadLevel, StructureNetwork, WallOverview
from pipeline.structures.picking import Detector, Picks
from probe.store.results import Results
from probe.store.results_writer import ResultsWriter

MIN_GROOVED_SCORE = 0.4  # a doubtful trace this good counts when the relief shows a groove along it
LIVE_EVERY_S = 3.0  # of the capture, so that a fracture is on the page within five


def wall_surface(results: Results) -> Surface:
    return Surface.of_wall(results.grid, results.rows, Layers(results.grey, results.crack, results.seen))


def level_reader(results: Results) -> ReadLevel:
    return lambda first_row, rows, level: (results.image(first_row, rows, level), results.seen(first_row, rows, level))


def wall_overview(results: Results, network: StructureNetwork) -> WallOverview:
    return WallOverview(results.grid, results.rows, level_reader(results), network)


def pick_wall(results: Results, network: StructureNetwork) -> Picks:
    return Detector(wall_overview(results, network), wall_surface(results)).pick()


def structures_of(results: Results, picks: Picks, cracks: Sequence[Crack]) -> list[Structure]:
    """Planes, zones, unjudged wall and axial pairs, at raw depth and raw angle."""
    counted = [plane for plane in picks.planes if plane.score >= MIN_SCORE and plane.trace]
    pairs = find_pairs(wall_surface(results), cracks, counted, picks.zones, results.track())
    return [*_records(results, picks), *pairs]


def snap(results: Results, raw_m: float, raw_deg: float, model: Path | None = None) -> Plane | None:
    """The plane whose trace passes by a tap, or None where no trace shows. `model` is a crew's own detector."""
    plane = Detector(wall_overview(results, StructureNetwork(model)), wall_surface(results)).snap(raw_m, raw_deg)
    return plane and _on_true_wall(results, plane)


class LivePicks:
    """Provisional picks for the newest wall. The finished pass replaces them all."""

    def __init__(self, writer: ResultsWriter, network: StructureNetwork) -> None:
        self._writer = writer
        self._network = network
        self._changed: list[int] = []
        self._due_s = -np.inf

    def update(self, item: WallStrip | TrackPoint) -> None:
        """Take each thing that the wall stage has stored."""
        if isinstance(item, WallStrip):
            self._changed.append(item.index)
        elif self._changed and item.time_s >= self._due_s:
            self._pick()
            self._changed, self._due_s = [], item.time_s + LIVE_EVERY_S

    def _pick(self) -> None:
        results = Results(self._writer.results.folder)  # with nothing cached, since strips are replaced
        # A trace that ends in the new wall may have its middle a diameter away.
        strip_m, reach_m = STRIP_ROWS * results.grid.m_per_row, results.grid.diameter_mm / 1000
        top_m, bottom_m = min(self._changed) * strip_m - reach_m, (max(self._changed) + 1) * strip_m + reach_m
        picks = Detector(wall_overview(results, self._network), wall_surface(results)).pick(top_m, bottom_m)
        picks.planes = [plane for plane in picks.planes if picks.top_m <= plane.depth_m < picks.bottom_m]
        self._writer.remove_picks(picks.top_m, picks.bottom_m)
        self._writer.add_picks(_records(results, picks))


def _records(results: Results, picks: Picks) -> list[Structure]:
    return [*(_on_true_wall(results, plane) for plane in picks.planes), *picks.zones, *picks.unjudged]


def _on_true_wall(results: Results, plane: Plane) -> Plane:
    """Refitted to the wall's measured radius, which also tells an open fracture from a vein or a ledge."""
    trace = np.array(plane.trace)
    points = trace[plane.traced_at(trace[:, 1])] if plane.trace else None
    true = on_surface(plane, results.grid, results.relief.radius, points)
    opening = true.opening if plane.trace else ""
    score = max(plane.score, MIN_SCORE) if opening == "open" and plane.score >= MIN_GROOVED_SCORE else plane.score
    return replace(
        plane,
        depth_m=true.depth_m,
        amplitude_mm=true.amplitude_mm,
        deepest_deg=true.deepest_deg,
        diameter_mm=true.diameter_mm,
        opening=opening,
        score=min(score, MIN_SCORE / 2) if true.ledge and plane.trace else score,
        kind="fracture" if opening == "open" else plane.kind,
    )
