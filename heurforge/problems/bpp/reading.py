"""Bin packing instances from OR-Library (Beasley, 1990), BPPLIB (Delorme, Iori and Martello, 2018) or arrays."""

from pathlib import Path

from heurforge.problems.base import Arrays, Data, Instance, ReadOptions
from heurforge.problems.files import limits
from heurforge.problems.files.arguments import argument, positive_argument, up_to
from heurforge.problems.files.source import Source, as_integers, plain, quoted
from heurforge.problems.files.words import Words, is_number


def recognises(source: Source) -> bool:
    """Told from the shape of the first lines, so that a damaged file still reaches the reader that can say why."""
    rows = [line.split(maxsplit=3) for line in source.first_lines(2)]
    if not is_number(rows[0][0]):
        return False
    if len(rows) == 2 and len(rows[0]) == 1 and (len(rows[1]) == 1 or not is_number(rows[1][0])):
        return True
    return Words(source).left == float(rows[0][0]) + 2


def read_bin_packing(path: Path, options: ReadOptions) -> list[Instance]:
    """BPPLIB has n, the capacity, sizes. OR-Library has a count, then for each a name, capacity, n, a value, sizes."""
    words = Words(Source(path, options.encoding))
    if _has_names(words):
        count = words.count("the number of instances", limits.INSTANCES)
        found = [Instance(_name(words), _stream(words)) for _ in range(count)]
    else:
        found = [Instance(path.stem, _stream(words, words.count("the number of items", limits.ITEMS)))]
    words.finish("the last item that the file announces")
    return found


def _has_names(words: Words) -> bool:
    """A name may be a number, and then the line of three numbers after it tells the layouts apart."""
    head = words.peek(2)
    if is_number(head[0]) and words.left == float(head[0]) + 2:
        return False
    return not is_number(head[-1]) or [len(line.split()) for line in words.source.first_lines(3)] == [1, 1, 3]


def _name(words: Words) -> str:
    line, name = words.line, words.rest_of_line("an instance's name")
    if not name.isprintable() or len(name) > 100 or "/" in name or "\\" in name:
        raise words.source.error(line, f"the name {quoted(name)} must be short, printable and without slashes")
    return name


def _stream(words: Words, n: int | None = None) -> Data:
    capacity = words.numbers(1, "the capacity").bounded("the capacity", 0)
    capacity.refuse(capacity.values == 0, lambda *_: "the capacity must be above 0")
    if n is None:
        n = words.count("the number of items", limits.ITEMS)
        words.numbers(1, "the best known value")
    sizes, limit = words.numbers(n, "the item sizes").bounded("an item's size", 0), capacity.values[0]
    sizes.refuse(
        sizes.values > limit,
        lambda at, text: f"item {at} has size {text}, more than the bin capacity of {plain(limit)}",
    )
    (whole_sizes, whole_capacity), _ = as_integers([sizes, capacity])
    return {"sizes": whole_sizes, "capacity": int(whole_capacity[0])}


def from_arrays(arrays: Arrays) -> Data:
    sizes, capacity = argument(arrays, "sizes", up_to(limits.ITEMS)), positive_argument(arrays, "capacity")
    sizes.refuse(sizes.values > capacity.values, lambda _, text: f"{text} is more than the capacity")
    (whole_sizes, whole_capacity), _ = as_integers([sizes, capacity])
    return {"sizes": whole_sizes, "capacity": int(whole_capacity[0])}
