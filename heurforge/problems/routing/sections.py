"""The syntax that TSPLIB and CVRPLIB share: `KEY : value` lines, and sections of numbers."""

import re
from dataclasses import dataclass

from heurforge.problems.files.source import Source, quoted
from heurforge.problems.files.words import Words

_KEY = re.compile(r"\s*([A-Za-z]\w{0,40})\s*([:=]?)(.*)", re.ASCII)
_KNOWN = {
    "NAME", "COMMENT", "TYPE", "DIMENSION", "CAPACITY", "EOF",
    "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT", "NODE_COORD_TYPE", "DISPLAY_DATA_TYPE",
    "NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION", "DEMAND_SECTION", "DEPOT_SECTION",
    "TOUR_SECTION",
}  # fmt: skip
_UNSUPPORTED = {
    "FIXED_EDGES": "fixed edges",
    "EDGE_DATA": "incomplete graphs",
    "DISTANCE": "route-length limits",
    "VEHICLES_MAX": "route-length limits",
    "VEHICLES": "limits on the number of vehicles",
    "TIME_WINDOW": "time windows",
    "SERVICE_TIME": "service times",
    "PICKUP": "pickups",
    "BACKHAUL": "backhauls",
}


@dataclass(frozen=True)
class _Entry:
    line: int
    text: list[str]


class Sections:
    """Refuses every key that it does not know, since that may be a constraint."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._entries: dict[str, _Entry] = {}
        section: _Entry | None = None
        for line, text in enumerate(source.lines, 1):
            key, value = _split(text)
            if key == "EOF":
                break
            if key:
                entry = self._add(key, _Entry(line, [value]))
                section = entry if key.endswith("_SECTION") else None
            elif section:
                section.text.append(text)
            elif text.strip():
                raise source.error(line, f"expected a TSPLIB key or section, found {quoted(text.strip())}")

    def _add(self, key: str, entry: _Entry) -> _Entry:
        if key not in _KNOWN:
            feature = next((feature for start, feature in _UNSUPPORTED.items() if key.startswith(start)), None)
            cause = f"{feature} ({key}) are not supported" if feature else f"the key {key} is not supported"
            raise self.source.error(entry.line, f"{cause}. Remove it to solve the instance without it")
        if key in self._entries and key != "COMMENT":
            raise self.source.error(entry.line, f"{key} was already given on line {self.line(key)}")
        self._entries[key] = entry
        return entry

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def line(self, key: str) -> int:
        return self._entry(key).line

    def word(self, key: str) -> str:
        """The first word of a key's value, in capitals. A remark may follow it."""
        return "".join(self._entry(key).text[0].upper().split()[:1])

    def words(self, key: str) -> Words:
        entry = self._entry(key)
        return Words(self.source, entry.text, entry.line)

    def _entry(self, key: str) -> _Entry:
        if key not in self._entries:
            last = max((entry.line for entry in self._entries.values()), default=1)
            raise self.source.error(last, f"the file has no {key}")
        return self._entries[key]


def _split(text: str) -> tuple[str, str]:
    """A line's key and value, or two empty strings for a line of data."""
    if match := _KEY.match(text):
        key = match[1].upper()
        if match[2] or key in _KNOWN or key.endswith("_SECTION") or key in _UNSUPPORTED:
            return key, match[3]
    return "", ""


def has_sections(source: Source) -> bool:
    keys = {_split(line)[0] for line in source.first_lines(50)}
    return not keys.isdisjoint({"DIMENSION", "EDGE_WEIGHT_TYPE", "NODE_COORD_SECTION", "TOUR_SECTION"})
