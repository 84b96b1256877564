"""Write the files of a run or of a site. Each format is a module with `write(order)`, imported only when needed."""

from __future__ import annotations

import gc
import importlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from probe.config.loading import validate
from probe.config.report import ReportSettings
from probe.errors import InputError
from probe.export.conventions import site_statements
from probe.export.delivery import delivering
from probe.findings.findings import Findings
from probe.store.run import Run

if TYPE_CHECKING:
    from probe.export.report.fracturing import FracturingTest
    from probe.site.site import Site

Item = TypeVar("Item")
Progress = Callable[[float], None]

FORMATS = {
    "report": "report.writing",
    "csv": "tables",
    "image": "images",
    "las": "las",
    "ags4": "ags",
    "wellcad": "wellcad",
    "leapfrog": "leapfrog",
    "gpkg": "geopackage",
    "gltf": "gltf",
}
ONE_HOLE_FORMATS = ("image", "las", "wellcad")  # in a site, each hole has a folder for these


@dataclass(frozen=True)
class Options:
    top_m: float = -math.inf
    bottom_m: float = math.inf
    all_patches: bool = False
    scale: int | None = None  # of the report's log: 10 is 1:10
    full_size: bool = False  # wall images at the stored pitch, not at the camera's
    report: Mapping[str, Any] = field(default_factory=dict)  # settings that override the job sheet's [report]
    test: FracturingTest | None = None


@dataclass(frozen=True)
class Order:
    """What one format is to write, and where."""

    holes: Sequence[Findings]
    folder: Path
    options: Options
    progress: Progress
    settings: ReportSettings
    site: Site | None = None

    @property
    def findings(self) -> Findings:
        """For the formats that hold one hole."""
        [findings] = self.holes
        return findings

    @property
    def stem(self) -> str:
        return "site" if self.site else "hole"

    @property
    def statements(self) -> dict[str, str]:
        notes = " ".join(self.site.notes).rstrip(".") if self.site else ""
        return site_statements(self.holes) | ({"notes": notes} if notes else {})

    def is_placed(self, findings: Findings) -> bool:
        """In a site, a hole with no collar has no place among the others."""
        return not self.site or any(findings.hole.id == placed.hole.id for placed in self.site.placed)

    def set_names(self, findings: Findings) -> dict[int, str]:
        return self.site.set_names(findings) if self.site else findings.set_names

    def each_hole(self) -> Iterator[Findings]:
        """What a writer works out for one hole of a site is forgotten before the next, so memory stays flat."""
        if not self.site:
            yield from self.paced(self.holes)
            return
        gc.freeze()  # or the collector would search all the site's picks again for each hole
        try:
            yield from (Findings(findings.run) for findings in self.paced(self.holes))
        finally:
            gc.unfreeze()

    def paced(self, items: Sequence[Item]) -> Iterator[Item]:
        """Go through the bulk of the work, reporting progress."""
        for done, item in enumerate(items):
            self.progress(done / len(items))
            yield item


def report_settings(holes: Sequence[Findings], overrides: Mapping[str, Any]) -> ReportSettings:
    """Each setting comes from the first job sheet that has it, but a name signs for a site only if it is on all."""
    sheets = [findings.run.job.report.model_dump(exclude_defaults=True) for findings in holes]
    for findings, sheet in zip(holes, sheets, strict=True):
        if "logo" in sheet:
            sheet["logo"] = str(findings.run.attachment(sheet["logo"]))
        sheet.setdefault("logged_by", findings.hole.operator)
    values = {name: value for sheet in reversed(sheets) for name, value in sheet.items()}
    for role in ("logged_by", "checked_by", "approved_by"):
        names = dict.fromkeys(sheet.get(role, "") for sheet in sheets)
        values[role] = ", ".join(filter(None, names))[:200] if role == "logged_by" or "" not in names else ""
    return validate(ReportSettings, values | dict(overrides), "[report]")


def export(
    run: Run, formats: Sequence[str], out: Path, options: Options = Options(), progress: Progress = lambda _: None
) -> list[Path]:
    """Files reach `out` only when every format has been written. Returns them. Progress runs from 0 to 1."""
    if not options.top_m < options.bottom_m:
        raise InputError("the top of the depth range must be less than its bottom. Check both.")
    findings = Findings(run, options.top_m, options.bottom_m)
    findings.require_finished()
    if not findings.wall.rows(findings.top_m, findings.bottom_m):
        whole = Findings(run)
        raise InputError(
            f"{run.path} has no wall in that depth range. It runs from {whole.top_m:.2f} to {whole.bottom_m:.2f} m."
        )
    return _deliver(Order([findings], out, options, progress, report_settings([findings], options.report)), formats)


def export_site(
    site: Site, formats: Sequence[str], out: Path, options: Options = Options(), progress: Progress = lambda _: None
) -> list[Path]:
    """The same for several holes together."""
    if math.isfinite(options.top_m) or math.isfinite(options.bottom_m) or options.test:
        raise InputError("a site is exported whole. For a depth range or a fracturing test, export one run.")
    for findings in site.holes:
        findings.require_finished()
    return _deliver(
        Order(site.holes, out, options, progress, report_settings(site.holes, options.report), site), formats
    )


def _deliver(whole: Order, formats: Sequence[str]) -> list[Path]:
    names = list(dict.fromkeys(formats))
    if unknown := set(names) - set(FORMATS):
        raise InputError(f"there is no format {min(unknown)!r}. Choose from {', '.join(FORMATS)}.")
    settings = [whole.settings, whole.site and [(link.status, link.distance_m) for link in whole.site.links]]
    for findings in whole.holes:
        findings.results.verify(pictures=False)  # each picture is checked when it is read
    with delivering(whole.holes, settings, names, whole.folder) as delivery:
        for done, name in enumerate(names):
            write = importlib.import_module(f"probe.export.{FORMATS[name]}").write
            order = replace(whole, folder=delivery.staging(name), progress=_part(whole.progress, done, len(names)))
            if order.site and name in ONE_HOLE_FORMATS:
                for findings, folder in zip(order.each_hole(), _hole_folders(order), strict=True):
                    folder.mkdir(parents=True)
                    write(Order([findings], folder, order.options, lambda _: None, order.settings))
            else:
                write(order)
            order.progress(1.0)
        return delivery.hand_over()


def _hole_folders(order: Order) -> list[Path]:
    """Named after the runs, since a hole's name is typed text."""
    names = [findings.run.path.resolve().name for findings in order.holes]
    alike = len(set(map(str.casefold, names))) < len(names)
    return [order.folder / "holes" / (f"{number}-{name}" if alike else name) for number, name in enumerate(names, 1)]


def _part(progress: Progress, done: int, parts: int) -> Progress:
    return lambda share: progress((done + share) / parts)
