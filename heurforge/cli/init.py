"""heurforge init"""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from heurforge.cli.common import say
from heurforge.errors import InputError

STARTER = Path(__file__).parents[1] / "problems" / "own" / "starter"


def init(file: Annotated[Path, typer.Argument(help="The problem file to write.")] = Path("problem.py")) -> None:
    """Write a working problem file, a seed solver and an instance, to start your own problem from."""
    if file.is_dir():
        file = file / "problem.py"
    elif file.suffix != ".py":
        file = Path(f"{file}.py")
    seed, example = file.with_name(f"{file.stem}_seed.py"), file.with_name(f"{file.stem}_example.txt")
    texts = {
        path: (STARTER / name).read_text("utf-8").replace('"seed.py"', json.dumps(seed.name, ensure_ascii=False))
        for path, name in ((file, "problem.py.txt"), (seed, "seed.py.txt"), (example, "example.txt"))
    }
    if existing := [path for path in texts if path.exists()]:
        raise InputError(f"{existing[0]} exists, and init replaces nothing. Choose another name.")
    file.parent.mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        path.write_text(text, "utf-8")
    name, run, instance = (shlex.quote(str(path)) for path in (file, Path("runs", file.stem), example))
    say(
        f"Wrote {file}, {seed} and {example}. They work as they are:\n"
        f"  heurforge check {name}\n"
        f"  heurforge evolve {name} --run {run} --evaluations 8\n"
        f"  heurforge solve {instance} --run {run}"
    )
