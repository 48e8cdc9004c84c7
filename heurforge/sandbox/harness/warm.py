"""Compiles one kernel package into the cache, or mends it there. No candidate code runs in this process."""

import fcntl
import importlib
import os
import sys

from heurforge.sandbox.harness import kernel_cache
from heurforge.solvers.cache import kernel_folder


def main(package: str) -> None:
    folder = kernel_folder(package)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if kernel_cache.build_time(package) is not None:
            return
        print("compiling", flush=True)
        _remove_damaged(package)
        importlib.import_module(f"heurforge.solvers.kernels.{package}").warm()
        deleted_meanwhile = os.fstat(lock.fileno()).st_nlink == 0
        if not deleted_meanwhile:
            kernel_cache.write_manifest(package)


def _remove_damaged(package: str) -> None:
    """A damaged file may have served other packages and processors too, so their manifests go with it."""
    damaged = [path for path in kernel_cache.files(package) if not kernel_cache.is_complete(path)]
    if damaged:
        manifests = list(kernel_folder(package).parent.glob("*/ready-*"))
        for path in manifests + damaged:
            path.unlink(missing_ok=True)


if __name__ == "__main__":
    main(sys.argv[1])
