"""Finds the modules of this package that some code imports, directly or through others."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).parents[3]
PACKAGE = "heurforge"


def runtime_files(sources: Iterable[str]) -> dict[str, str]:
    """Their text by path. The package's own `__init__` imports on demand, so its imports are not followed."""
    files = {f"{PACKAGE}/__init__.py": (ROOT / PACKAGE / "__init__.py").read_text("utf-8")}
    waiting = list(sources)
    while waiting:
        for path in _imported(waiting.pop()):
            if (name := path.relative_to(ROOT).as_posix()) not in files:
                files[name] = path.read_text("utf-8")
                waiting.append(files[name])
    return files


def _imported(source: str) -> Iterator[Path]:
    names: list[str] = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names += [prefix + alias.name for alias in node.names]
    for parts in (name.split(".") for name in names):
        if parts[0] != PACKAGE:
            continue
        for end in range(2, len(parts) + 1):
            stem = ROOT.joinpath(*parts[:end])
            yield from (path for path in (stem / "__init__.py", stem.with_suffix(".py")) if _is_named(path))


def _is_named(path: Path) -> bool:
    """Exactly so, since a file system that ignores case would take the class `Solver` for solver.py."""
    return path.is_file() and path in path.parent.iterdir()
