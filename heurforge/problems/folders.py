"""Lists and reads the instance files in a folder."""

from collections.abc import Callable, Sequence
from pathlib import Path

from heurforge.errors import InputError
from heurforge.problems.base import Instance, ReadOptions

OTHER_SUFFIXES = (".tour", ".sol", ".md", ".svg", ".png", ".py", ".pyc")
"""Endings of files that are often kept with instances, and are not instances."""
BEST_KNOWN = "best-known.csv"
NAMED_FAULTS = 10


def instance_files(folder: Path) -> list[Path]:
    """Also in subfolders, without hidden files, solutions, notes, runs and the table of best-known values."""
    if folder.is_file():
        return [folder]
    paths = sorted(folder.rglob("*"))
    runs = {path.parent for path in paths if path.name == "run.sqlite"}
    if folder in runs:
        raise InputError(f"{folder} is a run's folder. Keep the instances and the run in different folders.")
    files = [
        path
        for path in paths
        if path.is_file()
        and runs.isdisjoint(path.parents)
        and not any(part.startswith((".", "~$", "__")) for part in path.relative_to(folder).parts)
        and path.suffix.lower() not in OTHER_SUFFIXES
        and path.stem.lower() not in ("best-known", "readme", "license", "licence", "thumbs", "desktop")
    ]
    if not files:
        raise InputError(f"{folder} holds no instance files." if folder.is_dir() else f"{folder} does not exist.")
    return files


def read_files(
    read: Callable[[Path, ReadOptions], list[Instance]], files: Sequence[Path], options: ReadOptions
) -> list[Instance]:
    """One error names the bad files together, so that they can be mended in one go."""
    instances, faults = [], []
    for path in files:
        try:
            instances += read(path, options)
        except InputError as error:
            faults.append(str(error))
    if len(faults) == len(files) > 1:
        raise InputError(f"None of the {len(files)} files can be read. The first: {faults[0]}")
    if len(faults) > 1:
        lines = [f"{len(faults)} of the {len(files)} files cannot be read. Mend them, or move them away."]
        lines += faults[:NAMED_FAULTS]
        if len(faults) > NAMED_FAULTS:
            lines.append(f"... and {len(faults) - NAMED_FAULTS} more.")
        raise InputError("\n".join(lines))
    if faults:
        raise InputError(faults[0])
    return instances
