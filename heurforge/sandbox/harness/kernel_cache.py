"""Tells whether a kernel package is in the cache, whole, and for this processor. It unpickles nothing.

A package is compiled when it has a manifest, which lists its files and those of the shared package, with checksums.
Trusted code may add to a file later, so one with another checksum is still sound if it is a complete pickle.
"""

import functools
import hashlib
import importlib.util
import io
import json
import pickletools
import platform
import sys
import zlib
from pathlib import Path

from heurforge.solvers.cache import SHARED, kernel_folder

PROCESSOR_KEYS = ("model name", "flags", "CPU part", "Features")
"""What /proc/cpuinfo calls a processor's kind and its instruction sets, on x86-64 and on Arm."""


def manifest_path(package: str) -> Path:
    return kernel_folder(package) / f"ready-{_target()}"


def files(package: str) -> list[Path]:
    """numba's indexes (.nbi) and compiled functions (.nbc)."""
    return [path for name in sorted({SHARED, package}) for path in kernel_folder(name).glob("*.nb[ic]")]


def write_manifest(package: str) -> None:
    checksums = {f"{path.parent.name}/{path.name}": zlib.crc32(path.read_bytes()) for path in files(package)}
    manifest_path(package).write_text(json.dumps(checksums))


def build_time(package: str) -> int | None:
    """When the package was last compiled or mended. None if it needs that now."""
    manifest = manifest_path(package)
    root = manifest.parents[1]
    try:
        for name, checksum in json.loads(manifest.read_bytes()).items():
            path = root / name
            status = path.stat()
            if not _is_sound(path, checksum, (status.st_size, status.st_mtime_ns)):
                return None
        return manifest.stat().st_mtime_ns
    except (OSError, ValueError):
        return None


def is_complete(path: Path) -> bool:
    """An index is two pickles, and a compiled function one."""
    stream = io.BytesIO(path.read_bytes())
    try:
        for _ in range(2 if path.suffix == ".nbi" else 1):
            list(pickletools.genops(stream))
    except ValueError:
        return False
    return True


@functools.lru_cache(maxsize=4096)
def _is_sound(path: Path, checksum: int, version: tuple[int, int]) -> bool:
    """`version` is part of the memo's key, so that a file is read again only when it has changed."""
    return zlib.crc32(path.read_bytes()) == checksum or is_complete(path)


@functools.cache
def _target() -> str:
    """A name for what compiled code depends on, which is the same inside a sandbox and outside it."""
    numba = importlib.util.find_spec("numba")
    assert numba and numba.origin
    numba_version = Path(numba.origin).with_name("_version.py").read_text()
    parts = [sys.implementation.cache_tag, numba_version, platform.machine(), _processor()]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def _processor() -> str:
    if sys.platform != "linux":
        return platform.node()
    first_core = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    return "".join(line for line in first_core.splitlines() if line.startswith(PROCESSOR_KEYS))
