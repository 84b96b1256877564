"""The 8-neighbour rule: what part each cracked patch plays, judged by the ring of patches round it."""

import numpy as np

from pipeline.records import Array, Role

RING = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))  # clockwise (row, column)
ROLE_BY_BRANCHES: tuple[Role, ...] = ("suppressed", "end", "middle", "intersection")


def _branches(ring: int) -> int:
    """How many ways the crack leaves a patch whose cracked neighbours are the set bits of `ring`."""
    bits = f"{ring:08b}"
    gap = bits.find("0")
    runs = [len(run) for run in (bits[gap:] + bits[:gap]).split("0") if run]
    # A long run is a crack two patches wide going past, so it leaves both ways.
    if len(runs) == 1 and runs[0] >= 4:
        return 2
    return sum(2 if length >= 5 else 1 for length in runs)


_ROLE_BY_RING = np.array([ROLE_BY_BRANCHES[min(_branches(ring), 3)] for ring in range(256)])


def roles(cracked: Array, wrap: bool = False) -> Array:
    """Each patch's Role, "" where it is not cracked. With `wrap`, the last column touches the first."""
    rows, columns = cracked.shape
    padded = np.pad(cracked.astype(np.uint8), 1)
    if wrap and columns > 2:  # in a narrower grid a patch would be its own neighbour, or meet one twice
        padded[:, 0], padded[:, -1] = padded[:, -2], padded[:, 1]
    ring = np.zeros(cracked.shape, np.uint8)
    for bit, (down, right) in enumerate(RING):
        ring |= padded[1 + down : 1 + down + rows, 1 + right : 1 + right + columns] << bit
    return np.where(cracked, _ROLE_BY_RING[ring], "")


def confirmed(patch_roles: Array) -> Array:
    """The patches that count as cracked: those with a cracked neighbour."""
    return np.isin(patch_roles, ROLE_BY_BRANCHES[1:])
