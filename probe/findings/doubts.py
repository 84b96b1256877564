"""Whatever casts doubt on a number, with the numbers and the depths that it bears on."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from pipeline.geology.intervals import Interval, length_m, without
from probe.findings.coverage import Coverage
from probe.findings.incidents import incident_warnings
from probe.store.capture import Capture
from probe.store.stages import staleness

Quantity = Literal["depth", "dip", "direction", "diameter", "rqd", "stress"]
EVERYTHING: tuple[Quantity, ...] = get_args(Quantity)


@dataclass(frozen=True)
class Doubt:
    code: str  # a word or two, for a table's cell
    text: str  # whole sentences
    affects: tuple[Quantity, ...]
    where: Sequence[Interval] = ((-math.inf, math.inf),)

    def bears_on(self, quantity: Quantity, top_m: float, bottom_m: float) -> bool:
        return quantity in self.affects and any(top < bottom_m and bottom > top_m for top, bottom in self.where)


def run_doubts(run: Coverage) -> Iterator[Doubt]:
    """The warnings of the recording, the processing and the job sheet."""
    damage = [f"The recording is damaged: {problem}." for problem in Capture(run.run).known_damage()]
    sources: list[tuple[str, Sequence[str], tuple[Quantity, ...]]] = [
        ("processing", run.notes.get("warnings", ()), ("depth", "dip", "direction", "diameter", "stress")),
        ("hole-path", run.georeference.warnings, ("dip", "direction", "stress")),
        ("incident", incident_warnings(run.events, run.georeference), ("depth", "rqd")),
        ("damaged", damage, ("depth", "rqd")),
        ("out-of-date", staleness(run.run, run.notes), EVERYTHING),
    ]
    return (Doubt(code, text, affects) for code, texts, affects in sources for text in texts)


def scale_doubts(run: Coverage) -> Iterator[Doubt]:
    """About the lengths that results rest on: their depths, and which of them are rock that was seen."""
    if run.notes.get("depth") == "estimated":
        text = "Depths are estimated from the picture and the stated diameter, so they are only as right as that is."
        yield Doubt("depth-estimated", text, ("depth", "diameter", "rqd"))
    if (shoe := run.caliper.shoe) and run.casing_m is None:
        text = f"The casing seems to end at {shoe.depth_m:.2f} m, but no casing shoe is given, so it is rated as rock."
        yield Doubt("casing", text, ("rqd",), [(-math.inf, shoe.depth_m)])
    if unseen := without(run.unseen, [(-math.inf, run.rock_top_m)]):
        text = f"{length_m(unseen):.2f} m of the wall was not seen, and may hold fractures. It gives no RQD."
        yield Doubt("not-seen", text, ("rqd",), unseen)


def review_doubts(
    unchecked: Sequence[Interval],
    unjudged: Sequence[Interval],
    queued: Sequence[Interval],
    unmatched: Sequence[Interval],
) -> Iterator[Doubt]:
    if unchecked:
        text = f"Nobody has checked {length_m(unchecked):.2f} m of the wall. Its RQD is an upper bound."
        yield Doubt("unchecked", text, ("rqd",), unchecked)
    if unjudged:
        text = f"{length_m(unjudged):.2f} m of the wall is too poor to judge, and gives no RQD or frequency."
        yield Doubt("not-judged", text, ("rqd",), unjudged)
    if queued:
        yield Doubt("queue", f"Doubtful picks that wait for review are not counted: {len(queued)}.", ("rqd",), queued)
    if unmatched:
        text = f"Reviewed picks that the latest processing did not find again need another look: {len(unmatched)}."
        yield Doubt("unmatched", text, ("rqd", "dip", "direction"), unmatched)
