"""Writes a library as a folder that solves instances with numpy and numba alone."""

import re
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

import jinja2

from heurforge import __version__
from heurforge.errors import InputError
from heurforge.library.export.runtime import runtime_files
from heurforge.problems.base import Problem
from heurforge.problems.portable import Portable, portable
from heurforge.solvers.exported import library_files
from heurforge.solvers.library import Library
from heurforge.solvers.mechanism import declarations
from heurforge.solvers.router import Router
from heurforge.solvers.solution import needs_probes


def export(problem: Problem, library: Library, out: Path) -> Library:
    """Never writes over other files. Returns what it wrote of the library."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists and is not an empty folder. Choose a new --out, or remove it.")
    if library.anchors and not needs_probes(library):
        library = Library(Router(), library.generalist)
    files, out = _files(problem, library), out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        for name, content in files.items():
            (path := Path(scratch, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        for path in list(Path(scratch).iterdir()):
            shutil.move(path, out)
    return library


def _files(problem: Problem, library: Library) -> dict[str, bytes]:
    definition = portable(problem)
    texts = _rendered(definition, library) | library_files(library)
    numba = ".".join(version("numba").split(".")[:2])
    texts["requirements.txt"] = "\n".join(["numpy>=2.2", f"numba=={numba}.*", *problem.requirements]) + "\n"
    files = {name: text.encode() for name, text in texts.items()} | definition.files
    runtime = runtime_files(content.decode() for name, content in files.items() if name.endswith(".py"))
    return files | {name: text.encode() for name, text in runtime.items()}


def _rendered(definition: Portable, library: Library) -> dict[str, str]:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["cell"] = lambda text: re.sub(r"[^\w:./ -]", "?", text)
    roles = [("Generalist", library.generalist)]
    roles += [(f"Group {group}", entry) for group, entry in library.specialists.items()]
    roles += [("Probe", entry) for entry in library.anchors]
    variables = {
        "problem": definition,
        "version": __version__,
        "generated": any(entry.generated for entry in library.entries()),
        "kernels": any(declarations(entry.solver.mechanism).kernels for entry in library.entries()),
        "roles": roles,
    }
    return {name: environment.get_template(f"{name}.j2").render(variables) for name in ("solve.py", "README.md")}
