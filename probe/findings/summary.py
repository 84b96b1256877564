"""What a run found, in a few lines for the terminal."""

from probe.findings.findings import Findings
from probe.findings.patches import patch_blocks
from probe.store.run import Run


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"


def summary(run: Run) -> str:
    findings = Findings(run)
    where = findings.georeference
    patches = sum(len(block["row"]) for block in patch_blocks(findings))
    estimated = ", estimated from the picture" if findings.notes.get("depth") == "estimated" else ""
    found = [
        counted(patches, "cracked patch", "cracked patches"),
        counted(len(findings.cracks), "crack"),
        counted(len(findings.planes), "plane"),
    ]
    if findings.pairs:
        found.append(counted(len(findings.pairs), "axial pair"))
    lines = [
        f"Run:       {run.path}",
        f"Wall:      {findings.top_m:.2f} to {findings.bottom_m:.2f} m{estimated}",
        f"Reference: {where.reference} ({where.reference_source})",
        f"Found:     {', '.join(found)}",
    ]
    if unseen_m := sum(bottom - top for top, bottom in findings.unseen):
        lines.append(f"Not seen:  {unseen_m:.2f} m in {counted(len(findings.unseen), 'interval')}")
    lines += [f"Note:      {warning}" for warning in findings.warnings]
    return "\n".join(lines)
