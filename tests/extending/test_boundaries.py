"""Code that asks which strategy or problem it has must change whenever one is added. So none may, outside its folder.

The scan finds comparisons, `match` cases, tables keyed by name, prefix tests, imports, and uses of `problem.source`.
"""

import ast
import re
from pathlib import Path

import pytest

import heurforge
from heurforge.agents.registry import STRATEGIES
from heurforge.problems.registry import NAMES

PACKAGE = Path(heurforge.__file__).parent
HOMES = {name: (f"agents/{name}/", "agents/registry.py") for name in STRATEGIES}
HOMES |= {name: (f"problems/{name}/", f"solvers/kernels/{name}/", f"solvers/backbones/{name}/") for name in NAMES}
HOMES["source"] = ("problems/loading.py", "problems/portable.py", "problems/own/")
"""Where each name may be tested. `source` is set only for a problem that a user wrote."""
SCRIPT = re.compile(r"""["'`](\w+)["'`]|[{,]\s*(\w+)\s*:|\b(?:problem|record)\.(source)\b""")


def literals(node):
    parts = node.elts if isinstance(node, ast.Tuple | ast.List | ast.Set) else [node]
    return [part.value for part in parts if isinstance(part, ast.Constant) and part.value != "source"]


def names_tested(node):
    match node:
        case ast.Compare():
            return [name for side in (node.left, *node.comparators) for name in literals(side)]
        case ast.MatchValue():
            return literals(node.value)
        case ast.Dict():
            return [name for key in node.keys for name in literals(key)]
        case ast.Call(func=ast.Attribute(attr="startswith" | "endswith"), args=[first, *_]):
            return literals(first)
        case ast.Attribute(attr="source") | ast.Subscript(slice=ast.Constant("source")):
            return ["source"] if re.search("problem|record", ast.unparse(node.value)) else []
    return []


def folders_imported(node):
    modules = [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
    prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
    found = [re.match(r"heurforge\.(?:agents|problems)\.(\w+)", prefix + module) for module in modules]
    return [match[1] for match in found if match]


def offers_distributions(path, node):
    """A problem's distributions have names, and a strategy may ask for one that is named after it."""
    return (
        path.startswith("problems/")
        and isinstance(node, ast.Assign)
        and ast.unparse(node.targets[0]) == "DISTRIBUTIONS"
    )


def findings(path, text):
    """The names that a file tests or imports, and is no home of. One strategy or problem may build on another."""
    if path.endswith(".py"):
        statements = [node for node in ast.parse(text).body if not offers_distributions(path, node)]
        nodes = [node for statement in statements for node in ast.walk(statement)]
        names = [name for node in nodes for name in names_tested(node)]
        if not any(path.startswith(HOMES[name]) for name in (*STRATEGIES, *NAMES)):
            names += [name for node in nodes for name in folders_imported(node)]
    else:
        found = SCRIPT.findall(text)
        names = [name for quoted, key, field in found for name in (quoted, key) if name != "source"]
        names += [field for _, _, field in found]
    return sorted({name for name in names if name in HOMES and not path.startswith(HOMES[name])})


def scan(package):
    paths = [path for suffix in ("py", "js", "html", "j2") for path in package.rglob(f"*.{suffix}")]
    texts = {path.relative_to(package).as_posix(): path.read_text("utf-8") for path in paths}
    return {path: found for path, text in texts.items() if (found := findings(path, text))}


def test_no_code_outside_a_folder_tests_its_name_or_kind():
    assert (PACKAGE / "web/dashboard/assets/main.js").is_file()
    assert scan(PACKAGE) == {}


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("daemon/a.py", "split = 1 if settings.strategy == 'dyca' else 2", "dyca"),
        ("daemon/a.py", "routing = problem.name in ('tsp', 'other')", "tsp"),
        ("daemon/a.py", "match name:\n case 'bpp': pass", "bpp"),
        ("daemon/a.py", "WRITERS = {'cvrp': write}", "cvrp"),
        ("daemon/a.py", "name.startswith('dash')", "dash"),
        ("daemon/a.py", "from heurforge.agents.dyca.ledger import Ledger", "dyca"),
        ("library/a.py", "from heurforge.problems import mkp", "mkp"),
        ("library/a.py", "own = retriever.problem.source is not None", "source"),
        ("web/a.py", "own = record['source']", "source"),
        ("agents/dash/a.py", "informed = settings.strategy != 'sampling'", "sampling"),
        ("web/dashboard/assets/a.js", 'card(run.status.strategy === "dyca" ? 1 : 2)', "dyca"),
        ("web/dashboard/assets/a.js", "const TITLES = { lander: 1 };", "lander"),
        ("prompts/templates/a.j2", "{% if problem.name == 'tsp' %}", "tsp"),
    ],
)
def test_a_planted_case_is_caught(tmp_path, path, text, name):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(text)
    assert scan(tmp_path) == {path: [name]}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("agents/dyca/a.py", "own = settings.pools == 'dyca'"),
        ("agents/sampling/a.py", "from heurforge.agents.dash import declare"),
        ("problems/loading.py", "own = problem.source is not None"),
        ("problems/tsp/a.py", "DISTRIBUTIONS = {'dyca': small}"),
        ("cli/a.py", "help = 'Such as tsp.'; text = mechanism.source"),
        ("web/dashboard/assets/a.js", "Object.entries(c.source)"),
    ],
)
def test_fair_uses_pass(path, text):
    assert findings(path, text) == []
