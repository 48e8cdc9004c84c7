"""Reads a user's folder of instances, and assigns them to the splits."""

import functools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from heurforge.errors import InputError
from heurforge.problems.base import Instance, Problem, ReadOptions
from heurforge.problems.folders import BEST_KNOWN, instance_files, read_files
from heurforge.problems.known import read_best_known
from heurforge.settings import Settings
from heurforge.store.instances import data_digest

SHARES = {"train": 0.5, "validation": 0.25, "test": 0.25}
MAX_FILES = 20_000


def gather(problem: Problem, settings: Settings) -> dict[str, Instance]:
    """The instances of `--instances` by digest, so that a copy cannot be both trained on and held back."""
    if settings.instances is None:
        return {}
    if problem.read is None:
        raise InputError(f"--instances needs a reader, and {problem.name} has none. Define `read(path)` in its file.")
    table = Path(settings.best_known).resolve() if settings.best_known else None
    files = [path for path in instance_files(Path(settings.instances)) if path.resolve() != table]
    if len(files) > MAX_FILES:
        raise InputError(f"{settings.instances} holds {len(files):,} files; the limit is {MAX_FILES:,}.")
    stamped = tuple((path, path.stat().st_mtime_ns, path.stat().st_size) for path in files)
    return _read(problem.read, ReadOptions(settings.exact_distances, settings.capacity, settings.encoding), stamped)


@functools.lru_cache(maxsize=1)  # start-up asks more than once
def _read(
    read: Callable[[Path, ReadOptions], list[Instance]], options: ReadOptions, files: tuple[tuple[Path, int, int], ...]
) -> dict[str, Instance]:
    found: dict[str, Instance] = {}
    for instance in read_files(read, [path for path, _, _ in files], options):
        found.setdefault(data_digest(instance.data), instance)
    return found


def known_values(settings: Settings, names: Sequence[str]) -> dict[str, float]:
    """From `--best-known`, or else from a table among the instances. A name may keep its file's ending."""
    if settings.best_known:
        table = Path(settings.best_known)
    elif settings.instances and (Path(settings.instances) / BEST_KNOWN).is_file():
        table = Path(settings.instances) / BEST_KNOWN
    else:
        return {}
    counts, values = Counter(names), read_best_known(table, settings.encoding)
    known = {Path(name).stem: value for name, value in values.items() if name not in counts} | values
    known = {name: value for name, value in known.items() if name in counts}
    if not known:
        raise InputError(f"{table} has a value for none of the instances, whose names are like {names[0]!r}.")
    for name in known:
        if counts[name] > 1:
            raise InputError(f"{table} has a value for {name!r}, but {counts[name]} instances have that name.")
    return known


def deal(sizes: Sequence[int], held: Mapping[str, int], seed: int) -> list[str]:
    """A split for each instance. It keeps up the shares, counting those `held`, and spreads each over all sizes."""
    counts, turns = Counter(held), []
    for _ in sizes:
        turns.append(min(SHARES, key=lambda split: counts[split] / SHARES[split]))
        counts[turns[-1]] += 1
    rng = np.random.default_rng([seed, counts.total()])
    shuffled = [str(split) for at in range(0, len(turns), 4) for split in rng.permutation(turns[at : at + 4])]
    ranks = np.lexsort((rng.random(len(sizes)), np.array(sizes))).argsort()
    return [shuffled[rank] for rank in ranks]
