"""What an export needs in order to rebuild its problem without the rest of heurforge."""

from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from heurforge.problems.base import Problem


@dataclass(frozen=True)
class Portable:
    imports: str
    """Python statements."""
    expression: str
    """Python that gives the `Problem`, after `imports`. `FOLDER` is the export's folder."""
    files: dict[str, bytes]
    """By their paths in the export."""
    definition: str
    """The path, in the export, of the file or folder that defines the problem."""


def portable(problem: Problem) -> Portable:
    if problem.source is None:
        return _folder(problem.name)
    return Portable(
        imports="from heurforge.problems.own.assemble import in_process",
        expression=f'in_process({problem.name!a}, FOLDER / "problem.py")',
        files={"problem.py": problem.source.encode()},
        definition="problem.py",
    )


def _folder(name: str) -> Portable:
    """The whole folder goes along, since a problem may read files that it does not import, such as its seed."""
    folder, target = Path(str(resources.files(f"heurforge.problems.{name}"))), f"heurforge/problems/{name}/"
    files = {}
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.suffix != ".pyc" and not path.name.startswith("."):
            files[target + path.relative_to(folder).as_posix()] = path.read_bytes()
    return Portable(f"from heurforge.problems import {name} as definition", "definition.PROBLEM", files, target)
