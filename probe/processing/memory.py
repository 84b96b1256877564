"""Tell the GNU C library when to keep freed memory, and when to give it back. Other systems are left as they are."""

import ctypes
import platform

# See mallopt(3).
TRIM_THRESHOLD, TOP_PAD, MMAP_THRESHOLD = -1, -2, -3
KEPT_BYTES = 32 << 20


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """Every frame needs arrays of the same sizes, and the kernel would clear their pages afresh each time."""
    if glibc := _glibc():
        for setting in (TRIM_THRESHOLD, TOP_PAD, MMAP_THRESHOLD):
            glibc.mallopt(setting, KEPT_BYTES)


def give_back_memory() -> None:
    """What a thread has freed is otherwise kept for that thread alone."""
    if glibc := _glibc():
        glibc.malloc_trim(0)
