"""The `image` format: the wall in lengths, with and without its picks, and the patches' pictures."""

import json
from concurrent.futures import ThreadPoolExecutor

from probe.export.conventions import statement_line, statements
from probe.export.formats import Order
from probe.export.labelled import write_labelled_blocks
from probe.export.lengths import lengths, save_jpeg, span_m, span_name
from probe.export.marking import marked_wall
from probe.export.patch_sheets import linked_patch_blocks, patch_sheets

DEPTH_DECIMALS = 7
LENGTHS_AT_ONCE = 2  # each holds up to 200 MB


def write(order: Order) -> None:
    findings, folder = order.findings, order.folder
    about = statement_line(findings)
    parts = lengths(findings)
    plain_names = [f"wall_{span_name(findings, rows)}.jpg" for rows in parts]
    marked_names = [f"marked/marked_{span_name(findings, rows)}.jpg" for rows in parts]
    (folder / "marked").mkdir()

    def save(rows: range, plain: str, marked: str) -> None:
        image = findings.wall.image(rows.start, len(rows))
        save_jpeg(folder / plain, image, about)
        save_jpeg(folder / marked, marked_wall(findings, rows, wall=image), about)

    with ThreadPoolExecutor(LENGTHS_AT_ONCE) as pool:
        list(zip(order.paced(parts), pool.map(save, parts, plain_names, marked_names), strict=True))

    grid = findings.wall.grid
    top_m, bottom_m = span_m(findings, range(parts[0].start, parts[-1].stop))
    layout = {
        "top_m": round(top_m, DEPTH_DECIMALS),
        "bottom_m": round(bottom_m, DEPTH_DECIMALS),
        "mm_per_px": grid.mm_per_px,
        "around_mm_per_px": grid.around_mm_per_px,
        "camera_mm_per_px": grid.camera_mm_per_px,
        "diameter_mm": grid.diameter_mm,
        "reference": findings.georeference.reference,
        "images": plain_names,
        "marked_images": marked_names,
        "not_seen_m": [[round(end_m, DEPTH_DECIMALS) for end_m in interval] for interval in findings.unseen],
        "conventions": statements(findings),
    }
    (folder / "wall.json").write_text(json.dumps(layout, indent=1), encoding="utf-8")

    write_labelled_blocks(findings, folder / "patches" / "index.csv", linked_patch_blocks(findings))
    for name, sheet in patch_sheets(findings):
        save_jpeg(folder / name, sheet, about)
